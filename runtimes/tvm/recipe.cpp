// TVM has no op list: it compiles a model ahead of time into a library that holds that model's kernels alone.
// So this recipe takes ONNX models, and replaces no library of the app's.
#include <algorithm>
#include <cctype>

#include "advisor/recipe/draft.h"
#include "advisor/recipe/markdown_escapes.h"
#include "analyzer/ml/model_names.h"
#include "analyzer/support/error.h"
#include "analyzer/support/text.h"
#include "runtimes/onnxruntime/runtime.h"
#include "runtimes/tvm/runtime.h"

namespace tare {
namespace {

constexpr const char* nothing_to_slim =
    "a library that TVM compiled holds only its own model's kernels, so it takes no op list. To compile a "
    "model with TVM, give it as a .onnx file, with --runtime tvm";

Needs find_onnx_models(const Inventory& inventory) {
  Needs needs{.known = true};
  std::map<OpId, Need> ops;
  for (const Model& model : inventory.models) {
    if (model.format != &onnx_format) continue;
    if (!model.readable) throw Error("{} could not be read, so TVM cannot compile it", model.path);
    needs.models.push_back(&model);
    for (const ModelOp& op : model.ops)
      ops.try_emplace(op.op, Need{.op = op.op}).first->second.needed_by.push_back(model.path);
  }
  if (needs.models.empty()) throw Error("{}", nothing_to_slim);
  for (auto& [op, need] : ops) needs.ops.push_back(std::move(need));
  return needs;
}

// It becomes a file name, a library's name and a word in two scripts.
std::string name_for(const Model& model, const std::vector<std::string>& taken) {
  constexpr size_t longest = 60;
  std::string stem = parse_model_name(model.path).stem.substr(0, longest);
  std::ranges::replace_if(stem, [](uint8_t c) { return c >= 0x80 || std::isalnum(c) == 0; }, '_');
  // A model called "c" or "log" must not hide one of Android's libraries.
  stem += "_tvm";
  std::string name = stem;
  for (int number = 2; std::ranges::count(taken, name) != 0; ++number) name = stem + std::to_string(number);
  return name;
}

void add_models(Draft& draft) {
  std::vector<std::string> names;
  for (const Model* model : draft.needs.models) {
    const std::string& name = names.emplace_back(name_for(*model, names));
    draft.files["models/" + name + ".onnx"] = as_text(model->file.bytes);
    draft.recipe.libraries.push_back("lib" + name + ".so");
    draft.fields.lists["model_rows"].push_back(
        fmt::format("| {} | `lib{}.so` |", markdown_code(model->path, true), name));
    for (const ModelOp& op : model->ops) {
      if (op.op.domain == "ai.onnx") continue;
      draft.recipe.notes.push_back(
          fmt::format("{} has {}, which is not one of ONNX's standard ops. TVM converts few of those.",
                      model->path, display_name(op.op)));
    }
  }
  draft.fields.lists["model_names"] = names;
  draft.fields.texts["first_model"] = names.front();
}

// The app's libraries are of other runtimes, so no original has said which ABIs it has.
void take_abis_of_app(Draft& draft) {
  std::vector<std::string> abis(android_abis.begin(), android_abis.end());
  std::erase_if(abis, [&](const std::string& abi) {
    return std::ranges::none_of(draft.inventory.libraries, [&](const Library& library) {
      return library.abi == abi &&
             (library.android || library.path.find("/" + abi + "/") != std::string::npos);
    });
  });
  if (abis.empty() || !draft.options.abis.empty()) return;
  draft.recipe.abis = abis;
  std::erase_if(draft.recipe.notes,
                [](const std::string& note) { return note.starts_with("Assumed Android"); });
}

void write(Draft& draft) {
  if (draft.options.runtime != "tvm") throw Error("{}", nothing_to_slim);
  RuntimeRecipe& recipe = draft.recipe;
  draft.originals.clear();
  recipe.originals.clear();
  recipe.libraries.clear();
  take_abis_of_app(draft);
  add_models(draft);
  recipe.libraries.insert(recipe.libraries.end(), {"libtvm_runtime.so", "libtvm_ffi.so"});
  // The note for every runtime speaks of a library's version, and of Java classes.
  std::erase_if(recipe.notes, [](const std::string& note) { return note.starts_with("Assumed TVM"); });
  if (recipe.version_is_assumed)
    recipe.notes.push_back(fmt::format("Assumed TVM {}: --runtime-version sets it.", recipe.version));
  recipe.notes.emplace_back(
      "The kernels are not tuned, so the model may run many times slower than on ONNX Runtime. The build "
      "prints both times.");

  draft.fields.texts["compile_flags"] = join(draft.flags.compile, " ");
  draft.fields.texts["link_flags"] = join(draft.flags.link, " ");
  draft.fields.texts["android_link_flags"] = join(draft.flags.android_link, " ");
  draft.fields.lists["abis"] = recipe.abis;
  draft.templates["compile_model.py"] = "tvm/compile_model.py.in";
  draft.templates["run_model.cc"] = "tvm/run_model.cc.in";
}

std::vector<std::string> entry_points(std::string_view library) {
  if (library == "libtvm_runtime.so") return {"TVMBackendAllocWorkspace"};
  return {library == "libtvm_ffi.so" ? "TVMFFIFunctionCall" : "__tvm_ffi__library_bin"};
}

}  // namespace

const RecipeWriter tvm_recipe{.repository = "apache/tvm",
                              .oldest_version = "0.25.0",
                              .assume_version = [](const Needs&) { return std::string("0.27.0"); },
                              .write = write,
                              .entry_points = entry_points,
                              .own_steps = {"tools", "source", "try", "ship"},
                              .levers = {"os", "lto", "gc", "icf", "packing"},
                              .checks_ops = false,
                              .find_needs = find_onnx_models,
                              .reads_model_files = true};

}  // namespace tare
