#include "slimmer/prune/gather_mentions.h"

#include <algorithm>

#include "analyzer/support/sorted_set.h"

namespace tare {
namespace {

constexpr size_t pieces_per_batch = 2048;

class Gatherer {
 public:
  explicit Gatherer(const Program& program) : program_(program), image_(*program.image) {}

  Mentions gather(const CodeEvidence& evidence, std::span<const Piece> code, Workers& workers) {
    read_code(evidence, code, workers);
    read_pointers();
    read_distance_tables();
    found_.data_addresses = data_addresses();
    return std::move(found_);
  }

 private:
  void read_code(const CodeEvidence& evidence, std::span<const Piece> code, Workers& workers) {
    for (const auto& batch : evidence.references) {
      for (const Reference& reference : batch) {
        found_.all.push_back({reference.from, reference.to});
        if (reference.kind != Reference::Kind::jump && !is_switch_base(reference))
          found_.entries.push_back(image_.code_address(reference.to));
      }
    }
    std::vector<std::vector<Mention>> batches((code.size() + pieces_per_batch - 1) / pieces_per_batch);
    workers.for_each(batches.size(), [&](size_t batch) {
      const size_t end = std::min(code.size(), (batch + 1) * pieces_per_batch);
      for (size_t i = batch * pieces_per_batch; i < end; ++i)
        reader_for(image_.cpu).find_mentions(code_of(program_, code[i]), batches[batch]);
    });
    for (const auto& batch : batches) found_.all.insert(found_.all.end(), batch.begin(), batch.end());
  }

  // On arm64 a switch takes the address of one of its cases, and jumps a few instructions later.
  bool is_switch_base(const Reference& reference) const {
    if (image_.cpu != Cpu::arm64 || reference.kind != Reference::Kind::address) return false;
    const Bytes after = image_.bytes_at(reference.from);
    for (uint64_t at = 4; at <= 16 && at + 4 <= after.size(); at += 4) {
      if ((load<uint32_t>(after, at) & 0xfffffc1f) == 0xd61f0000) return true;  // br
    }
    return false;
  }

  void read_pointers() {
    for (const Relocation& relocation : image_.relocations) {
      if (!relocation.target) continue;
      found_.all.push_back({relocation.address, *relocation.target});
      found_.entries.push_back(image_.code_address(*relocation.target));
    }
    found_.entries = sorted_set(std::move(found_.entries));
  }

  std::vector<uint64_t> data_addresses() const {
    std::vector<uint64_t> addresses;
    for (const Mention& mention : found_.all) {
      if (mention.size == 1 && !program_.is_code_at(mention.target)) addresses.push_back(mention.target);
    }
    return sorted_set(std::move(addresses));
  }

  // Jump tables, and tables of strings, hold distances from their own start or, on x86, from the GOT.
  void read_distance_tables() {
    const std::vector<uint64_t> starts = data_addresses();
    for (auto table = starts.begin(); table != starts.end(); ++table) {
      const uint32_t section = program_.section_at(*table);
      if (section == no_atom || *table % 4 != 0 || !image_.sections[section].name.starts_with(".rodata"))
        continue;
      const uint64_t next = std::next(table) == starts.end() ? UINT64_MAX : *std::next(table);
      read_distances(*table, *table, next);
      if (image_.cpu == Cpu::x86) read_distances(*table, image_.offset_table, next);
    }
  }

  // A table ends with the first entry that leads neither to a case nor to another constant.
  void read_distances(uint64_t table, uint64_t base, uint64_t next_table) {
    const Bytes bytes = image_.bytes_at(table);
    for (uint64_t at = 0; at + 4 <= bytes.size() && table + at < next_table; at += 4) {
      const uint64_t target = base + load<int32_t>(bytes, at);
      const uint32_t section = program_.section_at(target);
      if (section == no_atom) return;
      const bool is_string = section == program_.section_at(table) && target - table >= next_table - table;
      if (!is_string && !is_case_of(table, target, at == 0)) return;
      found_.all.push_back({table, target});
    }
  }

  // A jump table's first entry leads into a function that mentions the table, or to a part that it jumps to.
  // Without unwind records that cannot be told.
  bool is_case_of(uint64_t table, uint64_t target, bool is_first) const {
    if (!program_.is_code_at(target)) return false;
    const uint32_t function = program_.atom_at(target);
    if (!is_first || std::ranges::binary_search(program_.uses[function], program_.atom_at(table)))
      return true;
    return !std::ranges::binary_search(found_.entries, program_.address_of(function)) ||
           image_.unwind_records.size() < 8;
  }

  const Program& program_;
  const Image& image_;
  Mentions found_;
};

}  // namespace

Mentions gather_mentions(const Program& program, const CodeEvidence& evidence, std::span<const Piece> code,
                         Workers& workers) {
  return Gatherer(program).gather(evidence, code, workers);
}

}  // namespace tare
