// A ZIP file is read from its end: a trailer locates the central directory, which alone is trusted for
// names and sizes, since local headers often hold zeros. zip_layout.cpp accounts for what lies before it.
#include "analyzer/package/zip.h"

#include <libdeflate.h>

#include <algorithm>

#include "analyzer/package/zip_layout.h"
#include "analyzer/support/error.h"
#include "analyzer/support/per_thread.h"

namespace tare {
namespace {

constexpr uint64_t end_size = 22;
constexpr uint64_t end64_size = 56;
constexpr uint64_t locator64_size = 20;
constexpr uint64_t record_size = 46;
constexpr uint32_t saturated = 0xffffffff;

struct Directory {
  uint64_t offset = 0;
  uint64_t size = 0;
  uint64_t shift = 0;  // the length of a prefix that the file's own offsets leave out
};

bool has_signature(Bytes bytes, uint64_t offset, uint32_t signature) {
  return bytes.size() >= 4 && offset <= bytes.size() - 4 && load<uint32_t>(bytes, offset) == signature;
}

// MediaPipe pads the front of a .task archive, to align the models in it.
uint64_t leading_zeros(Bytes bytes) {
  return std::min<uint64_t>(as_text(bytes).substr(0, 4).find_first_not_of('\0'), 4);
}

std::optional<uint64_t> find_end64(Bytes bytes, uint64_t end) {
  if (end < locator64_size + end64_size) return std::nullopt;
  const uint64_t locator = end - locator64_size;
  if (!has_signature(bytes, locator, zip::locator64_signature)) return std::nullopt;
  for (const uint64_t offset : {load<uint64_t>(bytes, locator + 8), locator - end64_size}) {
    if (offset <= locator - end64_size && has_signature(bytes, offset, zip::end64_signature)) return offset;
  }
  return std::nullopt;
}

std::optional<Directory> locate_directory(Bytes bytes, uint64_t end) {
  const std::optional<uint64_t> end64 = find_end64(bytes, end);
  const uint64_t size = end64 ? load<uint64_t>(bytes, *end64 + 40) : load<uint32_t>(bytes, end + 12);
  const uint64_t stated = end64 ? load<uint64_t>(bytes, *end64 + 48) : load<uint32_t>(bytes, end + 16);
  const uint64_t limit = end64.value_or(end);
  if (size > limit || stated > limit - size) return std::nullopt;
  for (const uint64_t offset : {limit - size, stated}) {
    if (size == 0 ? limit == 0 : has_signature(bytes, offset, zip::record_signature)) {
      return Directory{offset, size, offset - stated};
    }
  }
  return std::nullopt;
}

// The trailer is followed by a comment of up to 64 KB, which may itself look like a trailer.
std::optional<uint64_t> find_end(Bytes bytes) {
  if (bytes.size() < end_size) return std::nullopt;
  const uint64_t last = bytes.size() - end_size;
  const uint64_t first = last - std::min<uint64_t>(last, 0xffff);
  const std::string_view tail = as_text(bytes.subspan(first, last - first + 4));
  constexpr std::string_view signature = "PK\5\6";
  std::optional<uint64_t> end;
  for (size_t at = tail.find(signature); at != std::string_view::npos; at = tail.find(signature, at + 1)) {
    const uint64_t offset = first + at;
    if (load<uint16_t>(bytes, offset + 20) <= last - offset && locate_directory(bytes, offset)) end = offset;
  }
  return end;
}

// The Zip64 field holds only those values that did not fit, in this order.
void widen(ZipEntry& entry, Bytes extra) {
  const std::optional<Bytes> field = find_extra_field(extra, zip::zip64_extra_id);
  if (!field) return;
  uint64_t position = 0;
  for (uint64_t* value : {&entry.bytes, &entry.stored_bytes, &entry.header_offset}) {
    if (*value != saturated || position + 8 > field->size()) continue;
    *value = load<uint64_t>(*field, position);
    position += 8;
  }
}

ZipEntry read_record(Bytes directory, uint64_t offset, uint64_t shift) {
  if (!has_signature(directory, offset, zip::record_signature)) throw Error("no record at offset {}", offset);
  const Bytes fixed = slice(directory, offset, record_size);
  const uint64_t name_size = load<uint16_t>(fixed, 28);
  const uint64_t extra_size = load<uint16_t>(fixed, 30);
  ZipEntry entry;
  entry.record = slice(directory, offset, record_size + name_size + extra_size + load<uint16_t>(fixed, 32));
  entry.name = as_text(entry.record.subspan(record_size, name_size));
  entry.flags = load<uint16_t>(fixed, 8);
  entry.method = load<uint16_t>(fixed, 10);
  entry.crc32 = load<uint32_t>(fixed, 16);
  entry.stored_bytes = load<uint32_t>(fixed, 20);
  entry.bytes = load<uint32_t>(fixed, 24);
  entry.header_offset = load<uint32_t>(fixed, 42);
  widen(entry, entry.record.subspan(record_size + name_size, extra_size));
  entry.header_offset += shift;
  return entry;
}

Blob inflate(Bytes stored, uint64_t size) {
  constexpr uint64_t best_deflate_ratio = 1032;
  if (size / best_deflate_ratio > stored.size()) throw Error("it claims a size that its data cannot have");
  const std::shared_ptr<uint8_t[]> buffer(new uint8_t[size]);  // left unfilled: inflating writes every byte
  // Kept per thread: making one takes longer than inflating a small entry.
  const auto& decompressor = per_thread([] {
    return std::shared_ptr<libdeflate_decompressor>(allocated(libdeflate_alloc_decompressor()),
                                                    libdeflate_free_decompressor);
  });
  if (libdeflate_deflate_decompress(decompressor.get(), stored.data(), stored.size(), buffer.get(), size,
                                    nullptr) != LIBDEFLATE_SUCCESS) {
    throw Error("its compressed data is damaged");
  }
  return {{buffer, buffer.get()}, {buffer.get(), size}};
}

}  // namespace

bool starts_like_zip(Bytes bytes) {
  return has_signature(bytes, leading_zeros(bytes), zip::local_signature) ||
         has_signature(bytes, 0, zip::end_signature);
}

bool ends_like_zip(Bytes bytes) {
  return find_end(bytes).has_value();
}

ZipArchive read_zip(const Blob& file) {
  const Bytes bytes = file.bytes;
  const std::optional<uint64_t> end = find_end(bytes);
  const std::optional<Directory> located = end ? locate_directory(bytes, *end) : std::nullopt;
  if (!end || !located)
    throw Error("a truncated or damaged ZIP archive: the directory at its end is missing");
  const Directory directory = *located;
  // The last trailer of a file cut short can belong to an archive that was stored inside it.
  if (directory.shift > leading_zeros(bytes) && starts_like_zip(bytes)) {
    throw Error("a truncated or damaged ZIP archive: the directory at its end is not its own");
  }

  ZipArchive archive{file};
  // The stated count is not used: some writers let it wrap past 65,535.
  try {
    for (uint64_t offset = 0; offset < directory.size; offset += archive.entries.back().record.size()) {
      const Bytes records = bytes.subspan(directory.offset, directory.size);
      archive.entries.push_back(read_record(records, offset, directory.shift));
    }
  } catch (const Error&) {
    throw Error("a damaged ZIP archive: record {} of its directory is unreadable",
                archive.entries.size() + 1);
  }
  lay_out_entries(archive, directory.offset);

  archive.comment = bytes.subspan(*end + end_size, load<uint16_t>(bytes, *end + 20));
  add_overhead(archive.overhead, "central-directory", *end + end_size - directory.offset);
  add_overhead(archive.overhead, "comment", archive.comment.size());
  add_overhead(archive.overhead, "gaps", bytes.size() - *end - end_size - archive.comment.size());
  return archive;
}

Blob unpack(const ZipArchive& archive, const ZipEntry& entry) {
  if (!entry.damage.empty()) throw Error("{}", entry.damage);
  if ((entry.flags & zip::encrypted_flag) != 0) throw Error("it is encrypted");
  if (entry.method != zip::stored && entry.method != zip::deflated) {
    throw Error("it uses compression method {}, which Android cannot read either", entry.method);
  }
  Blob content = archive.file.part(entry.data_offset, entry.stored_bytes);
  if (entry.method == zip::deflated && !content.bytes.empty()) content = inflate(content.bytes, entry.bytes);
  if (content.bytes.size() != entry.bytes) throw Error("its two stated sizes disagree");
  if (libdeflate_crc32(0, content.bytes.data(), content.bytes.size()) != entry.crc32) {
    throw Error("its content does not match its checksum");
  }
  return content;
}

}  // namespace tare
