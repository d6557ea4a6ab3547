// An ExecuTorch program: a FlatBuffer, and after it the segments that hold weights and delegates' data. The
// ops that a delegate runs are compiled into its data, and take no kernel.
#include <algorithm>

#include "analyzer/ml/flat_table.h"
#include "analyzer/ml/model_format.h"
#include "analyzer/ml/op_table.h"
#include "analyzer/support/error.h"
#include "runtimes/executorch/runtime.h"
#include "runtimes/executorch/schema.h"

namespace tare {
namespace {

using namespace pte_schema;

void add_types(const std::vector<FlatTable>& values, int32_t index, bool is_in_list, ModelOp& op) {
  if (index < 0) return;  // an optional tensor, left out
  if (static_cast<size_t>(index) >= values.size())
    throw Error("an instruction names value {} of {}", index, values.size());
  const auto kind = values[index].scalar<uint8_t>(union_kind);
  if (kind == tensor) {
    const std::string_view type = type_name(values[index].table(union_table).scalar<uint8_t>(only_slot));
    if (type.empty()) op.all_types_known = false;
    if (!type.empty()) op.types.emplace(type);
  } else if (!is_in_list && (kind == tensor_list || kind == optional_tensor_list)) {
    for (const int32_t item : values[index].table(union_table).scalars<int32_t>(only_slot))
      add_types(values, item, true, op);
  }
}

void read_plan(const FlatTable& plan, OpTable& ops, Model& model) {
  std::vector<ModelOp*> operators;
  for (const FlatTable& table : plan.tables(plan_operators))
    operators.push_back(&ops[{"", name_of_operator(table)}]);
  for (const FlatTable& delegate : plan.tables(plan_delegates))
    model.delegates.emplace(delegate.string(only_slot));

  const std::vector<FlatTable> values = plan.tables(plan_values);
  for (const FlatTable& chain : plan.tables(plan_chains)) {
    for (const FlatTable& instruction : chain.tables(chain_instructions)) {
      if (instruction.scalar<uint8_t>(union_kind) != kernel_call) continue;
      const FlatTable call = instruction.table(union_table);
      const auto index = call.scalar<uint32_t>(call_operator);
      if (index >= operators.size())
        throw Error("an instruction names operator {} of {}", index, operators.size());
      for (const int32_t argument : call.scalars<int32_t>(call_arguments))
        add_types(values, argument, false, *operators[index]);
    }
  }
}

// Only this notices a download that stopped short. Returns where the last segment ends.
uint64_t check_weights(const FlatTable& root, Bytes bytes) {
  for (const int slot : {program_constants, program_delegate_data}) {
    for (const FlatTable& buffer : root.tables(slot)) buffer.elements(only_slot, 1);
  }
  uint64_t end = 0;
  for (const Bytes segment : segments_of(root, bytes)) {
    if (!segment.empty()) end = std::max<uint64_t>(end, segment.data() + segment.size() - bytes.data());
  }
  return end;
}

bool starts_like_pte(Bytes bytes) {
  try {
    FlatBuffer buffer(bytes);
    const std::vector<FlatTable> plans = buffer.root().tables(program_plans);
    return !plans.empty() && !plans.front().string(plan_name).empty();
  } catch (const Error&) {
    return false;
  }
}

Model read_pte(Bytes bytes, const Limits& /*limits*/) {
  FlatBuffer buffer(bytes);
  const FlatTable root = buffer.root();
  const std::vector<FlatTable> plans = root.tables(program_plans);
  if (plans.empty()) throw Error("it has no method");
  Model model{};
  OpTable ops;
  for (const FlatTable& plan : plans) read_plan(plan, ops, model);
  const uint64_t weights_end = check_weights(root, bytes);
  model.bytes = std::max(buffer.extent(), weights_end);
  model.ops = std::move(ops).sorted();
  return model;
}

}  // namespace

const ModelFormat pte_format{.name = "pte",
                             .title = "ExecuTorch",
                             .runtime = &executorch_runtime,
                             .extensions = {"pte"},
                             .magic = "ET12",
                             .starts_like = starts_like_pte,
                             .read = read_pte,
                             .list_weights = list_weights};

}  // namespace tare
