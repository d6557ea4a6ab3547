#include "analyzer/ml/op_lists/check_op_list.h"

#include <llvm/ADT/StringRef.h>

#include <algorithm>

#include "analyzer/ml/op_lists/op_names.h"
#include "analyzer/support/error.h"
#include "analyzer/support/spelling.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

// A list for a guest says something of its host, and the other way round.
bool is_list_for(const Model& list, const Runtime& runtime) {
  if (list.runtime == nullptr) {
    return std::ranges::all_of(
        list.ops, [&](const ModelOp& op) { return resolve_op_name(runtime, op.op.name).has_value(); });
  }
  return list.runtime == &runtime || list.runtime == runtime.host || list.runtime->host == &runtime;
}

void require_its_runtime(const Model& list, const Inventory& inventory, const Runtime* named_runtime) {
  if (named_runtime != nullptr && is_list_for(list, *named_runtime)) return;
  std::set<std::string_view> present;
  for (const Library& library : inventory.libraries) {
    if (!library.runtime) continue;
    if (is_list_for(list, *library.runtime->definition)) return;
    present.insert(library.runtime->definition->name);
  }
  if (present.empty()) return;
  throw Error("its names, such as {}, are read as ops of {}, but the inputs hold only {}",
              printable(list.ops.empty() ? "" : display_name(list.ops.front().op)),
              list.runtime == nullptr ? "another runtime" : list.runtime->name, join(present, " and "));
}

bool is_near_miss(std::string_view written, std::string_view real) {
  const std::string plain = folded(real);
  const unsigned slips = plain.size() >= 12 ? 2 : plain.size() >= 4 ? 1 : 0;
  return llvm::StringRef(folded(written)).edit_distance(plain, true, slips + 1) <= slips;
}

// Upstream's own ops are spell-checked as the list is read. That leaves those that go by a free name.
void refuse_near_misses(const Model& list, const Inventory& inventory) {
  std::set<OpId> real;
  std::vector<const Runtime*> meant = runtimes_with_names();
  std::erase_if(meant, [&](const Runtime* runtime) { return !is_list_for(list, *runtime); });
  for (const Runtime* runtime : meant) {
    if (runtime->vocabulary->custom_ops == nullptr) continue;
    for (OpId& op : runtime->vocabulary->custom_ops()) real.insert(std::move(op));
  }
  for (const Library& library : inventory.libraries) {
    if (!library.runtime || !is_list_for(list, *library.runtime->definition)) continue;
    for (const Registration& kernel : library.runtime->registrations) real.insert(kernel.op);
  }
  for (const Model& model : inventory.models) {
    for (const ModelOp& op : model.ops) real.insert(op.op);
  }
  const auto is_upstreams = [&](const OpId& op) {
    return op.domain != "custom" && std::ranges::any_of(meant, [&](const Runtime* each) {
             return each->vocabulary->known().find(op.name) == op.name;
           });
  };
  for (const ModelOp& listed : list.ops) {
    if (list.runtime == nullptr || real.contains(listed.op) || is_upstreams(listed.op)) continue;
    for (const OpId& op : real) {
      const bool is_meant = is_upstreams(op) ? op.name == listed.op.name
                                             : !op.domain.empty() && is_near_miss(listed.op.name, op.name);
      if (is_meant) {
        throw Error(
            "the runtime has no op '{}'; did you mean {}? If it is an op of your own, pass its model "
            "with --model",
            printable(display_name(listed.op)), printable(display_name(op)));
      }
    }
  }
}

}  // namespace

void check_op_list(const Model& list, const Inventory& inventory, const Runtime* named_runtime) {
  require_its_runtime(list, inventory, named_runtime);
  refuse_near_misses(list, inventory);
}

}  // namespace tare
