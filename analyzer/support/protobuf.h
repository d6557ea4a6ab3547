// Reading protobuf by field number, with no generated code. Damage throws protozero::exception.
#pragma once

#include <algorithm>
#include <optional>
#include <protozero/pbf_reader.hpp>
#include <string_view>
#include <vector>

namespace tare::protobuf {

using protozero::pbf_reader;

// Keys as they stand in the file. With the wire type in them, a field of the wrong kind is skipped.
constexpr uint32_t number(uint32_t field) {
  return protozero::tag_and_type(field, protozero::pbf_wire_type::varint);
}
constexpr uint32_t nested(uint32_t field) {
  return protozero::tag_and_type(field, protozero::pbf_wire_type::length_delimited);
}

inline pbf_reader message_in(std::string_view bytes) {
  return {bytes.data(), bytes.size()};
}

inline std::string_view text_of(pbf_reader& reader) {
  const auto view = reader.get_view();
  return {view.data(), view.size()};
}

// Leaves the reader on the next field with this key.
inline bool seek(pbf_reader& reader, uint32_t key) {
  while (reader.next()) {
    if (reader.tag_and_type() == key) return true;
    reader.skip();
  }
  return false;
}

inline bool has_field(pbf_reader reader, uint32_t key) {
  return seek(reader, key);
}

inline std::string_view first_text(pbf_reader reader, uint32_t key) {
  return seek(reader, key) ? text_of(reader) : std::string_view();
}

inline pbf_reader first_message(pbf_reader reader, uint32_t key) {
  return seek(reader, key) ? reader.get_message() : pbf_reader();
}

inline std::optional<int64_t> find_number(pbf_reader reader, uint32_t key) {
  return seek(reader, key) ? std::optional(reader.get_int64()) : std::nullopt;
}

inline int64_t first_number(const pbf_reader& reader, uint32_t key) {
  return find_number(reader, key).value_or(0);
}

inline std::vector<pbf_reader> all_messages(pbf_reader reader, uint32_t key) {
  std::vector<pbf_reader> messages;
  while (seek(reader, key)) messages.push_back(reader.get_message());
  return messages;
}

// From the first value of these fields to the end of the last. A list that is not packed has keys among them.
inline std::string_view stretch_of(pbf_reader reader, std::initializer_list<uint32_t> fields) {
  const char* start = nullptr;
  const char* end = nullptr;
  while (reader.next()) {
    const bool is_wanted = std::ranges::count(fields, reader.tag()) != 0;
    const char* value = reader.data().data();
    if (reader.wire_type() == protozero::pbf_wire_type::length_delimited) {
      value = reader.get_view().data();
    } else {
      reader.skip();
    }
    if (is_wanted && start == nullptr) start = value;
    if (is_wanted) end = reader.data().data();
  }
  return {start, end};
}

}  // namespace tare::protobuf
