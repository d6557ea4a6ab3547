#include "analyzer/package/zip.h"

#include "analyzer/package/unpack_budget.h"
#include "analyzer/support/error.h"
#include "tests/unit/catch.h"

namespace tare {
namespace {

// Written by Python's zipfile to a pipe: "a" holds "hello" deflated, "d/" is a folder, "b" is stored.
std::vector<uint8_t> small_archive() {
  constexpr std::string_view hex =
      "504b0304140008000800000021000000000000000000000000000100000061cb48cdc9c90700504b070886a6103607000000"
      "05000000504b03041400080008000000210000000000000000000000000002000000642f0300504b07080000000002000000"
      "00000000504b0304140008000000000021000000000000000000000000000100000062776f726c64504b07084311773a0500"
      "000005000000504b010214031400080008000000210086a61036070000000500000001000000000000000000000080010000"
      "000061504b010214031400080008000000210000000000020000000000000002000000000000000000000080013600000064"
      "2f504b01021403140008000000000021004311773a050000000500000001000000000000000000000080016800000062504b"
      "050600000000030003008e0000009c0000000000";
  std::vector<uint8_t> bytes;
  for (size_t i = 0; i < hex.size(); i += 2)
    bytes.push_back(std::stoi(std::string(hex.substr(i, 2)), nullptr, 16));
  return bytes;
}

uint64_t accounted_bytes(const ZipArchive& archive) {
  uint64_t total = 0;
  for (const Overhead& row : archive.overhead) total += row.bytes;
  for (const ZipEntry& entry : archive.entries) total += entry.is_directory() ? 0 : entry.stored_bytes;
  return total;
}

TEST_CASE("a stored entry is used in place, and a deflated one is inflated") {
  const ZipArchive archive = read_zip(make_blob(small_archive()));
  REQUIRE(archive.entries.size() == 3);
  CHECK(as_text(unpack(archive, archive.entries[0]).bytes) == "hello");
  CHECK(archive.entries[1].is_directory());
  CHECK(unpack(archive, archive.entries[2]).bytes.data() ==
        &archive.file.bytes[archive.entries[2].data_offset]);
}

TEST_CASE("whichever byte is damaged, an archive is refused or its parts still sum to its size") {
  const std::vector<uint8_t> whole = small_archive();
  size_t refusals = 0;
  for (size_t at = 0; at < whole.size(); ++at) {
    for (const uint8_t value : {0x00, 0x01, 0x30, 0xff}) {
      std::vector<uint8_t> damaged = whole;
      damaged[at] = value;
      try {
        const ZipArchive archive = read_zip(make_blob(damaged));
        CHECK(accounted_bytes(archive) == whole.size());
        for (const ZipEntry& entry : archive.entries) {
          const Blob content = unpack(archive, entry);
          CHECK(content.bytes.size() == entry.bytes);
        }
      } catch (const Error&) {
        ++refusals;
      }
    }
  }
  CHECK(refusals > 0);
}

TEST_CASE("every truncation of an archive is refused") {
  for (std::vector<uint8_t> bytes = small_archive(); !bytes.empty();) {
    bytes.pop_back();
    CHECK_THROWS_AS(read_zip(make_blob(bytes)), Error);
  }
}

TEST_CASE("nested archives share what is left of their container's budget") {
  const std::vector<ZipEntry> entries = {{.bytes = 900'000, .stored_bytes = 900},
                                         {.bytes = 300'000, .stored_bytes = 300'000},
                                         {.bytes = 200'000, .stored_bytes = 100'000}};
  const std::vector<std::optional<uint64_t>> shares = share_budget(entries, 1'000'000);
  CHECK_FALSE(shares[0]);
  CHECK(*shares[1] + *shares[2] <= 500'000);
  CHECK(*shares[1] > *shares[2]);
  CHECK(*shares[2] > 125'000);  // more than its size alone would get it
}

}  // namespace
}  // namespace tare
