#include "analyzer/package/xml.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/ConvertUTF.h>

#include <algorithm>
#include <pugixml.hpp>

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
  std::vector<llvm::UTF16> units(std::min(read_length<uint16_t>(reader), longest_string));
  for (llvm::UTF16& unit : units) unit = reader.read<uint16_t>();
  std::string text;
  llvm::convertUTF16ToUTF8String(units, text);  // what is not UTF-16 stays empty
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
  return std::string(name.substr(name.rfind(':') + 1));
}

void add_text_element(pugi::xml_node node, int depth, int deepest, std::vector<XmlElement>& elements) {
  if (node.type() != pugi::node_element || depth > deepest) return;
  XmlElement& element = elements.emplace_back(XmlElement{local_name(node.name()), depth});
  for (const pugi::xml_attribute attribute : node.attributes())
    element.attributes.push_back({local_name(attribute.name()), 0, std::string(trim(attribute.value()))});
  for (const pugi::xml_node child : node.children()) add_text_element(child, depth + 1, deepest, elements);
}

std::vector<XmlElement> read_text(Bytes file, int deepest) {
  pugi::xml_document document;
  const pugi::xml_parse_result result = document.load_buffer(file.data(), file.size());
  if (result.status == pugi::status_out_of_memory) throw std::bad_alloc();
  if (!result && result.status != pugi::status_no_document_element)
    throw Error("its XML is damaged at byte {}: {}", result.offset, lower_case(result.description()));
  std::vector<XmlElement> elements;
  add_text_element(document.document_element(), 0, deepest, elements);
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
  return elements.empty() || elements.front().name.empty() ? read_text(file, deepest) : elements;
}

}  // namespace tare
