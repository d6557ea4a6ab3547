// The ways through one function, instruction by instruction.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "analyzer/elf/call_sites.h"
#include "analyzer/emulator/decoder.h"
#include "analyzer/program/program.h"

namespace tare {

struct Flow {
  struct Instruction {
    uint64_t address = 0;
    unsigned size = 0;
    std::vector<Step> steps;
    std::vector<uint32_t> next;  // within the function
    std::vector<uint32_t> previous;
    bool is_entry = false;  // control may also come from outside, or by an exception
  };
  using Way = std::pair<uint32_t, uint32_t>;  // from one instruction to the next

  std::vector<Instruction> instructions;
  std::vector<uint32_t> entries;  // from outside, the function's own start among them
  std::vector<CallSite> call_sites;

  // The instruction that starts there, if any.
  std::optional<uint32_t> at(uint64_t address) const;

  // The code that could run, and no longer can once these ways are closed.
  std::vector<AddressRange> lost_without(const std::set<Way>& closed) const;
};

// Nothing for a function that has no unwind record, or any jump whose targets are not all known. `functions`
// are their addresses, in order.
std::vector<std::optional<Flow>> read_flows(const Program& program, std::span<const uint64_t> functions);

}  // namespace tare
