#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "analyzer/emulator/decoder.h"

namespace tare {

// Instructions up to and including the first that may transfer control.
struct Block {
  std::span<const Step> steps;
  uint64_t cost = 0;  // what it counts against a limit on steps
  uint64_t last_instruction = 0;
  uint64_t end = 0;
};

// Decodes code when it is first reached, and remembers the steps. One for each thread.
class Lifter {
 public:
  explicit Lifter(const Image& image);
  ~Lifter();

  const CallingConvention& convention() const { return convention_; }

  // Where there is no code, the block is a trap.
  const Block& block_at(uint64_t address) {
    auto& recent = recent_[(address ^ address >> 12) % recent_.size()];
    if (recent.second == nullptr || recent.first != address) recent = {address, &find_or_lift(address)};
    return *recent.second;
  }

 private:
  struct Store;

  const Block& find_or_lift(uint64_t address);

  const Image& image_;
  CallingConvention convention_;
  Decoder decoder_;
  std::vector<Step> steps_;
  std::unique_ptr<Store> store_;
  std::array<std::pair<uint64_t, const Block*>, 4096> recent_{};  // spares most look-ups in the store
};

}  // namespace tare
