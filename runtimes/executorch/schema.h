// The parts of program.fbs that tare reads.
#pragma once

#include "analyzer/ml/flat_table.h"
#include "analyzer/ml/model_bytes.h"
#include "analyzer/support/limits.h"

namespace tare::pte_schema {

// A union takes two: its kind, and then its table.
enum ProgramSlot {
  program_plans = 1,
  program_constants = 2,
  program_delegate_data = 3,
  program_segments = 4,
  program_constant_segment = 5,
  program_named_data = 7
};
enum PlanSlot { plan_name = 0, plan_values = 2, plan_chains = 5, plan_operators = 6, plan_delegates = 7 };
enum OperatorSlot { operator_name = 0, operator_overload = 1 };
enum UnionSlot { union_kind = 0, union_table = 1 };
enum CallSlot { call_operator = 0, call_arguments = 1 };
enum SegmentSlot { segment_offset = 0, segment_size = 1 };
enum ChainSlot { chain_instructions = 2, chain_stack_traces = 3 };
enum TensorSlot { tensor_sizes = 2, tensor_buffer = 5, tensor_allocation = 6, tensor_extra = 9 };
enum ExtraSlot { extra_name = 1, extra_location = 2 };
enum DelegateSlot { delegate_data = 1 };
enum PairSlot {
  pair_first = 0,
  pair_second = 1
};  // a place and an index, a segment and offsets, a key and a segment
constexpr int only_slot = 0;  // a tensor's type, a list's items, a buffer's data, a delegate's id

enum ValueKind : uint8_t { tensor = 5, tensor_list = 10, optional_tensor_list = 11 };
constexpr uint8_t kernel_call = 1;

// Empty for a type newer than the table.
std::string_view type_name(uint8_t code);

// "aten::add.out". Throws Error if it has no name.
std::string name_of_operator(const FlatTable& table);

// Throws Error if one lies past the file's end.
std::vector<Bytes> segments_of(const FlatTable& program, Bytes file);

StoredWeights list_weights(Bytes bytes, const Limits& limits);

}  // namespace tare::pte_schema
