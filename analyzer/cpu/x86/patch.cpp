#include "analyzer/cpu/bit_patterns.h"
#include "analyzer/cpu/x86/x86.h"

namespace tare {

std::string_view skip_x86_call(Bytes code, uint64_t /*site*/) {
  using namespace std::string_view_literals;
  static constexpr InstructionPatch replacements[] = {
      {{0xff, 0xe8}, "\x0f\x1f\x44\x00\x00"sv},          // call
      {{0xffff, 0x15ff}, "\x66\x0f\x1f\x44\x00\x00"sv},  // call, through the GOT
      {{0xffff, 0xe867}, "\x66\x0f\x1f\x44\x00\x00"sv},  // what a linker relaxes that to
      {{0xf8ff, 0xd0ff}, "\x66\x90"sv},                  // call, to a register
      {{0xf8ffff, 0xd0ff41}, "\x0f\x1f\x00"sv},          // the same for r8 to r15
      {{0xff, 0xe9}, "\xc3\xcc\xcc\xcc\xcc"sv},          // jmp
  };
  return replacement_for(code, replacements);
}

}  // namespace tare
