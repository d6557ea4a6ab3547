#include "analyzer/models/check_op_list.h"

#include <llvm/ADT/StringRef.h>

#include <algorithm>

#include "analyzer/models/op_names.h"
#include "analyzer/models/spelling.h"
#include "analyzer/support/error.h"
#include "analyzer/support/text.h"
#include "analyzer/support/upstream_table.h"

namespace tare {
namespace {

// Flex runs inside TensorFlow Lite, so a list for one says something of the other.
bool is_list_for(const Model& list, std::string_view runtime) {
  if (list.runtime.empty()) {
    return std::ranges::all_of(
        list.ops, [&](const ModelOp& op) { return resolve_op_name(runtime, op.op.name).has_value(); });
  }
  return list.runtime == runtime ||
         (is_one_of(list.runtime, {"tflite", "flex"}) && is_one_of(runtime, {"tflite", "flex"}));
}

void require_its_runtime(const Model& list, const Inventory& inventory, std::string_view named_runtime) {
  std::set<std::string_view> present;
  for (const Library& library : inventory.libraries) {
    if (library.runtime) present.insert(library.runtime->name);
  }
  const auto takes_it = [&](std::string_view runtime) { return is_list_for(list, runtime); };
  if (present.empty() || std::ranges::any_of(present, takes_it) ||
      (!named_runtime.empty() && takes_it(named_runtime)))
    return;
  throw Error("its names, such as {}, are read as ops of {}, but the inputs hold only {}",
              printable(list.ops.empty() ? "" : display_name(list.ops.front().op)),
              list.runtime.empty() ? "another runtime" : list.runtime, join(present, " and "));
}

bool is_near_miss(std::string_view written, std::string_view real) {
  const std::string plain = folded(real);
  const unsigned slips = plain.size() >= 12 ? 2 : plain.size() >= 4 ? 1 : 0;
  return llvm::StringRef(folded(written)).edit_distance(plain, true, slips + 1) <= slips;
}

// Upstream's own ops are spell-checked as the list is read. That leaves those that go by a free name.
void refuse_near_misses(const Model& list, const Inventory& inventory) {
  std::set<OpId> real;
  for (const auto& row : upstream_rows("tflite_kernels.tsv")) {
    if (is_list_for(list, "tflite")) real.insert({std::string(row[0]), std::string(row[1])});
  }
  for (const Library& library : inventory.libraries) {
    if (!library.runtime || !is_list_for(list, library.runtime->name)) continue;
    for (const Registration& kernel : library.runtime->registrations) real.insert(kernel.op);
  }
  for (const Model& model : inventory.models) {
    for (const ModelOp& op : model.ops) real.insert(op.op);
  }
  const auto is_upstreams = [&](const OpId& op) {
    return op.domain != "custom" && std::ranges::any_of(vocabularies(), [&](const Vocabulary& each) {
             return is_list_for(list, each.runtime) && each.known().find(op.name) == op.name;
           });
  };
  for (const ModelOp& listed : list.ops) {
    if (list.runtime.empty() || real.contains(listed.op) || is_upstreams(listed.op)) continue;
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

void check_op_list(const Model& list, const Inventory& inventory, std::string_view named_runtime) {
  require_its_runtime(list, inventory, named_runtime);
  refuse_near_misses(list, inventory);
}

}  // namespace tare
