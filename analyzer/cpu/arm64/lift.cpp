// arm64's integer, memory and branch instructions. The first operand is the destination, except in stores.
#include <array>

#include "analyzer/cpu/arm64/arm64.h"
#include "analyzer/cpu/arm64/operands.h"

namespace tare {
namespace {

class Arm64Lifter {
  using enum Operation;

 public:
  Arm64Lifter(const cs_insn& instruction, StepWriter& out)
      : in_(instruction, out), out_(out), width_(std::min(in_.width(0), 8U)) {}

  void lift() {
    if (lift_memory_access() || lift_control()) return;
    const bool has_vectors = in_.is_vector(0) || in_.is_vector(1);
    if (has_vectors ? lift_arm64_vector(in_, out_)
                    : lift_arithmetic() || lift_bit_field() || lift_conditional()) {
      return;
    }
    const bool touches_memory = in_.field(27, 1) == 1 && in_.field(25, 1) == 0;
    if (touches_memory) return out_.perform(trap, 8, slots::zero);
    in_.write(0, slots::unknown, slots::unknown);
    if (in_.detail().update_flags) out_.forget_flags();
  }

 private:
  bool give(Slot value) {
    in_.write(0, value);
    return true;
  }

  // After an addition, arm64's carry is the opposite of "below".
  void set_flags(Operation operation, Slot a, Slot b) {
    if (operation == bit_and) {
      out_.perform(compare, width_, out_.apply(bit_and, width_, a, b), slots::zero);
    } else {
      out_.perform(operation == add ? compare_sum : compare, width_, a, b);
    }
    if (operation != subtract) out_.assign(slots::is_below, out_.opposite(slots::is_below));
  }

  bool combine(Operation operation, Slot a, Slot b) {
    if (in_.detail().update_flags) set_flags(operation, a, b);
    return give(out_.apply(operation, width_, a, b));
  }
  bool combine(Operation operation) { return combine(operation, in_.read(1), in_.read(2)); }
  bool combine_with_inverse(Operation operation) {
    return combine(operation, in_.read(1), out_.invert(in_.read(2)));
  }

  bool only_set_flags(Operation operation) {
    set_flags(operation, in_.read(0), in_.read(1));
    return true;
  }

  Slot product() { return out_.apply(multiply, 8, in_.read(1), in_.read(2)); }
  Slot signed_product() {
    return out_.apply(multiply, 8, out_.apply(sign_extend, 4, in_.read(1)),
                      out_.apply(sign_extend, 4, in_.read(2)));
  }

  bool lift_arithmetic() {
    switch (in_.id()) {
      case ARM64_INS_MOV:
      case ARM64_INS_MOVZ: return give(in_.read(1));
      case ARM64_INS_ADR: return give(in_.place(1));
      case ARM64_INS_ADRP: return give(in_.place(1, Anchor::page));
      case ARM64_INS_MOVN:
      case ARM64_INS_MVN: return give(out_.invert(in_.read(1)));
      case ARM64_INS_MOVK:
        return give(out_.insert_bits(in_.read(0), out_.constant(in_[1].imm), in_[1].shift.value, 16));
      case ARM64_INS_ADD: return combine(add);
      case ARM64_INS_SUB: return combine(subtract);
      case ARM64_INS_NEG:
      case ARM64_INS_NEGS: return combine(subtract, slots::zero, in_.read(1));
      case ARM64_INS_AND: return combine(bit_and);
      case ARM64_INS_ORR: return combine(bit_or);
      case ARM64_INS_EOR: return combine(bit_xor);
      case ARM64_INS_BIC: return combine_with_inverse(bit_and);
      case ARM64_INS_ORN: return combine_with_inverse(bit_or);
      case ARM64_INS_EON: return combine_with_inverse(bit_xor);
#if CS_API_MAJOR >= 5
      case ARM64_INS_ADDS: return combine(add);
      case ARM64_INS_SUBS: return combine(subtract);
      case ARM64_INS_ANDS: return combine(bit_and);
      case ARM64_INS_BICS: return combine_with_inverse(bit_and);
#endif
      case ARM64_INS_CMP: return only_set_flags(subtract);
      case ARM64_INS_CMN: return only_set_flags(add);
      case ARM64_INS_TST: return only_set_flags(bit_and);
      case ARM64_INS_LSL: return combine(shift_left);
      case ARM64_INS_LSR: return combine(shift_right);
      case ARM64_INS_ASR: return combine(shift_right_signed);
      case ARM64_INS_ROR: return combine(rotate_right);
      case ARM64_INS_UDIV: return combine(divide);
      case ARM64_INS_SDIV: return combine(divide_signed);
      case ARM64_INS_UMULH: return combine(multiply_high);
      case ARM64_INS_MUL:
      case ARM64_INS_UMULL: return give(product());
      case ARM64_INS_SMULL: return give(signed_product());
      case ARM64_INS_MADD:
      case ARM64_INS_UMADDL: return combine(add, in_.read(3), product());
      case ARM64_INS_SMADDL: return combine(add, in_.read(3), signed_product());
      case ARM64_INS_MSUB:
      case ARM64_INS_UMSUBL: return combine(subtract, in_.read(3), product());
      case ARM64_INS_CLZ: return give(out_.apply(count_leading_zeros, width_, in_.read(1)));
      // The only system register that compiled code reads is the thread pointer.
      case ARM64_INS_MRS: return give(slots::thread_pointer);
      default: return false;
    }
  }

  bool lift_bit_field() {
    const auto lowest = static_cast<unsigned>(in_[2].imm);
    const auto count = static_cast<unsigned>(in_[3].imm);
    switch (in_.id()) {
      case ARM64_INS_UXTB: return give(out_.copy(in_.read(1), 1));
      case ARM64_INS_UXTH: return give(out_.copy(in_.read(1), 2));
      case ARM64_INS_SXTB: return give(out_.apply(sign_extend, 1, in_.read(1)));
      case ARM64_INS_SXTH: return give(out_.apply(sign_extend, 2, in_.read(1)));
      case ARM64_INS_SXTW: return give(out_.apply(sign_extend, 4, in_.read(1)));
      case ARM64_INS_UBFX: return give(out_.extract_bits(in_.read(1), lowest, count));
      case ARM64_INS_SBFX: return give(out_.extract_signed_bits(in_.read(1), lowest, count));
      case ARM64_INS_UBFIZ: return give(out_.insert_bits(slots::zero, in_.read(1), lowest, count));
      case ARM64_INS_SBFIZ:
        return give(
            out_.apply_constant(shift_left, 8, out_.extract_signed_bits(in_.read(1), 0, count), lowest));
      case ARM64_INS_BFI: return give(out_.insert_bits(in_.read(0), in_.read(1), lowest, count));
      case ARM64_INS_BFXIL:
        return give(out_.insert_bits(in_.read(0), out_.extract_bits(in_.read(1), lowest, count), 0, count));
      case ARM64_INS_EXTR:  // a shift right across two registers
        return give(out_.insert_bits(out_.apply_constant(shift_right, width_, in_.read(2), count),
                                     in_.read(1), 8 * width_ - count, count));
      default: return false;
    }
  }

  // ccmp: compares if the condition holds, and otherwise takes the flags from its third operand.
  bool compare_if(Operation operation) {
    const Slot holds = out_.copy(in_.condition());
    set_flags(operation, in_.read(0), in_.read(1));
    const auto bit = [&](unsigned index) { return (in_[2].imm >> index) & 1; };
    const auto negative = bit(3), zero = bit(2), carry = bit(1), overflow = bit(0);
    const std::array otherwise{zero, negative, carry ^ 1, negative ^ overflow};
    for (Slot flag = slots::is_equal; flag <= slots::is_less; ++flag) {
      out_.assign(flag, out_.select(holds, flag, out_.constant(otherwise[flag - slots::is_equal])));
    }
    return true;
  }

  bool lift_conditional() {
    const auto choose = [&](Slot if_true, Slot if_false) {
      return give(out_.select(in_.condition(), if_true, if_false));
    };
    const auto plus_one = [&](unsigned index) {
      return out_.apply_constant(add, width_, in_.read(index), 1);
    };
    switch (in_.id()) {
      case ARM64_INS_CSEL: return choose(in_.read(1), in_.read(2));
      case ARM64_INS_CSINC: return choose(in_.read(1), plus_one(2));
      case ARM64_INS_CSINV: return choose(in_.read(1), out_.invert(in_.read(2)));
      case ARM64_INS_CSNEG: return choose(in_.read(1), out_.negate(in_.read(2)));
      case ARM64_INS_CINC: return choose(plus_one(1), in_.read(1));
      case ARM64_INS_CINV: return choose(out_.invert(in_.read(1)), in_.read(1));
      case ARM64_INS_CNEG: return choose(out_.negate(in_.read(1)), in_.read(1));
      case ARM64_INS_CSET: return give(in_.condition());
      case ARM64_INS_CSETM: return give(out_.negate(in_.condition()));
      case ARM64_INS_CCMP: return compare_if(subtract);
      case ARM64_INS_CCMN: return compare_if(add);
      default: return false;
    }
  }

  bool load_registers(unsigned count, unsigned size, bool is_signed = false) {
    const Slot address = in_.address(count);
    for (unsigned i = 0; i < count; ++i) {
      const Slot low = out_.load(std::min(size, 8U), address, i * size);
      const Slot high = size == 16 ? out_.load(8, address, i * size + 8) : slots::zero;
      in_.write(i, is_signed ? out_.apply(sign_extend, size, low) : low, high);
    }
    return true;
  }

  bool store_registers(unsigned count, unsigned size, unsigned first = 0) {
    const Slot address = in_.address(first + count);
    for (unsigned i = 0; i < count; ++i) {
      out_.store(std::min(size, 8U), address, i * size, in_.slot(first + i));
      if (size == 16) out_.store(8, address, i * size + 8, in_.slot(first + i) + 1);
    }
    return true;
  }

  // With one thread, an exclusive store always succeeds.
  bool store_exclusive() { return store_registers(1, 1U << in_.field(30, 2), 1) && give(slots::zero); }

  bool lift_memory_access() {
    // clang-format off
    switch (in_.id()) {
      case ARM64_INS_LDR: case ARM64_INS_LDUR: case ARM64_INS_LDAR: case ARM64_INS_LDXR: case ARM64_INS_LDAXR:
        return load_registers(1, in_.width(0));
      case ARM64_INS_LDRB: case ARM64_INS_LDURB: case ARM64_INS_LDARB: case ARM64_INS_LDXRB: case ARM64_INS_LDAXRB:
        return load_registers(1, 1);
      case ARM64_INS_LDRH: case ARM64_INS_LDURH: case ARM64_INS_LDARH: return load_registers(1, 2);
      case ARM64_INS_LDRSB: case ARM64_INS_LDURSB: return load_registers(1, 1, true);
      case ARM64_INS_LDRSH: case ARM64_INS_LDURSH: return load_registers(1, 2, true);
      case ARM64_INS_LDRSW: case ARM64_INS_LDURSW: return load_registers(1, 4, true);
      case ARM64_INS_LDP: case ARM64_INS_LDNP: return load_registers(2, in_.width(0));
      case ARM64_INS_LDPSW: return load_registers(2, 4, true);
      case ARM64_INS_STR: case ARM64_INS_STUR: case ARM64_INS_STLR: return store_registers(1, in_.width(0));
      case ARM64_INS_STRB: case ARM64_INS_STURB: case ARM64_INS_STLRB: return store_registers(1, 1);
      case ARM64_INS_STRH: case ARM64_INS_STURH: case ARM64_INS_STLRH: return store_registers(1, 2);
      case ARM64_INS_STP: case ARM64_INS_STNP: return store_registers(2, in_.width(0));
      case ARM64_INS_STXR: case ARM64_INS_STLXR: case ARM64_INS_STXRB: case ARM64_INS_STLXRB:
        return store_exclusive();
      case ARM64_INS_PRFM: case ARM64_INS_PRFUM: return true;
      default: return false;
    }
    // clang-format on
  }

  bool transfer(Operation operation, Slot target, Slot condition = slots::zero) {
    out_.perform(operation, 8, target, condition);
    return true;
  }

  bool lift_control() {
    const auto is_zero = [&] { return out_.apply(equals, width_, in_.read(0), slots::zero); };
    const auto bit = [&] { return out_.extract_bits(in_.read(0), in_[1].imm, 1); };
    switch (in_.id()) {
      case ARM64_INS_B:
        if (in_.detail().cc == ARM64_CC_INVALID) return transfer(jump, in_.place(0));
        return transfer(jump_if, in_.place(0), in_.condition());
      case ARM64_INS_BR: return transfer(jump, in_.read(0));
      case ARM64_INS_BL:
      case ARM64_INS_BLR: return transfer(call, in_.place(0));
      case ARM64_INS_RET: return transfer(call_return, in_.count() == 0 ? arm64::link_register : in_.read(0));
      case ARM64_INS_CBZ: return transfer(jump_if, in_.place(1), is_zero());
      case ARM64_INS_CBNZ: return transfer(jump_if, in_.place(1), out_.opposite(is_zero()));
      case ARM64_INS_TBZ: return transfer(jump_if, in_.place(2), out_.opposite(bit()));
      case ARM64_INS_TBNZ: return transfer(jump_if, in_.place(2), bit());
      case ARM64_INS_BRK:
      case ARM64_INS_HLT:
      case ARM64_INS_SVC: return transfer(trap, slots::zero);
      default: return false;
    }
  }

  Arm64Operands in_;
  StepWriter& out_;
  unsigned width_;
};

}  // namespace

unsigned lift_arm64(const cs_insn& instruction, bool /*is_thumb*/, StepWriter& out) {
  Arm64Lifter(instruction, out).lift();
  return 0;
}

}  // namespace tare
