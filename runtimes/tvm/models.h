// TVM compiles a model into a library of functions. Up to 0.19 a graph JSON says in which order to call them,
// and a params file holds the weights; either may also be packed into the library. From Relax on, the library
// holds a program for a virtual machine. Each of these is a Model, whose ops are the functions that it calls.
#pragma once

#include <compare>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/elf/image.h"
#include "analyzer/ml/model.h"
#include "analyzer/support/diagnostic.h"
#include "analyzer/support/limits.h"

namespace tare {

struct TvmTensor {
  std::string type;  // "float32"
  std::vector<int64_t> shape;

  auto operator<=>(const TvmTensor&) const = default;
};

// "float32[1,3,32,32]".
std::string describe(const TvmTensor& tensor);

// DLPack's name for an element type, and back.
struct TvmType {
  uint8_t code;
  uint8_t bits;
  uint16_t lanes;
};
std::string tvm_type_name(TvmType type);
std::optional<TvmType> parse_tvm_type(std::string_view name);

struct TvmCall {
  std::string function;
  std::vector<TvmTensor> arguments;  // the inputs, then the outputs

  auto operator<=>(const TvmCall&) const = default;
};

struct TvmParts {
  enum class Kind { graph, params, program };

  Kind kind = Kind::graph;
  bool is_packed = false;  // into a library
  // A graph's inputs, which include its weights; or the weights in a params file.
  std::map<std::string, TvmTensor> tensors;
  std::set<TvmCall> calls;  // a graph's
};

std::string_view name_of(TvmParts::Kind kind);

Model make_tvm_model(TvmParts parts, std::vector<ModelOp> ops, uint64_t size);

// Null for a model of another runtime, or one that could not be read.
inline const TvmParts* tvm_parts(const Model& model) {
  return std::any_cast<TvmParts>(&model.details);
}

std::optional<Model> read_tvm_graph(std::string_view path, Bytes bytes, const Limits& limits);
std::optional<Model> read_tvm_params(std::string_view path, Bytes bytes, const Limits& limits);

// The graphs and programs that are packed into a library of TVM's.
std::vector<Model> find_packed_tvm_models(const std::string& path, const Image& image, const Limits& limits,
                                          std::vector<Diagnostic>& diagnostics);

// Models that are linked into one library each put a prefix before their symbols. Gives that of the symbol
// which holds a model's packed parts, and nothing for any other symbol.
std::optional<std::string_view> tvm_prefix_of(std::string_view symbol);

}  // namespace tare
