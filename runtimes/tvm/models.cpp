// TVM's binary forms. A string or a list starts with its length in 64 bits.
#include "runtimes/tvm/models.h"

#include <algorithm>
#include <charconv>

#include "analyzer/ml/op_table.h"
#include "analyzer/support/error.h"
#include "analyzer/support/pattern.h"
#include "analyzer/support/text.h"
#include "runtimes/tvm/runtime.h"

namespace tare {
namespace {

constexpr uint64_t params_magic = 0xF7E58D4F05049CB7;
constexpr uint64_t tensor_magic = 0xDD5E40F096B4A13F;
// All but the first byte, which is the version, of a program's magic.
constexpr std::string_view program_magic = "\x15\x14\x42\x2f\xde\x25\xd2";

constexpr std::string_view type_families[] = {"int", "uint", "float", "handle", "bfloat"};

std::string_view read_string(Reader& reader) {
  return as_text(reader.read_bytes(reader.read<uint64_t>()));
}

std::vector<std::string_view> read_strings(Reader& reader) {
  std::vector<std::string_view> strings;
  for (auto count = reader.read<uint64_t>(); count > 0; --count) strings.push_back(read_string(reader));
  return strings;
}

TvmTensor read_tensor(Reader& reader) {
  constexpr uint64_t reserved_and_device = 16;
  if (reader.read<uint64_t>() != tensor_magic) throw Error("a tensor is damaged");
  reader.skip(reserved_and_device);
  auto rank = reader.read<uint32_t>();
  TvmTensor tensor{tvm_type_name(reader.read<TvmType>())};
  for (; rank > 0; --rank) tensor.shape.push_back(reader.read<int64_t>());
  reader.skip(reader.read<uint64_t>());
  return tensor;
}

// A graph executor's factory: the graph, the number of weights, their names, and the weights.
Model read_factory(Bytes bytes, const Limits& limits) {
  Reader reader(bytes);
  std::optional<Model> graph = read_tvm_graph("", as_bytes(read_string(reader)), limits);
  if (!graph) throw Error("its graph calls no function");
  reader.skip(sizeof(uint64_t));
  for (size_t count = read_strings(reader).size(); count > 0; --count) read_tensor(reader);
  TvmParts parts = *tvm_parts(*graph);
  parts.is_packed = true;
  return make_tvm_model(std::move(parts), std::move(graph->ops), reader.position());
}

// Only its table of functions is read.
Model read_program(Bytes bytes, std::string_view prefix) {
  constexpr uint32_t bytecode_kind = 1;
  constexpr uint64_t bytecode_fields = 4 * sizeof(uint64_t);
  Reader reader(bytes, sizeof(uint64_t));
  read_string(reader);  // the format's version
  OpTable ops;
  for (auto count = reader.read<uint64_t>(); count > 0; --count) {
    const auto kind = reader.read<uint32_t>();
    const std::string_view name = read_string(reader);
    reader.skip(bytecode_fields);
    read_strings(reader);
    // The runtime's own functions have names such as vm.builtin.reshape.
    if (kind != bytecode_kind && name.find('.') == std::string_view::npos)
      ops[{"", std::string(name.starts_with(prefix) ? "" : prefix).append(name)}].all_types_known = false;
  }
  return make_tvm_model({.kind = TvmParts::Kind::program, .is_packed = true}, std::move(ops).sorted(),
                        bytes.size());
}

std::string_view prefix_at(const Image& image, uint64_t offset) {
  for (const auto* table : {&image.dynamic_symbols, &image.symbols}) {
    for (const Symbol& symbol : *table) {
      const auto prefix = symbol.located ? tvm_prefix_of(symbol.name) : std::nullopt;
      const auto start = prefix ? image.offset_of(symbol.address) : std::nullopt;
      if (start && offset - *start < symbol.size) return *prefix;
    }
  }
  return {};
}

// The offsets of what follows each string that has this text.
std::vector<uint64_t> after_string(Bytes bytes, std::string_view text) {
  std::string stored(sizeof(uint64_t), '\0');
  stored[0] = static_cast<char>(text.size());
  stored += text;
  std::vector<uint64_t> ends;
  for (size_t at = 0; (at = find_in(as_text(bytes), stored, at)) != std::string_view::npos;)
    ends.push_back(at += stored.size());
  return ends;
}

}  // namespace

std::string describe(const TvmTensor& tensor) {
  std::vector<std::string> sizes;
  sizes.reserve(tensor.shape.size());
  for (const int64_t size : tensor.shape) sizes.push_back(std::to_string(size));
  return fmt::format("{}[{}]", tensor.type, join(sizes, ","));
}

std::string_view name_of(TvmParts::Kind kind) {
  return kind == TvmParts::Kind::graph ? "graph" : kind == TvmParts::Kind::params ? "params" : "program";
}

std::string tvm_type_name(TvmType type) {
  if (type.code == 1 && type.bits == 1 && type.lanes == 1) return "bool";
  const std::string name = type.code < std::size(type_families)
                               ? fmt::format("{}{}", type_families[type.code], type.bits)
                               : fmt::format("custom[{}]{}", type.code, type.bits);
  return type.lanes == 1 ? name : fmt::format("{}x{}", name, type.lanes);
}

std::optional<TvmType> parse_tvm_type(std::string_view name) {
  if (name == "bool") return TvmType{1, 1, 1};
  for (size_t code = 0; code < std::size(type_families); ++code) {
    if (!name.starts_with(type_families[code])) continue;
    TvmType type{static_cast<uint8_t>(code), 0, 1};
    std::from_chars(name.data() + type_families[code].size(), name.data() + name.size(), type.bits);
    if (tvm_type_name(type) == name) return type;
  }
  return std::nullopt;
}

std::optional<std::string_view> tvm_prefix_of(std::string_view symbol) {
  for (const std::string_view name : {"__tvm_dev_mblob", "__tvm_ffi_library_bin", "__tvm_ffi__library_bin"}) {
    if (symbol.ends_with(name)) return symbol.substr(0, symbol.size() - name.size());
  }
  return std::nullopt;
}

std::optional<Model> read_tvm_params(std::string_view /*path*/, Bytes bytes, const Limits& /*limits*/) {
  if (bytes.size() < sizeof params_magic || load<uint64_t>(bytes, 0) != params_magic) return std::nullopt;
  Reader reader(bytes, 2 * sizeof(uint64_t));
  const std::vector<std::string_view> names = read_strings(reader);
  if (reader.read<uint64_t>() != names.size()) throw Error("its names and its tensors differ in number");
  TvmParts parts{.kind = TvmParts::Kind::params};
  for (const std::string_view name : names) parts.tensors.emplace(name, read_tensor(reader));
  return make_tvm_model(std::move(parts), {}, bytes.size());
}

std::vector<Model> find_packed_tvm_models(const std::string& path, const Image& image, const Limits& limits,
                                          std::vector<Diagnostic>& diagnostics) {
  const Bytes bytes = image.file.bytes;
  std::vector<Model> models;
  for (const std::string_view kind :
       {"GraphRuntimeFactory", "GraphExecutorFactory", "relax.Executable", "relax.VMExecutable"}) {
    for (const uint64_t offset : after_string(bytes, kind)) {
      // A runtime's own tables may hold the name too. Both kinds of content start with a length.
      constexpr size_t length = sizeof(uint64_t);
      const std::string_view content =
          as_text(bytes).substr(std::min<uint64_t>(offset + length, bytes.size()));
      const bool is_program = !content.empty() && content.substr(1).starts_with(program_magic);
      if (!is_program && !(kind.starts_with("Graph") && content.starts_with('{'))) continue;
      const Location place{path, is_program ? offset + length : offset};
      try {
        models.push_back(is_program
                             ? read_program(slice(bytes, offset + length, load<uint64_t>(bytes, offset)),
                                            prefix_at(image, offset))
                             : read_factory(bytes.subspan(offset), limits));
        models.back().location = place;
        models.back().path = place.path();
      } catch (const Error& error) {
        diagnostics.push_back({place.path(), fmt::format("is no readable TVM model ({})", error.what())});
      }
    }
  }
  return models;
}

Model make_tvm_model(TvmParts parts, std::vector<ModelOp> ops, uint64_t size) {
  Model model{.format = &tvm_graph_format, .runtime = &tvm_runtime, .bytes = size, .ops = std::move(ops)};
  model.part = name_of(parts.kind);
  model.contents = parts.kind == TvmParts::Kind::params ? count_of(parts.tensors.size(), "tensor")
                                                        : count_of(model.ops.size(), "function");
  model.details = std::move(parts);
  return model;
}

const ModelFormat tvm_graph_format{
    .name = "tvm", .title = "TVM", .runtime = &tvm_runtime, .read_file = read_tvm_graph};
const ModelFormat tvm_params_format{
    .name = "tvm", .title = "TVM", .runtime = &tvm_runtime, .read_file = read_tvm_params};

}  // namespace tare
