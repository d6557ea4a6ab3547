#include "analyzer/code/lifter.h"

#include <algorithm>
#include <memory>

#include "analyzer/code/simplify.h"

namespace tare {
namespace {

constexpr uint64_t most_cost_of_a_block = 4096;

CallingConvention convention_of(Cpu cpu) {
  if (cpu == Cpu::arm64) return arm64_convention();
  if (cpu == Cpu::arm) return arm_convention();
  return cpu == Cpu::x86 ? x86_convention() : x86_64_convention();
}

}  // namespace

Lifter::Lifter(const Image& image)
    : image_(image), convention_(convention_of(image.cpu)), decoder_(image.cpu), blocks_(&arena_) {}

const Block& Lifter::find_or_lift(uint64_t address) {
  const auto [found, is_new] = blocks_.try_emplace(address);
  Block& block = found->second;
  if (!is_new) return block;

  const uint64_t start = image_.code_address(address);
  const Segment* segment = image_.segment_at(start);
  Bytes code = segment != nullptr && segment->executable ? image_.bytes_at(start) : Bytes();
  size_t unconditional_from = 0;
  steps_.clear();
  while (steps_.empty() || (!steps_.back().transfers() && block.cost < most_cost_of_a_block)) {
    block.last_instruction = image_.code_address(address);
    const Decoder::Instruction instruction = decoder_.decode(code, address, steps_);
    if (instruction.is_conditional) unconditional_from = steps_.size();
    block.cost += instruction.cost;
    address += instruction.size;
    code = code.subspan(instruction.size);
  }
  decoder_.end_run();
  drop_unread_results(steps_, unconditional_from);
  Step* kept = std::pmr::polymorphic_allocator<Step>(&arena_).allocate(steps_.size());
  block.steps = {kept, std::uninitialized_copy(steps_.begin(), steps_.end(), kept)};
  block.end = address;
  return block;
}

}  // namespace tare
