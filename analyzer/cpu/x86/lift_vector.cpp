// The SSE and AVX instructions that ordinary C++ compiles to: filling and copying 16 or 32 bytes at a time,
// storing two fields at once, and a hash table's load factor. An AVX form is its SSE form with a "v" in front
// and a separate first source, so both are looked up by the SSE name.
#include <array>
#include <map>
#include <string_view>

#include "analyzer/cpu/x86/operands.h"

namespace tare {
namespace {

// Which 8 bytes of the two sources go into a half of the result.
enum Half : unsigned { first_low, first_high, second_low, second_high };

class VectorLifter {
  using enum Operation;

 public:
  VectorLifter(const X86Operands& in, StepWriter& out) : in_(in), out_(out) {
    last_ = in.count() - (in[in.count() - 1].type == X86_OP_IMM ? 2 : 1);
    first_ = last_ == 0 ? 0 : last_ - 1;
    immediate_ = in[in.count() - 1].imm;
  }

  bool lift() {
    std::string_view name = in_.instruction().mnemonic;
    if (name.starts_with('v')) name.remove_prefix(1);
    // Scalar instructions end in "ss" for a float and "sd" for a double.
    size_ = name.find("ss") != std::string_view::npos ? 4 : 8;
    const auto found = handlers().find(name);
    if (found == handlers().end()) return false;
    found->second(*this);
    return true;
  }

 private:
  using Handler = void (*)(VectorLifter&);
  static const std::map<std::string_view, Handler>& handlers();

  unsigned parts() const { return std::min((in_.width(0) + 7) / 8, 4U); }

  void give(Slot low, Slot high) {
    in_.write(0, low);
    in_.write(0, high, 1);
    for (unsigned part = 2; part < parts(); ++part) in_.write(0, slots::unknown, part);
  }

  void fill(Slot value) {
    for (unsigned part = 0; part < parts(); ++part) in_.write(0, value, part);
  }

  void copy() {
    for (unsigned part = 0; part < parts(); ++part) in_.write(0, in_.read(last_, part), part);
  }

  void combine(Operation operation, bool inverts_first = false) {
    if (operation == bit_xor && in_.are_same_register(first_, last_)) return fill(slots::zero);
    for (unsigned part = 0; part < parts(); ++part) {
      const Slot first = in_.read(first_, part);
      in_.write(0,
                out_.apply(operation, 8, inverts_first ? out_.invert(first) : first, in_.read(last_, part)),
                part);
    }
  }

  Slot half(Half which) { return in_.read(which < second_low ? first_ : last_, which % 2); }
  void pick(Half low, Half high) { give(half(low), half(high)); }

  Slot lane(unsigned index, unsigned number, unsigned size) {
    return out_.extract_bits(in_.read(index, number * size / 8 % 2), number * size % 8 * 8, size * 8);
  }
  Slot pair(Slot low, Slot high) { return out_.insert_bits(low, high, 32, 32); }

  void shuffle(unsigned low_source) {
    const auto chosen = [&](unsigned source, unsigned i) {
      return lane(source, (immediate_ >> (2 * i)) % 4, 4);
    };
    give(pair(chosen(low_source, 0), chosen(low_source, 1)), pair(chosen(last_, 2), chosen(last_, 3)));
  }

  void interleave() {
    give(pair(lane(first_, 0, 4), lane(last_, 0, 4)), pair(lane(first_, 1, 4), lane(last_, 1, 4)));
  }

  void insert(Slot value, unsigned number, unsigned size) {
    std::array halves{half(first_low), half(first_high)};
    Slot& target = halves[number * size / 8 % 2];
    target = out_.insert_bits(target, value, number * size % 8 * 8, size * 8);
    give(halves[0], halves[1]);
  }

  void give_scalar(Slot value) { insert(value, 0, size_); }

  void move_scalar() {
    if (in_.is_vector(0) && in_.is_vector(last_)) return give_scalar(in_.read(last_));
    give(in_.read(last_), slots::zero);
  }

  void move_half(unsigned part) {
    if (in_.is_memory(0)) return in_.write(0, in_.read(last_, part));
    insert(in_.read(last_), part, 8);
  }

  void calculate(Operation operation) {
    give_scalar(out_.apply(operation, size_, in_.read(first_), in_.read(last_)));
  }

  void round() {
    constexpr unsigned down = 1, up = 2;
    const unsigned mode = immediate_ % 8;
    if (mode != down && mode != up) return give_scalar(slots::unknown);
    give_scalar(out_.apply(mode == up ? float_ceiling : float_floor, size_, in_.read(last_)));
  }

  const X86Operands& in_;
  StepWriter& out_;
  unsigned first_;  // the positions of the two sources
  unsigned last_;
  uint64_t immediate_;
  unsigned size_ = 8;
};

const std::map<std::string_view, VectorLifter::Handler>& VectorLifter::handlers() {
  static const auto table = [] {
    std::map<std::string_view, Handler> by_name;
    const auto on = [&](std::initializer_list<std::string_view> names, Handler handler) {
      for (const std::string_view name : names) by_name[name] = handler;
    };
    using Self = VectorLifter&;
    on({"movups", "movaps", "movupd", "movapd", "movdqu", "movdqa"}, [](Self v) { v.copy(); });
    on({"movq"}, [](Self v) { v.give(v.half(second_low), slots::zero); });
    on({"movd"}, [](Self v) {
      const bool is_64_bit = v.in_.width(0) == 8 || v.in_.width(1) == 8;
      v.give(v.out_.copy(v.half(second_low), is_64_bit ? 8 : 4), slots::zero);
    });
    on({"movss", "movsd"}, [](Self v) { v.move_scalar(); });
    on({"movlps", "movlpd"}, [](Self v) { v.move_half(0); });
    on({"movhps", "movhpd"}, [](Self v) { v.move_half(1); });
    on({"movlhps", "punpcklqdq", "unpcklpd"}, [](Self v) { v.pick(first_low, second_low); });
    on({"punpckhqdq", "unpckhpd"}, [](Self v) { v.pick(first_high, second_high); });
    on({"movhlps"}, [](Self v) { v.pick(second_high, first_high); });
    on({"shufpd"},
       [](Self v) { v.pick(Half(first_low + v.immediate_ % 2), Half(second_low + v.immediate_ / 2 % 2)); });
    on({"movddup", "pbroadcastq", "broadcastsd"}, [](Self v) { v.fill(v.half(second_low)); });
    on({"pbroadcastd", "broadcastss"}, [](Self v) { v.fill(v.out_.repeat(v.half(second_low), 4)); });
    on({"punpckldq", "unpcklps"}, [](Self v) { v.interleave(); });
    on({"pshufd"}, [](Self v) { v.shuffle(v.last_); });
    on({"shufps"}, [](Self v) { v.shuffle(v.first_); });
    on({"pinsrq"}, [](Self v) { v.insert(v.half(second_low), v.immediate_, 8); });
    on({"pinsrd"}, [](Self v) { v.insert(v.half(second_low), v.immediate_, 4); });
    on({"pextrq"}, [](Self v) { v.in_.write(0, v.lane(v.last_, v.immediate_, 8)); });
    on({"pextrd"}, [](Self v) { v.in_.write(0, v.lane(v.last_, v.immediate_, 4)); });
    on({"pxor", "xorps", "xorpd"}, [](Self v) { v.combine(bit_xor); });
    on({"por", "orps", "orpd"}, [](Self v) { v.combine(bit_or); });
    on({"pand", "andps", "andpd"}, [](Self v) { v.combine(bit_and); });
    on({"pandn", "andnps", "andnpd"}, [](Self v) { v.combine(bit_and, true); });
    on({"paddq"}, [](Self v) { v.combine(add); });
    on({"psubq"}, [](Self v) { v.combine(subtract); });
    on({"pcmpeqd"}, [](Self v) {
      v.fill(v.in_.are_same_register(v.first_, v.last_) ? v.out_.constant(~uint64_t{0}) : slots::unknown);
    });
    on({"cvtsi2ss", "cvtsi2sd"}, [](Self v) {
      const Slot whole = v.out_.apply(sign_extend, v.in_.width(v.last_), v.half(second_low));
      v.give_scalar(v.out_.apply(float_from_signed, v.size_, whole));
    });
    on({"cvttss2si", "cvttsd2si"},
       [](Self v) { v.in_.write(0, v.out_.apply(float_to_integer, v.size_, v.half(second_low))); });
    on({"cvtss2sd"},
       [](Self v) { v.insert(v.out_.apply(float_to_other_width, 4, v.half(second_low)), 0, 8); });
    on({"cvtsd2ss"},
       [](Self v) { v.insert(v.out_.apply(float_to_other_width, 8, v.half(second_low)), 0, 4); });
    on({"addss", "addsd"}, [](Self v) { v.calculate(float_add); });
    on({"subss", "subsd"}, [](Self v) { v.calculate(float_subtract); });
    on({"mulss", "mulsd"}, [](Self v) { v.calculate(float_multiply); });
    on({"divss", "divsd"}, [](Self v) { v.calculate(float_divide); });
    on({"roundss", "roundsd"}, [](Self v) { v.round(); });
    on({"ucomiss", "ucomisd", "comiss", "comisd"},
       [](Self v) { v.out_.perform(compare_floats, v.size_, v.half(first_low), v.half(second_low)); });
    on({"cmpnless", "cmpnlesd"}, [](Self v) {
      // All ones if greater. The instruction itself leaves the flags alone.
      const Slot difference = v.out_.apply(float_subtract, v.size_, v.half(second_low), v.half(first_low));
      v.give_scalar(v.out_.apply_constant(shift_right_signed, v.size_, difference, 8 * v.size_ - 1));
    });
    return by_name;
  }();
  return table;
}

}  // namespace

bool lift_x86_vector(const X86Operands& operands, StepWriter& out) {
  return VectorLifter(operands, out).lift();
}

}  // namespace tare
