// The NEON and floating-point instructions that ordinary C++ compiles to on 32-bit ARM: filling and copying 8
// or 16 bytes at a time, and a hash table's load factor.
#include <bit>

#include "analyzer/cpu/arm/operands.h"
#include "analyzer/cpu/bit_patterns.h"

namespace tare {
namespace {

class VectorLifter {
  using enum Operation;

 public:
  VectorLifter(const ArmOperands& in, StepWriter& out) : in_(in), out_(out) {}

  bool lift() {
    switch (in_.id()) {
      case ARM_INS_VLD1: return move_list(true);
      case ARM_INS_VST1: return move_list(false);
      case ARM_INS_VMOV:
      case ARM_INS_VMVN: return move_whole();
      case ARM_INS_VDUP: return lane_size() != 0 && fill(out_.repeat(read_lane(1), lane_size()));
      case ARM_INS_VORR: return combine_halves(bit_or);
      case ARM_INS_VAND: return combine_halves(bit_and);
      case ARM_INS_VEOR: return combine_halves(bit_xor);
      case ARM_INS_VADD: return calculate(float_add);
      case ARM_INS_VSUB: return calculate(float_subtract);
      case ARM_INS_VMUL: return calculate(float_multiply);
      case ARM_INS_VDIV: return calculate(float_divide);
      case ARM_INS_VCVT: return in_.count() == 2 && convert();
      // The comparison sets the flags at once, so the `vmrs` that would copy them has nothing to do.
      case ARM_INS_VCMP:
      case ARM_INS_VCMPE:
        return out_.perform(compare_floats, in_.width(0), in_.read(0),
                            in_.is_vector(1) ? in_.read(1) : slots::zero),
               true;
      case ARM_INS_VMRS: return in_.slot(0) == slots::unknown;
      default: return false;
    }
  }

 private:
  unsigned lane_size() const { return std::min(in_.detail().vector_size / 8, 8); }

  bool fill(Slot half) {
    in_.write(0, half, 0);
    if (in_.width(0) == 16) in_.write(0, half, 1);
    return true;
  }

  Slot read_lane(unsigned index) {
    if (in_[index].vector_index < 0) return in_.read(index);
    return out_.extract_bits(in_.slot(index), in_[index].vector_index * 8 * lane_size(), 8 * lane_size());
  }

  void write_lane(unsigned index, Slot value) {
    if (in_[index].vector_index < 0) return in_.write(index, value);
    in_.write(index, out_.insert_bits(in_.slot(index), value, in_[index].vector_index * 8 * lane_size(),
                                      8 * lane_size()));
  }

  // Whole registers, one lane, or one element for every lane.
  bool move_list(bool is_load) {
    unsigned count = 0;
    while (in_.is_vector(count)) ++count;
    const bool is_one_element = field(in_.word(), 23, 1) != 0;
    const bool repeats = is_one_element && field(in_.word(), 10, 2) == 3;
    const unsigned size = is_one_element ? lane_size() : 8;
    if (size == 0) return false;
    const Slot address = in_.address(count, is_one_element ? size : 8 * count);
    for (unsigned i = 0; i < count; ++i) {
      if (repeats) {
        in_.write(i, out_.repeat(out_.load(size, address), size));
      } else if (is_load) {
        write_lane(i, out_.load(size, address, 8 * i));
      } else {
        out_.store(size, address, 8 * i, read_lane(i));
      }
    }
    return true;
  }

  bool move_immediate() {
    const uint32_t word = in_.word();
    const bool is_neon = field(word, 9, 3) != 5 || field(word, 4, 1) != 0;
    if (!is_neon) {
      const double number = in_[1].fp;
      return fill(out_.constant(in_.width(0) == 4 ? std::bit_cast<uint32_t>(static_cast<float>(number))
                                                  : std::bit_cast<uint64_t>(number)));
    }
    const uint64_t byte =
        field(word, in_.is_thumb() ? 28 : 24, 1) << 7 | field(word, 16, 3) << 4 | field(word, 0, 4);
    return fill(out_.constant(expand_vector_immediate(byte, field(word, 8, 4), field(word, 5, 1) != 0)));
  }

  bool move_whole() {
    if (in_.slot(1) == slots::unknown) return move_immediate();
    if (in_.id() == ARM_INS_VMVN || in_.count() > 3) return false;
    if (in_.count() == 3 && in_.is_vector(0)) return fill(out_.insert_bits(in_.read(1), in_.read(2), 32, 32));
    if (in_.count() == 3) {
      in_.write(0, in_.read(2));
      in_.write(1, out_.extract_bits(in_.read(2), 32, 32));
      return true;
    }
    if (lane_size() == 0 && (in_[0].vector_index >= 0 || in_[1].vector_index >= 0)) return false;
    write_lane(0, read_lane(1));
    if (in_.width(0) == 16) in_.write(0, in_.read(1, 1), 1);
    return true;
  }

  bool combine_halves(Operation operation) {
    if (!in_.is_vector(2)) return false;
    for (unsigned half = 0; 8 * half < in_.width(0); ++half) {
      in_.write(0, out_.apply(operation, 8, in_.read(1, half), in_.read(2, half)), half);
    }
    return true;
  }

  bool calculate(Operation operation) {
    const unsigned width = in_.width(0);
    const bool is_scalar = in_.detail().vector_data == (width == 4 ? ARM_VECTORDATA_F32 : ARM_VECTORDATA_F64);
    return is_scalar && fill(out_.apply(operation, width, in_.read(1), in_.read(2)));
  }

  bool convert() {
    const unsigned to = in_.width(0);
    const unsigned from = in_.width(1);
    if (to != 4 && from != 4) return false;
    switch (in_.detail().vector_data) {
      case ARM_VECTORDATA_F32U32:
      case ARM_VECTORDATA_F64U32: return fill(out_.apply(float_from_unsigned, to, in_.read(1)));
      case ARM_VECTORDATA_F32S32:
      case ARM_VECTORDATA_F64S32:
        return fill(out_.apply(float_from_signed, to, out_.apply(sign_extend, 4, in_.read(1))));
      case ARM_VECTORDATA_U32F32:
      case ARM_VECTORDATA_S32F32:
      case ARM_VECTORDATA_U32F64:
      case ARM_VECTORDATA_S32F64: return fill(out_.apply(float_to_integer, from, in_.read(1)));
      case ARM_VECTORDATA_F64F32:
      case ARM_VECTORDATA_F32F64: return fill(out_.apply(float_to_other_width, from, in_.read(1)));
      default: return false;
    }
  }

  const ArmOperands& in_;
  StepWriter& out_;
};

}  // namespace

bool lift_arm_vector(const ArmOperands& operands, StepWriter& out) {
  return VectorLifter(operands, out).lift();
}

}  // namespace tare
