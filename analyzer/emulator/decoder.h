#pragma once

#include <vector>

#include "analyzer/cpu/target.h"

namespace tare {

// Turns one instruction at a time into steps. One for each thread.
class Decoder {
 public:
  struct Instruction {
    unsigned size = 0;            // 0 if it cannot be decoded, and its one step is a trap
    unsigned cost = 1;            // its steps before they were simplified
    bool is_conditional = false;  // it has a skip_if
  };

  explicit Decoder(Cpu cpu);
  ~Decoder();
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;

  // Appends the steps of the instruction that `code` starts with. An odd address on ARM means Thumb.
  Instruction decode(Bytes code, uint64_t address, std::vector<Step>& steps);

  // The next instruction does not follow the last one.
  void end_run();

 private:
  Instruction lift(Bytes code, uint64_t address);

  Cpu cpu_;
  const Target& target_;
  size_t capstone_ = 0;
  size_t thumb_capstone_ = 0;
  cs_insn* instruction_ = nullptr;
  unsigned governed_ = 0;  // how many more instructions Thumb's last `it` makes conditional
  std::vector<Step> lifted_;
};

}  // namespace tare
