// Writes the file anew, as a linker does: sizes, then addresses, then contents. The packed relocations grow
// with the addresses that they hold, so the first two steps repeat until they agree. Until the last step
// nothing of `link` changes, so that an Error leaves it fit for a simpler layout.
#include <numeric>

#include "analyzer/elf/move_note.h"
#include "analyzer/elf/prune_note.h"
#include "analyzer/support/error.h"
#include "slimmer/relink/output.h"

namespace tare {
namespace {

class FileWriter {
 public:
  FileWriter(Link& link, CodeMove* move, AddressRange gap = {})
      : link_(link),
        file_(link.file),
        move_(move),
        request_(plan_sections(link, move != nullptr,
                               move != nullptr || link.options.layout == RelinkOptions::Layout::tables)),
        symbols_(link, request_),
        relocations_(link, symbols_, request_) {
    // ElfEditor::finish() writes these two.
    request_.sections[file_.header.e_shstrndx].sh_size = 0;
    if (const auto note = file_.find_section(prune_note_section)) request_.sections[*note].sh_size = 0;
    if (move == nullptr) return;
    unwind_.emplace(link, move->code, request_);
    relocations_.add_pointers(*move);
    plan_code();
    if (gap.start != gap.end) plan_gap(gap);
  }

  void write() {
    relocations_.encode(nullptr, request_);
    do {
      static_cast<Layout&>(output_) = best_layout();
      if (move_ != nullptr) locate_code();
    } while (!relocations_.encode(move_, request_));

    output_.bytes.resize(output_.file_size);
    copy_sections();
    if (move_ != nullptr) {
      write_code(link_, *move_, code_place_, output_);
      write_jump_tables(link_, *move_, output_);
      unwind_->write(*move_, output_);
    }
    relocations_.write(move_, output_);
    const std::vector<uint32_t> indices = new_indices();
    symbols_.write(move_, indices, output_);
    if (move_ != nullptr) write_build_id();
    replace_file(indices);
  }

 private:
  bool holds_code(size_t index) const {
    return index < file_.sections.size() && (file_.sections[index].sh_flags & SHF_EXECINSTR) != 0 &&
           move_->code.range.holds(file_.sections[index].sh_addr);
  }

  // For the layout, .text stands for all the code.
  void plan_code() {
    code_ = lay_out_code(link_, move_->code);
    text_ = file_.find_section(".text").value();
    for (size_t i = 0; i < file_.sections.size(); ++i) {
      if (holds_code(i) && i != text_) request_.placements[i] = Placement::absent;
    }
    request_.sections[text_].sh_size = code_.size;
    request_.sections[text_].sh_addralign = CodeBlock::page_size;
  }

  // The code and the tables that followed the gap go into it, so that only constants are left after it.
  void plan_gap(AddressRange gap) {
    const Segment* segment = link_.image.segment_at(gap.start);
    for (size_t i = 0; i < request_.sections.size(); ++i) {
      uint64_t& address = request_.sections[i].sh_addr;
      if (request_.placements[i] == Placement::movable && address > gap.start &&
          link_.image.segment_at(address) == segment)
        address = gap.start;
    }
    request_.gap = gap;
  }

  // The pages of Android's newer devices if that can be, and else the library's own.
  std::vector<uint64_t> page_sizes() const {
    constexpr uint64_t small = 4 << 10, large = 16 << 10, largest = 64 << 10;
    const uint64_t own =
        std::clamp(std::bit_floor(std::ranges::min(link_.image.segments, {}, &Segment::alignment).alignment),
                   small, largest);
    return file_.word_size() == 8 && own < large ? std::vector{large, own} : std::vector{own};
  }

  // Code that has hardly shrunk may need room, which the unwinder's smaller tables give it by going where the
  // relocations were.
  LayoutRequest with_room_for_code(LayoutRequest request) const {
    const Segment& first = link_.image.segments.front();
    const auto is_in_first = [&](size_t i) {
      return file_.sections[i].sh_addr - first.address < first.memory_size;
    };
    for (const size_t index : unwind_->small_sections()) {
      if (request.placements[index] != Placement::movable || !is_in_first(index)) continue;
      LayoutRequest earlier = request;
      earlier.sections[index].sh_addr = file_.tag(DT_STRTAB) + 1;
      if (lay_out(file_, request)) break;
      request = std::move(earlier);
    }
    return request;
  }

  Layout best_layout() {
    for (const uint64_t page_size : page_sizes()) {
      request_.page_size = page_size;
      if (auto layout = lay_out(file_, unwind_ ? with_room_for_code(request_) : request_))
        return std::move(*layout);
    }
    throw Error("there is no room to lay it out anew");
  }

  void locate_code() {
    const uint64_t start = output_.sections[text_].sh_addr;
    code_place_ = {start, start + code_.size};
    std::vector<AddressMap::Run> runs = code_.runs;
    for (AddressMap::Run& run : runs) run.to += start;
    move_->map = AddressMap(std::move(runs));
    move_->trap = start + code_.trap;

    const CodeMove& move = *move_;
    for (size_t i = 0; i < file_.sections.size(); ++i) {
      if (!holds_code(i)) continue;
      Elf64_Shdr& section = output_.sections[i] = file_.sections[i];
      if (i == text_) {
        const auto [range, text] = std::pair(move.code.range, move.code.text);
        section.sh_addr = range.start < text.start ? move(text.start - 1) + 1 : start;
        section.sh_size = (text.end < range.end ? move(text.end) : code_place_.end) - section.sh_addr;
      } else {
        section.sh_addr = move(section.sh_addr);
      }
      section.sh_offset = output_.offset_of(section.sh_addr);
      section.sh_addralign = std::gcd(section.sh_addralign, section.sh_addr);
    }
  }

  // Those that are written anew have other sizes, or are overwritten.
  void copy_sections() {
    std::ranges::copy(slice(file_.bytes, 0, file_.header.e_phoff), output_.bytes.begin());
    for (size_t i = 1; i < file_.sections.size(); ++i) {
      const Elf64_Shdr& old = file_.sections[i];
      const Elf64_Shdr& section = output_.sections[i];
      if (request_.placements[i] == Placement::absent || old.sh_type == SHT_NOBITS ||
          section.sh_size != old.sh_size || (move_ != nullptr && holds_code(i)))
        continue;
      slice(output_.bytes, section.sh_offset, section.sh_size);
      std::ranges::copy(slice(file_.bytes, old.sh_offset, old.sh_size),
                        output_.bytes.data() + section.sh_offset);
    }
  }

  // 0 for a section that is stripped.
  std::vector<uint32_t> new_indices() const {
    std::vector<uint32_t> indices;
    for (uint32_t i = 0, next = 0; i < output_.sections.size(); ++i) {
      const bool is_loaded = (output_.sections[i].sh_flags & SHF_ALLOC) != 0;
      indices.push_back(is_loaded || request_.placements[i] != Placement::absent ? next++ : 0);
    }
    return indices;
  }

  // With the old one, a crash would be explained by symbols that are no longer true.
  void write_build_id() {
    constexpr uint64_t note_header_size = 16;
    const auto index = file_.find_section(".note.gnu.build-id");
    if (!index && !link_.image.build_id.empty()) throw Error("its build id has no section of its own");
    if (!index) return;
    const auto hash = hash_of_file(output_.bytes);
    const std::span<uint8_t> id =
        output_.at(output_.sections[*index].sh_addr + note_header_size, link_.image.build_id.size() / 2);
    for (size_t i = 0; i < id.size(); ++i) id[i] = hash[i % hash.size()];
  }

  void replace_file(std::span<const uint32_t> indices) {
    if (move_ != nullptr) {
      const uint64_t entry_point = (*move_)(link_.image.entry_point);
      std::memcpy(&output_.bytes[offsetof(Elf64_Ehdr, e_entry)], &entry_point, sizeof entry_point);
    }
    if (output_.sections.size() > file_.sections.size())
      output_.sections.back().sh_name = file_.add_section_name(RelocationWriter::added_section_name);
    file_.sections.clear();
    for (size_t i = 0; i < output_.sections.size(); ++i) {
      Elf64_Shdr section = output_.sections[i];
      if (section.sh_link < indices.size()) section.sh_link = indices[section.sh_link];
      if ((section.sh_flags & SHF_INFO_LINK) != 0 && section.sh_info < indices.size())
        section.sh_info = indices[section.sh_info];
      if (i == 0 || indices[i] != 0) file_.sections.push_back(section);
    }
    file_.header.e_shstrndx = indices[file_.header.e_shstrndx];
    file_.header.e_shoff = 0;
    file_.segments = std::move(output_.segments);
    file_.bytes = std::move(output_.bytes);
  }

  Link& link_;
  ElfEditor& file_;
  CodeMove* move_;  // null if the code stays
  LayoutRequest request_;
  SymbolWriter symbols_;
  RelocationWriter relocations_;
  std::optional<UnwindWriter> unwind_;
  CodeLayout code_;
  size_t text_ = 0;
  AddressRange code_place_;
  Output output_;
};

// The section that holds the gap becomes two. False, with the file as it was, if there is no room in the gap.
bool write_around_gap(Link& link, CodeMove& move, AddressRange gap) {
  const std::vector<Elf64_Shdr> whole = link.file.sections;
  const auto first = std::ranges::find_if(link.file.sections, [&](const Elf64_Shdr& each) {
    return (each.sh_flags & SHF_ALLOC) != 0 && each.sh_addr < gap.start &&
           gap.end < each.sh_addr + each.sh_size;
  });
  if (first == link.file.sections.end()) return false;
  Elf64_Shdr second = *first;
  const uint64_t skipped = gap.end - first->sh_addr;
  first->sh_size = gap.start - first->sh_addr;
  second.sh_addr += skipped, second.sh_offset += skipped, second.sh_size -= skipped;
  second.sh_addralign = std::gcd(second.sh_addralign, second.sh_addr);
  link.file.sections.push_back(second);
  try {
    FileWriter(link, &move, gap).write();
    return true;
  } catch (const Error&) {
    link.file.sections = whole;
    move.from_data.clear();
    return false;
  }
}

}  // namespace

std::shared_ptr<const CodeMove> write_with_moved_code(Link& link) {
  auto move = std::make_shared<CodeMove>(CodeMove{find_movable_code(link.program, link.liveness, link.cuts)});
  move->has_end = link.program.section_at(move->code.range.end) == no_atom;
  if (!write_around_gap(link, *move, move->code.dead_data)) FileWriter(link, move.get()).write();
  return move;
}

void write_with_packed_tables(Link& link) {
  FileWriter(link, nullptr).write();
}

}  // namespace tare
