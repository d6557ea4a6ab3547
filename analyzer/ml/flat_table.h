// Reads a FlatBuffer by slot number, with no generated code. FlatBuffers' verifier checks each table, vector
// and string as it is reached, so a schema that has grown since is still read.
#pragma once

#include <flatbuffers/flatbuffers.h>

#include <algorithm>
#include <string_view>
#include <vector>

#include "analyzer/support/bytes.h"

namespace tare {

class FlatBuffer;

// An absent table is valid, and reads as one with every field absent. Damage throws Error.
class FlatTable {
 public:
  FlatTable() = default;
  FlatTable(FlatBuffer& buffer, uint64_t position);

  explicit operator bool() const { return buffer_ != nullptr; }

  template <typename Value>
  Value scalar(int slot, Value absent = 0) const {
    const Bytes bytes = field(slot, sizeof(Value));
    return bytes.empty() ? absent : load<Value>(bytes, 0);
  }

  template <typename Value>
  std::vector<Value> scalars(int slot) const {
    const Bytes bytes = elements(slot, sizeof(Value));
    std::vector<Value> values(bytes.size() / sizeof(Value));
    for (size_t i = 0; i < values.size(); ++i) values[i] = load<Value>(bytes, i * sizeof(Value));
    return values;
  }

  Bytes elements(int slot, size_t element_size) const;
  std::string_view string(int slot) const { return as_text(elements(slot, 1)); }
  std::vector<std::string_view> strings(int slot) const;
  FlatTable table(int slot) const;
  std::vector<FlatTable> tables(int slot) const;

 private:
  Bytes field(int slot, size_t size) const;

  FlatBuffer* buffer_ = nullptr;
  uint64_t position_ = 0;
};

class FlatBuffer {
 public:
  // `bytes` may run on past the buffer's end, and need not be aligned.
  explicit FlatBuffer(Bytes bytes);

  FlatTable root();

  // The end of the furthest byte read so far.
  uint64_t extent() const { return extent_; }

 private:
  friend class FlatTable;

  uint64_t follow(const uint8_t* offset_field) const;
  Bytes vector_at(uint64_t position, size_t element_size);
  void reach(uint64_t end) { extent_ = std::max(extent_, end); }

  Bytes bytes_;
  flatbuffers::Verifier verifier_;
  uint64_t extent_ = 0;
};

}  // namespace tare
