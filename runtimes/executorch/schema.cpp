#include "runtimes/executorch/schema.h"

#include "analyzer/support/error.h"
#include "runtimes/files.h"

namespace tare::pte_schema {

std::string_view type_name(uint8_t code) {
  static const auto rows = runtime_table("executorch/data/types.tsv");
  return code < rows.size() ? rows[code][1] : std::string_view();
}

std::string name_of_operator(const FlatTable& table) {
  std::string name(table.string(operator_name));
  if (name.empty()) throw Error("an operator has no name");
  if (const auto overload = table.string(operator_overload); !overload.empty())
    name.append(".").append(overload);
  return name;
}

std::vector<Bytes> segments_of(const FlatTable& program, Bytes file) {
  // An optional header follows the magic: its own magic and length, the FlatBuffer's size, and this.
  constexpr size_t header = 8;
  constexpr size_t first_segment_field = header + 16;
  if (!as_text(file).substr(header).starts_with("eh00")) return {};
  const auto base = load<uint64_t>(file, first_segment_field);
  std::vector<Bytes> segments;
  for (const FlatTable& segment : program.tables(program_segments)) {
    const auto size = segment.scalar<uint64_t>(segment_size);
    segments.push_back(size == 0 ? Bytes()
                                 : slice(slice(file, base, file.size() - base),
                                         segment.scalar<uint64_t>(segment_offset), size));
  }
  return segments;
}

}  // namespace tare::pte_schema
