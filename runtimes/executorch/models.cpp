// An ExecuTorch program: a FlatBuffer, and after it the segments that hold weights and delegates' data. The
// ops that a delegate runs are compiled into its data, and take no kernel.
#include <algorithm>

#include "analyzer/ml/flat_table.h"
#include "analyzer/ml/model_format.h"
#include "analyzer/ml/op_table.h"
#include "analyzer/support/error.h"
#include "runtimes/executorch/runtime.h"
#include "runtimes/files.h"

namespace tare {
namespace {

// Slots in program.fbs. A union takes two: its kind, and then its table.
enum ProgramSlot {
  program_plans = 1,
  program_constants = 2,
  program_delegate_data = 3,
  program_segments = 4
};
enum PlanSlot { plan_name = 0, plan_values = 2, plan_chains = 5, plan_operators = 6, plan_delegates = 7 };
enum OperatorSlot { operator_name = 0, operator_overload = 1 };
enum UnionSlot { union_kind = 0, union_table = 1 };
enum CallSlot { call_operator = 0, call_arguments = 1 };
enum SegmentSlot { segment_offset = 0, segment_size = 1 };
constexpr int chain_instructions = 2;
constexpr int only_slot = 0;  // a tensor's type, a list's items, a buffer's data, a delegate's id

enum ValueKind : uint8_t { tensor = 5, tensor_list = 10, optional_tensor_list = 11 };
constexpr uint8_t kernel_call = 1;

// Empty for a type newer than the table.
std::string_view type_name(uint8_t code) {
  static const auto rows = runtime_table("executorch/data/types.tsv");
  return code < rows.size() ? rows[code][1] : std::string_view();
}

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
  for (const FlatTable& table : plan.tables(plan_operators)) {
    std::string name(table.string(operator_name));
    if (name.empty()) throw Error("an operator has no name");
    if (const auto overload = table.string(operator_overload); !overload.empty())
      name.append(".").append(overload);
    operators.push_back(&ops[{"", name}]);
  }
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
  // An optional header follows the magic: its own magic and length, the FlatBuffer's size, and this.
  constexpr size_t header = 8;
  constexpr size_t first_segment_field = header + 16;
  if (!as_text(bytes).substr(header).starts_with("eh00")) return 0;
  const auto base = load<uint64_t>(bytes, first_segment_field);
  uint64_t end = 0;
  for (const FlatTable& segment : root.tables(program_segments)) {
    const auto size = segment.scalar<uint64_t>(segment_size);
    if (size == 0) continue;
    const auto offset = segment.scalar<uint64_t>(segment_offset);
    slice(bytes, base, 0);
    end = std::max(end, base + offset + slice(bytes.subspan(base), offset, size).size());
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
                             .read = read_pte};

}  // namespace tare
