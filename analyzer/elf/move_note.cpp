// The note holds the original's build id as text, and then signed LEB128 numbers: how many runs there are,
// and for each its distance from the end of the one before, the same in the original, and its size.
#include "analyzer/elf/move_note.h"

#include <llvm/Support/LEB128.h>
#include <llvm/Support/xxhash.h>

#include <algorithm>

#include "analyzer/elf/prune_note.h"

namespace tare {
namespace {

struct MoveNoteHeader {
  uint32_t name_size = 5;
  uint32_t size = 0;
  uint32_t type = 0x65766f6d;  // "move"
  char name[8] = "tare";
};

MoveNote read_moves(Bytes content) {
  Reader reader(content);
  const std::string build_id(reader.read_c_string());
  std::vector<AddressMap::Run> runs;
  AddressMap::Run last{};
  for (uint64_t count = reader.read_sleb128(); count != 0; --count) {
    last.from += last.size + reader.read_sleb128();
    last.to += last.size + reader.read_sleb128();
    last.size = reader.read_sleb128();
    runs.push_back(last);
  }
  return {build_id, AddressMap(std::move(runs))};
}

}  // namespace

std::optional<MoveNote> read_move_note(const Image& image) {
  const auto section = std::ranges::find(image.sections, prune_note_section, &Section::name);
  if (section == image.sections.end()) return std::nullopt;
  for (Reader notes(image.bytes_of(*section)); !notes.at_end();) {
    const auto header = notes.read<MoveNoteHeader>();
    const Bytes content = notes.read_bytes(header.size);
    if (header.type == MoveNoteHeader().type) return read_moves(content);
  }
  return std::nullopt;
}

std::string write_move_note(const MoveNote& note) {
  std::string content = note.original_build_id + '\0';
  const auto append = [&](uint64_t number) {
    uint8_t bytes[10];
    content += as_text({bytes, llvm::encodeSLEB128(static_cast<int64_t>(number), bytes)});
  };
  append(note.to_original.runs().size());
  AddressMap::Run last{};
  for (const AddressMap::Run& run : note.to_original.runs()) {
    append(run.from - last.from - last.size);
    append(run.to - last.to - last.size);
    append(run.size);
    last = run;
  }
  content.resize((content.size() + 3) / 4 * 4);
  const MoveNoteHeader header{.size = static_cast<uint32_t>(content.size())};
  return std::string(reinterpret_cast<const char*>(&header), sizeof header) + content;
}

std::array<uint8_t, 16> hash_of_file(Bytes file) {
  return std::bit_cast<std::array<uint8_t, 16>>(llvm::xxh3_128bits({file.data(), file.size()}));
}

}  // namespace tare
