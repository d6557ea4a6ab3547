#include "analyzer/emulator/lifter.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/Support/Allocator.h>

#include <algorithm>
#include <memory>

#include "analyzer/emulator/simplify.h"

namespace tare {
namespace {

constexpr uint64_t most_cost_of_a_block = 4096;

}  // namespace

struct Lifter::Store {
  llvm::BumpPtrAllocator arena;
  llvm::DenseMap<uint64_t, Block*> blocks;
};

Lifter::Lifter(const Image& image)
    : image_(image),
      convention_(target_of(image.cpu).convention()),
      decoder_(image.cpu),
      store_(std::make_unique<Store>()) {}

Lifter::~Lifter() = default;

const Block& Lifter::find_or_lift(uint64_t address) {
  static constexpr Step trap{Operation::trap};
  static constexpr Block no_code{{&trap, 1}, 1};
  const uint64_t start = image_.code_address(address);
  const Segment* segment = image_.segment_at(start);
  // The map keeps the highest numbers for itself.
  if (segment == nullptr || !segment->executable || address > INT64_MAX) return no_code;
  Block*& found = store_->blocks[address];
  if (found != nullptr) return *found;

  Block& block = *(found = new (store_->arena) Block);
  Bytes code = image_.bytes_at(start);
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
  Step* kept = store_->arena.Allocate<Step>(steps_.size());
  std::uninitialized_copy_n(steps_.data(), steps_.size(), kept);
  block.steps = {kept, steps_.size()};
  block.end = address;
  return block;
}

}  // namespace tare
