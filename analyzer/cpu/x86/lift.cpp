// x86's integer, stack and branch instructions. Most combine their two operands into the first.
#include "analyzer/cpu/x86/operands.h"
#include "analyzer/cpu/x86/x86.h"

namespace tare {
namespace {

// jcc, setcc and cmovcc name their condition in the low four bits of the opcode. Parity only ever signals a
// NaN here.
constexpr Condition conditions[] = {
    Condition::overflow, Condition::no_overflow,      Condition::below,          Condition::above_or_equal,
    Condition::equal,    Condition::not_equal,        Condition::below_or_equal, Condition::above,
    Condition::negative, Condition::not_negative,     Condition::never,          Condition::always,
    Condition::less,     Condition::greater_or_equal, Condition::less_or_equal,  Condition::greater,
};

class X86Lifter {
  using enum Operation;

 public:
  X86Lifter(const cs_insn& instruction, unsigned word_size, StepWriter& out)
      : in_(instruction, word_size, out),
        out_(out),
        word_(word_size),
        width_(in_.count() == 0 ? word_ : std::min(in_.width(0), 8U)) {}

  void lift() {
    const bool has_vectors = in_.is_vector(0) || in_.is_vector(1);
    if (has_vectors ? lift_x86_vector(in_, out_)
                    : lift_move() || lift_arithmetic() || lift_conditional() || lift_control()) {
      return;
    }
    for (unsigned part = 0; in_.count() > 0 && part < 4; ++part) in_.write(0, slots::unknown, part);
    if (!has_vectors) out_.forget_flags();
  }

 private:
  bool give(Slot value) {
    in_.write(0, value);
    return true;
  }

  void move_register_by(Slot slot, int64_t distance) {
    out_.assign(slot, out_.apply_constant(add, word_, slot, distance));
  }

  bool push(Slot value) {
    out_.store(word_, x86::stack_pointer, -int64_t{word_}, value);
    move_register_by(x86::stack_pointer, -int64_t{word_});
    return true;
  }

  Slot pop() {
    const Slot value = out_.load(word_, x86::stack_pointer);
    move_register_by(x86::stack_pointer, word_);
    return value;
  }

  // movs and stos. With `rep`, the instruction is a loop that runs until the counter is zero.
  bool move_string(bool from_memory) {
    const cs_insn& instruction = in_.instruction();
    const bool repeats = instruction.detail->x86.prefix[0] == X86_PREFIX_REP;
    if (repeats) {
      transfer(jump_if, out_.nearby(instruction.address + instruction.size),
               out_.apply(equals, word_, x86::counter));
    }
    out_.store(width_, x86::destination, 0, from_memory ? out_.load(width_, x86::source) : x86::accumulator);
    move_register_by(x86::destination, width_);
    if (from_memory) move_register_by(x86::source, width_);
    if (!repeats) return true;
    move_register_by(x86::counter, -1);
    return transfer(jump, out_.nearby(instruction.address));
  }

  bool spread_sign(unsigned size) {
    out_.assign(x86::data, out_.apply_constant(shift_right_signed, size, x86::accumulator, 8 * size - 1));
    return true;
  }

  bool exchange(bool adds) {
    const Slot old = in_.read(0);
    adds ? combine(add) : give(in_.read(1));
    in_.write(1, old);
    return true;
  }

  bool compare_and_exchange() {
    const Slot old = in_.read(0);
    out_.perform(compare, width_, x86::accumulator, old);
    give(out_.select(slots::is_equal, in_.read(1), old));
    in_.write_register(x86::accumulator, width_, old);
    return true;
  }

  bool lift_move() {
    switch (in_.id()) {
      case X86_INS_NOP:
      case X86_INS_ENDBR64:
      case X86_INS_PREFETCHT0:
      case X86_INS_VZEROUPPER: return true;
      case X86_INS_MOV:
      case X86_INS_MOVABS:
      case X86_INS_MOVZX: return give(in_.read(1));
      case X86_INS_MOVSX:
      case X86_INS_MOVSXD: return give(out_.apply(sign_extend, in_.width(1), in_.read(1)));
      case X86_INS_LEA: return give(in_.address(1));
      case X86_INS_CDQE:
        out_.assign(x86::accumulator, out_.apply(sign_extend, 4, x86::accumulator));
        return true;
      case X86_INS_CDQ: return spread_sign(4);
      case X86_INS_CQO: return spread_sign(8);
      case X86_INS_XCHG: return exchange(false);
      case X86_INS_XADD: return exchange(true);
      case X86_INS_CMPXCHG: return compare_and_exchange();
      case X86_INS_PUSH: return push(in_.read(0));
      // All that integer code does with x87: fetch a returned float.
      case X86_INS_FSTP: return give(width_ == 4 ? slots::float_stack : slots::unknown);
      case X86_INS_POP: return give(pop());
      case X86_INS_LEAVE:
        out_.assign(x86::stack_pointer, x86::frame_pointer);
        out_.assign(x86::frame_pointer, pop());
        return true;
      case X86_INS_MOVSB:
      case X86_INS_MOVSW:
      case X86_INS_MOVSD:
      case X86_INS_MOVSQ: return move_string(true);
      case X86_INS_STOSB:
      case X86_INS_STOSW:
      case X86_INS_STOSD:
      case X86_INS_STOSQ: return move_string(false);
      default: return false;
    }
  }

  bool combine(Operation operation, Slot a, Slot b, bool keeps_result = true) {
    const Slot result = out_.apply(operation, width_, a, b);
    if (operation == add || operation == subtract) {
      out_.perform(operation == add ? compare_sum : compare, width_, a, b);
    } else {
      out_.perform(compare, width_, result, slots::zero);
    }
    return !keeps_result || give(result);
  }
  bool combine(Operation operation) { return combine(operation, in_.read(0), in_.read(1)); }

  // `xor a, a` and `sbb a, a` give the same whatever the register held.
  Slot operand_unless_cancelled(unsigned index) {
    return in_.are_same_register(0, 1) ? slots::zero : in_.read(index);
  }

  bool cancel_or_combine(Operation operation) {
    return combine(operation, operand_unless_cancelled(0), operand_unless_cancelled(1));
  }

  bool combine_with_carry(Operation operation, Slot a, Slot b) {
    const Slot result = out_.apply(operation, width_, out_.apply(operation, width_, a, b), slots::is_below);
    out_.compare_with_carry(operation, width_, a, b, slots::is_below);
    return give(result);
  }

  bool count_by_one(Operation operation) {
    const Slot carry = out_.copy(slots::is_below);
    combine(operation, in_.read(0), out_.constant(1));
    out_.assign(slots::is_below, carry);
    return true;
  }

  Slot shift_count() { return in_.count() == 1 ? out_.constant(1) : in_.read(in_.count() - 1); }

  bool shift(Operation operation) {
    combine(operation, in_.read(0), shift_count());
    out_.assign(slots::is_below, slots::unknown);
    return true;
  }

  // shld and shrd: the bits shifted in come from the second operand.
  bool shift_pair(Operation direction, Operation other_direction) {
    const Slot rest = out_.apply(other_direction, width_, in_.read(1), out_.negate(shift_count()));
    const Slot moved =
        out_.apply(bit_or, width_, out_.apply(direction, width_, in_.read(0), shift_count()), rest);
    return give(out_.select(shift_count(), moved, in_.read(0)));
  }

  // The one-operand forms work on the pair data:accumulator.
  bool give_pair(Slot low, Slot high) {
    if (width_ == 1) return false;
    in_.write_register(x86::accumulator, width_, low);
    in_.write_register(x86::data, width_, high);
    return true;
  }

  bool multiply_wide(bool is_signed) {
    const Slot factor = in_.read(0);
    const auto extended = [&](Slot slot) { return out_.apply(sign_extend, width_, slot); };
    const auto signed_high = [&] {
      return width_ == 8
                 ? slots::unknown
                 : out_.extract_bits(out_.apply(multiply, 8, extended(x86::accumulator), extended(factor)),
                                     8 * width_, 8 * width_);
    };
    const Slot high = is_signed ? signed_high() : out_.apply(multiply_high, width_, x86::accumulator, factor);
    out_.assign(slots::is_negative, slots::zero);
    out_.assign(slots::is_less, out_.opposite(out_.apply(equals, width_, high)));
    out_.assign(slots::is_below, slots::is_less);
    return give_pair(out_.apply(multiply, width_, x86::accumulator, factor), high);
  }

  // Compilers clear or sign-fill the upper half first, so the lower one is the whole dividend.
  bool divide_wide(Operation operation) {
    const Slot divisor = in_.read(0);
    const Slot quotient = out_.apply(operation, width_, x86::accumulator, divisor);
    return give_pair(quotient, out_.apply(subtract, width_, x86::accumulator,
                                          out_.apply(multiply, width_, quotient, divisor)));
  }

  bool count_bits(Operation operation, bool from_top = false) {
    const Slot source = in_.read(1);
    out_.perform(compare, width_, source, slots::zero);
    const Slot count = out_.apply(operation, width_, source);
    return give(from_top ? out_.apply(subtract, width_, out_.constant(8 * width_ - 1), count) : count);
  }

  bool lift_arithmetic() {
    switch (in_.id()) {
      case X86_INS_ADD: return combine(add);
      case X86_INS_ADC: return combine_with_carry(add, in_.read(0), in_.read(1));
      case X86_INS_SBB:
        return combine_with_carry(subtract, operand_unless_cancelled(0), operand_unless_cancelled(1));
      case X86_INS_SUB: return cancel_or_combine(subtract);
      case X86_INS_XOR: return cancel_or_combine(bit_xor);
      case X86_INS_AND: return combine(bit_and);
      case X86_INS_OR: return combine(bit_or);
      case X86_INS_CMP: out_.perform(compare, width_, in_.read(0), in_.read(1)); return true;
      case X86_INS_TEST: return combine(bit_and, in_.read(0), in_.read(1), false);
      case X86_INS_NEG: return combine(subtract, slots::zero, in_.read(0));
      case X86_INS_NOT: return give(out_.invert(in_.read(0)));
      case X86_INS_INC: return count_by_one(add);
      case X86_INS_DEC: return count_by_one(subtract);
      case X86_INS_SAL:
      case X86_INS_SHL: return shift(shift_left);
      case X86_INS_SHR: return shift(shift_right);
      case X86_INS_SAR: return shift(shift_right_signed);
      case X86_INS_ROR: return give(out_.apply(rotate_right, width_, in_.read(0), shift_count()));
      case X86_INS_ROL:
        return give(out_.apply(rotate_right, width_, in_.read(0), out_.negate(shift_count())));
      case X86_INS_SHLD: return shift_pair(shift_left, shift_right);
      case X86_INS_SHRD: return shift_pair(shift_right, shift_left);
      case X86_INS_MUL: return multiply_wide(false);
      case X86_INS_IMUL:
        if (in_.count() == 1) return multiply_wide(true);
        return combine(multiply, in_.read(in_.count() - 2), in_.read(in_.count() - 1));
      case X86_INS_DIV: return divide_wide(divide);
      case X86_INS_IDIV: return divide_wide(divide_signed);
      case X86_INS_POPCNT: return count_bits(count_ones);
      case X86_INS_LZCNT: return count_bits(count_leading_zeros);
      case X86_INS_BSR: return count_bits(count_leading_zeros, true);
      case X86_INS_BSF:
      case X86_INS_TZCNT: return count_bits(count_trailing_zeros);
      case X86_INS_BT:
        out_.assign(slots::is_below,
                    out_.extract_bits(out_.apply(shift_right, width_, in_.read(0), in_.read(1)), 0, 1));
        return true;
      default: return false;
    }
  }

  bool transfer(Operation operation, Slot target, Slot condition = slots::zero) {
    out_.perform(operation, word_, target, condition);
    return true;
  }

  Slot destination() { return in_[0].type == X86_OP_IMM ? out_.nearby(in_[0].imm) : in_.read(0); }

  bool lift_conditional() {
    constexpr unsigned short_jump = 0x70, long_jump = 0x180, set_byte = 0x190, move_if = 0x140;
    const uint8_t* bytes = in_.instruction().detail->x86.opcode;
    const unsigned opcode = bytes[0] == 0x0f ? 0x100 + bytes[1] : bytes[0];
    const auto holds = [&] { return out_.test(conditions[opcode % 16]); };
    switch (opcode / 16 * 16) {
      case short_jump:
      case long_jump: return transfer(jump_if, destination(), holds());
      case set_byte: return give(holds());
      case move_if: return give(out_.select(holds(), in_.read(1), in_.read(0)));
      default: return false;
    }
  }

  bool lift_control() {
    switch (in_.id()) {
      case X86_INS_JMP: return transfer(jump, destination());
      case X86_INS_CALL: {
        // A call to the next instruction only fetches its address.
        const bool is_next =
            in_[0].type == X86_OP_IMM &&
            static_cast<uint64_t>(in_[0].imm) == in_.instruction().address + in_.instruction().size;
        return is_next ? push(destination()) : transfer(call, destination());
      }
      case X86_INS_RET: {
        const Slot target = pop();
        if (in_.count() == 1) move_register_by(x86::stack_pointer, in_[0].imm);
        return transfer(call_return, target);
      }
      case X86_INS_INT3:
      case X86_INS_UD2:
      case X86_INS_HLT:
      case X86_INS_CPUID:
      case X86_INS_SYSCALL: return transfer(trap, slots::zero);
      default: return false;
    }
  }

  X86Operands in_;
  StepWriter& out_;
  unsigned word_;
  unsigned width_;
};

}  // namespace

void lift_x86(const cs_insn& instruction, unsigned word_size, StepWriter& out) {
  X86Lifter(instruction, word_size, out).lift();
}

}  // namespace tare
