// A missing op fails a user's CI, so it is called certain only where the runtime's own lookup is sure to
// fail: the same match on version and type, after every way out that the runtime has (expanding the op,
// casting float16, removing the node), and with no other library in the package that could run the model
// instead.
#include "advisor/needs/missing_ops.h"

#include <fmt/core.h>

#include <algorithm>

#include "advisor/needs/need_rules.h"
#include "advisor/needs/neighbours.h"
#include "advisor/needs/ownership.h"
#include "analyzer/elf/prune_note.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

bool may_run(const Instance& runtime, const Model& model) {
  if (why_unloadable(model, runtime)) return false;
  return !runtime.complete ||
         std::ranges::none_of(ops_for_runtime(model, *runtime.definition), [&](const ModelOp& op) {
           const auto mismatch = need_rules(runtime).check_op(runtime, model, op);
           return mismatch && mismatch->certain;
         });
}

bool is_pruned(const Library& library) {
  return library.image && read_prune_note(*library.image);
}

// Only the note tells of these: the kernel is registered all the same.
std::optional<Mismatch> check_pruned_types(const std::optional<PruneNote>& note, const ModelOp& op) {
  if (!note || !note->removed_types.contains(op.op)) return std::nullopt;
  std::vector<std::string> lost;
  std::ranges::set_intersection(op.types, note->removed_types.at(op.op), std::back_inserter(lost));
  if (lost.empty()) return std::nullopt;
  return Mismatch{Gap::type, fmt::format("its code for {} was pruned", join(lost, " and "))};
}

bool is_in_neighbour(const Inventory& inventory, const Library& library, const OpId& op) {
  return std::ranges::any_of(neighbours_of(inventory, library), [&](const Library* other) {
    return other->holds(*library.runtime->definition) && !kernels_of(*other->runtime, op).empty();
  });
}

void merge(MissingOp found, std::vector<MissingOp>& missing) {
  const auto same = std::ranges::find(missing, found.op, &MissingOp::op);
  if (same == missing.end()) {
    missing.push_back(std::move(found));
  } else if (found.certain == same->certain ? found.gap != Gap::optimizer_op && same->gap == Gap::optimizer_op
                                            : found.certain) {
    *same = std::move(found);
  } else if (found.certain == same->certain) {
    same->needed_by.push_back(found.needed_by.front());
  }
}

}  // namespace

std::optional<std::string> why_unloadable(const Model& model, const Instance& runtime) {
  const auto ask = need_rules(runtime).why_unloadable;
  return ask != nullptr ? ask(model, runtime) : std::nullopt;
}

bool is_foreign(const Inventory& inventory, const Library& library, const Model& model) {
  return need_rules(*library.runtime).is_for == nullptr &&
         ownership_of(inventory, &library, model).standing == Ownership::Standing::foreign;
}

const Library* other_library_for(const Inventory& inventory, const Library& library, const Model& model) {
  // Libraries named one by one on the command line are each judged alone.
  const auto is_bare = [&](const Library& each) {
    return each.input < inventory.inputs.size() && inventory.inputs[each.input].kind == InputKind::library;
  };
  for (const Library* other : neighbours_of(inventory, library)) {
    if (is_bare(library) || is_bare(*other) || !other->runtime) continue;
    // An add-on alone runs no model.
    if (other->runtime->features.contains(feature::add_on)) continue;
    if (other->runtime->definition != library.runtime->definition) continue;
    // Pruning keeps the ops of every model in the app, whoever runs it.
    const bool may_be_its_model =
        !is_private_copy(*other) || is_private_copy(library) ||
        (!model.is_given && has_unknown_models(inventory, *other) && !is_pruned(library));
    if (may_be_its_model && may_run(*other->runtime, model)) return other;
  }
  return nullptr;
}

std::vector<MissingOp> find_missing_ops(const Inventory& inventory, const Library& library,
                                        const Needs& needs) {
  const Instance& runtime = *library.runtime;
  // With no kernel read at all, as for a CPU that is not mapped, there is nothing to set the models against.
  if (runtime.registrations.empty() && !runtime.complete) return {};
  const NeedRules& rules = need_rules(runtime);
  const std::optional<PruneNote> note = library.image ? read_prune_note(*library.image) : std::nullopt;
  std::vector<MissingOp> missing;
  for (const Model* model : needs.models) {
    if (is_foreign(inventory, library, *model)) continue;
    const Library* other = other_library_for(inventory, library, *model);
    if (rules.missing_optimizer_ops != nullptr) {
      for (MissingOp& op : rules.missing_optimizer_ops(library, *model)) {
        op.certain &= other == nullptr;
        merge(std::move(op), missing);
      }
    }
    for (const ModelOp& op : ops_for_runtime(*model, *runtime.definition)) {
      auto mismatch = rules.check_op(runtime, *model, op);
      if (!mismatch) mismatch = check_pruned_types(note, op);
      // Whatever might save a model from that, pruning again for it surely does.
      if (mismatch && note && note->removed_ops.contains(op.op)) mismatch->certain = true;
      if (note && note->removed_schemas.contains(op.op) && !(mismatch && mismatch->certain))
        mismatch = Mismatch{Gap::op, "its schema was pruned"};
      if (!mismatch || (rules.is_supplied != nullptr && rules.is_supplied(inventory, library, mismatch->gap)))
        continue;
      if (rules.shares_kernels && is_in_neighbour(inventory, library, op.op)) continue;
      if (mismatch->certain && other != nullptr) {
        mismatch->reason += fmt::format(", though {} may run this model", base_name(other->path));
      } else if (mismatch->certain && !runtime.complete) {
        mismatch->reason += ", as far as its kernels could be read";
      }
      const bool certain = mismatch->certain && other == nullptr && runtime.complete;
      merge({op.op, {model->path}, mismatch->reason, certain, mismatch->gap}, missing);
    }
  }
  std::ranges::sort(missing, {}, [](const MissingOp& op) { return std::pair(!op.certain, op.op); });
  return missing;
}

}  // namespace tare
