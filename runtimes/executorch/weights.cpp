// The constants of the ops that run on kernels are tensors. What a delegate runs is compiled into data of its
// own, weights and all, unless it keeps those as named data, whose type only the delegate knows.
#include <fmt/core.h>

#include <algorithm>

#include "analyzer/support/text.h"
#include "runtimes/executorch/schema.h"
#include "runtimes/files.h"

namespace tare::pte_schema {
namespace {

uint64_t element_size(uint8_t type) {
  static const auto rows = runtime_table("executorch/data/types.tsv");
  return type < rows.size() ? whole_number<uint64_t>(rows[type][2]).value_or(0) : 0;
}

class WeightLister {
 public:
  WeightLister(const FlatTable& program, Bytes file)
      : program_(program), segments_(segments_of(program, file)) {
    for (const FlatTable& buffer : program.tables(program_constants))
      stored_.items.push_back({.data = buffer.elements(only_slot, 1)});
    const FlatTable constants = program.table(program_constant_segment);
    const Bytes all = segment(constants.scalar<uint32_t>(pair_first));
    if (stored_.items.empty()) {
      for (const uint64_t offset : constants.scalars<uint64_t>(pair_second))
        stored_.items.push_back({.data = all.subspan(std::min<uint64_t>(offset, all.size()))});
    }
    constant_count_ = stored_.items.size();
  }

  StoredWeights list() && {
    for (const FlatTable& plan : program_.tables(program_plans)) read_plan(plan);
    for (const FlatTable& named : program_.tables(program_named_data)) {
      stored_.items.push_back({{.name = std::string(named.string(pair_first)), .readers = delegates_},
                               segment(named.scalar<uint32_t>(pair_second))});
    }
    std::erase_if(stored_.items, [](const StoredWeights::Item& item) { return item.weight.name.empty(); });
    return std::move(stored_);
  }

 private:
  Bytes segment(uint32_t index) const { return index < segments_.size() ? segments_[index] : Bytes(); }

  // Null unless the value is a constant in this file.
  StoredWeights::Item* constant_of(const FlatTable& value) {
    if (value.scalar<uint8_t>(union_kind) != tensor) return nullptr;
    const FlatTable table = value.table(union_table);
    const FlatTable extra = table.table(tensor_extra);
    const auto index = table.scalar<uint32_t>(tensor_buffer);
    if (index == 0 || index >= constant_count_ || table.table(tensor_allocation) ||
        extra.scalar<uint8_t>(extra_location) != 0)
      return nullptr;
    StoredWeights::Item& item = stored_.items[index];
    if (!item.weight.name.empty()) return &item;
    const auto type = table.scalar<uint8_t>(only_slot);
    item.weight.name = extra.string(extra_name);
    if (item.weight.name.empty()) item.weight.name = fmt::format("constant {}", index);
    item.weight.type = type_name(type);
    item.weight.is_float32 = item.weight.type == "Float";
    uint64_t size = element_size(type);
    for (const uint32_t length : table.scalars<uint32_t>(tensor_sizes)) {
      item.shape.push_back(length);
      size *= length;
    }
    item.data = item.data.first(std::min<uint64_t>(size, item.data.size()));
    return &item;
  }

  void read_plan(const FlatTable& plan) {
    const std::vector<FlatTable> values = plan.tables(plan_values);
    const std::vector<FlatTable> operators = plan.tables(plan_operators);
    for (const FlatTable& value : values) constant_of(value);
    for (const FlatTable& chain : plan.tables(plan_chains)) {
      for (const FlatTable& instruction : chain.tables(chain_instructions)) {
        if (instruction.scalar<uint8_t>(union_kind) != kernel_call) continue;
        const FlatTable call = instruction.table(union_table);
        const std::string op = name_of_operator(operators.at(call.scalar<uint32_t>(call_operator)));
        for (const uint32_t argument : call.scalars<uint32_t>(call_arguments)) {
          if (auto* item = argument < values.size() ? constant_of(values[argument]) : nullptr)
            item->weight.readers.insert(op);
        }
      }
      for (const FlatTable& trace : chain.tables(chain_stack_traces)) note_trace(trace);
    }
    for (const FlatTable& delegate : plan.tables(plan_delegates)) add_delegate(delegate);
  }

  void note_trace(const FlatTable& trace) {
    enum FrameSlot { file = 0, function = 2, source_line = 3 };
    for (const FlatTable& frame : trace.tables(only_slot)) {
      for (const int slot : {file, function, source_line})
        stored_.debug_text.push_back(frame.elements(slot, 1));
    }
  }

  void add_delegate(const FlatTable& delegate) {
    const std::string name(delegate.string(only_slot));
    delegates_.insert(name);
    const FlatTable place = delegate.table(delegate_data);
    const auto index = place.scalar<uint32_t>(pair_second);
    Bytes data = segment(index);
    if (place.scalar<uint8_t>(pair_first) == 0)
      data = index < inline_data_.size() ? inline_data_[index].elements(only_slot, 1) : Bytes();
    stored_.items.push_back({{.name = fmt::format("{} {}", name, index), .readers = {name}}, data});
  }

  FlatTable program_;
  std::vector<Bytes> segments_;
  std::vector<FlatTable> inline_data_ = program_.tables(program_delegate_data);
  StoredWeights stored_;
  size_t constant_count_ = 0;
  std::set<std::string> delegates_;
};

}  // namespace

StoredWeights list_weights(Bytes bytes, const Limits& /*limits*/) {
  FlatBuffer buffer(bytes);
  return WeightLister(buffer.root(), bytes).list();
}

}  // namespace tare::pte_schema
