#include "analyzer/package/xml.h"

#include <algorithm>

#include "analyzer/support/error.h"
#include "analyzer/support/protobuf.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

using namespace protobuf;

// No value that is looked for comes near this. Without a bound, many attributes could copy one huge string.
constexpr uint64_t longest_string = 1024;

std::string reference_text(uint32_t id) {
  return fmt::format("@0x{:08x}", id);
}

void append_utf8(std::string& text, uint32_t code) {
  const int trailing = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  constexpr uint8_t lead[] = {0, 0xc0, 0xe0, 0xf0};
  text += static_cast<char>(lead[trailing] | code >> (6 * trailing));
  for (int i = trailing - 1; i >= 0; --i) text += static_cast<char>(0x80 | (code >> (6 * i) & 0x3f));
}

// A length takes one unit, or two if the first has its top bit set.
template <typename Unit>
uint64_t read_length(Reader& reader) {
  constexpr unsigned bits = 8 * sizeof(Unit);
  const uint64_t first = reader.read<Unit>();
  const uint64_t top_bit = uint64_t{1} << (bits - 1);
  return first < top_bit ? first : (first - top_bit) << bits | reader.read<Unit>();
}

std::string pooled_string(Bytes pool, uint64_t index) {
  constexpr uint32_t utf8_flag = 0x100;
  if (pool.empty() || index >= load<uint32_t>(pool, 8)) return {};
  const uint64_t offset = load<uint32_t>(pool, load<uint16_t>(pool, 2) + index * 4);
  Reader reader(pool, load<uint32_t>(pool, 20) + offset);
  if ((load<uint32_t>(pool, 16) & utf8_flag) != 0) {
    read_length<uint8_t>(reader);  // in characters
    return std::string(as_text(reader.read_bytes(std::min(read_length<uint8_t>(reader), longest_string))));
  }
  std::string text;
  const uint64_t length = std::min(read_length<uint16_t>(reader), longest_string);
  for (uint64_t i = 0; i < length; ++i) {
    uint32_t code = reader.read<uint16_t>();
    if (code >> 10 == 0x36 && ++i < length)
      code = 0x10000 + ((code & 0x3ff) << 10 | (reader.read<uint16_t>() & 0x3ff));
    append_utf8(text, code);
  }
  return text;
}

std::string binary_value(Bytes attribute, Bytes pool) {
  enum : uint8_t { reference = 1, string = 3, decimal = 0x10, hexadecimal = 0x11, boolean = 0x12 };
  const auto data = load<uint32_t>(attribute, 16);
  switch (attribute[15]) {
    case reference: return reference_text(data);
    case string: return pooled_string(pool, data);
    case decimal:
    case hexadecimal: return std::to_string(data);
    case boolean: return data != 0 ? "true" : "false";
    default: return {};
  }
}

// A run of chunks: a string pool, a resource id for each attribute name, then the elements.
std::vector<XmlElement> read_binary(Bytes file, int deepest) {
  enum : uint16_t { string_pool = 1, start_element = 0x102, end_element = 0x103, resource_map = 0x180 };
  constexpr uint64_t attribute_size = 20;
  std::vector<XmlElement> elements;
  Bytes pool;
  Bytes ids;
  int depth = 0;
  for (uint64_t offset = load<uint16_t>(file, 2); offset < file.size();) {
    const Bytes chunk = slice(file, offset, load<uint32_t>(file, offset + 4));
    const auto type = load<uint16_t>(chunk, 0);
    const auto header_size = load<uint16_t>(chunk, 2);
    const Bytes body = slice(chunk, header_size, chunk.size() - header_size);
    offset += chunk.size();
    if (type == string_pool && pool.empty()) pool = chunk;
    if (type == resource_map) ids = body;
    if (type == end_element && --depth <= 0) break;
    if (type != start_element || depth++ > deepest) continue;
    XmlElement& element =
        elements.emplace_back(XmlElement{pooled_string(pool, load<uint32_t>(body, 4)), depth - 1});
    const uint64_t stride = std::max<uint64_t>(load<uint16_t>(body, 10), attribute_size);
    for (uint64_t i = 0; i < load<uint16_t>(body, 12); ++i) {
      const Bytes attribute = slice(body, load<uint16_t>(body, 8) + i * stride, attribute_size);
      const uint64_t name = load<uint32_t>(attribute, 4);
      const uint32_t id = name < ids.size() / 4 ? load<uint32_t>(ids, name * 4) : 0;
      element.attributes.push_back({pooled_string(pool, name), id, binary_value(attribute, pool)});
    }
  }
  return elements;
}

// Keys in aapt2's Resources.proto.
enum NodeKey { node_element = nested(1) };
enum ElementKey { element_name = nested(3), element_attribute = nested(4), element_child = nested(5) };
enum AttributeKey {
  attribute_name = nested(2),
  attribute_text = nested(3),
  attribute_id = number(5),
  attribute_item = nested(6)
};
enum ItemKey { item_reference = nested(1), item_primitive = nested(7) };
enum ReferenceKey { reference_id = number(2) };
enum PrimitiveKey {
  primitive_decimal = number(6),
  primitive_hexadecimal = number(7),
  primitive_boolean = number(8)
};

std::string protobuf_value(const pbf_reader& attribute) {
  const pbf_reader item = first_message(attribute, attribute_item);
  const pbf_reader primitive = first_message(item, item_primitive);
  for (const uint32_t key : {primitive_decimal, primitive_hexadecimal}) {
    if (const auto value = find_number(primitive, key)) return std::to_string(static_cast<uint32_t>(*value));
  }
  if (const auto value = find_number(primitive, primitive_boolean)) return *value != 0 ? "true" : "false";
  if (const auto id = find_number(first_message(item, item_reference), reference_id))
    return reference_text(*id);
  return std::string(first_text(attribute, attribute_text));
}

void read_protobuf(const pbf_reader& node, int depth, int deepest, std::vector<XmlElement>& elements) {
  const pbf_reader message = first_message(node, node_element);
  if (message.length() == 0 || depth > deepest) return;
  XmlElement element{std::string(first_text(message, element_name)), depth};
  for (const pbf_reader& attribute : all_messages(message, element_attribute)) {
    element.attributes.push_back({std::string(first_text(attribute, attribute_name)),
                                  static_cast<uint32_t>(first_number(attribute, attribute_id)),
                                  protobuf_value(attribute)});
  }
  elements.push_back(std::move(element));
  for (const pbf_reader& child : all_messages(message, element_child))
    read_protobuf(child, depth + 1, deepest, elements);
}

std::string local_name(std::string_view name) {
  return std::string(trim(name.substr(name.rfind(':') + 1)));
}

// Reads the start tag at the front of `text`, and leaves `text` at its "/>" or ">".
XmlElement read_tag(std::string_view& text, int depth) {
  const auto take_until = [&](std::string_view ends) {
    const size_t end = text.find_first_of(ends);
    if (end == std::string_view::npos) throw Error("it ends inside a tag");
    const std::string_view taken = text.substr(0, end);
    text.remove_prefix(end);
    return taken;
  };
  XmlElement element{local_name(take_until(" \t\r\n/>").substr(1)), depth};
  for (std::string_view name = take_until("=/>"); text.starts_with('='); name = take_until("=/>")) {
    take_until("\"'");
    const std::string_view quote = text.substr(0, 1);
    text.remove_prefix(1);
    element.attributes.push_back({local_name(name), 0, std::string(trim(take_until(quote)))});
    text.remove_prefix(1);
  }
  return element;
}

std::vector<XmlElement> read_text(std::string_view text, int deepest) {
  std::vector<XmlElement> elements;
  int depth = 0;
  const auto skip_to = [&](std::string_view mark) {
    text.remove_prefix(std::min(text.find(mark), text.size()));
  };
  for (skip_to("<"); !text.empty(); skip_to("<")) {
    if (text.starts_with("<!--")) {
      skip_to("-->");
    } else if (text.starts_with("</") || text.starts_with("<?") || text.starts_with("<!")) {
      if (text.starts_with("</") && --depth <= 0) break;
      skip_to(">");
    } else {
      XmlElement element = read_tag(text, depth);
      if (depth <= deepest) elements.push_back(std::move(element));
      if (text.starts_with('>')) ++depth;
    }
  }
  return elements;
}

}  // namespace

std::vector<XmlElement> read_xml(Bytes file, int deepest) {
  // Android checks only the header's size, and packers change the type before it to stop other readers.
  constexpr uint16_t binary_header_size = 8;
  if (load<uint16_t>(file, 2) == binary_header_size) return read_binary(file, deepest);
  std::vector<XmlElement> elements;
  try {
    read_protobuf(message_in(as_text(file)), 0, deepest, elements);
  } catch (const protozero::exception&) {
    elements.clear();  // text can start as a message does, with a line feed
  }
  return elements.empty() || elements.front().name.empty() ? read_text(as_text(file), deepest) : elements;
}

}  // namespace tare
