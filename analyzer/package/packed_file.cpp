#include "analyzer/package/packed_file.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "analyzer/support/error.h"

namespace tare {
namespace {

using namespace std::string_view_literals;

[[noreturn]] void throw_archive_error(archive* reader) {
  const char* cause = archive_error_string(reader);
  throw Error("it cannot be unpacked ({})", cause != nullptr ? cause : "damaged");
}

// Only the filters that libarchive has built in: the others would start a program.
std::unique_ptr<archive, int (*)(archive*)> open_packed(Bytes bytes) {
  std::unique_ptr<archive, int (*)(archive*)> reader(archive_read_new(), archive_read_free);
  if (!reader) throw std::bad_alloc();
  for (const auto support :
       {archive_read_support_filter_gzip, archive_read_support_filter_bzip2, archive_read_support_filter_xz,
        archive_read_support_filter_lzma, archive_read_support_filter_zstd, archive_read_support_filter_lz4,
        archive_read_support_format_tar, archive_read_support_format_7zip, archive_read_support_format_raw,
        archive_read_support_format_empty}) {
    if (support(reader.get()) != ARCHIVE_OK) throw_archive_error(reader.get());
  }
  if (archive_read_open_memory(reader.get(), bytes.data(), bytes.size()) != ARCHIVE_OK)
    throw_archive_error(reader.get());
  return reader;
}

// A header's word on the size is not trusted.
std::vector<uint8_t> read_data(archive* reader, uint64_t& budget) {
  constexpr size_t step = 1 << 16;
  std::vector<uint8_t> content;
  for (la_ssize_t count = 1; count != 0;) {
    content.resize(content.size() + step);
    count = archive_read_data(reader, &content[content.size() - step], step);
    if (count < 0) throw_archive_error(reader);
    if (static_cast<uint64_t>(count) > budget) refuse_to_unpack();
    budget -= count;
    content.resize(content.size() - step + count);
  }
  return content;
}

}  // namespace

bool starts_like_packed_file(Bytes bytes) {
  constexpr std::string_view packed_magics[] = {
      "\x1f\x8b\x08",      "BZh", "\xfd\x37zXZ", "]\0\0"sv, "\x28\xb5\x2f\xfd", "\x04\x22\x4d\x18",
      "7z\xbc\xaf\x27\x1c"};
  constexpr size_t tar_magic_offset = 257;
  const std::string_view text = as_text(bytes);
  return std::ranges::any_of(packed_magics,
                             [&](std::string_view magic) { return text.starts_with(magic); }) ||
         (text.size() > tar_magic_offset && text.substr(tar_magic_offset).starts_with("ustar"));
}

void unpack_each(std::string_view name, Bytes bytes, uint64_t budget, const Limits& limits,
                 const std::function<void(const std::string& name, const Blob& content)>& visit) {
  const auto reader = open_packed(bytes);
  archive_entry* header = nullptr;
  for (uint64_t count = 1;; ++count) {
    const int status = archive_read_next_header(reader.get(), &header);
    if (status == ARCHIVE_EOF) return;
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) throw_archive_error(reader.get());
    check_entry_count(count, limits);
    const bool is_lone_file = archive_format(reader.get()) == ARCHIVE_FORMAT_RAW;
    if (is_lone_file && archive_filter_code(reader.get(), 0) == ARCHIVE_FILTER_NONE)
      throw Error("it only starts like a compressed file");
    if (archive_entry_filetype(header) != AE_IFREG) continue;
    const char* stated = archive_entry_pathname(header);
    std::string_view member = is_lone_file || stated == nullptr ? name.substr(0, name.rfind('.')) : stated;
    if (member.starts_with("./")) member.remove_prefix(2);
    visit(std::string(member), make_blob(read_data(reader.get(), budget)));
  }
}

}  // namespace tare
