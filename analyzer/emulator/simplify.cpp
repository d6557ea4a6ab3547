#include "analyzer/emulator/simplify.h"

#include <algorithm>
#include <array>
#include <span>

namespace tare {
namespace {

bool is_flag(Slot slot) {
  return slot >= slots::is_equal && slot <= slots::is_less;
}

bool writes(const Step& step, Slot slot) {
  return step.sets_flags() ? is_flag(slot) : step.has_result() && step.result == slot;
}

// The step that gave `slot` its value, if the slots that it read are unchanged since.
const Step* source_of(Slot slot, std::span<const Step> earlier) {
  size_t after = earlier.size();
  while (after > 0 && !writes(earlier[after - 1], slot)) --after;
  if (after == 0) return nullptr;
  const Step& source = earlier[after - 1];
  const auto changes_it = [&](const Step& step) { return writes(step, source.a) || writes(step, source.b); };
  return std::ranges::any_of(earlier.subspan(after - 1), changes_it) ? nullptr : &source;
}

bool accesses_memory(const Step& step) {
  return step.operation == Operation::load || step.operation == Operation::store;
}

// `width` is how many of the operand's bytes the step reads.
void fold_copy(Step& step, Slot& operand, unsigned width, std::span<const Step> earlier) {
  const Step* source = source_of(operand, earlier);
  if (source == nullptr || source->operation != Operation::move || source->width < width) return;
  if (source->a == slots::immediate) {
    if (accesses_memory(step) || step.a == slots::immediate || step.b == slots::immediate) return;
    step.immediate = source->immediate;
    step.anchor = source->anchor;
  }
  operand = source->a;
}

void fold_address(Step& step, unsigned pointer_size, std::span<const Step> earlier) {
  const Step* source = source_of(step.a, earlier);
  if (source == nullptr || source->width < pointer_size) return;
  const bool is_constant = source->operation == Operation::move && source->a == slots::immediate;
  const bool is_sum = source->operation == Operation::add && source->b == slots::immediate;
  if (!is_constant && !is_sum) return;
  step.a = is_constant ? slots::zero : source->a;
  step.immediate += source->immediate;
  step.anchor = source->anchor;
}

// Whether `copy`, a move of what `step` computes, would leave that whole.
bool survives(const Step& step, const Step& copy) {
  const bool may_be_wider =
      step.operation == Operation::sign_extend ||
      (step.operation >= Operation::float_from_signed && step.operation < Operation::load);
  return copy.width == 8 || (!may_be_wider && step.width <= copy.width);
}

}  // namespace

void fold_operands(std::vector<Step>& steps, unsigned pointer_size) {
  for (size_t index = 0; index < steps.size(); ++index) {
    Step& step = steps[index];
    const std::span<const Step> earlier(steps.data(), index);
    if (accesses_memory(step)) {
      fold_copy(step, step.a, pointer_size, earlier);
      fold_address(step, pointer_size, earlier);
      fold_copy(step, step.b, step.width, earlier);
      continue;
    }
    const bool reads_whole_slots = step.operation == Operation::float_from_signed ||
                                   step.operation == Operation::float_from_unsigned || step.transfers();
    const unsigned width = reads_whole_slots ? 8 : step.width;
    fold_copy(step, step.b, width, earlier);
    fold_copy(step, step.a, width, earlier);
  }
}

// Goes backwards, and packs the steps that stay towards the end.
void drop_unread_results(std::vector<Step>& steps, size_t first) {
  std::array<bool, 256> is_read{};
  const auto keep_registers = [&] { std::fill_n(is_read.begin(), slots::first_temporary, true); };
  keep_registers();
  size_t kept = steps.size();
  bool next_is_last_copy = false;  // a move from a slot that nothing reads afterwards
  for (size_t index = steps.size(); index-- > first;) {
    Step step = steps[index];
    if (step.sets_flags()) {
      const std::span flags(&is_read[slots::is_equal], &is_read[slots::is_less + 1]);
      if (std::ranges::count(flags, true) == 0) continue;
      std::ranges::fill(flags, false);
    } else if (step.has_result()) {
      if (!is_read[step.result]) continue;
      is_read[step.result] = false;
      if (next_is_last_copy && steps[kept].a == step.result && survives(step, steps[kept]))
        step.result = steps[kept++].result;
    } else if (step.transfers()) {
      keep_registers();
    }
    next_is_last_copy = step.operation == Operation::move && step.a != step.result && !is_read[step.a];
    is_read[step.a] = is_read[step.b] = is_read[step.c] = true;
    steps[--kept] = step;
  }
  steps.erase(steps.begin() + static_cast<ptrdiff_t>(first), steps.begin() + static_cast<ptrdiff_t>(kept));
}

}  // namespace tare
