// What one runtime's rebuild can save besides its unused ops. A runtime sets only what it has.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "advisor/needs/needs.h"
#include "advisor/savings/library_advice.h"

namespace tare {

struct PrunePlan;
struct Removal;

// A part that a build can leave out, and the component that its code is.
struct PartSwitch {
  Feature feature;
  std::string_view component;
  bool runs_by_default = false;
  // Adds the cuts after which asking for it gives the runtime's ordinary error. False, with the plan as it
  // was, if it cannot find them.
  bool (*drop)(const Library& library, PrunePlan& plan) = nullptr;
};

struct SavingRules {
  bool can_be_pruned = false;  // its registrations have the cuts that take them out
  // Why this build of it is left as it is all the same; empty if it is not.
  std::string_view (*why_not_pruned)(const Instance&, const Image&) = nullptr;
  // It is linked with functions that nothing calls, or exports its insides. Pruning then drops those too.
  bool has_orphans = false;
  // Whether pruning keeps this kernel of an op that no model needs.
  bool (*survives_pruning)(const Registration& kernel) = nullptr;
  // Clears `kept` for the kernels of needed ops that are for other versions or types.
  void (*narrow_kernels)(const Library& library, const Needs& needs, const Coverage& coverage,
                         std::vector<bool>& kept) = nullptr;
  // Adds what can go besides whole kernels.
  void (*cut_deeper)(const Library& library, const Needs& needs, PrunePlan& plan) = nullptr;

  std::vector<PartSwitch> optional_parts;
  bool has_lever_effects = false;  // its folder has data/lever_effects.tsv, from real builds
  // Whether a lever of that table is still to be pulled on this library; null if each always is.
  bool (*is_lever_open)(std::string_view lever, const Library& library, const Needs& needs) = nullptr;

  // Whether an export leaves the library along with its kernel, unless another library imports it.
  bool (*is_kernel_export)(const Instance& runtime, std::string_view symbol) = nullptr;
  bool has_one_importer = false;  // only its JNI library links to it, so that tells which exports are in use
  // Whether pruning keeps an export that the app does not use, to recognise and run the result by.
  bool (*is_needed_by_tare)(std::string_view symbol) = nullptr;
  // For a build with no export list: the exports that stay, whoever imports them.
  bool (*stays_exported)(std::string_view symbol) = nullptr;
  // For a build whose type limits act on all its code: adds what they remove. Nothing if they remove nothing.
  std::optional<Basis> (*remove_types)(const Library& library, const Needs& needs,
                                       Removal& removal) = nullptr;
};

inline const SavingRules& saving_rules(const Library& library) {
  static const SavingRules none;
  const SavingRules* rules = library.runtime ? library.runtime->definition->savings : nullptr;
  return rules != nullptr ? *rules : none;
}

inline std::string_view why_not_pruned(const Library& library) {
  const auto ask = saving_rules(library).why_not_pruned;
  return ask != nullptr && library.runtime ? ask(*library.runtime, *library.image) : "";
}

}  // namespace tare
