// Upstream's Maven build does the work. It makes libjnind4jcpu.so as well, which links against every op's
// class, so the two libraries are replaced together.
#include "runtimes/nd4j/needs.h"

#include <algorithm>

#include "advisor/recipe/draft.h"
#include "analyzer/support/error.h"
#include "analyzer/support/text.h"
#include "runtimes/nd4j/ops.h"
#include "runtimes/nd4j/runtime.h"

namespace tare {
namespace {

constexpr std::string_view core_library = "libnd4jcpu.so";
constexpr std::string_view jni_library = "libjnind4jcpu.so";

// Those whose source tests a macro that no list can define.
constexpr std::string_view mistyped_guards[] = {"flatten", "pointwise_conv2d", "Switch", "svd"};

std::string platform_of(const std::string& abi, bool android) {
  const std::string cpu = abi == "arm64-v8a"     ? "arm64"
                          : abi != "armeabi-v7a" ? abi
                          : android              ? "arm"
                                                 : "armhf";
  return (android ? "android-" : "linux-") + cpu;
}

void check_version(Draft& draft) {
  RuntimeRecipe& recipe = draft.recipe;
  const auto has = [&](const char* text) { return recipe.version.find(text) != std::string::npos; };
  if (has("alpha") || has("beta") || has("-M1")) {
    throw Error("--runtime-version {}: ND4J takes lists of ops and types from 1.0.0-M2 on", recipe.version);
  }
  if (recipe.version.ends_with("-M2") && recipe.levers.erase("lto") != 0) {
    draft.withdraw_predictions();
    recipe.notes.emplace_back("LTO is left off: Maven's build has a switch for it from 1.0.0-M2.1 on.");
  }
}

void add_notes(Draft& draft, bool knows_types) {
  std::vector<std::string>& notes = draft.recipe.notes;
  const auto& models = draft.needs.models;
  const auto is_log = [](const Model* model) { return is_verbose_log(*model); };
  if (std::ranges::all_of(models, is_log)) {
    notes.emplace_back(
        "A log shows only what its run executed: one example takes other ops than a batch does, and "
        "predict() adds argmax. Pass the model too, with --model.");
  } else if (std::ranges::none_of(models, is_log)) {
    notes.emplace_back(
        "The app's own calls on arrays, such as Nd4j.create(double[]) or Nd4j.stack, may need other ops and "
        "types. To keep those too, pass the verbose log of a run of the app with --ops.");
  }
  const auto can_train = [](const Model* model) { return model->when_trained != nullptr; };
  if (!draft.options.training && std::ranges::any_of(models, can_train))
    notes.emplace_back(
        "The library will run the models, and not train them: --training keeps what fit() needs.");
  if (!knows_types && draft.pulls("dtypes")) {
    notes.emplace_back(
        "Every type is kept, as a list of names does not say which are needed, and types are most of the "
        "library. Pass the model or a verbose log instead.");
  }
  for (const Need& need : draft.needs.ops) {
    if (!is_nd4j_op(need.op.name))
      notes.push_back(need.op.name +
                      " is no op of ND4J 1.0.0-M2.1. It is listed under its own name, unchecked.");
  }
  if (draft.keeps(feature::armcompute)) {
    notes.emplace_back(
        "The app's library has Arm's Compute Library, which speeds up conv2d, deconv2d and 2D pooling. The "
        "rebuild leaves it out, and has ND4J's own code for those.");
  }
}

void write(Draft& draft) {
  RuntimeRecipe& recipe = draft.recipe;
  check_version(draft);
  recipe.libraries = {std::string(core_library), std::string(jni_library)};
  for (Original& original : recipe.originals) original.exports.clear();  // the old JNI library's imports

  const auto types = nd4j_datatypes(draft.needs);
  add_notes(draft, types.has_value());
  if (!types) recipe.levers.erase("dtypes");
  const std::set<std::string> operations =
      draft.pulls("ops") ? nd4j_operations(draft.needs) : std::set<std::string>();

  Fields& fields = draft.fields;
  fields.texts["version_tag"] = recipe.version;
  fields.texts["operations"] = join(operations, ";");
  fields.texts["datatypes"] = types && draft.pulls("dtypes") ? join(*types, ";") : "";
  fields.texts["lto"] = draft.pulls("lto") ? "ON" : "OFF";
  for (const std::string& abi : recipe.abis)
    fields.lists["platforms"].push_back(platform_of(abi, recipe.android));
  fields.texts["first_platform"] = fields.lists["platforms"].front();
  fields.texts["platform_list"] = join(fields.lists["platforms"], ",");
  fields.flags["needs_patch"] = std::ranges::any_of(
      mistyped_guards, [&](std::string_view guard) { return operations.contains(std::string(guard)); });
  draft.templates["libnd4j.properties"] = "nd4j/libnd4j.properties.in";
  if (fields.flags["needs_patch"]) draft.templates["fix_guards.sh"] = "nd4j/fix_guards.sh.in";
}

std::string objection(const Library& library) {
  return base_name(library.path) == core_library ? ""
                                                 : "it is not the CPU backend, " + std::string(core_library);
}

std::vector<std::string> entry_points(std::string_view library) {
  return {library == core_library ? "execCustomOp2" : "JNI_OnLoad"};
}

}  // namespace

const RecipeWriter nd4j_recipe{.repository = "deeplearning4j/deeplearning4j",
                               .source_marker = "libnd4j/buildnativeoperations.sh",
                               .oldest_version = "1.0.0",
                               .objection = objection,
                               .assume_version = [](const Needs&) { return std::string("1.0.0-M2.1"); },
                               .write = write,
                               .entry_points = entry_points,
                               .symbol_marks = {"N2sd", "NK2sd", "N9functions"},
                               .own_steps = {"tools", "try", "ship"},
                               .levers = {"ops", "dtypes", "lto"},
                               .keeps_version_suffix = true,
                               .most_stray_ops = 50};

}  // namespace tare
