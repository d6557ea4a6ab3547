#include "analyzer/ml/flat_table.h"

#include "analyzer/support/error.h"

namespace tare {
namespace {

// Offsets may share a target, so a small file can name very many tables.
constexpr flatbuffers::uoffset_t most_tables = 20'000'000;
constexpr flatbuffers::uoffset_t unused_depth_limit = 64;
constexpr size_t offset_size = sizeof(flatbuffers::uoffset_t);

void check(bool verified) {
  if (!verified) throw Error("truncated or damaged");
}

}  // namespace

FlatBuffer::FlatBuffer(Bytes bytes)
    : bytes_(bytes.first(std::min<size_t>(bytes.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1))),
      verifier_(bytes_.data(), bytes_.size(), unused_depth_limit, most_tables) {}

FlatTable FlatBuffer::root() {
  return {*this, follow(bytes_.data())};
}

uint64_t FlatBuffer::follow(const uint8_t* offset_field) const {
  const size_t position = offset_field - bytes_.data();
  const auto distance = verifier_.VerifyOffset(position);
  check(distance != 0);
  return position + distance;
}

Bytes FlatBuffer::vector_at(uint64_t position, size_t element_size) {
  size_t end = 0;
  check(verifier_.VerifyVectorOrString(bytes_.data() + position, element_size, &end));
  reach(end);
  return bytes_.subspan(position + offset_size, end - position - offset_size);
}

FlatTable::FlatTable(FlatBuffer& buffer, uint64_t position) : buffer_(&buffer), position_(position) {
  check(buffer.verifier_.VerifyTableStart(buffer.bytes_.data() + position));
  buffer.verifier_.EndTable();
  buffer.reach(position + offset_size);
}

Bytes FlatTable::field(int slot, size_t size) const {
  if (buffer_ == nullptr) return {};
  const auto* table = reinterpret_cast<const flatbuffers::Table*>(buffer_->bytes_.data() + position_);
  const auto offset = table->GetOptionalFieldOffset(flatbuffers::FieldIndexToOffset(slot));
  if (offset == 0) return {};
  check(buffer_->verifier_.Verify(position_ + offset, size));
  buffer_->reach(position_ + offset + size);
  return buffer_->bytes_.subspan(position_ + offset, size);
}

Bytes FlatTable::elements(int slot, size_t element_size) const {
  const Bytes offset = field(slot, offset_size);
  return offset.empty() ? Bytes() : buffer_->vector_at(buffer_->follow(offset.data()), element_size);
}

FlatTable FlatTable::table(int slot) const {
  const Bytes offset = field(slot, offset_size);
  return offset.empty() ? FlatTable() : FlatTable(*buffer_, buffer_->follow(offset.data()));
}

std::vector<FlatTable> FlatTable::tables(int slot) const {
  const Bytes offsets = elements(slot, offset_size);
  std::vector<FlatTable> result;
  for (size_t at = 0; at < offsets.size(); at += offset_size) {
    result.emplace_back(*buffer_, buffer_->follow(&offsets[at]));
  }
  return result;
}

std::vector<std::string_view> FlatTable::strings(int slot) const {
  const Bytes offsets = elements(slot, offset_size);
  std::vector<std::string_view> result;
  for (size_t at = 0; at < offsets.size(); at += offset_size) {
    result.push_back(as_text(buffer_->vector_at(buffer_->follow(&offsets[at]), 1)));
  }
  return result;
}

}  // namespace tare
