#include "runtimes/tflite/schema.h"

#include "analyzer/support/error.h"
#include "runtimes/files.h"
#include "runtimes/tflite/op_codes.h"

namespace tare::tflite_schema {

OperatorCode read_code(const FlatTable& table) {
  constexpr int custom_builtin_code = 32;
  // Codes above 127 outgrew the first field, and old converters fill only that one.
  const int code =
      std::max<int>(table.scalar<int8_t>(code_deprecated_builtin), table.scalar<int32_t>(code_builtin));
  const int version = table.scalar<int32_t>(code_version, 1);
  if (code != custom_builtin_code) return {{"builtin", tflite_builtin_name(code)}, version};
  const std::string name(table.string(code_custom));
  if (name.empty()) throw Error("a custom op has no name");
  if (name.starts_with(flex_prefix)) return {{"flex", name.substr(flex_prefix.size())}, version};
  return {{"custom", name}, version};
}

std::string_view type_name(uint8_t code) {
  static const auto rows = runtime_table("tflite/data/tensor_types.tsv");
  return code < rows.size() ? rows[code][1] : std::string_view();
}

std::optional<Bytes> data_by_offset(const FlatTable& buffer, Bytes file) {
  const auto offset = buffer.scalar<uint64_t>(buffer_offset);
  if (offset <= 1) return std::nullopt;  // 1 is the converter's placeholder
  return slice(file, offset, buffer.scalar<uint64_t>(buffer_size));
}

}  // namespace tare::tflite_schema
