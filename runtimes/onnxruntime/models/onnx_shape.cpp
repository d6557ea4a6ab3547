// ONNX has no magic number and no end mark. What it has is a writer that emits fields in ascending order:
// the IR version, a few short strings, then the graph, whose first field is a node, whose op type is a name.
// Little else starts that way. The model ends where that order breaks.
#include <algorithm>
#include <cctype>
#include <optional>

#include "runtimes/onnxruntime/models/onnx_shape.h"

namespace tare {
namespace {

constexpr uint64_t ir_version_field = 1;
constexpr uint64_t model_version_field = 5;
constexpr uint64_t graph_field = 7;
constexpr uint64_t opset_field = 8;
constexpr uint64_t graph_node_field = 1;
constexpr uint64_t node_op_type_field = 4;
constexpr uint64_t fields_after_graph[] = {opset_field, 14, 20, 25, 26};

struct Field {
  uint64_t number = 0;
  bool is_integer = false;
  Bytes content;  // as much of it as is there
  bool whole = true;
};

// Not protozero, which throws: this runs at every candidate offset of a large file, and on cut-off fields.
std::optional<uint64_t> take_varint(Bytes& rest) {
  uint64_t value = 0;
  for (size_t i = 0; i < rest.size() && i < 10; ++i) {
    value |= static_cast<uint64_t>(rest[i] & 0x7f) << (7 * i);
    if (rest[i] < 0x80) {
      rest = rest.subspan(i + 1);
      return value;
    }
  }
  return std::nullopt;
}

std::optional<Field> take_field(Bytes& rest) {
  const auto key = take_varint(rest);
  if (!key || (*key % 8 != 0 && *key % 8 != 2)) return std::nullopt;
  const auto value = take_varint(rest);
  if (!value) return std::nullopt;
  if (*key % 8 == 0) return Field{.number = *key / 8, .is_integer = true};
  const size_t size = std::min<uint64_t>(*value, rest.size());
  const Field field{.number = *key / 8, .content = rest.first(size), .whole = size == *value};
  rest = rest.subspan(size);
  return field;
}

bool is_name(Bytes text) {
  return !text.empty() && std::isalpha(text[0]) != 0 &&
         std::ranges::all_of(text, [](uint8_t byte) { return std::isgraph(byte) != 0; });
}

bool starts_with_node(Bytes graph) {
  const auto node = take_field(graph);
  if (!node || node->number != graph_node_field) return false;
  Bytes rest = node->content;
  while (const auto field = take_field(rest)) {
    if (field->is_integer || field->number == 0) return false;
    if (field->number >= node_op_type_field)
      return field->number == node_op_type_field && is_name(field->content);
  }
  return false;
}

// The graph, with `rest` left behind it; nothing if the fields before it are not a model's.
std::optional<Field> take_through_graph(Bytes& rest) {
  uint64_t previous = 0;
  while (const auto field = take_field(rest)) {
    const bool should_be_integer = field->number == ir_version_field || field->number == model_version_field;
    if (field->number <= previous || field->number > graph_field || field->is_integer != should_be_integer)
      break;
    if (previous == 0 && field->number != ir_version_field) break;
    if (field->number == graph_field) return field;
    previous = field->number;
  }
  return std::nullopt;
}

}  // namespace

bool starts_like_onnx(Bytes bytes) {
  const auto graph = take_through_graph(bytes);
  return graph && starts_with_node(graph->content);
}

uint64_t onnx_extent(Bytes bytes) {
  Bytes rest = bytes;
  take_through_graph(rest);
  for (uint64_t previous = graph_field;;) {
    const uint64_t end = bytes.size() - rest.size();
    const auto field = take_field(rest);
    if (!field || !field->whole || field->is_integer || field->number < previous ||
        std::ranges::count(fields_after_graph, field->number) == 0) {
      return end;
    }
    previous = field->number;
  }
}

}  // namespace tare
