// Follows straight through a function with next to nothing known, to see what one value decides.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "analyzer/emulator/flow.h"
#include "analyzer/emulator/value.h"

namespace tare {

class Walk {
 public:
  struct Call {
    std::optional<uint64_t> target;
    std::vector<Value> arguments;  // those in registers
  };

  explicit Walk(const Program& program);

  // Makes what the instruction loads or compares this number. False if it does neither.
  bool assume(const Flow::Instruction& instruction, uint64_t number);

  // Gives the address that control goes to; nothing if that is unknown, or it returns.
  std::optional<uint64_t> run(const Flow::Instruction& instruction);

  // Goes on in another function, such as the part that GCC moves unlikely code to. False unless it comes
  // straight to a call.
  bool run_to_call(uint64_t address);

  std::vector<Call> calls;
  AddressRange last_constant;  // that it loaded, such as the entry of a jump table

 private:
  Value load_from(Value address, unsigned width);
  void note_call(Value target);

  const Image& image_;
  CallingConvention convention_;
  std::array<Value, 256> values_;
  std::optional<std::pair<uint64_t, uint64_t>> assumed_;  // an address, and the number there
};

}  // namespace tare
