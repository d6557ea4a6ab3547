// The result is scanned like any other library, knowing nothing of how it was made. What its instructions,
// pointers, symbols and unwind records lead to must be what the original's did.
#include <map>
#include "analyzer/cpu/retargeter.h"
#include "analyzer/elf/call_sites.h"
#include "analyzer/support/error.h"
#include "slimmer/relink/relink.h"

namespace tare {
namespace {

[[noreturn]] void fail_to_match(std::string_view what, uint64_t old_address) {
  throw Error("once moved, {} at {:#x} would be wrong; --no-shrink keeps every address", what, old_address);
}

bool names_page(const Reference& reference) {
  return reference.encoding == Encoding::page21 || reference.encoding == Encoding::any_in_page;
}

// An adrp is found by its page alone, since a cut may have taken its partner. An adr may have become an adrp
// and an add, which is found at the adr's place.
bool says_the_same(const Reference& found, const Reference& old, uint64_t target) {
  if (names_page(old)) return names_page(found) && found.target >> 12 == target >> 12;
  const bool is_undone = old.encoding == Encoding::address21 && found.encoding == Encoding::low12;
  return (found.encoding == old.encoding || is_undone) && found.target == target;
}

void check_block(const CodeBlock& block, std::span<const Reference> expected, const CodeMove& move,
                 const Program& after) {
  const AddressRange place{move(block.start), move(block.start) + block.size()};
  const auto old_site = [&](const Reference& found) { return block.start + (found.site - place.start); };
  const std::span<const Reference> all = after.references_from(place);
  auto found = all.begin();
  const auto pass_up_to = [&](uint64_t site) {
    for (; found != all.end() && old_site(*found) < site; ++found) {
      const bool is_own = place.holds(found->target) && !names_page(*found);
      if (found->certainty == Certainty::sure && found->encoding != Encoding::low12 && !is_own &&
          !block.may_hold_data)
        fail_to_match("the instruction", old_site(*found));
    }
  };
  for (const Reference& old : expected) {
    pass_up_to(old.site - (old.encoding == Encoding::address21 ? 4 : 0));
    const uint64_t target = move(old.target);
    // A jump within one function is not listed.
    bool is_found = old.is_jump() && target - old.target == place.start - block.start && place.holds(target);
    for (; found != all.end() && old_site(*found) <= old.site; ++found) {
      is_found |= old_site(*found) == old.site && says_the_same(*found, old, target);
      const bool low_bits_moved = (target - old.target) % CodeBlock::page_size != 0;
      if (names_page(old) && target != move.trap && low_bits_moved) fail_to_match("the address", old.site);
    }
    if (!is_found) fail_to_match("the instruction", old.site);
  }
  pass_up_to(block.end);
}

void check_data(const CodeMove& move, const Image& after) {
  auto table = move.code.jump_tables.begin();
  for (const Reference& old : move.from_data) {
    std::optional<uint64_t> target;
    if (old.encoding == Encoding::table_entry) {
      while (!table->holds(old.site)) ++table;
      target = table->start + load<int32_t>(after.bytes_at(old.site), 0);
    } else if (const Relocation* pointer = after.relocation_at(old.site)) {
      target = pointer->target;
    }
    if (target != move(old.target)) fail_to_match("the pointer", old.site);
  }
}

void check_symbols(const Image& before, const CodeMove& move, const Image& after) {
  std::multimap<std::string_view, uint64_t> addresses;
  for (const Symbol& old : before.dynamic_symbols) addresses.emplace(old.name, move(old.address));
  for (const Symbol& symbol : after.dynamic_symbols) {
    const auto [first, end] = addresses.equal_range(symbol.name);
    const auto is_same = [&](const auto& old) {
      return !symbol.exported || !symbol.located || old.second == symbol.address;
    };
    if (std::none_of(first, end, is_same)) fail_to_match("the symbol", symbol.address);
  }
}

void check_unwinding(const Image& before, const CodeMove& move, const Image& after) {
  const AddressMap back = move.map.inverse();
  for (const UnwindRecord& record : after.unwind_records) {
    const uint64_t address = back.find(record.address).value_or(0);
    const auto old = std::ranges::lower_bound(before.unwind_records, address, {}, &UnwindRecord::address);
    if (old == before.unwind_records.end() || old->address != address || old->size != record.size ||
        old->index_entry.size != record.index_entry.size)
      fail_to_match("the unwind record", address);
    const auto is_same = [&](const CallSite& a, const CallSite& b) {
      return a.range.start - address == b.range.start - record.address &&
             a.landing_pad - address == b.landing_pad - record.address;
    };
    const std::vector<CallSite> none;
    if (!std::ranges::equal(read_call_sites(before, *old).value_or(none),
                            read_call_sites(after, record).value_or(none), is_same))
      fail_to_match("the exception table", address);
  }
  // A block keeps the dead functions that lie between its live ones, but not their records.
  for (const CodeBlock& block : move.code.blocks) {
    const auto has_record = [](const Image& image, uint64_t address) {
      return std::ranges::binary_search(image.unwind_records, address, {}, &UnwindRecord::address);
    };
    if (has_record(before, block.start) && !has_record(after, move(block.start)))
      fail_to_match("the unwind record", block.start);
  }
}

void check_errata(const Image& before, const CodeMove& move, const Image& after) {
  const Retargeter& cpu = *retargeter_of(before.cpu);
  for (const auto& [from, to, size] : move.map.runs()) {
    for (const uint64_t site : cpu.find_errata(slice(after.bytes_at(to), 0, size), to)) {
      const uint64_t old = from + (site - to);
      const Bytes code = before.bytes_at(old);
      const auto errata = cpu.find_errata(code.first(std::min<size_t>(code.size(), 16)), old);
      if (std::ranges::count(errata, old) == 0) fail_to_match("on a Cortex-A53 the instruction", old);
    }
  }
}

}  // namespace

void check_move(const Program& before, const CodeMove& move, const Program& after) {
  auto first = move.code.references.begin();
  for (const CodeBlock& block : move.code.blocks) {
    const auto end = std::find_if(first, move.code.references.end(),
                                  [&](const Reference& each) { return each.site >= block.end; });
    check_block(block, {first, end}, move, after);
    first = end;
  }
  check_data(move, *after.image);
  check_symbols(*before.image, move, *after.image);
  check_unwinding(*before.image, move, *after.image);
  check_errata(*before.image, move, *after.image);
}

}  // namespace tare
