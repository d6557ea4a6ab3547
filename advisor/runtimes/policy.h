// How one runtime's loader and build treat ops. Every hook has a default that suits a runtime with one kernel
// for each op and a plain op whitelist, so a runtime sets only what differs.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "advisor/advice.h"
#include "advisor/coverage.h"
#include "advisor/needs.h"

namespace tare {

struct Removal;

using Kernels = std::vector<const Registration*>;

// Why a library cannot run one op of one model.
struct Shortfall {
  Gap gap;
  std::string reason;
  bool certain = true;
};

// What the recipe's build does with a kernel.
enum class Fate { kept, dropped_by_types, dropped_by_ops };

Kernels kernels_of(const Runtime& runtime, const OpId& op);

// An open-ended kernel has every version from its first on.
bool has_version(const Registration& kernel, int version);

// `kernels` is not empty, and none of them has this version.
Shortfall version_shortfall(const Kernels& kernels, int version);

// The defaults.
void add_named_ops(const Model& model, std::string_view runtime, const Runtime* library, NeedTable& table);
Fate keep_if_needed(const Runtime& runtime, const Needs& needs, const Need* need, const Registration& kernel);
std::optional<Shortfall> check_presence(const Runtime& runtime, const Model& model, const ModelOp& op);

struct RuntimePolicy {
  // Another runtime whose models count for this one too, as TensorFlow Lite's do for Flex.
  std::string_view also_serves;
  // Drops or renames, in a copy of a model's ops, those that take no kernel of their own name here.
  void (*select_ops)(const Model& model, std::vector<ModelOp>& ops) = nullptr;

  // Adds what one model needs. `library` is null if the answer is for no library in particular.
  void (*add_model)(const Model& model, std::string_view runtime, const Runtime* library,
                    NeedTable& table) = add_named_ops;
  // Adds what the ops so far, or the runtime itself, need in turn. Called once, after every model.
  void (*close_needs)(const Runtime* library, NeedTable& table) = nullptr;

  // These two are called only if the needs are known. `need` is null for an op that nothing needs.
  Fate (*fate_of)(const Runtime& runtime, const Needs& needs, const Need* need,
                  const Registration& kernel) = keep_if_needed;
  // Why such an op stays all the same; `fate_of` must agree.
  std::optional<std::string> (*why_kept)(const Runtime& runtime, const Needs& needs,
                                         const Kernels& kernels) = nullptr;

  std::optional<Shortfall> (*check_op)(const Runtime& runtime, const Model& model,
                                       const ModelOp& op) = check_presence;
  // What the library lacks of the ops that the runtime makes of a model as it loads it.
  std::vector<MissingOp> (*missing_optimizer_ops)(const Library& library, const Model& model) = nullptr;
  // Whether something else among the inputs makes up for such a gap.
  bool (*is_supplied)(const Inventory& inventory, const Library& library, Gap gap) = nullptr;
  // Why the library cannot load this model, whatever its ops.
  std::optional<std::string> (*why_unloadable)(const Model& model, const Runtime& runtime) = nullptr;

  // Whether an export leaves the library along with its kernel, unless another library imports it.
  bool (*is_kernel_export)(const Runtime& runtime, std::string_view symbol) = nullptr;
  // Where each model has a library of its own: whether this is the one.
  bool (*is_for)(const Inventory& inventory, const Library& library, const Model& model) = nullptr;
  bool shares_kernels = false;  // a model may use the kernels of all the runtime's libraries at once
  bool has_op_list = true;      // false: no build can leave an op out, so no saving is claimed

  // Parts of the names of the functions by which other native code loads a model, between spaces.
  std::string_view model_loaders;
  std::string_view binding_export;  // how an export starts that marks the runtime's own Java binding

  // For a build with no export list: the exports that stay, whoever imports them.
  bool (*stays_exported)(std::string_view symbol) = nullptr;
  // For a build whose type limits act on all its code: adds what they remove. Nothing if they remove nothing.
  std::optional<Basis> (*remove_types)(const Library& library, const Needs& needs,
                                       Removal& removal) = nullptr;
};

// All defaults for a runtime with no row in policy.cpp.
const RuntimePolicy& policy_of(std::string_view runtime);

}  // namespace tare
