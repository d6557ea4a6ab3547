// The note's text is lines of tab-separated fields, so that `readelf -p .note.tare` shows it.
#include "analyzer/elf/prune_note.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "analyzer/support/text.h"

namespace tare {
namespace {

struct NoteHeader {
  uint32_t name_size = 5;
  uint32_t text_size = 0;
  uint32_t type = 0x6e757270;  // "prun"
  char name[8] = "tare";
};

constexpr std::pair<std::string_view, std::set<OpId> PruneNote::*> op_lists[] = {
    {"kept", &PruneNote::kept_ops},
    {"removed", &PruneNote::removed_ops},
    {"removed-schemas", &PruneNote::removed_schemas}};

}  // namespace

std::optional<PruneNote> read_prune_note(const Image& image) {
  const auto section = std::ranges::find(image.sections, prune_note_section, &Section::name);
  if (section == image.sections.end() || section->file_size <= sizeof(NoteHeader)) return std::nullopt;
  PruneNote note;
  for (const std::string_view line : split(c_string_at(image.bytes_of(*section), sizeof(NoteHeader)), '\n')) {
    const std::vector<std::string_view> fields = split(line, '\t');
    if (fields.size() < 2) continue;
    if (fields[0] == "version") note.tare_version = fields[1];
    if (fields[0] == "blanked")
      std::from_chars(fields[1].data(), fields[1].data() + fields[1].size(), note.blanked_bytes);
    if (fields[0] == "dropped") note.dropped_parts = {fields.begin() + 1, fields.end()};
    for (size_t i = 3; fields[0] == "removed-types" && i < fields.size(); ++i)
      note.removed_types[{std::string(fields[1]), std::string(fields[2])}].emplace(fields[i]);
    for (const auto& [key, ops] : op_lists) {
      for (size_t i = 2; key == fields[0] && i < fields.size(); ++i)
        (note.*ops).insert({std::string(fields[1]), std::string(fields[i])});
    }
  }
  return note.tare_version.empty() ? std::nullopt : std::optional(note);
}

std::string write_prune_note(const PruneNote& note) {
  std::string text = fmt::format("version\t{}\nblanked\t{}", note.tare_version, note.blanked_bytes);
  for (const auto& [key, ops] : op_lists) {
    const std::string* domain = nullptr;
    for (const OpId& op : note.*ops) {
      if (domain == nullptr || *domain != op.domain)
        text += fmt::format("\n{}\t{}", key, printable(op.domain));
      domain = &op.domain;
      text += '\t' + printable(op.name);
    }
  }
  for (const auto& [op, types] : note.removed_types)
    text += fmt::format("\nremoved-types\t{}\t{}\t{}", printable(op.domain), printable(op.name),
                        join(types, "\t"));
  if (!note.dropped_parts.empty()) text += "\ndropped\t" + join(note.dropped_parts, "\t");
  text.resize(text.size() / 4 * 4 + 4);
  const NoteHeader header{.text_size = static_cast<uint32_t>(text.size())};
  return std::string(reinterpret_cast<const char*>(&header), sizeof header) + text;
}

}  // namespace tare
