// 32-bit ARM's and Thumb's integer, memory and branch instructions. Any of them may be conditional. A code
// address has its lowest bit set if it is Thumb, in the interpreter as on the CPU.
#include <bit>

#include "analyzer/cpu/arm/arm.h"
#include "analyzer/cpu/arm/operands.h"

namespace tare {
namespace {

class ArmLifter {
  using enum Operation;

 public:
  ArmLifter(const cs_insn& instruction, bool is_thumb, StepWriter& out)
      : in_(instruction, is_thumb, out), out_(out) {}

  void lift() {
    if (in_.id() == ARM_INS_IT) return;  // Capstone hands its condition to the instructions that follow
    if (in_.detail().cc == ARM_CC_AL || in_.detail().cc == ARM_CC_INVALID) return lift_unconditionally();
    if (in_.id() == ARM_INS_B) return void(transfer(jump_if, near(0), in_.condition()));
    const size_t skip = out_.begin_skip(out_.opposite(in_.condition()));
    lift_unconditionally();
    out_.end_skip(skip);
  }

 private:
  void lift_unconditionally() {
    if (lift_memory_access() || lift_control() || lift_arithmetic() || lift_bit_field() ||
        lift_arm_vector(in_, out_))
      return;
    for (unsigned index = 0; index < in_.count(); ++index) {
      if (in_[index].type == ARM_OP_MEM) return void(transfer(trap, slots::zero));
    }
    for (unsigned half = 0; half < 2; ++half) in_.write(0, slots::unknown, half);
    if (in_.sets_flags()) out_.forget_flags();
  }

  // Thumb leaves out a first source that is also the destination.
  Slot left() { return in_.read(in_.count() - 2); }
  Slot right() { return in_.read(in_.count() - 1); }

  // An operation other than a sum sets only the zero and sign flags.
  void set_zero_and_sign(Slot result) {
    const Slot was_below = out_.copy(slots::is_below);
    out_.perform(compare, 4, result, slots::zero);
    out_.assign(slots::is_below, was_below);
  }

  bool give(Slot value) {
    if (in_.sets_flags()) set_zero_and_sign(value);
    return give_sum(value);
  }

  bool give_sum(Slot value) {
    // Arithmetic on the program counter stays in Thumb.
    if (in_.slot(0) == arm::program_counter && in_.is_thumb())
      value = out_.apply_constant(bit_or, 4, value, 1);
    in_.write(0, value, 0, in_.id() == ARM_INS_MOV && in_.slot(1) == arm::link_register);
    return true;
  }

  // After an addition, ARM's carry is the opposite of "below".
  Slot sum(Operation operation, Slot a, Slot b, bool sets_flags, bool takes_carry = false) {
    const Slot carry = !takes_carry       ? slots::zero
                       : operation == add ? out_.opposite(slots::is_below)
                                          : out_.copy(slots::is_below);
    if (sets_flags) {
      out_.compare_with_carry(operation, 4, a, b, carry);
      if (operation == add) out_.assign(slots::is_below, out_.opposite(slots::is_below));
    }
    const Slot result = out_.apply(operation, 4, a, b);
    return takes_carry ? out_.apply(operation, 4, result, carry) : result;
  }

  bool shift(Operation operation) {
    // Capstone gives some of these as a move with a shifted operand.
    if (in_[in_.count() - 1].shift.type != ARM_SFT_INVALID) return give(right());
    const Slot value = left();
    const Slot amount = right();
    if (in_.sets_flags()) {
      const Slot position = operation == shift_left ? out_.apply(subtract, 8, out_.constant(32), amount)
                                                    : out_.apply_constant(subtract, 8, amount, 1);
      out_.assign(slots::is_below,
                  out_.opposite(out_.extract_bits(out_.apply(shift_right, 8, value, position), 0, 1)));
    }
    return give(shift_arm(operation, value, amount, out_));
  }

  bool multiply_wide(bool is_signed, bool accumulates) {
    const auto factor = [&](unsigned index) {
      return is_signed ? out_.apply(sign_extend, 4, in_.read(index)) : in_.read(index);
    };
    Slot product = out_.apply(multiply, 8, factor(2), factor(3));
    if (accumulates)
      product = out_.apply(add, 8, product, out_.insert_bits(in_.read(0), in_.read(1), 32, 32));
    in_.write(0, product);
    in_.write(1, out_.extract_bits(product, 32, 32));
    return true;
  }

  bool lift_arithmetic() {
    const bool flags = in_.sets_flags();
    const auto combine = [&](Operation operation) { return give(out_.apply(operation, 4, left(), right())); };
    const auto product = [&] { return out_.apply(multiply, 4, in_.read(1), in_.read(2)); };
    const auto first = [&] {
      return in_.slot(1) == arm::program_counter && in_.count() == 3 && in_[2].type == ARM_OP_IMM
                 ? out_.nearby(in_.program_counter(true))
                 : left();
    };
    switch (in_.id()) {
      case ARM_INS_MOV:
#if CS_API_MAJOR >= 5
      case ARM_INS_MOVS:
#endif
      case ARM_INS_MOVW: return give(right());
      case ARM_INS_MVN: return give(out_.invert(right()));
      case ARM_INS_MOVT: return give(out_.insert_bits(in_.read(0), right(), 16, 16));
      case ARM_INS_ADR: return give(out_.nearby(in_.program_counter(true) + in_[1].imm));
      case ARM_INS_ADD:
      case ARM_INS_ADDW: return give_sum(sum(add, first(), right(), flags));
      case ARM_INS_SUB:
      case ARM_INS_SUBW: return give_sum(sum(subtract, first(), right(), flags));
      case ARM_INS_RSB: return give_sum(sum(subtract, right(), left(), flags));
      case ARM_INS_ADC: return give_sum(sum(add, left(), right(), flags, true));
      case ARM_INS_SBC: return give_sum(sum(subtract, left(), right(), flags, true));
      case ARM_INS_RSC: return give_sum(sum(subtract, right(), left(), flags, true));
      case ARM_INS_CMP: return sum(subtract, left(), right(), true), true;
      case ARM_INS_CMN: return sum(add, left(), right(), true), true;
      case ARM_INS_TST: return set_zero_and_sign(out_.apply(bit_and, 4, left(), right())), true;
      case ARM_INS_TEQ: return set_zero_and_sign(out_.apply(bit_xor, 4, left(), right())), true;
      case ARM_INS_AND: return combine(bit_and);
      case ARM_INS_ORR: return combine(bit_or);
      case ARM_INS_EOR: return combine(bit_xor);
      case ARM_INS_BIC: return give(out_.apply(bit_and, 4, left(), out_.invert(right())));
      case ARM_INS_ORN: return give(out_.apply(bit_or, 4, left(), out_.invert(right())));
      case ARM_INS_LSL: return shift(shift_left);
      case ARM_INS_LSR: return shift(shift_right);
      case ARM_INS_ASR: return shift(shift_right_signed);
      case ARM_INS_ROR: return shift(rotate_right);
      case ARM_INS_MUL: return combine(multiply);
      case ARM_INS_UDIV: return combine(divide);
      case ARM_INS_SDIV: return combine(divide_signed);
      case ARM_INS_MLA: return give_sum(out_.apply(add, 4, in_.read(3), product()));
      case ARM_INS_MLS: return give_sum(out_.apply(subtract, 4, in_.read(3), product()));
      case ARM_INS_UMULL: return multiply_wide(false, false);
      case ARM_INS_SMULL: return multiply_wide(true, false);
      case ARM_INS_UMLAL: return multiply_wide(false, true);
      case ARM_INS_CLZ: return give(out_.apply(count_leading_zeros, 4, right()));
      default: return false;
    }
  }

  bool lift_bit_field() {
    const auto lowest = [&] { return static_cast<unsigned>(in_[in_.count() - 2].imm); };
    const auto count = [&] { return static_cast<unsigned>(in_[in_.count() - 1].imm); };
    // The forms with three operands add the extended value to the second.
    const auto extend = [&](Operation operation, unsigned size) {
      const Slot value = out_.apply(operation, size, right());
      return give(in_.count() == 3 ? out_.apply(add, 4, left(), value) : value);
    };
    switch (in_.id()) {
      case ARM_INS_UXTB:
      case ARM_INS_UXTAB: return extend(move, 1);
      case ARM_INS_UXTH:
      case ARM_INS_UXTAH: return extend(move, 2);
      case ARM_INS_SXTB:
      case ARM_INS_SXTAB: return extend(sign_extend, 1);
      case ARM_INS_SXTH:
      case ARM_INS_SXTAH: return extend(sign_extend, 2);
      case ARM_INS_UBFX: return give(out_.extract_bits(in_.read(1), lowest(), count()));
      case ARM_INS_SBFX: return give(out_.extract_signed_bits(in_.read(1), lowest(), count()));
      case ARM_INS_BFI: return give(out_.insert_bits(in_.read(0), in_.read(1), lowest(), count()));
      case ARM_INS_BFC: return give(out_.insert_bits(in_.read(0), slots::zero, lowest(), count()));
      default: return false;
    }
  }

  bool load_registers(unsigned count, unsigned size, bool is_signed = false) {
    const bool is_from_stack = in_[count].mem.base == ARM_REG_SP;
    const Slot address = in_.address(count);
    for (unsigned i = 0; i < count; ++i) {
      const Slot value = out_.load(size, address, i * size);
      in_.write(i, is_signed ? out_.apply(sign_extend, size, value) : value, 0, is_from_stack);
    }
    return true;
  }

  bool store_registers(unsigned count, unsigned size, unsigned first = 0) {
    const Slot address = in_.address(first + count);
    for (unsigned i = 0; i < count; ++i) out_.store(size, address, i * size, in_.read(first + i));
    return true;
  }

  // A list of registers, upwards from the base or ending just below it. `gap` shifts that by a word.
  bool move_list(bool is_load, bool is_below, int gap = 0) {
    const bool is_stack = in_.id() == ARM_INS_PUSH || in_.id() == ARM_INS_POP || in_.id() == ARM_INS_VPUSH ||
                          in_.id() == ARM_INS_VPOP;
    const unsigned first = is_stack ? 0 : 1;
    const Slot base = is_stack ? arm::stack_pointer : in_.slot(0);
    if (base > arm::link_register) return false;
    const unsigned size = in_.width(first);
    const int64_t total = (in_.count() - first) * size;
    const Slot start = out_.apply_constant(add, 4, base, (is_below ? -total : 0) + gap);
    if (is_stack || in_.writes_back_list())
      out_.assign(base, out_.apply_constant(add, 4, base, is_below ? -total : total));
    for (unsigned index = first; index < in_.count(); ++index) {
      const int64_t offset = (index - first) * size;
      is_load ? in_.write(index, out_.load(size, start, offset), 0, true)
              : out_.store(size, start, offset, in_.read(index));
    }
    return true;
  }

  bool lift_memory_access() {
    // clang-format off
    switch (in_.id()) {
      case ARM_INS_LDR: case ARM_INS_LDREX: case ARM_INS_VLDR: return load_registers(1, in_.width(0));
      case ARM_INS_LDRB: case ARM_INS_LDREXB: return load_registers(1, 1);
      case ARM_INS_LDRH: return load_registers(1, 2);
      case ARM_INS_LDRSB: return load_registers(1, 1, true);
      case ARM_INS_LDRSH: return load_registers(1, 2, true);
      case ARM_INS_LDRD: return load_registers(2, 4);
      case ARM_INS_STR: case ARM_INS_VSTR: return store_registers(1, in_.width(0));
      case ARM_INS_STRB: return store_registers(1, 1);
      case ARM_INS_STRH: return store_registers(1, 2);
      case ARM_INS_STRD: return store_registers(2, 4);
      // With one thread, an exclusive store always succeeds.
      case ARM_INS_STREX: return store_registers(1, 4, 1) && give_sum(slots::zero);
      case ARM_INS_STREXB: return store_registers(1, 1, 1) && give_sum(slots::zero);
      case ARM_INS_POP: case ARM_INS_VPOP: case ARM_INS_LDM: case ARM_INS_VLDMIA: return move_list(true, false);
      case ARM_INS_LDMIB: return move_list(true, false, 4);
      case ARM_INS_LDMDB: return move_list(true, true);
      case ARM_INS_PUSH: case ARM_INS_VPUSH: case ARM_INS_STMDB: return move_list(false, true);
      case ARM_INS_STM: case ARM_INS_VSTMIA: return move_list(false, false);
      case ARM_INS_STMIB: return move_list(false, false, 4);
      case ARM_INS_PLD: case ARM_INS_DMB: case ARM_INS_NOP: case ARM_INS_CLREX: return true;
      default: return false;
    }
    // clang-format on
  }

  bool transfer(Operation operation, Slot target, Slot condition = slots::zero) {
    out_.perform(operation, 4, target, condition);
    return true;
  }

  // A branch's target, in the same instruction set unless it `switches`.
  Slot near(unsigned index, bool switches = false) {
    return out_.nearby(static_cast<uint32_t>(in_[index].imm) | (in_.is_thumb() != switches ? 1 : 0));
  }

  bool branch_by_table(unsigned size) {
    const Slot distance = out_.apply_constant(multiply, 4, out_.load(size, in_.address(0)), 2);
    return transfer(jump, out_.apply(add, 4, distance, out_.nearby(in_.program_counter(false) | 1)));
  }

  bool lift_control() {
    const auto is_zero = [&] { return out_.apply(equals, 4, in_.read(0)); };
    switch (in_.id()) {
      case ARM_INS_B: return transfer(jump, near(0));
      case ARM_INS_BL: return transfer(call, near(0));
      case ARM_INS_BLX: return transfer(call, in_[0].type == ARM_OP_IMM ? near(0, true) : in_.read(0));
      case ARM_INS_BX: return transfer(in_.slot(0) == arm::link_register ? call_return : jump, in_.read(0));
      case ARM_INS_CBZ: return transfer(jump_if, near(1), is_zero());
      case ARM_INS_CBNZ: return transfer(jump_if, near(1), out_.opposite(is_zero()));
      case ARM_INS_TBB: return branch_by_table(1);
      case ARM_INS_TBH: return branch_by_table(2);
      case ARM_INS_UDF:
      case ARM_INS_TRAP:
      case ARM_INS_BKPT:
      case ARM_INS_SVC: return transfer(trap, slots::zero);
      default: return false;
    }
  }

  ArmOperands in_;
  StepWriter& out_;
};

}  // namespace

unsigned lift_arm(const cs_insn& instruction, bool is_thumb, StepWriter& out) {
  ArmLifter(instruction, is_thumb, out).lift();
  return instruction.id == ARM_INS_IT ? 4 - std::countr_zero(instruction.bytes[0] | 8U) : 0;
}

}  // namespace tare
