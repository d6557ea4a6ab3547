#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/package/kinds.h"
#include "analyzer/support/bytes.h"

namespace tare {

struct EntryFacts;

// One INPUT of the command line.
struct Input {
  std::string path;
  InputKind kind = InputKind::other;
  uint64_t bytes = 0;
  std::optional<uint64_t> download_bytes;
  std::optional<int> min_sdk;
  std::optional<int> target_sdk;
};

// A file in an input. A bare file is the only entry of its input.
struct Entry {
  std::string path;  // archives inside archives join with "!/"
  size_t input = 0;  // index of its Input
  int depth = 0;
  uint64_t bytes = 0;
  uint64_t stored_bytes = 0;
  std::optional<uint64_t> download_bytes;

  Category category = Category::unplaced;
  std::string type;               // by its content, or else its extension: "png", "dex", "elf", "apk"
  std::string abi;                // set if only devices of this ABI need it
  std::optional<uint32_t> crc32;  // as its archive states it
  std::optional<uint64_t> hash;   // of its content, if it lies in a container and could be read
  bool is_compressed = false;
  std::optional<uint64_t> data_offset;      // in its archive
  uint64_t share_of_download = 0;           // of an APK with several ABIs; set only where `abi` is
  std::shared_ptr<const EntryFacts> facts;  // null for most files
  std::optional<size_t> app;                // the number of the whole app that it lies in, if any
};

// Bytes of the inputs that are no entry's data. With stored_bytes at depth 0, they sum to the inputs' bytes.
struct Overhead {
  std::string kind;
  uint64_t bytes = 0;
};

// Adds to the row of this kind. There are no rows of 0 bytes.
inline void add_overhead(std::vector<Overhead>& overhead, std::string_view kind, uint64_t bytes) {
  if (bytes == 0) return;
  const auto row = std::ranges::find(overhead, kind, &Overhead::kind);
  if (row == overhead.end()) {
    overhead.push_back({std::string(kind), bytes});
  } else {
    row->bytes += bytes;
  }
}

}  // namespace tare
