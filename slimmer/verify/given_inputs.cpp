#include "slimmer/verify/given_inputs.h"

#include <algorithm>
#include <charconv>
#include <map>

#include "analyzer/support/error.h"
#include "analyzer/support/mapped_file.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

Shape parse_shape(std::string_view text) {
  constexpr size_t most_axes = 32;
  Shape shape;
  for (const std::string_view part : split(text, ',')) {
    const std::string_view axis = trim(part);
    if (axis.empty()) continue;
    int32_t size = 0;
    const auto [end, error] = std::from_chars(axis.data(), axis.data() + axis.size(), size);
    if (error != std::errc() || end != axis.data() + axis.size() || size < 0 || shape.size() == most_axes) {
      throw Error("'{}' is not a shape, such as 1,3,48,320", text);
    }
    shape.push_back(size);
  }
  return shape;
}

// In a .npy header, which is a Python dictionary: the text of a key's value, between these marks.
std::string_view header_value(std::string_view header, std::string_view key, char open, char close) {
  const size_t start = header.find(open, header.find(':', header.find(key)));
  if (start == std::string_view::npos) throw Error("its header has no {}", key);
  return header.substr(start + 1, header.find(close, start + 1) - start - 1);
}

std::pair<std::string, std::string> split_assignment(std::string_view flag, const std::string& text) {
  const size_t equals = text.find('=');
  if (equals == 0 || equals == std::string::npos) throw Error("{} {}: expected NAME=...", flag, text);
  return {text.substr(0, equals), text.substr(equals + 1)};
}

// A NumPy array of numbers or booleans. Throws Error with the cause.
Tensor read_npy(const Blob& file) {
  if (!as_text(file.bytes).starts_with("\x93NUMPY")) throw Error("it is not a .npy file");
  Reader reader(file.bytes, 6);
  const bool has_short_header = (reader.read<uint16_t>() & 0xff) == 1;
  const uint64_t header_size = has_short_header ? reader.read<uint16_t>() : reader.read<uint32_t>();
  const std::string_view header = as_text(reader.read_bytes(header_size));
  if (header.find("True") != std::string_view::npos) {
    throw Error("it is in Fortran order; save numpy.ascontiguousarray() of it");
  }

  static const std::map<std::string_view, std::pair<std::string_view, uint64_t>> types = {
      {"<f2", {"float16", 2}},   {"<f4", {"float32", 4}},     {"<f8", {"float64", 8}}, {"|i1", {"int8", 1}},
      {"<i2", {"int16", 2}},     {"<i4", {"int32", 4}},       {"<i8", {"int64", 8}},   {"|u1", {"uint8", 1}},
      {"<u2", {"uint16", 2}},    {"<u4", {"uint32", 4}},      {"<u8", {"uint64", 8}},  {"|b1", {"bool", 1}},
      {"<c8", {"complex64", 8}}, {"<c16", {"complex128", 16}}};
  const std::string_view code = header_value(header, "descr", '\'', '\'');
  const auto type = types.find(code);
  if (type == types.end()) throw Error("its elements ({}) are not little-endian numbers or booleans", code);

  Tensor tensor{.type = std::string(type->second.first),
                .shape = parse_shape(header_value(header, "shape", '(', ')'))};
  uint64_t bytes = type->second.second;
  for (const int64_t axis : tensor.shape) {
    if (__builtin_mul_overflow(bytes, axis, &bytes)) throw Error("its shape is too large");
  }
  tensor.data = file.part(reader.position(), bytes);
  return tensor;
}

}  // namespace

std::vector<GivenInput> parse_given_inputs(const std::vector<std::string>& inputs,
                                           const std::vector<std::string>& shapes) {
  std::vector<GivenInput> given;
  const auto named = [&](const std::string& name) -> GivenInput& {
    const auto found = std::ranges::find(given, name, &GivenInput::name);
    return found != given.end() ? *found : given.emplace_back(GivenInput{name});
  };
  for (const std::string& text : shapes) {
    const auto [name, shape] = split_assignment("--shape", text);
    named(name).shape = parse_shape(shape);
  }
  for (const std::string& text : inputs) {
    const auto [name, value] = split_assignment("--input", text);
    GivenInput& input = named(name);
    if (input.array || !input.fill.empty()) throw Error("--input {} is given twice", name);
    if (!value.ends_with(".npy")) {
      input.fill = value;
      continue;
    }
    input.file = value;
    const Blob file = map_file(value);
    try {
      input.array = read_npy(file);
    } catch (const Error& error) {
      throw Error("{}: {}", value, error.what());
    }
    if (input.shape && input.shape != input.array->shape) {
      throw Error("{}: its shape is {}, not that of --shape", value, shape_text(input.array->shape));
    }
    input.shape = input.array->shape;
  }
  return given;
}

}  // namespace tare
