// Each TVM model has a library of its own, and nothing in the files says which. So a graph goes with the
// library that has all its functions; failing that, with its namesake, or the one that has most of them.
#include "runtimes/tvm/needs.h"

#include <algorithm>
#include <tuple>

#include "advisor/needs/need_rules.h"
#include "advisor/needs/neighbours.h"
#include "advisor/savings/saving_rules.h"
#include "analyzer/support/text.h"
#include "runtimes/tvm/kernels.h"
#include "runtimes/tvm/runtime.h"

namespace tare {
namespace {

bool has_function(const Instance& runtime, std::string_view name) {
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
  return tvm_parts(model) && tvm_parts(model)->is_packed && model.location.is_embedded_in(library.path);
}

std::optional<std::string> why_kept(const Instance& /*runtime*/, const Needs& needs,
                                    const Kernels& /*kernels*/) {
  const bool has_program = std::ranges::any_of(needs.models, [](const Model* model) {
    return tvm_parts(*model) && tvm_parts(*model)->kind == TvmParts::Kind::program;
  });
  if (!has_program) return std::nullopt;
  return "it was compiled with the model, and the app may call it by name";
}

// What a packed model calls and its library lacks is in another part of the pack, such as an accelerator's
// code.
std::optional<Mismatch> check_op(const Instance& runtime, const Model& model, const ModelOp& op) {
  if (tvm_parts(model) && tvm_parts(model)->is_packed) return std::nullopt;
  std::optional<Mismatch> mismatch = check_presence(runtime, model, op);
  if (mismatch && op.op.name.starts_with("tvmgen_") && op.op.name.find("_fused_") == std::string::npos)
    return Mismatch{Gap::op, "an accelerator's code in the library may have it", false};
  return mismatch;
}

bool is_kernel_export(const Instance& runtime, std::string_view symbol) {
  return has_function(runtime, tvm_function_name(symbol));
}

}  // namespace

bool has_tvm_feature(const Library& library, Feature wanted) {
  return library.holds(tvm_runtime) && library.runtime->features.contains(wanted);
}

bool is_loose_tvm_graph(const Model& model) {
  return tvm_parts(model) && tvm_parts(model)->kind == TvmParts::Kind::graph && !tvm_parts(model)->is_packed;
}

bool has_every_function(const Library& library, const Model& model) {
  return count_functions_in(library, model) == model.ops.size();
}

bool is_tvm_library_for(const Inventory& inventory, const Library& library, const Model& model) {
  if (!has_tvm_feature(library, feature::compiled_model)) return false;
  if (!tvm_parts(model)) return !model.readable;
  if (!is_loose_tvm_graph(model)) return is_packed_in(library, model);
  const auto fit = [&](const Library& each) {
    return std::tuple(has_every_function(each, model), stem_of(each.path) == stem_of(model.path),
                      count_functions_in(each, model));
  };
  const auto own_fit = fit(library);
  for (const Library* other : neighbours_of(inventory, library)) {
    if (has_tvm_feature(*other, feature::compiled_model) && fit(*other) > own_fit) return false;
  }
  // A library that runs another model is not at fault: this one's may be downloaded.
  return std::get<0>(own_fit) || std::get<1>(own_fit) ||
         std::ranges::none_of(inventory.models, [&](const Model& other) {
           return is_packed_in(library, other) ||
                  (is_loose_tvm_graph(other) && has_every_function(library, other));
         });
}

const NeedRules tvm_needs{
    .why_kept = why_kept, .check_op = check_op, .is_for = is_tvm_library_for, .has_op_list = false};

const SavingRules tvm_savings{.is_kernel_export = is_kernel_export};

}  // namespace tare
