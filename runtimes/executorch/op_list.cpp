#include <algorithm>

#include "analyzer/ml/model.h"
#include "analyzer/ml/op_lists/known_ops.h"
#include "analyzer/ml/op_lists/list_lines.h"
#include "analyzer/ml/op_table.h"
#include "analyzer/support/error.h"
#include "analyzer/support/text.h"
#include "runtimes/executorch/ops.h"
#include "runtimes/executorch/runtime.h"
#include "runtimes/files.h"

namespace tare {
namespace {

constexpr std::string_view own_mark = "custom:";

const KnownOps& known_executorch_ops() {
  static const KnownOps known = [] {
    KnownOps ops;
    for (const auto& row : runtime_table("executorch/data/ops.tsv")) ops.add(row[0], row[0]);
    return ops;
  }();
  return known;
}

// "custom::mine.out" has no mark: that is its namespace.
std::string_view without_own_mark(std::string_view name) {
  const bool is_marked =
      lower_case(name).starts_with(own_mark) && !name.substr(own_mark.size()).starts_with(':');
  return is_marked ? name.substr(own_mark.size()) : name;
}

std::string resolve_executorch_op(const ListLine& line) {
  const std::string_view name = without_own_mark(line.text);
  const KnownOps& known = known_executorch_ops();
  // A name alone would take no kernel: only a few in-place ops and the primitive ones have no overload.
  const bool is_whole = name.find('.') != std::string_view::npos ||
                        kernel_set_of(name) == KernelSet::primitive ||
                        (name.ends_with('_') && known.find(name));
  if (!is_executorch_op_name(lower_case(name)) || !is_whole) {
    throw Error("line {}: '{}' is no ExecuTorch op: give its namespace and overload, as in aten::add.out",
                line.number, printable(name));
  }
  if (name != line.text) return std::string(name);
  const auto op = known.find_or_keep(name);
  if (!op) throw Error("line {}: {}", line.number, known.objection_to(name, own_mark));
  // The table lacks some of upstream's sets, and in another case their ops would pass for the app's own.
  if (kernel_set_of(*op) != kernel_set_of(lower_case(*op)))
    throw Error("line {}: write '{}' in ExecuTorch's own letter case", line.number, *op);
  return *op;
}

}  // namespace

std::optional<Model> read_executorch_op_list(std::string_view text) {
  if (text.find("::") == std::string_view::npos) return std::nullopt;
  const std::vector<ListLine> names = list_names(text, ",; \t");
  const auto is_op = [](const ListLine& name) {
    return is_executorch_op_name(lower_case(without_own_mark(name.text)));
  };
  if (std::ranges::none_of(names, is_op)) return std::nullopt;
  OpTable ops;
  for (const ListLine& name : names) ops[{"", resolve_executorch_op(name)}].all_types_known = false;
  return Model{.ops = std::move(ops).sorted()};
}

}  // namespace tare
