#include <capstone/capstone.h>

#include "analyzer/cpu/x86/opcodes.h"
#include "analyzer/cpu/x86/x86.h"

namespace tare {
namespace {

std::optional<DirectCall> read_x86_call(Bytes code, uint64_t address) {
  const auto distance = load<int32_t>(code, 1);
  if (code[0] != opcodes::call || distance == 0) return std::nullopt;  // 0 only fetches the address
  return DirectCall{5, address + 5 + distance};
}

template <unsigned PointerSize>
unsigned lift_x86_for(const cs_insn& instruction, bool /*is_thumb*/, StepWriter& out) {
  lift_x86(instruction, PointerSize, out);
  return 0;
}

// A PLT starts by pushing a word of the GOT.
bool starts_x86_64_stubs(Bytes code) {
  return as_text(code).starts_with("\xff\x35");
}

bool starts_x86_stubs(Bytes code) {
  return as_text(code).starts_with("\xff\xb3\x04");
}

}  // namespace

constinit const Target x86_64_target{.scan = scan_x86_64,
                                     .scan_widely = scan_x86_64_widely,
                                     .ends_flow = ends_x86_flow,
                                     .is_padding = is_x86_padding,
                                     .starts_stub_table = starts_x86_64_stubs,
                                     .capstone_architecture = CS_ARCH_X86,
                                     .capstone_mode = CS_MODE_64,
                                     .lift = lift_x86_for<8>,
                                     .read_direct_call = read_x86_call,
                                     .convention = x86_64_convention,
                                     .skip_call = skip_x86_call,
                                     .return_constant = x86_returning,
                                     .tail_call = x86_64_tail_call,
                                     .checked_call = x86_64_checked_call,
                                     .direct_call = x86_call,
                                     // jrcxz .+8; movl $-2, (%rcx); xor %eax, %eax; ret
                                     .failing_function = "\xe3\x06\xc7\x01\xfe\xff\xff\xff\x31\xc0\xc3",
                                     .settle_branch = settle_x86_branch,
                                     .trap = 0xcccccccc,
                                     .last_trap_byte = 0xcc};

constinit const Target x86_target{.pointer_size = 4,
                                  .scan = scan_x86,
                                  .scan_widely = scan_x86_widely,
                                  .ends_flow = ends_x86_flow,
                                  .is_padding = is_x86_padding,
                                  .starts_stub_table = starts_x86_stubs,
                                  .tables_count_from_got = true,
                                  .capstone_architecture = CS_ARCH_X86,
                                  .capstone_mode = CS_MODE_32,
                                  .lift = lift_x86_for<4>,
                                  .read_direct_call = read_x86_call,
                                  .convention = x86_convention,
                                  .skip_call = skip_x86_call,
                                  .return_constant = x86_returning,
                                  .tail_call = x86_tail_call,
                                  .trap = 0xcccccccc,
                                  .last_trap_byte = 0xcc};

}  // namespace tare
