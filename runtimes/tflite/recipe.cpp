#include <algorithm>

#include "advisor/recipe/benchmark.h"
#include "analyzer/support/error.h"
#include "analyzer/support/text.h"
#include "runtimes/files.h"
#include "runtimes/tflite/runtime.h"

namespace tare {
namespace {

// The two series that tflite_kernels.tsv describes. LiteRT 2.2.0 is built on TensorFlow 2.21.
constexpr std::string_view tested_version = "2.14.0";
constexpr std::string_view recent_version = "2.21.0";

struct Kernel {
  std::string function;
  int first_version = 1;
  int last_when_tested = 0;
  int last_recently = 0;
};

std::map<OpId, Kernel> upstream_kernels() {
  const auto number = [](std::string_view text) { return std::stoi(std::string(text)); };
  std::map<OpId, Kernel> kernels;
  for (const auto& row : runtime_table("tflite/data/kernels.tsv")) {
    kernels[{std::string(row[0]), std::string(row[1])}] = {std::string(row[2]), number(row[3]),
                                                           number(row[4]), number(row[5])};
  }
  return kernels;
}

bool is_api(std::string_view symbol) {
  return symbol.starts_with("TfLite") || symbol.starts_with("Java_") || symbol.starts_with("JNI_");
}

std::vector<std::string> entry_points(std::string_view library) {
  if (library.find("_jni") == std::string_view::npos) return {"TfLiteInterpreterInvoke"};
  return {"TfLiteInterpreterInvoke", "Java_org_tensorflow_lite_NativeInterpreterWrapper_run"};
}

std::string objection(const Library& library) {
  for (const std::string& symbol : library.exports) {
    if (symbol.starts_with("LiteRt")) return "it offers the LiteRT API, which TensorFlow's source lacks";
    if (symbol.starts_with("Java_") && !symbol.starts_with("Java_org_tensorflow_lite_"))
      return "it holds other Java bindings, such as " + symbol;
  }
  const auto& features = library.runtime->features;
  if (!features.contains(feature::jni) && !features.contains(feature::c))
    return "it offers neither the Java nor the C API";
  return "";
}

std::string assume_version(const Needs& needs) {
  for (const auto& [op, kernel] : upstream_kernels()) {
    const Need* need = needs.find(op);
    if (need != nullptr && (need->versions.empty() ? 1 : *need->versions.rbegin()) > kernel.last_when_tested)
      return std::string(recent_version);
  }
  return std::string(tested_version);
}

// The last version of the op in the originals; 0 if none is known to have it.
int shipped_version(const OpId& op, const Draft& draft) {
  int last = 0;
  for (const Library* library : draft.originals) {
    for (const Registration& registration : library->runtime->registrations)
      if (registration.op == op) last = std::max(last, registration.last_version.value_or(1));
  }
  return last;
}

int last_version(const Need& need, const Kernel& kernel, const Draft& draft) {
  if (!need.versions.empty()) return std::max(*need.versions.rbegin(), kernel.first_version);
  if (const int shipped = shipped_version(need.op, draft); shipped != 0) return shipped;
  if (!is_older(draft.recipe.version, recent_version)) return kernel.last_recently;
  return std::max(kernel.last_when_tested, kernel.first_version);
}

// An op for which upstream has no kernel is someone else's to supply, or the end of the recipe.
void account_for_foreign_op(const OpId& op, Draft& draft) {
  if (op.domain == "builtin")
    throw Error("{} is needed, and is no op that TensorFlow Lite has a kernel for", op.name);
  if (shipped_version(op, draft) != 0) {
    throw Error(
        "the app's library has its own kernel for {}, which a rebuild of upstream's source would lose",
        display_name(op));
  }
  draft.recipe.notes.push_back(display_name(op) +
                               (op.domain == "flex"
                                    ? " runs in the Flex library, which has a recipe of its own."
                                    : " is not one of TensorFlow Lite's kernels: the app must go on "
                                      "registering it itself."));
}

// Writes selected_ops.cc, and returns the needs that it registers.
std::vector<const Need*> select_ops(Draft& draft) {
  const std::map<OpId, Kernel> kernels = upstream_kernels();
  std::vector<const Need*> selected;
  Fields fields;
  for (const Need& need : draft.needs.ops) {
    const auto found = kernels.find(need.op);
    if (found == kernels.end()) {
      account_for_foreign_op(need.op, draft);
      continue;
    }
    const Kernel& kernel = found->second;
    const bool builtin = need.op.domain == "builtin";
    fields.lists[need.op.domain].push_back(kernel.function);
    fields.lists["calls"].push_back(
        fmt::format(fmt::runtime(builtin ? "AddBuiltin(BuiltinOperator_{}, ops::builtin::{}(), {}, {})"
                                         : "AddCustom(\"{}\", ops::custom::{}(), {}, {})"),
                    need.op.name, kernel.function, kernel.first_version, last_version(need, kernel, draft)));
    selected.push_back(&need);
  }
  draft.files["selected_ops.cc"] = render("tflite/selected_ops.cc.in", fields);
  return selected;
}

// The names that follow "kTfLite" in the runtime's own enumeration; none if some op's types are unknown.
std::set<std::string> kept_types(const std::vector<const Need*>& needs) {
  // Kernels use these two for scratch tensors and shapes, whatever the model has.
  std::set<std::string> kept{"Float32", "Int32"};
  for (const Need* need : needs) {
    if (need->types.empty()) return {};
    for (std::string type : need->types) {
      const size_t capitals = type.starts_with("uint") || type.starts_with("bfloat") ? 2 : 1;
      for (size_t i = 0; i < capitals; ++i) type[i] = static_cast<char>(std::toupper(type[i]));
      if (type.find('_') != std::string::npos) return {};  // a type too new to spell
      kept.insert(type);
    }
  }
  return kept;
}

// The JNI functions were renamed in TensorFlow 2.8, so a later version cannot offer these.
bool has_old_bindings(const Draft& draft) {
  return !is_older(draft.recipe.version, "2.8") &&
         std::ranges::any_of(draft.originals, [](const Library* library) {
           return std::ranges::binary_search(library->exports, "Java_org_tensorflow_lite_Tensor_create");
         });
}

void write_export_lists(Draft& draft) {
  RuntimeRecipe& recipe = draft.recipe;
  if (has_old_bindings(draft)) {
    if (recipe.version_is_assumed) {
      throw Error(
          "the app's Java bindings are older than TensorFlow Lite 2.8, and its library does not tell its "
          "version: name that, or the one that you will move to, with --runtime-version");
    }
    draft.changes_version = true;
    draft.withdraw_predictions();
    for (Original& original : recipe.originals)
      std::erase_if(original.exports, [](const std::string& symbol) { return symbol.starts_with("Java_"); });
    recipe.notes.emplace_back(
        "The app's Java bindings are older than that version, so its dependency must change.");
  }
  for (const std::string& name : recipe.libraries) {
    std::set<std::string> symbols;
    bool jni = recipe.originals.empty() && draft.keeps(feature::jni);
    for (size_t i = 0; i < recipe.originals.size(); ++i) {
      if (recipe.originals[i].library != name) continue;
      symbols.insert(recipe.originals[i].exports.begin(), recipe.originals[i].exports.end());
      jni = jni || draft.originals[i]->runtime->features.contains(feature::jni);
    }
    if (symbols.empty() || draft.changes_version || !draft.pulls("exports")) {
      std::erase_if(symbols, is_api);
      symbols.insert("TfLite*");
      if (jni) symbols.insert({"Java_*", "JNI_On*"});
    }
    draft.files[name + ".lds"] =
        render("tflite/exports.lds.in", {.lists = {{"symbols", {symbols.begin(), symbols.end()}}}});
    Fields target{.texts = {{"library", name}}, .flags = {{"jni", jni}}};
    for (const Feature each : {feature::xnnpack, feature::gpu})
      target.flags[std::string(each.name)] = draft.keeps(each);
    draft.fields.texts["bazel_targets"] += render("tflite/bazel_target.in", target);
  }
  draft.files["BUILD"] = render("tflite/BUILD.in", draft.fields);
}

void add_bazel_fields(Draft& draft) {
  const std::map<std::string, std::string> configs{
      {"arm64-v8a", "android_arm64"}, {"armeabi-v7a", "android_arm"}, {"x86", "android_x86"}};
  for (const std::string& abi : draft.recipe.abis) {
    const std::string config = configs.contains(abi) ? configs.at(abi) : "android_" + abi;
    draft.fields.lists["bazel_configs"].push_back(fmt::format("{}:{}", abi, config));
  }
  // A target's own -O3 comes after --copt, but before --per_file_copt.
  auto& flags = draft.fields.lists["bazel_flags"];
  flags.push_back(shell_word("--per_file_copt=.*@" + join(draft.flags.compile, ",")));
  for (const std::string& flag : draft.flags.link) flags.push_back("--linkopt=" + flag);
  if (draft.recipe.android)
    for (const std::string& flag : draft.flags.android_link) flags.push_back("--linkopt=" + flag);
  if (!draft.keeps(feature::xnnpack)) flags.emplace_back("--define=tflite_with_xnnpack=false");
}

void write(Draft& draft) {
  draft.fields.texts["tflite_tool_command"] = trim(recipe_template("tflite/benchmark_command.bash.in"));
  RuntimeRecipe& recipe = draft.recipe;
  if (recipe.originals.empty()) {
    const std::string api = draft.options.api.empty() ? "jni" : draft.options.api;
    recipe.features.insert(Features{{api}, feature::c});
    recipe.libraries = {"libtensorflowlite_" + api + ".so"};
    if (draft.options.api.empty())
      recipe.notes.emplace_back(
          "Assumed that the app calls it from Java or Kotlin: --api c builds the C library.");
  }
  if (draft.keeps(feature::gpu))
    recipe.notes.emplace_back(
        "Upstream's CMake build has the GPU delegate's OpenCL back end, not its OpenGL one.");

  const std::vector<const Need*> selected = select_ops(draft);
  std::set<std::string> types;
  if (draft.pulls("dtypes") && draft.pulls("ops")) types = kept_types(selected);
  if (types.empty()) recipe.levers.erase("dtypes");
  // TFLite never throws, and upstream's own releases are built without exceptions.
  if (draft.pulls("components")) draft.flags.compile.emplace_back("-fno-exceptions");
  if (draft.pulls("unwind")) {
    draft.flags.compile.insert(draft.flags.compile.end(),
                               {"-fno-unwind-tables", "-fno-asynchronous-unwind-tables"});
  }

  draft.defines = {"-DCMAKE_BUILD_TYPE=Release"};
  draft.add_switch("TFLITE_ENABLE_XNNPACK", draft.keeps(feature::xnnpack));
  draft.add_switch("TFLITE_ENABLE_NNAPI", draft.keeps(feature::nnapi));
  draft.add_switch("TFLITE_ENABLE_GPU", draft.keeps(feature::gpu));
  draft.add_switch("TARE_SELECT_OPS", draft.pulls("ops"));
  draft.defines.push_back("-DTARE_TYPES=" + join(types, ";"));
  draft.defines.push_back("-DTARE_LIBRARIES=" + join(recipe.libraries, ";"));
  write_export_lists(draft);
  add_bazel_fields(draft);
  // Later releases went to Maven as LiteRT, under other version numbers.
  if (draft.keeps(feature::jni) && is_older(recipe.version, "2.17.0"))
    draft.fields.texts["dependency"] = "org.tensorflow:tensorflow-lite:" + recipe.version;
  for (const char* name : {"CMakeLists.txt", "type_filter.cmake", "type_filter.h"})
    draft.files[name] = recipe_template(fmt::format("tflite/{}.in", name));
}

}  // namespace

// The tool takes types and outputs from the model, and resizes every input or none.
std::vector<std::string> tflite_benchmark_arguments(const Model& model) {
  const auto cannot_be_named = [](const Port& port) {
    return port.name.empty() || port.name.find(',') != std::string::npos || !port.shape ||
           port.shape->empty();
  };
  if (model.inputs.empty() || std::ranges::any_of(model.inputs, cannot_be_named)) return {};
  return {port_flag("input_layer", model.inputs, ",", &Port::name),
          port_flag("input_layer_shape", model.inputs, ":", fixed_shape)};
}

const RecipeWriter tflite_recipe{
    .repository = "tensorflow/tensorflow",
    .source_marker = "tensorflow/lite/CMakeLists.txt",
    .oldest_version = "2.5.0",
    .objection = objection,
    .is_api = is_api,
    .assume_version = assume_version,
    .usual_features = [](std::string_view) { return Features{feature::xnnpack, feature::nnapi}; },
    .usual_min_sdk = [](std::string_view) { return 21; },
    .write = write,
    .entry_points = entry_points,
    .symbol_marks = {"TfLite", "xnn_", "6tflite"},
    .uses_cmake_driver = true,
    .benchmark_arguments = tflite_benchmark_arguments,
    // The NNAPI bindings stay as stubs, and the telemetry API is a part of the core.
    .outlives_drop =
        [](std::string_view symbol) {
          return symbol.starts_with("java_org_tensorflow_lite_nnapi") ||
                 symbol.starts_with("tflitetelemetry");
        }};

}  // namespace tare
