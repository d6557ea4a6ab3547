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
      {{0xfcff, 0x50ff}, "\x0f\x1f\x00"sv},              // call, through a vtable at rax, rcx, rdx or rbx
      {{0xff, 0xe9}, "\xc3\xcc\xcc\xcc\xcc"sv},          // jmp
      {{0xff, 0xeb}, "\xc3\xcc"sv},                      // jmp, to somewhere near
  };
  return replacement_for(code, replacements);
}

std::string x86_returning(uint64_t /*entry*/, uint8_t value) {
  return '\xb8' + code_of({value}) + '\xc3';  // mov $value, %eax; ret
}

std::string x86_64_tail_call(const TailCall& call) {
  const auto distance = [&](uint64_t to, uint64_t end) {
    return code_of({static_cast<uint32_t>(to - call.entry - end)});
  };
  return '\xbf' + code_of({call.number}) +              // mov $number, %edi
         "\x48\x8d\x35" + distance(call.address, 12) +  // lea address(%rip), %rsi
         '\xe9' + distance(call.callee, 17);            // jmp callee
}

std::string x86_call(uint64_t site, uint64_t callee) {
  return '\xe8' + code_of({static_cast<uint32_t>(callee - site - 5)});
}

std::string x86_64_checked_call(uint64_t entry, uint64_t callee, uint32_t refused) {
  return 'P' + x86_call(entry + 1, callee) + 'Y' +  // push %rax; call callee; pop %rcx
         "\x83\xf8\x1f\x77\x0a" +                   // cmp $31, %eax; ja .+12
         '\xb9' + code_of({refused}) +              // mov $refused, %ecx
         "\x0f\xa3\xc1\x72\x01\xc3";                // bt %eax, %ecx; jc .+3; ret
}

// The new arguments take the place of the function's own.
std::string x86_tail_call(const TailCall& call) {
  const auto distance = [&](uint64_t to, uint64_t end) {
    return code_of({static_cast<uint32_t>(to - call.entry - end)});
  };
  return '\xe8' + code_of({0}) + 'X' +                  // call .+5; pop %eax
         '\x05' + distance(call.address, 5) +           // add $distance, %eax
         "\x89\x44\x24\x08" +                           // mov %eax, 8(%esp)
         "\xc7\x44\x24\x04" + code_of({call.number}) +  // movl $number, 4(%esp)
         '\xe9' + distance(call.callee, 28);            // jmp callee
}

// The jump ends where the branch did, so its distance stays.
std::string settle_x86_branch(Bytes instruction, bool is_taken) {
  using namespace std::string_literals;
  const std::string_view code = as_text(instruction);
  if (code.size() == 2 && instruction[0] >> 4 == 7) return is_taken ? "\xeb"s + code[1] : "\x66\x90";
  if (code.size() != 6 || instruction[0] != 0x0f || instruction[1] >> 4 != 8) return {};
  return is_taken ? "\x90\xe9"s.append(code.substr(2)) : "\x66\x0f\x1f\x44\x00\x00"s;
}

}  // namespace tare
