// x86 instructions vary in length, so the scanner must step over each one, but it need not understand them.
// Two tables give every opcode's shape: whether an operand byte (ModRM) follows, and how long the immediate
// is. Position-independent code mentions an address in only two ways: a relative branch, or an operand that
// counts from the next instruction (in 64-bit code) or from the global offset table (in 32-bit code).
#include <array>
#include <string_view>

#include "analyzer/cpu/bit_patterns.h"
#include "analyzer/cpu/x86/got_registers.h"
#include "analyzer/cpu/x86/x86.h"

namespace tare {
namespace {

// .  nothing follows            m  operand                      p  a prefix
// b  1-byte immediate           B  operand, 1-byte immediate    r  a REX prefix
// w  2-byte immediate           Z  operand, 2- or 4-byte one    x  an escape to another table
// z  2- or 4-byte immediate     t  as B if it is `test`, else m v  a vector prefix (VEX, EVEX)
// q  2-, 4- or 8-byte one       T  as Z if it is `test`, else m e  `enter`: 3 bytes
// o  an absolute address    j  short jump    J  long jump   c  call
constexpr std::string_view one_byte_shapes =
    "mmmmbz..mmmmbz.x"
    "mmmmbz..mmmmbz.."
    "mmmmbzp.mmmmbzp."
    "mmmmbzp.mmmmbzp."
    "rrrrrrrrrrrrrrrr"
    "................"
    "..vmppppzZbB...."
    "jjjjjjjjjjjjjjjj"
    "BZ.Bmmmmmmmmmmmm"
    "................"
    "oooo....bz......"
    "bbbbbbbbqqqqqqqq"
    "BBw.vvBZe.w..b.."
    "mmmm....mmmmmmmm"
    "jjjjbbbbcJ.j...."
    "p.pp..tT......mm";

// After the escape byte 0x0f.
constexpr std::string_view two_byte_shapes =
    "mmmm.........m.B"
    "mmmmmmmmmmmmmmmm"
    "mmmm....mmmmmmmm"
    "........x.x....."
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm"
    "BBBBmmm.mmmmmmmm"
    "JJJJJJJJJJJJJJJJ"
    "mmmmmmmmmmmmmmmm"
    "...mBm.....mBmmm"
    "mmmmmmmmmmBmmmmm"
    "mmBmBBBm........"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm";

static_assert(one_byte_shapes.size() == 256 && two_byte_shapes.size() == 256);

constexpr uint8_t operand_size_prefix = 0x66;
constexpr uint8_t short_vex = 0xc5;
constexpr uint8_t long_vex = 0xc4;
constexpr uint8_t pop_or_xop = 0x8f;
constexpr uint8_t escape_with_immediate = 0x3a;

constexpr auto is_unknown_in_long_mode = [] {
  std::array<bool, 256> unknown{};
  for (const uint8_t opcode : {0x06, 0x07, 0x0e, 0x16, 0x17, 0x1e, 0x1f, 0x27, 0x2f, 0x37,
                               0x3f, 0x60, 0x61, 0x82, 0x9a, 0xce, 0xd4, 0xd5, 0xd6, 0xea})
    unknown[opcode] = true;
  return unknown;
}();

template <bool IsLongMode>
class Scanner {
 public:
  Scanner(const CodeRange& code, std::vector<Reference>& references)
      : code_(code), references_(references), got_(code) {}

  void scan() {
    while (position_ < code_.bytes.size()) {
      if constexpr (!IsLongMode) instruction_ = {position_};
      scan_instruction();
      if constexpr (!IsLongMode) {
        instruction_.end = position_;
        if (const auto target = got_.step(instruction_))
          references_.emplace_back(code_.address + instruction_.displacement_offset, *target,
                                   Encoding::got_relative32);
      }
    }
  }

  bool met_unknown() const { return met_unknown_; }

 private:
  // Past the end there are zeros, so a cut-off instruction ends the scan.
  uint8_t peek() const { return position_ < code_.bytes.size() ? code_.bytes[position_] : 0; }
  uint8_t next() {
    const uint8_t byte = peek();
    ++position_;
    return byte;
  }

  // The distance is stored at `field`, and counts from the end of the instruction.
  template <typename Distance>
  void refer(size_t field, Encoding encoding) {
    if (position_ > code_.bytes.size()) return;
    const uint64_t target = code_.address + position_ + load<Distance>(code_.bytes, field);
    const Reference reference(code_.address + field, target, encoding);
    if constexpr (!IsLongMode) {
      // A call to the next instruction only fetches its address.
      if (encoding == Encoding::call32 && target == code_.address + position_) return;
      if (reference.is_jump()) got_.note_jump(target);
    }
    if (!reference.is_jump() || code_.wants_jump_to(target)) references_.push_back(reference);
  }

  template <typename Distance>
  void branch(Encoding encoding) {
    position_ += sizeof(Distance);
    refer<Distance>(position_ - sizeof(Distance), encoding);
  }

  void operand(size_t immediate_size) {
    const uint8_t byte = next();
    const unsigned mode = byte >> 6;
    const unsigned base = byte & 7;
    const bool is_rip_relative = mode == 0 && base == 5;
    const bool has_index_byte = mode != 3 && base == 4;
    const uint8_t index_byte = has_index_byte ? next() : 0;
    const bool has_no_base = is_rip_relative || (has_index_byte && (index_byte & 7) == 5 && mode == 0);
    const size_t displacement = position_;
    const size_t displacement_size = mode == 1 ? 1 : mode == 2 || has_no_base ? 4 : 0;
    position_ += displacement_size + immediate_size;
    if constexpr (IsLongMode) {
      if (is_rip_relative) refer<int32_t>(displacement, Encoding::relative32);
    } else if (position_ <= code_.bytes.size()) {
      instruction_.register_operand = (byte >> 3) & 7;
      if (mode == 3) instruction_.other_register = base;
      if (mode != 3 && !has_no_base) instruction_.base = has_index_byte ? index_byte & 7 : base;
      if (has_index_byte && ((index_byte >> 3) & 7) != 4) instruction_.index = (index_byte >> 3) & 7;
      if (displacement_size == 1)
        instruction_.displacement = static_cast<int32_t>(signed_field(code_.bytes[displacement], 0, 8));
      if (displacement_size == 4) instruction_.displacement = load<int32_t>(code_.bytes, displacement);
      instruction_.displacement_offset = displacement;
      instruction_.has_long_displacement = displacement_size == 4;
    }
  }

  char escaped_shape() {
    const uint8_t opcode = next();
    if constexpr (!IsLongMode) instruction_.opcode = 0x100 + opcode;
    if (two_byte_shapes[opcode] != 'x') return two_byte_shapes[opcode];
    next();
    return opcode == escape_with_immediate ? 'B' : 'm';
  }

  // A vector prefix names the opcode table that an escape would have.
  char vector_shape(uint8_t prefix) {
    const unsigned table = prefix == short_vex ? 1 : peek() & 7;
    position_ += prefix == short_vex ? 1 : prefix == long_vex ? 2 : 3;
    const uint8_t opcode = next();
    constexpr uint8_t zero_upper_halves = 0x77;
    if (table == 1 && opcode == zero_upper_halves) return '.';
    return table == 3 || (table == 1 && two_byte_shapes[opcode] == 'B') ? 'B' : 'm';
  }

  // AMD's vector prefix names tables of its own.
  char xop_shape() {
    const unsigned table = peek() & 0x1f;
    position_ += 3;
    return table == 8 ? 'B' : table == 9 ? 'm' : 'Z';
  }

  void scan_instruction() {
    bool is_16_bit = false;
    bool is_64_bit = false;
    uint8_t opcode = next();
    char shape = one_byte_shapes[opcode];
    for (; shape == 'p' || (shape == 'r' && IsLongMode); shape = one_byte_shapes[opcode]) {
      is_16_bit |= opcode == operand_size_prefix;
      is_64_bit = shape == 'r' && (opcode & 8) != 0;
      opcode = next();
    }
    if constexpr (!IsLongMode) instruction_.opcode = opcode;
    if (shape == 'x') shape = escaped_shape();
    if (shape == 'v') shape = vector_shape(opcode);
    if (opcode == pop_or_xop && (peek() & 0x1f) >= 8) shape = xop_shape();
    if constexpr (IsLongMode) met_unknown_ |= is_unknown_in_long_mode[opcode];

    const size_t word = is_16_bit && !is_64_bit ? 2 : 4;
    const auto is_test = [&] { return ((peek() >> 3) & 7) < 2; };
    switch (shape) {
      case 'm': return operand(0);
      case 'B': return operand(1);
      case 'Z': return operand(word);
      case 't': return operand(is_test() ? 1 : 0);
      case 'T': return operand(is_test() ? word : 0);
      case 'j': return branch<int8_t>(Encoding::jump8);
      case 'J': return branch<int32_t>(Encoding::jump32);
      case 'c': return branch<int32_t>(Encoding::call32);
      case 'b': position_ += 1; break;
      case 'w': position_ += 2; break;
      case 'e': position_ += 3; break;
      case 'z': position_ += word; break;
      case 'q': position_ += is_64_bit ? 8 : word; break;
      case 'o': position_ += IsLongMode ? 8 : 4; break;
      default: break;
    }
  }

  const CodeRange& code_;
  std::vector<Reference>& references_;
  GotRegisters got_;
  X86Instruction instruction_;
  size_t position_ = 0;
  bool met_unknown_ = false;
};

}  // namespace

void scan_x86_64(const CodeRange& code, std::vector<Reference>& references) {
  Scanner<true>(code, references).scan();
}

bool has_x86_64_data(Bytes code) {
  const CodeRange range{code};
  std::vector<Reference> unused;
  Scanner<true> scanner(range, unused);
  scanner.scan();
  return scanner.met_unknown();
}

void scan_x86(const CodeRange& code, std::vector<Reference>& references) {
  Scanner<false>(code, references).scan();
}

}  // namespace tare
