#include "runtimes/onnxruntime/host_recipe.h"

#include <algorithm>

#include "analyzer/ml/find_models.h"
#include "analyzer/support/error.h"
#include "analyzer/support/text.h"
#include "runtimes/files.h"
#include "runtimes/onnxruntime/runtime.h"

namespace tare {
namespace {

namespace fs = std::filesystem;

// Roughly how many bytes a minimal build is smaller than one that loads .onnx, for the same ops.
uint64_t minimal_build_saving() {
  const auto rows = runtime_table("onnxruntime/data/lever_effects.tsv");
  const auto& row = *std::ranges::find(rows, "minimal", [](const auto& each) { return each[0]; });
  return std::stoull(std::string(row[2])) - std::stoull(std::string(row[3]));
}

// The inventory with its .onnx models converted.
struct Conversion {
  Inventory inventory;
  HostResults results{&onnxruntime_runtime};
  std::map<std::string, std::string> files;
  int64_t growth = 0;
};

bool is_packaged(const Model& model, const Inventory& inventory) {
  return std::ranges::any_of(inventory.entries, [&](const Entry& entry) {
    return entry.path == model.path && inventory.inputs[entry.input].kind != InputKind::model;
  });
}

// The host's .ort for a model, and what that needs.
std::pair<Model, ConvertedModel> run_host(const Model& model, const Inventory& inventory, const OrtHost& host,
                                          const OrtConversion& conversion) {
  try {
    // By its path where it has one, so that weights in files beside it are found.
    const bool on_disk = !is_packaged(model, inventory) && fs::is_regular_file(model.path);
    if (!on_disk && model.file.bytes.empty()) throw Error("it lies inside another file");
    ConvertedModel converted = on_disk ? convert_onnx(host, fs::path(model.path), conversion)
                                       : convert_onnx(host, model.file.bytes, conversion);
    std::vector<Diagnostic> diagnostics;
    const std::vector<Model> found = find_models(model.path, converted.file.bytes, diagnostics);
    if (found.size() != 1 || !found.front().readable)
      throw Error("the host library wrote an unreadable .ort");
    return {found.front(), std::move(converted)};
  } catch (const Error& error) {
    throw Error("{} could not be converted: {}", model.path, error.what());
  }
}

// A packaged model keeps its place and name, so that the app's code still finds it.
std::string replacement_path(const Model& model, const Inventory& inventory) {
  const fs::path path = fs::path(model.path).lexically_normal();
  if (is_packaged(model, inventory) && path.is_relative() && *path.begin() != "..")
    return path.generic_string();
  return path.filename().replace_extension(".ort").string();
}

Conversion convert_all(const RuntimeRecipe& plain, const Inventory& inventory, const OrtHost& host) {
  const OrtConversion style{
      .for_arm =
          std::ranges::any_of(plain.abis, [](const std::string& abi) { return abi.starts_with("arm"); }),
      // An accelerator takes its nodes before any fusion, so those have to wait for the device.
      .runtime_style = plain.features.contains(feature::nnapi) || plain.features.contains(feature::xnnpack)};
  Conversion conversion{inventory};
  for (Model& model : conversion.inventory.models) {
    if (model.format != &onnx_format || !model.readable) continue;
    const auto [needs, converted] = run_host(model, inventory, host, style);
    const ReplacementModel replacement{replacement_path(model, inventory), model.bytes,
                                       converted.file.bytes.size()};
    if (!conversion.files.emplace("models/" + replacement.path, as_text(converted.file.bytes)).second)
      throw Error("two models would both become {}", replacement.path);
    conversion.results.converted.push_back(replacement);
    conversion.growth += static_cast<int64_t>(replacement.bytes - replacement.original_bytes);
    if (converted.host_version != plain.version) {
      conversion.results.notes = {fmt::format(
          "The models were converted by version {}, not {}: be sure to run `tare verify` on the result.",
          converted.host_version, plain.version)};
    }
    model = needs;
  }
  return conversion;
}

HostResults optimise_all(const Inventory& inventory, const OrtHost& host) {
  HostResults results{&onnxruntime_runtime};
  for (const Model& model : inventory.models) {
    if (model.format != &onnx_format || !model.readable) continue;
    try {
      for (const OptimizationLevel& level : onnxruntime_runner.levels)
        results.optimised_graphs.push_back(run_host(model, inventory, host, {.level = level.value}).first);
    } catch (const Error& error) {
      results.notes.push_back(
          fmt::format("{}. Its op list rests on tare's table of fusions alone.", error.what()));
    }
  }
  return results;
}

const RuntimeRecipe* onnxruntime_of(const Recipe& recipe) {
  const auto found = std::ranges::find(recipe.runtimes, "onnxruntime", &RuntimeRecipe::name);
  return found == recipe.runtimes.end() ? nullptr : &*found;
}

// Throws Error with the reason if a minimal build is not possible or, unless `forced`, not worth it.
Recipe minimal_recipe(const RuntimeRecipe& plain, const Inventory& inventory, const RecipeOptions& options,
                      const OrtHost& host, bool forced, Workers& workers) {
  Conversion conversion = convert_all(plain, inventory, host);
  const uint64_t saving = minimal_build_saving();
  const std::string balance = fmt::format(
      "as .ort the models {} by {}, and a minimal library is roughly {} smaller",
      conversion.growth < 0 ? "shrink" : "grow", human_size(std::abs(conversion.growth)), human_size(saving));
  if (!forced && conversion.growth >= static_cast<int64_t>(saving)) throw Error("{}", balance);
  conversion.results.notes.push_back("The models are converted: " + balance + ".");

  Recipe recipe =
      make_recipe(conversion.inventory, advise(conversion.inventory, workers), options, conversion.results);
  const RuntimeRecipe* runtime = onnxruntime_of(recipe);
  if (runtime == nullptr || !runtime->features.contains(feature::minimal))
    throw Error(
        "a minimal build needs the components lever, no --ops file, and neither WebGPU nor telemetry");
  recipe.files.merge(conversion.files);
  return recipe;
}

}  // namespace

Recipe remake_with_host(const Recipe& recipe, const Inventory& inventory, const RecipeOptions& options,
                        const HostRequest& request, Workers& workers) {
  const OrtHost host = find_ort_host(request.library, request.sysroots, workers);
  const std::string& model_format = request.model_format;
  const RuntimeRecipe* plain = onnxruntime_of(recipe);
  if (plain == nullptr || std::ranges::count(plain->models, &onnx_format, &Model::format) == 0) return recipe;
  std::string why_not_minimal;
  if (model_format != "onnx") {
    try {
      return minimal_recipe(*plain, inventory, options, host, model_format == "ort", workers);
    } catch (const Error& error) {
      if (model_format == "ort") throw;
      why_not_minimal = error.what();
    }
  }
  HostResults results = optimise_all(inventory, host);
  if (!why_not_minimal.empty()) results.notes.push_back("The models stay .onnx: " + why_not_minimal + ".");
  return make_recipe(inventory, advise(inventory, workers), options, results);
}

}  // namespace tare
