// The interpreter's own small instruction set. Each CPU's instructions are lifted into these steps, so that
// nothing past the lifters knows which CPU it is reading.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace tare {

// A 64-bit register of the interpreter. A CPU's vector register takes several.
using Slot = uint8_t;

namespace slots {
constexpr Slot first_general = 0;
constexpr Slot first_vector = 32;
// The flags hold 0 or 1, and answer for the last comparison of a with b.
constexpr Slot is_equal = 96;
constexpr Slot is_negative = 97;
constexpr Slot is_below = 98;  // unsigned
constexpr Slot is_less = 99;   // signed
constexpr Slot zero = 100;
constexpr Slot unknown = 101;
constexpr Slot thread_pointer = 102;
constexpr Slot float_stack = 103;  // the top of x87's, where 32-bit x86 returns a float
constexpr Slot immediate = 104;    // reads as the step's own
constexpr Slot first_temporary = 105;
}  // namespace slots

enum class Operation : uint8_t {
  // result = f(a, b), in `width` bytes
  move,
  add,
  subtract,
  multiply,
  multiply_high,
  divide,
  divide_signed,
  bit_and,
  bit_or,
  bit_xor,
  shift_left,
  shift_right,
  shift_right_signed,
  rotate_right,
  sign_extend,  // from `width` bytes to 8
  count_leading_zeros,
  count_trailing_zeros,
  count_ones,
  equals,
  select,  // c ? a : b
  // These read floating-point numbers of `width` bytes, but for the first two, which write one.
  float_from_signed,
  float_from_unsigned,
  float_to_integer,
  float_to_other_width,
  float_add,
  float_subtract,
  float_multiply,
  float_divide,
  float_ceiling,
  float_floor,
  // These set the flags.
  compare,
  compare_sum,  // as for a + b; is_below is the carry
  compare_floats,
  // Memory at a + immediate.
  load,
  store,    // b
  skip_if,  // b, the next `immediate` steps
  // Control goes to a.
  jump,
  jump_if,  // b
  call,
  call_return,
  trap,
};

// What a step's immediate moves with, if the same instruction stood elsewhere.
enum class Anchor : uint8_t { none, instruction, page };

struct Step {
  Operation operation;
  uint8_t width = 8;
  Slot result = 0;
  Slot a = slots::zero;
  Slot b = slots::zero;
  Slot c = slots::zero;
  Anchor anchor = Anchor::none;
  uint64_t immediate = 0;

  bool sets_flags() const { return operation >= Operation::compare && operation < Operation::load; }
  bool has_result() const { return operation <= Operation::load && !sets_flags(); }
  bool transfers() const { return operation >= Operation::jump; }
};

// What a branch can ask of the flags. Each is followed by its opposite.
enum class Condition : uint8_t {
  equal,
  not_equal,
  below,
  above_or_equal,
  below_or_equal,
  above,
  less,
  greater_or_equal,
  less_or_equal,
  greater,
  negative,
  not_negative,
  overflow,
  no_overflow,
  always,
  never,
};

// In the order of ARM's own numbers, which Capstone keeps.
Condition arm_condition(unsigned number);

// Writes steps. A returned slot is a temporary that lasts until the next instruction.
class StepWriter {
 public:
  explicit StepWriter(std::vector<Step>& steps) : steps_(steps) {}

  // An address that is worked out from the instruction's own must say so.
  Slot constant(uint64_t number, Anchor anchor = Anchor::none) {
    return produce(
        {.operation = Operation::move, .a = slots::immediate, .anchor = anchor, .immediate = number});
  }
  Slot nearby(uint64_t address) { return constant(address, Anchor::instruction); }
  Slot apply(Operation operation, unsigned width, Slot a, Slot b = slots::zero) {
    return produce({operation, static_cast<uint8_t>(width), 0, a, b});
  }
  Slot apply_constant(Operation operation, unsigned width, Slot a, uint64_t b) {
    return apply(operation, width, a, constant(b));
  }
  Slot select(Slot condition, Slot if_true, Slot if_false) {
    return produce({Operation::select, 8, 0, if_true, if_false, condition});
  }
  Slot load(unsigned width, Slot address, int64_t offset = 0) {
    return produce({.operation = Operation::load,
                    .width = static_cast<uint8_t>(width),
                    .a = address,
                    .immediate = static_cast<uint64_t>(offset)});
  }
  Slot copy(Slot source, unsigned width = 8) { return apply(Operation::move, width, source); }
  Slot invert(Slot source) { return apply_constant(Operation::bit_xor, 8, source, ~uint64_t{0}); }
  Slot negate(Slot source) { return apply(Operation::subtract, 8, slots::zero, source); }
  Slot opposite(Slot flag) { return apply_constant(Operation::bit_xor, 8, flag, 1); }
  Slot extract_bits(Slot source, unsigned lowest, unsigned count);
  Slot extract_signed_bits(Slot source, unsigned lowest, unsigned count);
  Slot insert_bits(Slot into, Slot source, unsigned lowest, unsigned count);
  Slot repeat(Slot element, unsigned width);  // fills 8 bytes with copies
  Slot test(Condition condition);

  void assign(Slot target, Slot source, unsigned width = 8) {
    steps_.push_back({Operation::move, static_cast<uint8_t>(width), target, source});
  }
  void store(unsigned width, Slot address, int64_t offset, Slot source) {
    steps_.push_back({.operation = Operation::store,
                      .width = static_cast<uint8_t>(width),
                      .a = address,
                      .b = source,
                      .immediate = static_cast<uint64_t>(offset)});
  }
  // For a comparison or a transfer of control.
  void perform(Operation operation, unsigned width, Slot a, Slot b = slots::zero) {
    steps_.push_back({operation, static_cast<uint8_t>(width), 0, a, b});
  }
  // Sets the flags as for a + b + carry, or a - b - carry.
  void compare_with_carry(Operation operation, unsigned width, Slot a, Slot b, Slot carry);
  void forget_flags();

  // The steps between these two are skipped if `condition` holds.
  size_t begin_skip(Slot condition) {
    perform(Operation::skip_if, 8, slots::zero, condition);
    return steps_.size();
  }
  void end_skip(size_t begin) { steps_[begin - 1].immediate = steps_.size() - begin; }

 private:
  // Only a long list of registers uses them all up, and it needs none for long but its first few.
  Slot produce(Step step) {
    step.result = next_temporary_;
    next_temporary_ = next_temporary_ == UINT8_MAX ? slots::first_temporary + 8 : next_temporary_ + 1;
    steps_.push_back(step);
    return step.result;
  }

  std::vector<Step>& steps_;
  Slot next_temporary_ = slots::first_temporary;
};

}  // namespace tare
