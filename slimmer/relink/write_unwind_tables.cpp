#include "analyzer/elf/call_sites.h"
#include "analyzer/elf/unwind.h"
#include "analyzer/support/error.h"
#include "slimmer/relink/output.h"

namespace tare {
namespace {

constexpr uint64_t index_header_size = 12;

// Of a pointer that counts from itself.
uint8_t size_of_distance(uint8_t encoding) {
  constexpr uint8_t without_indirection = 0x7f, four_bytes = 0x1b, eight_bytes = 0x1c;
  const uint8_t kind = encoding & without_indirection;
  if (kind != four_bytes && kind != eight_bytes) throw Error("its unwind tables have an unusual encoding");
  return kind == four_bytes ? 4 : 8;
}

bool is_in_block(const MovableCode& code, AddressRange function) {
  const auto after = std::ranges::upper_bound(code.blocks, function.start, {}, &CodeBlock::start);
  if (after == code.blocks.begin() || function.start >= std::prev(after)->end) return false;
  if (function.end > std::prev(after)->end)
    throw Error("the unwind record for {:#x} covers several functions", function.start);
  return true;
}

}  // namespace

UnwindWriter::UnwindWriter(const Link& link, const MovableCode& code, LayoutRequest& request) {
  frames_.section = link.file.find_section(".eh_frame");
  index_section_ = link.file.find_section(".eh_frame_hdr");
  exceptions_.section = link.file.find_section(".gcc_except_table");
  if (exceptions_.section && request.placements[*exceptions_.section] == Placement::fixed)
    exceptions_.section.reset();
  if (!frames_.section) {
    if (index_section_ || !link.image.unwind_records.empty()) throw Error("its unwind table has no section");
    exceptions_.section.reset();
    return;
  }
  if ((link.file.sections[*frames_.section].sh_flags & SHF_WRITE) != 0)
    throw Error("its unwind table is writable");

  std::map<uint64_t, bool> tables;  // whether each exception table is needed
  keep_frame_records(link, code, tables);
  keep_exception_tables(link, tables);
  request.sections[*frames_.section].sh_size = frames_.bytes.size();
  if (exceptions_.section) request.sections[*exceptions_.section].sh_size = exceptions_.bytes.size();
  if (index_section_) request.sections[*index_section_].sh_size = index_header_size + 8 * functions_.size();
}

void UnwindWriter::keep_frame_records(const Link& link, const MovableCode& code,
                                      std::map<uint64_t, bool>& tables) {
  const Elf64_Shdr& section = link.file.sections[*frames_.section];
  const Bytes old = slice(link.image.file.bytes, section.sh_offset, section.sh_size);
  std::map<uint64_t, uint64_t> new_offsets;  // of the common records
  for (const FrameRecord& record : read_frame_records(link.image, {section.sh_offset, section.sh_size})) {
    const bool is_common = record.common == record.extent.offset;
    const AddressRange function{record.subject.target, record.subject.target + record.code_size};
    const bool stays =
        is_common || (record.code_size != 0 && !link.liveness.is_dead(function.start, record.code_size) &&
                      is_in_block(code, function));
    if (record.exception_table.target != 0) tables[record.exception_table.target] |= stays;
    if (!stays) continue;
    const uint64_t offset = frames_.bytes.size();
    const Bytes bytes = slice(old, record.extent.offset, record.extent.size);
    frames_.bytes.insert(frames_.bytes.end(), bytes.begin(), bytes.end());
    for (const FramePointer& pointer : {record.subject, record.exception_table}) {
      if (pointer.target == 0) continue;
      frames_.distances.push_back({offset + (pointer.offset - record.extent.offset),
                                   size_of_distance(pointer.encoding), pointer.target});
    }
    if (is_common) {
      new_offsets[record.common] = offset;
      continue;
    }
    const auto to_common = static_cast<uint32_t>(offset + 4 - new_offsets.at(record.common));
    std::memcpy(&frames_.bytes[offset + 4], &to_common, sizeof to_common);
    functions_.emplace_back(function.start, offset);
  }
  frames_.bytes.resize(frames_.bytes.size() + 4);  // a length of zero ends the table
}

// Each runs up to the next. Its landing pads count from its function, so only its types need rewriting.
void UnwindWriter::keep_exception_tables(const Link& link, const std::map<uint64_t, bool>& tables) {
  const Elf64_Shdr section = exceptions_.section ? link.file.sections[*exceptions_.section] : Elf64_Shdr{};
  const AddressRange range{section.sh_addr, section.sh_addr + section.sh_size};
  std::vector<AddressMap::Run> runs;
  for (auto table = tables.begin(); table != tables.end(); ++table) {
    const auto [address, is_needed] = *table;
    if (!is_needed) continue;
    Bytes bytes = link.image.bytes_at(address);
    const uint64_t next = std::next(table) == tables.end() ? range.end : std::next(table)->first;
    if (range.holds(address)) bytes = slice(bytes, 0, std::min(next, range.end) - address);
    const auto types = read_caught_types(bytes);
    if (!types) throw Error("the exception table at {:#x} has an unusual form", address);
    if (!range.holds(address)) continue;

    std::vector<uint8_t>& kept = exceptions_.bytes;
    const uint64_t offset = kept.size() + (address - kept.size()) % 4;
    kept.resize(offset);
    kept.insert(kept.end(), bytes.begin(), bytes.end());
    runs.push_back({address, offset, bytes.size()});
    for (uint64_t type = 1; type <= types->count; ++type) {
      const uint8_t size = size_of_distance(types->encoding);
      const uint64_t at = types->end - type * size;
      const int64_t distance = size == 4 ? load<int32_t>(bytes, at) : load<int64_t>(bytes, at);
      if (distance != 0) exceptions_.distances.push_back({offset + at, size, address + at + distance});
    }
  }
  exception_offsets_ = AddressMap(std::move(runs));
}

std::vector<size_t> UnwindWriter::small_sections() const {
  std::vector<size_t> sections;
  for (const auto& section : {index_section_, exceptions_.section}) {
    if (section) sections.push_back(*section);
  }
  return sections;
}

void UnwindWriter::write(const CodeMove& move, Output& output) const {
  const auto address_of = [&](const Table& table) { return output.sections[*table.section].sh_addr; };
  for (const Table* table : {&frames_, &exceptions_}) {
    if (!table->section) continue;
    const uint64_t start = address_of(*table);
    std::ranges::copy(table->bytes, output.at(start, table->bytes.size()).begin());
    for (const auto& [offset, size, target] : table->distances) {
      const auto in_exceptions = exception_offsets_.find(target);
      const uint64_t moved = in_exceptions ? address_of(exceptions_) + *in_exceptions : move(target);
      output.store(start + offset, moved - (start + offset), size);
    }
  }
  if (!index_section_) return;

  constexpr int32_t usual_encodings = 0x3b031b01;
  const uint64_t index = output.sections[*index_section_].sh_addr;
  const auto from_index = [&](uint64_t address) { return static_cast<int32_t>(address - index); };
  std::vector<std::array<int32_t, 2>> rows;
  rows.reserve(functions_.size());
  for (const auto& [function, record] : functions_)
    rows.push_back({from_index(move(function)), from_index(address_of(frames_) + record)});
  std::ranges::sort(rows);
  output.store(index, std::array{usual_encodings, from_index(address_of(frames_)) - 4,
                                 static_cast<int32_t>(rows.size())});
  for (size_t row = 0; row < rows.size(); ++row) output.store(index + index_header_size + 8 * row, rows[row]);
}

}  // namespace tare
