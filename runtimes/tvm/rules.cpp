// The app decides which files it loads together, so one is at fault only if it fits none of the others.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "advisor/needs/neighbours.h"
#include "advisor/rules/op_rules.h"
#include "analyzer/support/text.h"
#include "runtimes/tvm/kernels.h"
#include "runtimes/tvm/needs.h"
#include "runtimes/tvm/runtime.h"

namespace tare {
namespace {

constexpr size_t most_faults_named = 3;
constexpr const char* same_run =
    "Ship the library, the graph JSON and the params that one run of TVM's compiler wrote.";

std::vector<const Model*> models_of_kind(const Inventory& inventory, TvmParts::Kind kind) {
  std::vector<const Model*> models;
  for (const Model& model : inventory.models)
    if (tvm_parts(model) && tvm_parts(model)->kind == kind) models.push_back(&model);
  return models;
}

void check_calls(const Inventory& inventory, const Model& graph, std::vector<Finding>& findings) {
  const auto is_candidate = [&](const Library& library) {
    return has_tvm_feature(library, feature::compiled_model) && library.program &&
           has_every_function(library, graph);
  };
  const auto refusal = [&](const Library& library) {
    return find_refused_call(*library.program, *library.runtime, *tvm_parts(graph));
  };
  for (const Library& library : inventory.libraries) {
    if (!is_candidate(library) || !is_tvm_library_for(inventory, library, graph)) continue;
    const auto reason = refusal(library);
    const auto takes_it = [&](const Library* other) { return is_candidate(*other) && !refusal(*other); };
    if (!reason || std::ranges::any_of(neighbours_of(inventory, library), takes_it)) continue;
    findings.push_back(
        {.rule = "tvm-wrong-library",
         .severity = Severity::error,
         .path = library.path,
         .message = fmt::format("{} was not compiled with this library: {}", graph.path, *reason),
         .fix = same_run,
         .abi = library.abi});
  }
}

std::vector<std::string> differences(const Model& params, const Model& graph) {
  std::vector<std::string> faults;
  for (const auto& [name, tensor] : tvm_parts(params)->tensors) {
    const auto input = tvm_parts(graph)->tensors.find(name);
    if (input == tvm_parts(graph)->tensors.end()) {
      faults.push_back(fmt::format("the graph has no input '{}'", name));
    } else if (input->second != tensor && parse_tvm_type(input->second.type) && parse_tvm_type(tensor.type)) {
      faults.push_back(fmt::format("'{}' is {}, not {}", name, describe(tensor), describe(input->second)));
    }
  }
  return faults;
}

void check_params(const Model& params, const std::vector<const Model*>& graphs,
                  std::vector<Finding>& findings) {
  if (graphs.empty()) return;
  const Model* nearest =
      std::ranges::min(graphs, {}, [&](const Model* graph) { return differences(params, *graph).size(); });
  const std::vector<std::string> faults = differences(params, *nearest);
  if (faults.empty()) return;
  findings.push_back({"tvm-wrong-params", Severity::error, params.path,
                      fmt::format("These are not the weights of {}: {}", nearest->path,
                                  join_some(faults, most_faults_named)),
                      same_run});
}

// Relay names the weights p0, p1 and so on; the other inputs are the app's to set.
bool lacks_weights(const Model& graph, const std::vector<const Model*>& all_params) {
  return std::ranges::any_of(tvm_parts(graph)->tensors, [&](const auto& input) {
    const std::string& name = input.first;
    return name.size() > 1 && name[0] == 'p' &&
           name.find_first_not_of("0123456789", 1) == std::string::npos &&
           std::ranges::none_of(
               all_params, [&](const Model* params) { return tvm_parts(*params)->tensors.contains(name); });
  });
}

void check_parts(const Inventory& inventory, const Model& graph, const std::vector<const Model*>& all_params,
                 std::vector<Finding>& findings) {
  std::vector<std::string> lacking;
  const auto is_its_own = [&](const Library& library) {
    return is_tvm_library_for(inventory, library, graph);
  };
  if (std::ranges::none_of(inventory.libraries, is_its_own)) lacking.emplace_back("its compiled library");
  if (lacks_weights(graph, all_params)) lacking.emplace_back("params for all its weights");
  if (lacking.empty() || inventory.libraries.empty()) return;
  findings.push_back({"tvm-missing-part", Severity::note, graph.path,
                      "The inputs hold this graph without " + join(lacking, " or "),
                      "Nothing, if the app downloads the rest: give that to tare too, and it is checked."});
}

std::optional<std::string> why_unfit(const Inventory& inventory, const Library& compiled,
                                     const Library& runtime) {
  const auto has_only = [](const Library& library, Feature one, Feature other) {
    return has_tvm_feature(library, one) && !has_tvm_feature(library, other);
  };
  if (has_only(compiled, feature::ffi_calls, feature::packed_calls) &&
      has_only(runtime, feature::packed_calls, feature::ffi_calls))
    return "it was compiled by TVM 0.21 or later, and the runtime is older";
  if (has_only(compiled, feature::packed_calls, feature::ffi_calls) &&
      has_only(runtime, feature::ffi_calls, feature::packed_calls))
    return "it was compiled by a TVM before 0.21, and the runtime is newer";
  for (const Model& model : inventory.models) {
    if (!tvm_parts(model) || !is_tvm_library_for(inventory, compiled, model)) continue;
    if (tvm_parts(model)->kind == TvmParts::Kind::graph && !has_tvm_feature(runtime, feature::graph_executor))
      return "the runtime has no graph executor, which TVM 0.19 was the last to have";
    if (tvm_parts(model)->kind == TvmParts::Kind::program &&
        !has_tvm_feature(runtime, feature::virtual_machine))
      return "the runtime has no Relax virtual machine";
  }
  return std::nullopt;
}

void check_runtime(const Inventory& inventory, const Library& compiled, std::vector<Finding>& findings) {
  std::optional<std::string> reason;
  for (const Library* runtime : neighbours_of(inventory, compiled)) {
    if (!has_tvm_feature(*runtime, feature::runtime)) continue;
    reason = why_unfit(inventory, compiled, *runtime);
    if (!reason) return;
    reason = fmt::format("It will not run on {}: {}", runtime->path, *reason);
  }
  if (reason) {
    findings.push_back({.rule = "tvm-wrong-runtime",
                        .severity = Severity::error,
                        .path = compiled.path,
                        .message = *reason,
                        .fix = "Compile the model and build the runtime with one version of TVM.",
                        .abi = compiled.abi});
  }
}

std::vector<Finding> tvm_findings(const Inventory& inventory) {
  std::vector<Finding> findings;
  const std::vector<const Model*> graphs = models_of_kind(inventory, TvmParts::Kind::graph);
  const std::vector<const Model*> all_params = models_of_kind(inventory, TvmParts::Kind::params);
  for (const Model* params : all_params) check_params(*params, graphs, findings);
  for (const Model* graph : graphs) {
    if (!is_loose_tvm_graph(*graph)) continue;
    check_calls(inventory, *graph, findings);
    check_parts(inventory, *graph, all_params, findings);
  }
  for (const Library& library : inventory.libraries) {
    if (has_tvm_feature(library, feature::compiled_model) && !has_tvm_feature(library, feature::runtime))
      check_runtime(inventory, library, findings);
    if (has_tvm_feature(library, feature::rpc)) {
      findings.push_back(
          {.rule = "tvm-rpc",
           .path = library.path,
           .message = "The runtime has TVM's RPC server, which is for tuning and testing",
           .fix = "Build it with -DUSE_RPC=OFF, as the recipe of tare recipe --runtime tvm does.",
           .abi = library.abi});
    }
  }
  return findings;
}

}  // namespace

const RuleSet tvm_rules{
    .ids = {"tvm-missing-part", "tvm-rpc", "tvm-wrong-library", "tvm-wrong-params", "tvm-wrong-runtime"},
    .for_inputs = tvm_findings};

}  // namespace tare
