// The vector and floating-point instructions that ordinary C++ compiles to: filling and copying 16 bytes at a
// time, storing two fields at once, and a hash table's load factor and bit count.
#include <bit>

#include "analyzer/cpu/arm64/operands.h"
#include "analyzer/cpu/bit_patterns.h"

namespace tare {
namespace {

class VectorLifter {
  using enum Operation;

 public:
  VectorLifter(const Arm64Operands& in, StepWriter& out) : in_(in), out_(out) {}

  bool lift() { return in_.field(28, 1) == 0 && in_.field(25, 3) == 7 ? lift_lanes() : lift_scalar(); }

 private:
  bool is_whole_register() const { return in_.field(30, 1) != 0; }

  bool give(Slot low, Slot high = slots::zero) {
    in_.write(0, low, high);
    return true;
  }
  bool give_both_halves(Slot half) { return give(half, is_whole_register() ? half : slots::zero); }

  // In lane moves, the lowest set bit of this field gives the lane's size, and the bits above its number.
  unsigned lane_size() const { return 1U << std::min(std::countr_zero(in_.field(16, 5)), 3); }

  Slot read_lane(unsigned index, unsigned size) {
    if (!in_.is_vector(index)) return in_.read(index);
    const unsigned offset = std::max(in_[index].vector_index, 0) * size;
    return out_.extract_bits(in_.slot(index) + offset / 8, offset % 8 * 8, size * 8);
  }

  bool write_lane(Slot value, unsigned size) {
    const unsigned offset = in_[0].vector_index * size;
    const Slot half = in_.slot(0) + offset / 8;
    out_.assign(half, out_.insert_bits(half, value, offset % 8 * 8, size * 8));
    return true;
  }

  bool combine_halves(Operation operation) {
    if (!in_.is_vector(2)) return false;
    const auto half = [&](unsigned i) { return out_.apply(operation, 8, in_.slot(1) + i, in_.slot(2) + i); };
    return give(half(0), is_whole_register() ? half(1) : slots::zero);
  }

  bool fill_with_immediate() {
    const uint64_t byte = in_.field(16, 3) << 5 | in_.field(5, 5);
    return give_both_halves(
        out_.constant(expand_vector_immediate(byte, in_.field(12, 4), in_.field(29, 1) != 0)));
  }

  bool move_lane() {
    const bool is_register_copy = in_[0].vector_index < 0 && in_[1].vector_index < 0;
    if (is_register_copy) return give(in_.slot(1), is_whole_register() ? in_.slot(1) + 1 : slots::zero);
    const Slot value = read_lane(1, lane_size());
    return in_.is_vector(0) ? write_lane(value, lane_size()) : give(value);
  }

  bool lift_lanes() {
    const unsigned size = 1U << in_.field(22, 2);
    switch (in_.id()) {
      case ARM64_INS_MOVI:
      case ARM64_INS_MVNI: return fill_with_immediate();
      case ARM64_INS_DUP: return give_both_halves(out_.repeat(read_lane(1, lane_size()), lane_size()));
      case ARM64_INS_MOV:
      case ARM64_INS_INS:
      case ARM64_INS_UMOV: return move_lane();
      case ARM64_INS_ORR: return combine_halves(bit_or);
      case ARM64_INS_AND: return combine_halves(bit_and);
      case ARM64_INS_EOR: return combine_halves(bit_xor);
      case ARM64_INS_ADD: return size == 8 && combine_halves(add);
      case ARM64_INS_SUB: return size == 8 && combine_halves(subtract);
      case ARM64_INS_EXT: return is_whole_register() && in_[3].imm == 8 && give(in_.slot(1) + 1, in_.slot(2));
      // A population count is `cnt` on each byte and then a sum of the bytes, so the total can sit in one.
      case ARM64_INS_CNT: return !is_whole_register() && give(out_.apply(count_ones, 8, in_.slot(1)));
      case ARM64_INS_ADDV:
      case ARM64_INS_UADDLV: return size == 1 && !is_whole_register() && give(sum_of_bytes(in_.slot(1)));
      default: return false;
    }
  }

  Slot sum_of_bytes(Slot bytes) {
    Slot sum = slots::zero;
    for (unsigned i = 0; i < 8; ++i) sum = out_.apply(add, 8, sum, out_.extract_bits(bytes, 8 * i, 8));
    return sum;
  }

  Slot read_float(unsigned index) {
    if (in_[index].type != ARM64_OP_FP) return in_.read(index);
    const double number = in_[index].fp;
    return out_.constant(in_.width(0) == 4 ? std::bit_cast<uint32_t>(static_cast<float>(number))
                                           : std::bit_cast<uint64_t>(number));
  }

  // A conversion's third operand counts the integer's fractional bits.
  Slot scaled(Slot number, unsigned width, Operation operation) {
    if (in_.count() < 3) return number;
    const Slot factor = out_.constant(uint64_t{1} << (in_[2].imm % 64));
    return out_.apply(operation, width, number, out_.apply(float_from_unsigned, width, factor));
  }

  bool lift_scalar() {
    const unsigned target_width = in_.width(0);
    const unsigned width = in_.width(1);
    if (in_.id() == ARM64_INS_MOV) return give(read_lane(1, lane_size()));
    if (target_width < 4 || target_width > 8 || width < 4 || width > 8) return false;
    const auto of_source = [&](Operation operation) { return out_.apply(operation, width, in_.read(1)); };
    const auto combine = [&](Operation operation) {
      return give(out_.apply(operation, width, in_.read(1), in_.read(2)));
    };
    switch (in_.id()) {
      case ARM64_INS_FMOV: return give(read_float(1));
      case ARM64_INS_UCVTF:
        return give(
            scaled(out_.apply(float_from_unsigned, target_width, in_.read(1)), target_width, float_divide));
      case ARM64_INS_SCVTF:
        return give(scaled(out_.apply(float_from_signed, target_width, of_source(sign_extend)), target_width,
                           float_divide));
      case ARM64_INS_FCVT: return give(of_source(float_to_other_width));
      case ARM64_INS_FCVTZU:
      case ARM64_INS_FCVTZS:
        return give(out_.apply(float_to_integer, width, scaled(in_.read(1), width, float_multiply)));
      case ARM64_INS_FCVTPU:
      case ARM64_INS_FCVTPS: return give(out_.apply(float_to_integer, width, of_source(float_ceiling)));
      case ARM64_INS_FCVTMU:
      case ARM64_INS_FCVTMS: return give(out_.apply(float_to_integer, width, of_source(float_floor)));
      case ARM64_INS_FRINTP: return give(of_source(float_ceiling));
      case ARM64_INS_FRINTM: return give(of_source(float_floor));
      case ARM64_INS_FADD: return combine(float_add);
      case ARM64_INS_FSUB: return combine(float_subtract);
      case ARM64_INS_FMUL: return combine(float_multiply);
      case ARM64_INS_FDIV: return combine(float_divide);
      case ARM64_INS_FCSEL: return give(out_.select(in_.condition(), in_.read(1), in_.read(2)));
      case ARM64_INS_FCMP:
      case ARM64_INS_FCMPE:
        out_.perform(compare_floats, target_width, in_.read(0), read_float(1));
        return true;
      default: return false;
    }
  }

  const Arm64Operands& in_;
  StepWriter& out_;
};

}  // namespace

bool lift_arm64_vector(const Arm64Operands& operands, StepWriter& out) {
  return VectorLifter(operands, out).lift();
}

}  // namespace tare
