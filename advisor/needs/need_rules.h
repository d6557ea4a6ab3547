// How one runtime's loader and build treat ops. Every hook has a default that suits a runtime with one kernel
// for each op and a plain op whitelist, so a runtime sets only what differs.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "advisor/needs/coverage.h"
#include "advisor/needs/needs.h"

namespace tare {

using Kernels = std::vector<const Registration*>;

// Why a library cannot run one op of one model.
struct Mismatch {
  Gap gap;
  std::string reason;
  bool certain = true;
};

// What the recipe's build does with a kernel.
enum class Retention { kept, dropped_by_types, dropped_by_ops };

Kernels kernels_of(const Instance& runtime, const OpId& op);

// An open-ended kernel has every version from its first on.
bool has_version(const Registration& kernel, int version);

// `kernels` is not empty, and none of them has this version.
Mismatch version_mismatch(const Kernels& kernels, int version);

// The defaults.
void add_named_ops(const Model& model, const Runtime& runtime, const Instance* library, NeedTable& table);
Retention keep_if_needed(const Instance& runtime, const Needs& needs, const Need* need,
                         const Registration& kernel);
std::optional<Mismatch> check_presence(const Instance& runtime, const Model& model, const ModelOp& op);

// An SDK that ships a runtime inside its own libraries, and models for it.
struct Sdk {
  std::string_view title;
  std::string_view libraries;  // how their file names start
  std::string_view places;     // how a folder or file on the way to its models starts
  std::string_view bundle;     // the extension of an archive of models that only it opens
  std::string_view api;        // how an export starts by which an app hands it models
};

struct NeedRules {
  // Drops or renames, in a copy of a model's ops, those that take no kernel of their own name here.
  void (*select_ops)(const Model& model, std::vector<ModelOp>& ops) = nullptr;

  // Adds what one model needs. `library` is null if the answer is for no library in particular.
  void (*add_model)(const Model& model, const Runtime& runtime, const Instance* library,
                    NeedTable& table) = add_named_ops;
  // Adds what the ops so far, or the runtime itself, need in turn. Called once, after every model.
  void (*close_needs)(const Instance* library, NeedTable& table) = nullptr;

  // These two are called only if the needs are known. `need` is null for an op that nothing needs.
  Retention (*retention_of)(const Instance& runtime, const Needs& needs, const Need* need,
                            const Registration& kernel) = keep_if_needed;
  // Why such an op stays all the same; `retention_of` must agree.
  std::optional<std::string> (*why_kept)(const Instance& runtime, const Needs& needs,
                                         const Kernels& kernels) = nullptr;

  std::optional<Mismatch> (*check_op)(const Instance& runtime, const Model& model,
                                      const ModelOp& op) = check_presence;
  // What the library lacks of the ops that the runtime makes of a model as it loads it.
  std::vector<MissingOp> (*missing_optimizer_ops)(const Library& library, const Model& model) = nullptr;
  // Whether something else among the inputs makes up for such a gap.
  bool (*is_supplied)(const Inventory& inventory, const Library& library, Gap gap) = nullptr;
  // Why the library cannot load this model, whatever its ops.
  std::optional<std::string> (*why_unloadable)(const Model& model, const Instance& runtime) = nullptr;
  std::string_view (*fix_for_unloadable)(const Instance& runtime) = nullptr;

  // Where each model has a library of its own: whether this is the one.
  bool (*is_for)(const Inventory& inventory, const Library& library, const Model& model) = nullptr;
  bool shares_kernels = false;  // a model may use the kernels of all the runtime's libraries at once
  bool has_op_list = true;      // false: no build can leave an op out, so no saving is claimed

  // Parts of the names of the functions by which other native code loads a model, between spaces.
  std::string_view model_loaders;
  // The Java methods by which an app adds ops to a graph, between spaces; and the package that wraps them.
  std::string_view graph_builders;
  std::string_view builders_package;
  std::string_view binding_export;  // how an export starts that marks the runtime's own Java binding
  // Why a whole app may need more of the library than these models show; empty if it does not.
  std::string_view (*why_models_are_not_all)(const Needs& needs) = nullptr;
  std::vector<Sdk> sdks;
  // The op whose kernel this export offers to other libraries, if any.
  std::optional<OpId> (*op_of_export)(const Instance& runtime, std::string_view symbol) = nullptr;
};

inline const NeedRules& need_rules(const Instance& runtime) {
  return *runtime.definition->needs;
}

}  // namespace tare
