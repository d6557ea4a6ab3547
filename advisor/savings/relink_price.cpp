// The program is marked, and its code tried for moving, exactly as pruning does. Only the padding of the new
// layout, its note and the compression are estimated.
#include "advisor/savings/relink_price.h"

#include "advisor/savings/relocation_tables.h"
#include "analyzer/elf/relocation_formats.h"
#include "analyzer/package/download_size.h"
#include "analyzer/program/movable_code.h"
#include "analyzer/support/error.h"

namespace tare {
namespace {

constexpr int64_t stub_relocations_tag = 2;  // DT_PLTRELSZ

struct Losses {
  std::vector<Extent> extents;  // of the file, whose content goes
  uint64_t unwind_bytes = 0;

  void add(Extent extent) {
    if (!extents.empty() && extents.back().offset + extents.back().size == extent.offset) {
      extents.back().size += extent.size;
    } else {
      extents.push_back(extent);
    }
  }
};

// Dead code and strings, and what tells the unwinder of dead code.
Losses dead_bytes(const Program& program, const Liveness& liveness, std::span<const Cut> cuts) {
  const Image& image = *program.image;
  Losses losses;
  const auto add_range = [&](uint64_t start, uint64_t end) {
    if (const auto offset = image.offset_of(start)) losses.add({*offset, end - start});
  };
  for (uint32_t index = 0; index < program.objects.size(); ++index) {
    const Object& object = program.objects[index];
    if (!liveness.contains(index) && object.is_blanked_when_dead()) add_range(object.start, object.end);
  }
  for (const Cut& cut : cuts) {
    const auto* dropped = std::get_if<DropCode>(&cut);
    if (dropped != nullptr && !liveness.is_dead(dropped->range.start))
      add_range(dropped->range.start, dropped->range.end);
  }
  for (const uint32_t index : program.loaded_sections) {
    const Section& section = image.sections[index];
    if (!section.holds_exception_tables() && !section.name.starts_with(".eh_frame") &&
        section.name != ".ARM.exidx")
      continue;
    for (uint32_t each = program.first_atom[index]; each < program.first_atom[index + 1]; ++each) {
      const Atom& atom = program.atoms[each];
      if (atom.owner == no_atom || !liveness.is_dead(program.address_of(atom.owner))) continue;
      losses.add({section.offset + atom.start, atom.size});
      losses.unwind_bytes += atom.size;
    }
  }
  return losses;
}

struct NewRelocations {
  int64_t saved_bytes = 0;
  std::vector<uint8_t> content;  // with the addends that move into the slots
};

NewRelocations repack_live_relocations(const Image& image, const Liveness& liveness, int min_sdk,
                                       Losses& losses) {
  NewRelocations result;
  const auto is_relative = [&](const RelocationEntry& entry) {
    return entry.info == relative_info(image.cpu);
  };
  const auto append = [&](Packing packing, std::vector<RelocationEntry> entries) {
    const std::vector<uint8_t> bytes = write_entries(image, packing, std::move(entries));
    result.content.insert(result.content.end(), bytes.begin(), bytes.end());
    result.saved_bytes -= std::ssize(bytes);
  };
  for (const RelocationTable& table : image.relocation_tables) {
    if (table.size_tag == stub_relocations_tag || table.packing == Packing::relative_bitmap) continue;
    losses.add(table.extent);
    result.saved_bytes += static_cast<int64_t>(table.extent.size);
    std::vector<RelocationEntry> entries = read_entries(image, table);
    std::erase_if(entries,
                  [&](const auto& entry) { return is_relative(entry) && liveness.is_dead(entry.address); });
    if (min_sdk >= first_relr_sdk) {
      for (const RelocationEntry& entry : entries) {
        for (unsigned i = 0; is_relative(entry) && entry.addend && i < image.pointer_size; ++i)
          result.content.push_back(*entry.addend >> (8 * i));
      }
      append(Packing::relative_bitmap, entries);
      std::erase_if(entries, is_relative);
    }
    append(min_sdk >= first_packed_sdk ? Packing::android : table.packing, std::move(entries));
  }
  return result;
}

uint64_t strip_debugging_sections(const Image& image, Losses& losses) {
  uint64_t bytes = 0;
  for (const Section& section : image.sections) {
    if (section.name != ".symtab" && section.name != ".strtab" && !section.name.starts_with(".debug") &&
        !section.name.starts_with(".gnu_debug"))
      continue;
    losses.add({section.offset, section.file_size});
    bytes += section.file_size;
  }
  return bytes;
}

// Compresses whichever is less: the bytes that stay, or those that go.
uint64_t download_of_rest(Bytes file, uint64_t download, std::vector<Extent> lost, Workers& workers) {
  std::ranges::sort(lost, {}, &Extent::offset);
  uint64_t going = 0;
  for (const Extent& extent : lost) going += extent.size;
  const bool measures_staying = 2 * going > file.size();
  std::vector<uint8_t> sample;
  sample.reserve(file.size() / 2);
  uint64_t next = 0;
  const auto pass_to = [&](uint64_t end, bool is_staying) {
    end = std::clamp<uint64_t>(end, next, file.size());
    if (is_staying == measures_staying) sample.insert(sample.end(), file.data() + next, file.data() + end);
    next = end;
  };
  for (const Extent& extent : lost) {
    pass_to(extent.offset, true);
    pass_to(extent.offset + extent.size, false);
  }
  pass_to(file.size(), true);
  const uint64_t size = std::min(code_download_size(sample, workers), download);
  return measures_staying ? size : download - size;
}

std::optional<MovableCode> code_if_movable(const Program& program, const Liveness& liveness,
                                           std::span<const Cut> cuts) try {
  return find_movable_code(program, liveness, cuts);
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace

std::optional<Saving> price_relinking(const Library& library, std::span<const Cut> cuts, int min_sdk,
                                      Workers& workers) {
  const Program& program = *library.program;
  const Image& image = *library.image;
  const Liveness liveness = mark(program, cuts, Goal::rewrite);
  Losses losses = dead_bytes(program, liveness, cuts);
  if (losses.extents.empty()) return std::nullopt;
  const NewRelocations relocations = repack_live_relocations(image, liveness, min_sdk, losses);

  // The header moves up to the data by whole pages.
  const int64_t page = image.pointer_size == 8 ? 16 << 10 : 4 << 10;
  int64_t saved = relocations.saved_bytes / page * page;
  int64_t map_bytes = 0;
  if (const auto code = code_if_movable(program, liveness, cuts)) {
    constexpr int64_t padding_per_run = 32, map_bytes_per_run = 7, padding_of_segments = 16 << 10;
    int64_t runs = 0;
    uint64_t live = 0, end = 0;
    for (const CodeBlock& block : code->blocks) {
      runs += block.start != std::exchange(end, block.end) ? 1 : 0;
      live += block.size();
    }
    map_bytes = runs * map_bytes_per_run;
    saved += static_cast<int64_t>(code->range.end - code->range.start - live + losses.unwind_bytes +
                                  strip_debugging_sections(image, losses));
    saved += static_cast<int64_t>(code->dead_data.end - code->dead_data.start);
    saved -= runs * padding_per_run + map_bytes + padding_of_segments;
  }
  const int64_t note_bytes = 3000;
  Saving saving{
      static_cast<uint64_t>(std::clamp<int64_t>(saved - note_bytes, 0, std::ssize(image.file.bytes)))};
  if (const auto download = library.download_bytes) {
    const uint64_t after = download_of_rest(image.file.bytes, *download, std::move(losses.extents), workers) +
                           code_download_size(relocations.content, workers) + map_bytes;
    saving.download_bytes = *download - std::min(after, *download);
  }
  return saving;
}

}  // namespace tare
