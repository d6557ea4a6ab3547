// ExecuTorch's selective build, for the library that its Android package ships.
#include <algorithm>

#include "advisor/recipe/benchmark.h"
#include "analyzer/support/error.h"
#include "analyzer/support/text.h"
#include "runtimes/executorch/ops.h"
#include "runtimes/executorch/runtime.h"

namespace tare {
namespace {

struct Delegate {
  const char* name;
  const char* option;
  const char* feature;  // as --drop names it
  const char* also_needs;
};

constexpr Delegate delegates[] = {
    {"XnnpackBackend", "XNNPACK", "xnnpack", nullptr},
    {"VulkanBackend", "VULKAN", "gpu", "glslc, from the Vulkan SDK, on the PATH"},
    {"QnnBackend", "QNN", "", "Qualcomm's SDK: add -- -DQNN_SDK_ROOT=DIR to the build"},
    {"NeuropilotBackend", "NEURON", "",
     "MediaTek's SDK: add -- -DNEURON_BUFFER_ALLOCATOR_LIB=FILE to the build"},
};

bool has_op_list(const Draft& draft) {
  return std::ranges::any_of(draft.needs.models, [](const Model* model) { return model->is_op_list(); });
}

bool originals_have(const Draft& draft, const OpId& op) {
  return std::ranges::any_of(draft.originals, [&](const Library* library) {
    return std::ranges::count(library->runtime->registrations, op, &Registration::op) != 0;
  });
}

void choose_kernels(Draft& draft) {
  std::map<KernelSet, std::vector<std::string>> by_set;
  for (const Need& need : draft.needs.ops) {
    const std::string& name = need.op.name;
    if (!is_executorch_op_name(name)) throw Error("'{}' is not the name of an ExecuTorch op", name);
    by_set[kernel_set_of(name)].push_back(name);
    if (kernel_set_of(name) == KernelSet::foreign && originals_have(draft, need.op))
      throw Error(
          "the app's ExecuTorch has {}, which upstream's source lacks: give the models alone for an op list "
          "to use in its own build",
          name);
  }
  if (by_set.contains(KernelSet::foreign)) {
    draft.recipe.notes.push_back(
        fmt::format("ExecuTorch's own build has no kernel for {}: the app must register its own.",
                    join_some(by_set[KernelSet::foreign], 4)));
  }
  const bool selects = draft.pulls("ops");
  const std::string list = "-DEXECUTORCH_SELECT_OPS_LIST=" + join(by_set[KernelSet::selectable], ",");
  draft.defines.push_back(selects ? list : "-DEXECUTORCH_SELECT_OPS_LIST=");
  draft.fields.texts["op_list_define"] = list;
  draft.fields.flags["has_selected_ops"] = !by_set[KernelSet::selectable].empty();
  draft.add_switch("TARE_SELECT_OPS", selects);
  draft.add_switch("EXECUTORCH_BUILD_KERNELS_OPTIMIZED", true);
  draft.add_switch("EXECUTORCH_BUILD_KERNELS_QUANTIZED", !selects || by_set.contains(KernelSet::quantized));
  draft.add_switch("EXECUTORCH_BUILD_KERNELS_LLM", !selects || by_set.contains(KernelSet::llm));
  const bool drops_llm = std::ranges::count(draft.options.drop, "llm") != 0;
  if (draft.originals.empty() && by_set.contains(KernelSet::llm) && !drops_llm)
    draft.recipe.features.insert(feature::llm);
}

// One set for all ops, since kernels share code under one another's names. It also has what a kernel makes of
// its scalar arguments, and the types that it may promote to.
void choose_types(Draft& draft) {
  std::set<std::string> types{"Bool", "Long", "Float", "Double"};
  bool limits = draft.pulls("dtypes") && !has_op_list(draft);
  for (const Model* model : draft.needs.models) {
    for (const ModelOp& op : model->ops) {
      limits &= op.all_types_known;
      if (kernel_set_of(op.op.name) == KernelSet::selectable) types.insert(op.types.begin(), op.types.end());
    }
  }
  if (types.contains("Byte") && types.contains("Char")) types.insert("Short");
  if (types.contains("ComplexHalf")) types.insert({"Half", "ComplexFloat"});
  draft.add_switch("TARE_SELECT_TYPES", limits);
  if (!limits) {
    draft.recipe.levers.erase("dtypes");
    return;
  }
  draft.fields.lists["types"] = {types.begin(), types.end()};
  draft.templates["selected_op_variants.h"] = "executorch/selected_op_variants.h.in";
}

void choose_delegates(Draft& draft) {
  std::set<std::string> needed;
  for (const Model* model : draft.needs.models)
    needed.insert(model->delegates.begin(), model->delegates.end());
  std::set<std::string> in_doubt;
  if (has_op_list(draft) || !draft.pulls("components")) {
    if (draft.originals.empty()) in_doubt.insert("XnnpackBackend");
    for (const Library* library : draft.originals)
      in_doubt.insert(library->runtime->delegates.begin(), library->runtime->delegates.end());
  }
  for (const Delegate& delegate : delegates) {
    const bool is_needed = needed.erase(delegate.name) != 0;
    const bool is_dropped = std::ranges::count(draft.options.drop, delegate.feature) != 0;
    if (is_needed && is_dropped)
      throw Error("--drop {} would remove {}, which a model was exported for", delegate.feature,
                  delegate.name);
    const bool stays = is_needed || (in_doubt.contains(delegate.name) && !is_dropped);
    draft.add_switch(std::string("EXECUTORCH_BUILD_") + delegate.option, stays);
    if (!stays || is_needed) draft.recipe.features.erase({delegate.feature});  // either way, not for --drop
    if (stays && delegate.also_needs != nullptr)
      draft.recipe.notes.push_back(fmt::format("{} also needs {}.", delegate.name, delegate.also_needs));
  }
  if (!needed.empty())
    throw Error("a model was exported for {}, which this recipe cannot build for Android", *needed.begin());
}

void choose_extensions(Draft& draft) {
  for (const char* part : {"DATA_LOADER", "FLAT_TENSOR", "MODULE", "NAMED_DATA_MAP", "TENSOR"})
    draft.add_switch(std::string("EXECUTORCH_BUILD_EXTENSION_") + part, true);
  for (const char* part : {"EXTENSION_LLM", "EXTENSION_LLM_RUNNER", "EXTENSION_ASR_RUNNER", "LLAMA_JNI"})
    draft.add_switch(std::string("EXECUTORCH_BUILD_") + part, draft.keeps(feature::llm));
  draft.add_switch("EXECUTORCH_BUILD_EXTENSION_TRAINING",
                   draft.keeps(feature::training) || draft.options.training);
  draft.add_switch("EXECUTORCH_BUILD_EXECUTOR_RUNNER", false);
  // From 1.2 on this also turns exceptions off, which the JNI code throws. The recipe has its own -Os.
  draft.add_switch("EXECUTORCH_OPTIMIZE_SIZE", false);
}

void write(Draft& draft) {
  RuntimeRecipe& recipe = draft.recipe;
  if (recipe.libraries.empty()) recipe.libraries = {"libexecutorch.so"};
  if (recipe.originals.empty() && draft.options.abis.empty() && recipe.abis.size() == 4) {
    recipe.abis = {"arm64-v8a", "x86_64"};
    std::erase_if(recipe.notes, [](const std::string& note) { return note.starts_with("Assumed Android"); });
    recipe.notes.emplace_back(
        "Assumed Android, on arm64-v8a and x86_64 as upstream's package is: --abi chooses others.");
  }
  choose_kernels(draft);
  choose_types(draft);
  choose_delegates(draft);
  choose_extensions(draft);
  draft.fields.texts["dependency"] = "org.pytorch:executorch-android:" + recipe.version;
  draft.files["slim.cmake"] = recipe_template("executorch/slim.cmake");
}

std::string objection(const Library& library) {
  return library.runtime->features.contains(feature::jni)
             ? ""
             : "it is not the library of ExecuTorch's Android package";
}

}  // namespace

const RecipeWriter executorch_recipe{
    .repository = "pytorch/executorch",
    .source_marker = "runtime/executor/program.h",
    .oldest_version = "1.0.0",
    .objection = objection,
    .is_api = [](std::string_view symbol) { return symbol == "JNI_OnLoad"; },
    .assume_version = [](const Needs&) { return std::string("1.6.0"); },
    .usual_min_sdk = [](std::string_view) { return 26; },
    .write = write,
    .symbol_marks = {"10executorch", "5torch8executor"},
    .uses_cmake_driver = true,
    .own_steps = {"tools", "source", "try"},
    .levers = {"ops", "dtypes", "components", "os", "lto", "gc", "icf", "packing"},
    .benchmark_arguments = no_benchmark_arguments,
    .own_checkout = "executorch"};  // its build insists on that name

}  // namespace tare
