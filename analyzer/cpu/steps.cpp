#include "analyzer/cpu/steps.h"

namespace tare {
namespace {

uint64_t low_bits(unsigned count) {
  return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1;
}

}  // namespace

Slot StepWriter::extract_bits(Slot source, unsigned lowest, unsigned count) {
  const Slot shifted = lowest == 0 ? source : apply_constant(Operation::shift_right, 8, source, lowest);
  return apply_constant(Operation::bit_and, 8, shifted, low_bits(count));
}

Slot StepWriter::extract_signed_bits(Slot source, unsigned lowest, unsigned count) {
  const Slot at_top = apply_constant(Operation::shift_left, 8, source, 64 - lowest - count);
  return apply_constant(Operation::shift_right_signed, 8, at_top, 64 - count);
}

Slot StepWriter::insert_bits(Slot into, Slot source, unsigned lowest, unsigned count) {
  const uint64_t mask = low_bits(count) << (lowest % 64);
  const Slot shifted = lowest == 0 ? source : apply_constant(Operation::shift_left, 8, source, lowest);
  const Slot rest = apply_constant(Operation::bit_and, 8, into, ~mask);
  return apply(Operation::bit_or, 8, rest, apply_constant(Operation::bit_and, 8, shifted, mask));
}

Slot StepWriter::repeat(Slot element, unsigned width) {
  Slot filled = copy(element, width);
  for (; width < 8; width *= 2) {
    filled = apply(Operation::bit_or, 8, filled, apply_constant(Operation::shift_left, 8, filled, width * 8));
  }
  return filled;
}

Slot StepWriter::test(Condition condition) {
  const auto number = static_cast<uint8_t>(condition);
  if (number % 2 != 0) return opposite(test(static_cast<Condition>(number - 1)));
  switch (condition) {
    case Condition::equal: return slots::is_equal;
    case Condition::below: return slots::is_below;
    case Condition::less: return slots::is_less;
    case Condition::negative: return slots::is_negative;
    case Condition::below_or_equal: return apply(Operation::bit_or, 8, slots::is_below, slots::is_equal);
    case Condition::less_or_equal: return apply(Operation::bit_or, 8, slots::is_less, slots::is_equal);
    case Condition::overflow: return apply(Operation::bit_xor, 8, slots::is_less, slots::is_negative);
    default: return constant(1);
  }
}

void StepWriter::compare_with_carry(Operation operation, unsigned width, Slot a, Slot b, Slot carry) {
  const Operation comparison = operation == Operation::add ? Operation::compare_sum : Operation::compare;
  if (carry == slots::zero) return perform(comparison, width, a, b);
  // As two operations in turn: it carries if either does, and overflows if just one does.
  const Slot extra = copy(carry);
  perform(comparison, width, a, b);
  const Slot carried = copy(slots::is_below);
  const Slot overflowed = test(Condition::overflow);
  perform(comparison, width, apply(operation, width, a, b), extra);
  assign(slots::is_below, apply(Operation::bit_or, 8, slots::is_below, carried));
  assign(slots::is_less, apply(Operation::bit_xor, 8, slots::is_less, overflowed));
}

Condition arm_condition(unsigned number) {
  using enum Condition;
  constexpr Condition conditions[] = {
      equal, not_equal,      above_or_equal,   below, negative, not_negative, overflow, no_overflow,
      above, below_or_equal, greater_or_equal, less,  greater,  less_or_equal};
  return number < std::size(conditions) ? conditions[number] : always;
}

void StepWriter::forget_flags() {
  for (Slot flag = slots::is_equal; flag <= slots::is_less; ++flag) assign(flag, slots::unknown);
}

}  // namespace tare
