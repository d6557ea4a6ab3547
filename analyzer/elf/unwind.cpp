// .eh_frame is a list of records. A "common" record (CIE) says how pointers are encoded; each other record
// (FDE) gives one function's start, length and exception table. That makes it the best evidence of function
// bounds in a stripped file. The unwinding programs themselves are skipped, which LLVM's reader cannot do.
#include "analyzer/elf/unwind.h"

#include <algorithm>
#include <unordered_map>

#include "analyzer/support/error.h"

namespace tare {
namespace {

constexpr uint8_t omitted = 0xff;
constexpr uint8_t format_bits = 0x0f;
constexpr uint8_t base_bits = 0x70;
constexpr uint8_t relative_to_field = 0x10;
constexpr uint8_t signed_4_relative_to_index = 0x3b;

struct CommonRecord {
  uint8_t address_encoding = 0;
  uint8_t exception_table_encoding = omitted;
  bool has_augmentation = false;
  FramePointer personality;
};

// A table's bytes, and where they are loaded.
struct Table {
  Bytes bytes;
  uint64_t address;
  uint8_t pointer_size;

  uint64_t read_pointer(Reader& reader, uint8_t encoding) const {
    const uint64_t field = address + reader.position();
    uint64_t value = 0;
    switch (encoding & format_bits) {
      case 0x0: value = pointer_size == 8 ? reader.read<uint64_t>() : reader.read<uint32_t>(); break;
      case 0x1: value = reader.read_uleb128(); break;
      case 0x2: value = reader.read<uint16_t>(); break;
      case 0x3: value = reader.read<uint32_t>(); break;
      case 0x9: value = reader.read_sleb128(); break;
      case 0xa: value = reader.read<int16_t>(); break;
      case 0xb: value = reader.read<int32_t>(); break;
      case 0x4:
      case 0xc: value = reader.read<uint64_t>(); break;
      default: throw Error("unknown pointer encoding {:#x}", encoding);
    }
    return value != 0 && (encoding & base_bits) == relative_to_field ? field + value : value;
  }

  FramePointer read_field(Reader& reader, uint8_t encoding) const {
    return {reader.position(), encoding, read_pointer(reader, encoding)};
  }
};

Table table_at(const Image& image, Extent extent) {
  for (const Segment& segment : image.segments) {
    if (extent.offset - segment.offset < segment.file_size) {
      return {slice(image.file.bytes, extent.offset, extent.size),
              segment.address + (extent.offset - segment.offset), image.pointer_size};
    }
  }
  return {};
}

CommonRecord read_common_record(const Table& table, Reader& reader) {
  const auto version = reader.read<uint8_t>();
  const std::string_view augmentation = reader.read_c_string();
  if (version >= 4) reader.skip(2);                               // address and segment sizes
  reader.read_uleb128();                                          // code alignment
  reader.read_sleb128();                                          // data alignment
  version == 1 ? reader.read<uint8_t>() : reader.read_uleb128();  // return address register

  CommonRecord record{.has_augmentation = augmentation.starts_with('z')};
  if (!record.has_augmentation) return record;
  reader.read_uleb128();
  for (const char letter : augmentation) {
    if (letter == 'R') record.address_encoding = reader.read<uint8_t>();
    if (letter == 'L') record.exception_table_encoding = reader.read<uint8_t>();
    if (letter == 'P') record.personality = table.read_field(reader, reader.read<uint8_t>());
  }
  return record;
}

FrameRecord read_function_record(const Table& table, Reader& reader, const CommonRecord& common) {
  FrameRecord record;
  record.subject = table.read_field(reader, common.address_encoding);
  record.code_size = table.read_pointer(reader, common.address_encoding & format_bits);
  if (common.has_augmentation && reader.read_uleb128() != 0 && common.exception_table_encoding != omitted) {
    record.exception_table = table.read_field(reader, common.exception_table_encoding);
  }
  return record;
}

template <typename Visit>
uint64_t read_records(const Table& table, uint64_t file_offset, Visit visit) {
  std::unordered_map<uint64_t, CommonRecord> common_records;
  uint64_t start = 0;
  while (start + 4 <= table.bytes.size()) {
    const auto length = load<uint32_t>(table.bytes, start);
    if (length == 0) return start + 4;
    const uint64_t end = start + 4 + length;
    Reader reader(slice(table.bytes, 0, end), start + 4);
    const auto distance_to_common = reader.read<uint32_t>();
    if (distance_to_common == 0) {
      common_records[start] = read_common_record(table, reader);
      visit(FrameRecord{{start, end - start}, start, common_records[start].personality});
    } else {
      const auto common = common_records.find(start + 4 - distance_to_common);
      if (common == common_records.end()) throw Error("the record at {:#x} is damaged", file_offset + start);
      FrameRecord record = read_function_record(table, reader, common->second);
      record.extent = {start, end - start};
      record.common = common->first;
      visit(record);
    }
    start = end;
  }
  return start;
}

// Also drops the records of discarded functions, which linkers leave pointing nowhere.
void sort_and_drop_overlaps(Image& image) {
  auto& records = image.unwind_records;
  if (!std::ranges::is_sorted(records, {}, &UnwindRecord::address)) {
    std::ranges::stable_sort(records, {}, &UnwindRecord::address);
  }
  uint64_t previous_end = 1;
  std::erase_if(records, [&](const UnwindRecord& record) {
    const bool is_bad = record.address < previous_end || record.size == 0 ||
                        record.size > image.bytes_at(record.address).size();
    if (!is_bad) previous_end = record.address + record.size;
    return is_bad;
  });
}

// The index is a sorted list of (function, record) pairs after a 12-byte header.
void attach_index_entries(Image& image, Extent index) {
  const Table table = table_at(image, index);
  if (table.bytes.size() < 12 || table.bytes[3] != signed_4_relative_to_index) return;
  auto record = image.unwind_records.begin();
  for (uint64_t entry = 12; entry + 8 <= table.bytes.size(); entry += 8) {
    const uint64_t address = table.address + load<int32_t>(table.bytes, entry);
    while (record != image.unwind_records.end() && record->address < address) ++record;
    if (record == image.unwind_records.end()) return;
    if (record->address == address) record->index_entry = {index.offset + entry, 8};
  }
}

}  // namespace

std::optional<uint64_t> find_unwind_table(const Image& image, Extent index) {
  const Table table = table_at(image, index);
  if (table.bytes.size() < 8) return std::nullopt;
  Reader reader(table.bytes, 4);
  return image.offset_of(table.read_pointer(reader, table.bytes[1]));
}

uint64_t read_unwind_table(Image& image, Extent table, Extent index) {
  uint64_t size = 0;
  try {
    size = read_records(table_at(image, table), table.offset, [&](const FrameRecord& each) {
      if (each.common == each.extent.offset) return;
      image.unwind_records.push_back({each.subject.target,
                                      each.code_size,
                                      each.exception_table.target,
                                      {table.offset + each.extent.offset, each.extent.size}});
    });
  } catch (const Error&) {
    sort_and_drop_overlaps(image);
    throw;
  }
  sort_and_drop_overlaps(image);
  attach_index_entries(image, index);
  return size;
}

std::vector<FrameRecord> read_frame_records(const Image& image, Extent table) {
  std::vector<FrameRecord> records;
  records.reserve(image.unwind_records.size() + 16);
  read_records(table_at(image, table), table.offset,
               [&](const FrameRecord& each) { records.push_back(each); });
  return records;
}

// Each entry is two words: the function, and either its unwinding program or where its exception table is.
// Both addresses are 31-bit distances.
void read_arm_unwind_index(Image& image, Extent index) {
  constexpr uint32_t cannot_unwind = 1, is_inline = 1U << 31;
  const Table table = table_at(image, index);
  const auto address_at = [&](uint64_t offset) {
    return static_cast<uint32_t>(table.address + offset +
                                 (static_cast<int32_t>(load<uint32_t>(table.bytes, offset) << 1) >> 1));
  };
  for (uint64_t entry = 0; entry + 8 <= table.bytes.size(); entry += 8) {
    const auto second = load<uint32_t>(table.bytes, entry + 4);
    const uint64_t address = image.code_address(address_at(entry));
    // The last entry, which has no end, only marks where the code stops.
    const uint64_t end =
        entry + 16 <= table.bytes.size() ? image.code_address(address_at(entry + 8)) : address + 2;
    const bool has_table = second != cannot_unwind && (second & is_inline) == 0;
    image.unwind_records.push_back(
        {address, end - address, has_table ? address_at(entry + 4) : 0, {index.offset + entry, 8}});
  }
  sort_and_drop_overlaps(image);
}

}  // namespace tare
