// Blocks keep their order where they can, since neighbours compress well and run together. One that has to
// keep its place within a page waits until the others have filled the page up to there.
#include <map>

#include "analyzer/cpu/retargeter.h"
#include "analyzer/support/error.h"
#include "slimmer/relink/output.h"

namespace tare {
namespace {

constexpr uint64_t code_page = CodeBlock::page_size;

// Near neighbours that each keep their place in a page go together, or each would have to wait for its turn.
std::vector<CodeBlock> with_neighbours_joined(std::span<const CodeBlock> blocks) {
  constexpr uint64_t most_between = 1024;
  std::vector<CodeBlock> joined;
  std::optional<size_t> last_paged;
  for (const CodeBlock& block : blocks) {
    if (joined.empty() || joined.back().end != block.start) last_paged.reset();
    if (block.alignment == code_page && last_paged && block.start - joined[*last_paged].end <= most_between) {
      joined.resize(*last_paged + 1);
      joined.back().end = block.end;
      continue;
    }
    if (block.alignment == code_page) last_paged = joined.size();
    joined.push_back(block);
  }
  return joined;
}

class CodePlacer {
 public:
  explicit CodePlacer(const Link& link) : link_(link), cpu_(*retargeter_of(link.image.cpu)) {}

  void place(const CodeBlock& block) {
    const uint64_t address = address_for(block);
    layout_.runs.push_back({block.start, address, block.size()});
    layout_.size = address + block.size();
  }

  void add_trap() {
    constexpr uint64_t size = 16;
    layout_.trap = align_up(layout_.size, size);
    layout_.size = layout_.trap + size;
  }

  void add(const CodeBlock& block) {
    constexpr uint64_t most_padding = 48;
    if (block.alignment == code_page) waiting_.emplace(block.start % code_page, block);
    while (!waiting_.empty() && padding_before(next_waiting()->second) <= most_padding) place_next_waiting();
    if (block.alignment != code_page) place(block);
  }

  void place_all_waiting() {
    while (!waiting_.empty()) place_next_waiting();
  }

  CodeLayout finish() && { return std::move(layout_); }

 private:
  uint64_t padding_before(const CodeBlock& block) const {
    return (block.start - layout_.size) % block.alignment;
  }

  // At its old place within a page, a block has no erratum that its linker did not leave in it.
  uint64_t address_for(const CodeBlock& block) const {
    const Bytes code = slice(link_.file.bytes, *link_.image.offset_of(block.start), block.size());
    uint64_t address = layout_.size + padding_before(block);
    while ((address - block.start) % code_page != 0 && !cpu_.find_errata(code, address).empty())
      address += block.alignment;
    return address;
  }

  std::multimap<uint64_t, CodeBlock>::iterator next_waiting() {
    const auto next = waiting_.lower_bound(layout_.size % code_page);
    return next == waiting_.end() ? waiting_.begin() : next;
  }
  void place_next_waiting() { place(waiting_.extract(next_waiting()).mapped()); }

  const Link& link_;
  const Retargeter& cpu_;
  CodeLayout layout_;
  std::multimap<uint64_t, CodeBlock> waiting_;  // by their place within a page
};

}  // namespace

CodeLayout lay_out_code(const Link& link, const MovableCode& code) {
  std::vector<CodeBlock> blocks = link.options.reorder ? code.blocks : with_neighbours_joined(code.blocks);
  std::span<CodeBlock> rest = blocks;
  CodePlacer placer(link);
  if (!rest.empty() && rest.front().start < code.text.start) {
    if (rest.front().end > code.text.end) throw Error("all its code has to keep its distances");
    placer.place(rest.front());
    rest = rest.subspan(1);
  }
  const bool has_last = !rest.empty() && rest.back().end > code.text.end;
  rest = rest.first(rest.size() - (has_last ? 1 : 0));
  if (link.options.reorder) link.options.reorder(rest);
  placer.add_trap();
  for (const CodeBlock& block : rest) placer.add(block);
  placer.place_all_waiting();
  if (has_last) placer.place(blocks.back());
  return std::move(placer).finish();
}

void write_code(const Link& link, const CodeMove& move, AddressRange place, Output& output) {
  const Retargeter& cpu = *retargeter_of(link.image.cpu);
  std::ranges::fill(output.at(place.start, place.end - place.start), link.program.target->trap & 0xff);
  auto reference = move.code.references.begin();
  for (const CodeBlock& block : move.code.blocks) {
    const uint64_t address = move(block.start);
    const std::span<uint8_t> code = output.at(address, block.size());
    std::ranges::copy(slice(link.file.bytes, *link.image.offset_of(block.start), block.size()), code.begin());
    for (; reference != move.code.references.end() && reference->site < block.end; ++reference) {
      const Reference moved(address + (reference->site - block.start), move(reference->target),
                            reference->encoding);
      if (!cpu.retarget(code, address, *reference, moved))
        throw Error("the instruction at {:#x} would no longer reach its target", uint64_t{reference->site});
    }
  }
}

// The entries are read once the cuts have been made, so one that was redirected follows its new case.
void write_jump_tables(const Link& link, CodeMove& move, Output& output) {
  for (const JumpTable& table : move.code.jump_tables) {
    for (uint64_t site = table.start; site < table.end; site += 4) {
      const uint64_t target = table.start + load<int32_t>(link.file.bytes, *link.image.offset_of(site));
      output.store(site, static_cast<int32_t>(move(target) - table.start));
      move.from_data.emplace_back(site, target, Encoding::table_entry);
    }
  }
}

}  // namespace tare
