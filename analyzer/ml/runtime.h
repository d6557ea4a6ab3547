// All that tare knows of one ML runtime. Each folder of runtimes/ defines one constant of this type, and no
// other code names a runtime.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/ml/instance.h"
#include "analyzer/ml/model_format.h"
#include "analyzer/support/diagnostic.h"

namespace tare {

struct Image;
struct Program;
class Workers;
struct Vocabulary;

// Each belongs to the layer that asks it.
struct NeedRules;
struct SavingRules;
struct RuleSet;
struct RecipeWriter;
struct Runner;
struct BenchmarkTool;

// A library's atoms by the element types that they are code for.
struct TypeGroups {
  std::vector<std::string> names;
  std::vector<uint32_t> group_of_atom;
  size_t first_inferred = 0;  // the groups from here on rest on symbols, and are guesses without them
};

// Only `name`, `title`, `recognise`, `read_kernels`, `needs` and `recipe` are required.
struct Runtime {
  std::string name;  // as --runtime takes it, and as its folder is called
  std::string title;
  const Runtime* host = nullptr;    // the runtime that it runs inside, and whose models it serves
  std::string_view default_domain;  // which a person leaves out of an op's name

  std::vector<std::string_view> library_words;  // one of which its libraries usually have in their names
  std::string_view cxx_prefix;  // of its mangled names, which only a build with no export list shows
  // Its features and, if that is plain to see, version; nothing if the library does not hold it.
  std::optional<Instance> (*recognise)(const Image& image) = nullptr;
  // Adds the registrations, in any order. Called only for a CPU whose code can be read. It may add
  // feature::no_kernels, for a library that is complete without any.
  void (*read_kernels)(const Program& program, Instance& instance, Workers& workers) = nullptr;
  std::vector<const Runtime*> built_from;  // which are therefore not looked for in the same library
  TypeGroups (*group_by_types)(const Program& program) = nullptr;  // where symbols would not tell

  std::vector<const ModelFormat*> formats;
  // The models that its compiler packs into a library, where a search of the bytes would not find them.
  std::vector<Model> (*find_packed_models)(const std::string& path, const Image& image, const Limits& limits,
                                           std::vector<Diagnostic>& diagnostics) = nullptr;
  const Vocabulary* vocabulary = nullptr;  // for a plain list of op names
  // An --ops file in a form of its own: nothing for text of another form, and Error for a fault in this one.
  std::optional<Model> (*read_op_list)(std::string_view text) = nullptr;

  const NeedRules* needs = nullptr;
  const SavingRules* savings = nullptr;
  const RuleSet* rules = nullptr;
  const RecipeWriter* recipe = nullptr;
  const Runner* runner = nullptr;
  const BenchmarkTool* benchmark = nullptr;
};

// What runtimes/ offers to the layers above it.
struct RuntimeCatalogue {
  std::span<const Runtime* const> runtimes;
  std::string_view (*file)(std::string_view path) = nullptr;  // a table or template, from runtimes/
};

// Called once, before anything else here is.
void use_runtimes(const RuntimeCatalogue& catalogue);

std::span<const Runtime* const> known_runtimes();

// Throws Error if there is none of that name.
const Runtime& runtime_named(std::string_view name);

// Null if there is none of that name.
const ModelFormat* find_model_format(std::string_view name);

// A file in the runtime's folder, which is compiled into the program.
std::string_view file_of(const Runtime& runtime, std::string_view path);

}  // namespace tare
