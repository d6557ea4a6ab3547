#include "slimmer/repack/write_zip.h"

#include <libdeflate.h>

#include <algorithm>
#include <bit>
#include <fstream>
#include <limits>
#include <memory>

#include "analyzer/package/layout.h"
#include "analyzer/package/zip_layout.h"
#include "analyzer/support/error.h"

namespace tare {
namespace {

constexpr uint64_t word_alignment = 4;
constexpr int deflate_level = 10;  // the first that searches for the best parse

// Places in a local header and in a directory record.
constexpr size_t local_size = 30;
constexpr size_t local_name_length = 26;
constexpr size_t record_size = 46;
constexpr size_t record_made_by = 4;
constexpr size_t record_version_needed = 6;
constexpr size_t record_time_and_date = 12;
constexpr size_t record_extra_length = 30;
constexpr size_t record_attributes = 36;
constexpr size_t attributes_size = 6;

constexpr uint16_t zip64_version = 45;

template <typename Value>
void put(std::string& out, uint64_t value) {
  if (value > std::numeric_limits<Value>::max())
    throw Error("the result is too large for an Android package");
  const auto narrow = static_cast<Value>(value);
  out.append(reinterpret_cast<const char*>(&narrow), sizeof narrow);
}

Blob deflate(Bytes content) {
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> compressor(
      libdeflate_alloc_compressor(deflate_level), libdeflate_free_compressor);
  std::vector<uint8_t> packed(libdeflate_deflate_compress_bound(compressor.get(), content.size()));
  packed.resize(libdeflate_deflate_compress(compressor.get(), content.data(), content.size(), packed.data(),
                                            packed.size()));
  return make_blob(std::move(packed));
}

// The fields that a local header and a directory record have in common, up to the length of the name.
std::string shared_fields(const ZipEntry& entry) {
  std::string out(as_text(entry.record.subspan(record_version_needed, 2)));
  put<uint16_t>(out, entry.flags & ~zip::descriptor_flag);
  put<uint16_t>(out, entry.method);
  out += as_text(entry.record.subspan(record_time_and_date, 4));
  put<uint32_t>(out, entry.crc32);
  put<uint32_t>(out, entry.stored_bytes);
  put<uint32_t>(out, entry.bytes);
  put<uint16_t>(out, entry.name.size());
  return out;
}

// The padding states its alignment, so that apksigner keeps it when it moves the entry.
std::string local_header(const ZipEntry& entry, uint64_t alignment) {
  std::string extra;
  if (alignment > 1) {
    constexpr size_t field_header_size = 4;
    const uint64_t unpadded = entry.header_offset + local_size + entry.name.size() + field_header_size + 2;
    const uint64_t padding = (alignment - unpadded % alignment) % alignment;
    put<uint16_t>(extra, zip::alignment_extra_id);
    put<uint16_t>(extra, 2 + padding);
    put<uint16_t>(extra, alignment);
    extra.append(padding, '\0');
  }
  std::string out;
  put<uint32_t>(out, zip::local_signature);
  out += shared_fields(entry);
  put<uint16_t>(out, extra.size());
  return out + entry.name + extra;
}

// Without those that describe the old layout.
std::string lasting_extra_fields(Bytes extra) {
  std::string kept;
  while (extra.size() >= 4) {
    const auto id = load<uint16_t>(extra, 0);
    const size_t size = 4 + load<uint16_t>(extra, 2);
    if (size > extra.size()) break;
    if (id != 0 && id != zip::zip64_extra_id && id != zip::alignment_extra_id)
      kept += as_text(extra.first(size));
    extra = extra.subspan(size);
  }
  return kept;
}

std::string directory_record(const ZipEntry& entry) {
  const Bytes tail = entry.record.subspan(record_size + entry.name.size());
  const auto old_extra_size = load<uint16_t>(entry.record, record_extra_length);
  const std::string extra = lasting_extra_fields(tail.first(old_extra_size));
  const std::string_view comment = as_text(tail.subspan(old_extra_size));
  std::string out;
  put<uint32_t>(out, zip::record_signature);
  out += as_text(entry.record.subspan(record_made_by, 2));
  out += shared_fields(entry);
  put<uint16_t>(out, extra.size());
  put<uint16_t>(out, comment.size());
  put<uint16_t>(out, 0);  // disk
  out += as_text(entry.record.subspan(record_attributes, attributes_size));
  put<uint32_t>(out, entry.header_offset);
  return out.append(entry.name).append(extra).append(comment);
}

std::string zip64_trailer(uint64_t count, uint64_t offset, uint64_t size) {
  constexpr uint64_t size_after_this_field = 44;
  std::string out;
  put<uint32_t>(out, zip::end64_signature);
  put<uint64_t>(out, size_after_this_field);
  put<uint16_t>(out, zip64_version);  // made by
  put<uint16_t>(out, zip64_version);  // needed
  put<uint64_t>(out, 0);              // disks
  for (const uint64_t value : {count, count, size, offset}) put<uint64_t>(out, value);
  put<uint32_t>(out, zip::locator64_signature);
  put<uint32_t>(out, 0);  // disk
  put<uint64_t>(out, offset + size);
  put<uint32_t>(out, 1);  // disks in all
  return out;
}

std::string trailer(uint64_t count, uint64_t offset, uint64_t size, Bytes comment) {
  const uint64_t short_count = std::min<uint64_t>(count, std::numeric_limits<uint16_t>::max());
  std::string out = count > short_count ? zip64_trailer(count, offset, size) : "";
  put<uint32_t>(out, zip::end_signature);
  put<uint32_t>(out, 0);  // disks
  put<uint16_t>(out, short_count);
  put<uint16_t>(out, short_count);
  put<uint32_t>(out, size);
  put<uint32_t>(out, offset);
  put<uint16_t>(out, comment.size());
  return out.append(as_text(comment));
}

}  // namespace

uint64_t alignment_of(const ZipArchive& archive, const ZipEntry& entry) {
  if (entry.method != zip::stored || entry.is_directory()) return 1;
  if (is_named_like_library(entry.name)) return library_alignment;
  // A build may have asked for more, as for a model that is mapped.
  const Bytes file = archive.file.bytes;
  const uint64_t start =
      entry.header_offset + local_size + load<uint16_t>(file, entry.header_offset + local_name_length);
  const auto field = find_extra_field(slice(file, start, entry.data_offset - start), zip::alignment_extra_id);
  const uint64_t asked = field && field->size() >= 2 ? load<uint16_t>(*field, 0) : 0;
  return std::has_single_bit(asked) ? std::max(asked, word_alignment) : word_alignment;
}

void write_zip(const ZipArchive& source, const std::vector<ZipCopy>& copies,
               const std::filesystem::path& path) {
  std::ofstream file(path, std::ios::binary);
  std::string directory;
  uint64_t offset = 0;
  for (const auto& [original, new_content] : copies) {
    ZipEntry entry = *original;
    Blob data = source.file.part(entry.data_offset, entry.stored_bytes);
    if (new_content) {
      data = entry.method == zip::stored ? *new_content : deflate(new_content->bytes);
      entry.crc32 = libdeflate_crc32(0, new_content->bytes.data(), new_content->bytes.size());
      entry.bytes = new_content->bytes.size();
      entry.stored_bytes = data.bytes.size();
    }
    entry.header_offset = offset;
    const std::string header = local_header(entry, alignment_of(source, *original));
    file << header << as_text(data.bytes);
    offset += header.size() + data.bytes.size();
    directory += directory_record(entry);
  }
  file << directory << trailer(copies.size(), offset, directory.size(), source.comment);
  file.close();
  if (!file) throw Error("{}: {}", path.string(), std::generic_category().message(errno));
}

}  // namespace tare
