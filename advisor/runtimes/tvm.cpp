// Each TVM model has a library of its own, and nothing in the files says which. So a graph goes with the
// library that has all its functions; failing that, with its namesake, or the one that has most of them.
#include "advisor/runtimes/tvm.h"

#include <algorithm>
#include <tuple>

#include "advisor/neighbours.h"
#include "advisor/runtimes/policies.h"
#include "analyzer/runtimes/tvm.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

bool has_function(const Runtime& runtime, std::string_view name) {
  return std::ranges::binary_search(runtime.registrations, name, {},
                                    [](const Registration& each) { return std::string_view(each.op.name); });
}

size_t count_functions_in(const Library& library, const Model& model) {
  return std::ranges::count_if(model.ops,
                               [&](const ModelOp& op) { return has_function(*library.runtime, op.op.name); });
}

// "net" for lib/arm64-v8a/libnet.so, net.tar.so and assets/net.json.
std::string_view stem_of(std::string_view path) {
  const std::string_view name = base_name(path);
  const size_t start = name.starts_with("lib") ? 3 : 0;
  return name.substr(start, name.find('.') - start);
}

bool is_packed_in(const Library& library, const Model& model) {
  return model.tvm && model.tvm->is_packed && model.path.starts_with(library.path + "@");
}

std::optional<std::string> why_kept(const Runtime& /*runtime*/, const Needs& needs,
                                    const Kernels& /*kernels*/) {
  const bool has_program = std::ranges::any_of(needs.models, [](const Model* model) {
    return model->tvm && model->tvm->kind == TvmParts::Kind::program;
  });
  if (!has_program) return std::nullopt;
  return "it was compiled with the model, and the app may call it by name";
}

// What a packed model calls and its library lacks is in another part of the pack, such as an accelerator's
// code.
std::optional<Shortfall> check_op(const Runtime& runtime, const Model& model, const ModelOp& op) {
  if (model.tvm && model.tvm->is_packed) return std::nullopt;
  std::optional<Shortfall> shortfall = check_presence(runtime, model, op);
  if (shortfall && op.op.name.starts_with("tvmgen_") && op.op.name.find("_fused_") == std::string::npos)
    return Shortfall{Gap::op, "an accelerator's code in the library may have it", false};
  return shortfall;
}

bool is_kernel_export(const Runtime& runtime, std::string_view symbol) {
  return has_function(runtime, tvm_function_name(symbol));
}

}  // namespace

bool has_tvm_feature(const Library& library, const char* feature) {
  return library.runtime && library.runtime->name == "tvm" && library.runtime->features.contains(feature);
}

bool is_loose_tvm_graph(const Model& model) {
  return model.tvm && model.tvm->kind == TvmParts::Kind::graph && !model.tvm->is_packed;
}

bool has_every_function(const Library& library, const Model& model) {
  return count_functions_in(library, model) == model.ops.size();
}

bool is_tvm_library_for(const Inventory& inventory, const Library& library, const Model& model) {
  if (!has_tvm_feature(library, "model")) return false;
  if (!model.tvm) return !model.readable;
  if (!is_loose_tvm_graph(model)) return is_packed_in(library, model);
  const auto fit = [&](const Library& each) {
    return std::tuple(has_every_function(each, model), stem_of(each.path) == stem_of(model.path),
                      count_functions_in(each, model));
  };
  const auto own_fit = fit(library);
  for (const Library* other : neighbours_of(inventory, library)) {
    if (has_tvm_feature(*other, "model") && fit(*other) > own_fit) return false;
  }
  // A library that runs another model is not at fault: this one's may be downloaded.
  return std::get<0>(own_fit) || std::get<1>(own_fit) ||
         std::ranges::none_of(inventory.models, [&](const Model& other) {
           return is_packed_in(library, other) ||
                  (is_loose_tvm_graph(other) && has_every_function(library, other));
         });
}

const RuntimePolicy tvm_policy{.why_kept = why_kept,
                               .check_op = check_op,
                               .is_kernel_export = is_kernel_export,
                               .is_for = is_tvm_library_for,
                               .has_op_list = false};

}  // namespace tare
