#include <capstone/capstone.h>

#include <algorithm>

#include "analyzer/cpu/target.h"
#include "analyzer/support/mapped_file.h"
#include "tests/unit/catch.h"
#include "tests/unit/guests.h"

namespace tare {
namespace {

std::optional<Reference> x86_reference(csh capstone, const cs_insn& instruction) {
  const cs_x86& detail = instruction.detail->x86;
  for (const cs_x86_op& operand : std::span(detail.operands, detail.op_count)) {
    const uint64_t end = instruction.address + instruction.size;
    if (operand.type == X86_OP_MEM && operand.mem.base == X86_REG_RIP) {
      // Capstone 4 misplaces the displacement of some vector instructions, so it is looked for.
      const auto distance = static_cast<int32_t>(operand.mem.disp);
      const std::string_view bytes = as_text({instruction.bytes, instruction.size});
      const size_t at = bytes.find({reinterpret_cast<const char*>(&distance), 4},
                                   instruction.detail->x86.encoding.modrm_offset + 1);
      return Reference{instruction.address + at, end + distance, Encoding::relative32};
    }
    if (operand.type != X86_OP_IMM) continue;
    const auto target = static_cast<uint64_t>(operand.imm);
    if (instruction.id == X86_INS_CALL) return Reference{end - 4, target, Encoding::call32};
    if (!cs_insn_group(capstone, &instruction, CS_GRP_JUMP)) continue;
    return instruction.size < 5 ? Reference{end - 1, target, Encoding::jump8}
                                : Reference{end - 4, target, Encoding::jump32};
  }
  return std::nullopt;
}

// Only the branches: pairing an adrp with its uses is what the scanner adds to a disassembler.
std::optional<Reference> arm64_reference(csh capstone, const cs_insn& instruction) {
  const cs_arm64& detail = instruction.detail->arm64;
  const bool is_call = instruction.id == ARM64_INS_BL;
  if (!is_call && !cs_insn_group(capstone, &instruction, CS_GRP_JUMP)) return std::nullopt;
  if (detail.op_count == 0 || detail.operands[detail.op_count - 1].type != ARM64_OP_IMM) return std::nullopt;
  const bool tests_bit = instruction.id == ARM64_INS_TBZ || instruction.id == ARM64_INS_TBNZ;
  const bool is_plain = instruction.id == ARM64_INS_B && detail.cc == ARM64_CC_INVALID;
  return Reference{instruction.address, static_cast<uint64_t>(detail.operands[detail.op_count - 1].imm),
                   is_call     ? Encoding::call26
                   : tests_bit ? Encoding::jump14
                   : is_plain  ? Encoding::jump26
                               : Encoding::jump19};
}

// Returns how many references agreed.
size_t compare_with_capstone(const Image& image) {
  const bool is_arm64 = image.cpu == Cpu::arm64;
  csh capstone = 0;
  REQUIRE(cs_open(is_arm64 ? CS_ARCH_ARM64 : CS_ARCH_X86, is_arm64 ? CS_MODE_ARM : CS_MODE_64, &capstone) ==
          CS_ERR_OK);
  cs_option(capstone, CS_OPT_DETAIL, CS_OPT_ON);
  cs_insn* instruction = cs_malloc(capstone);
  size_t agreed = 0;
  for (const UnwindRecord& function : image.unwind_records) {
    const CodeRange code{image.bytes_at(function.address).first(function.size), function.address};
    std::vector<Reference> expected;
    const uint8_t* next = code.bytes.data();
    size_t left = code.bytes.size();
    for (uint64_t address = code.address; cs_disasm_iter(capstone, &next, &left, &address, instruction);) {
      if (const auto found = (is_arm64 ? arm64_reference : x86_reference)(capstone, *instruction))
        expected.push_back(*found);
    }
    if (left != 0) continue;  // an instruction newer than Capstone

    std::vector<Reference> scanned;
    target_of(image.cpu).scan(code, scanned);
    if (is_arm64)
      std::erase_if(scanned, [](const Reference& each) { return !each.is_call() && !each.is_jump(); });
    if (scanned != expected) FAIL("the function at " << function.address << " differs");
    agreed += expected.size();
  }
  cs_free(instruction, 1);
  cs_close(&capstone);
  return agreed;
}

std::vector<uint64_t> addresses_in_arm64(std::vector<uint32_t> words) {
  std::vector<Reference> references;
  arm64_target.scan({{reinterpret_cast<const uint8_t*>(words.data()), 4 * words.size()}, 0x1000, true},
                    references);
  std::vector<uint64_t> addresses;
  for (const Reference& each : references) {
    if (each.encoding == Encoding::low12) addresses.push_back(each.target);
  }
  return addresses;
}

constexpr uint32_t page_0x2000_to_x8 = 0xb0000008;  // adrp
constexpr uint32_t page_0x3000_to_x8 = 0xd0000008;
constexpr uint32_t add_x8_0x10_to_x0 = 0x91004100;
constexpr uint32_t load_x1_from_x8_0x18 = 0xf9400d01;
constexpr uint32_t load_q0_from_x8_0x20 = 0x3dc00900;
constexpr uint32_t move_x2_to_x8 = 0xaa0203e8;
constexpr uint32_t skip_3_if_x0_is_zero = 0xb4000080;
constexpr uint32_t call_far = 0x94001000;
constexpr uint32_t return_to_caller = 0xd65f03c0;

}  // namespace

TEST_CASE("the scanners find the references that Capstone does") {
  for (const auto& path : guest_libraries()) {
    const Image image = read_image(map_file(path));
    CAPTURE(path);
    if (image.pointer_size == 8) CHECK(compare_with_capstone(image) > 20);
  }
  // A few megabytes of this machine's own code.
  CHECK(compare_with_capstone(read_image(map_file("/proc/self/exe"))) > 100'000);
}

TEST_CASE("an arm64 page is paired with the low bits that follow") {
  using Addresses = std::vector<uint64_t>;
  CHECK(addresses_in_arm64({page_0x2000_to_x8, add_x8_0x10_to_x0, load_x1_from_x8_0x18,
                            load_q0_from_x8_0x20}) == Addresses{0x2010, 0x2018, 0x2020});
  CHECK(addresses_in_arm64({page_0x2000_to_x8, move_x2_to_x8, load_x1_from_x8_0x18}).empty());
  CHECK(addresses_in_arm64({page_0x2000_to_x8, call_far, load_x1_from_x8_0x18}).empty());
  // The second use is reached by the branch, with the first page still in x8.
  CHECK(addresses_in_arm64({page_0x2000_to_x8, skip_3_if_x0_is_zero, page_0x3000_to_x8, add_x8_0x10_to_x0,
                            return_to_caller, load_x1_from_x8_0x18}) == Addresses{0x3010, 0x2018});
}

}  // namespace tare
