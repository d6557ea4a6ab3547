// Marking may follow a reference that is a misreading, but moving must rewrite exactly the real ones. Where
// it cannot be sure of one, it makes the rewriting needless: code that keeps its distance needs none, so such
// code is tied into one block, with whatever lies between. Where that cannot help, nothing moves.
#include "analyzer/program/movable_code.h"

#include "analyzer/cpu/retargeter.h"
#include "analyzer/program/passes.h"
#include "analyzer/support/error.h"

namespace tare {
namespace {

constexpr uint32_t usual_alignment = 16, widest_vector = 64;

bool is_page_reference(const Reference& reference) {
  return reference.encoding == Encoding::page21 || reference.encoding == Encoding::any_in_page;
}

MovableCode with_code_sections(const Program& program) {
  MovableCode code;
  bool has_ended = false;
  for (const uint32_t index : program.loaded_sections) {
    const Section& section = program.image->sections[index];
    const AddressRange range{section.address, section.address + section.memory_size};
    if (!section.holds_code()) {
      has_ended = code.range.end != 0;
      continue;
    }
    if (has_ended || (section.name == ".text" && code.text.end != 0))
      throw Error("its code lies in several places");
    code.range = {code.range.end == 0 ? range.start : code.range.start, range.end};
    if (section.name == ".text") code.text = range;
  }
  if (code.text.end == 0 ||
      program.image->bytes_at(code.range.start).size() < code.range.end - code.range.start)
    throw Error("its code does not lie in one segment");
  return code;
}

class BlockFinder {
 public:
  BlockFinder(const Program& program, const Liveness& liveness, const Retargeter& cpu)
      : program_(program),
        image_(*program.image),
        objects_(program.objects),
        liveness_(liveness),
        cpu_(cpu),
        code_(with_code_sections(program)),
        first_(program.object_at(code_.range.start)),
        last_(program.object_at(code_.range.end - 1)),
        tied_to_(objects_.size()),
        alignments_(objects_.size(), usual_alignment),
        may_hold_data_(objects_.size()),
        runs_on_(objects_.size()) {
    for (const Segment& segment : image_.segments)
      image_end_ = std::max(image_end_, (segment.address + segment.memory_size) | (CodeBlock::page_size - 1));
    if (objects_[first_].start != code_.range.start || objects_[last_].end != code_.range.end)
      throw Error("its sections overlap");
  }

  MovableCode find(std::span<const Cut> cuts) && {
    cut_sites_ = cut_sites(program_, cuts);
    tie_functions();
    tie_neighbours();
    for (uint32_t index = first_; index <= last_; ++index) {
      if (liveness_.contains(index) && !objects_[index].is_bounded)
        may_hold_data_[index] = cpu_.has_data(code_of(image_, objects_[index]).bytes);
    }
    for_each_instruction([&](uint32_t object, const Reference& each) { look_for_data(object, each); });
    for_each_instruction([&](uint32_t object, const Reference& each) { sort_out(object, each); });
    for (const Cut& cut : cuts) {
      if (const auto* patch = std::get_if<Overwrite>(&cut)) sort_out_new_code(*patch);
    }
    if (!std::ranges::is_sorted(code_.references, has_earlier_site))
      std::ranges::stable_sort(code_.references, has_earlier_site);
    code_.jump_tables = find_jump_tables(program_, liveness_, code_.range, runs_on_);
    form_blocks();
    find_dead_data();
    return std::move(code_);
  }

 private:
  // The end of the last section has an address too, which code may compare with.
  bool is_in_code(uint64_t address) const {
    return code_.range.holds(address) ||
           (address == code_.range.end && program_.section_at(address) == no_atom);
  }
  uint32_t code_at(uint64_t address) const { return std::min(program_.object_at(address), last_); }

  void tie(uint32_t one, uint32_t other) {
    const auto [low, high] = std::minmax(one, other);
    if (liveness_.contains(low) && liveness_.contains(high)) tied_to_[low] = std::max(tied_to_[low], high);
  }

  // Everything from the first live object of the range to its last. Gives the first.
  std::optional<uint32_t> tie_range(AddressRange range) {
    std::optional<uint32_t> first;
    for (uint32_t each = code_at(range.start); each <= last_ && objects_[each].start < range.end; ++each) {
      if (liveness_.contains(each)) tie(first.value_or(each), each), first = first.value_or(each);
    }
    return first;
  }

  void align(std::optional<uint32_t> object, uint32_t alignment) {
    if (object) alignments_[*object] = std::max(alignments_[*object], alignment);
  }

  // Symbols may cut a function into several objects, and the jumps within it are not listed.
  void tie_functions() {
    for (const AddressRange& function : program_.functions) {
      uint32_t object = code_at(function.start);
      if (objects_[object].end >= function.end) continue;
      tie_range(function);
      for (; object < last_ && objects_[object].end < function.end; ++object) runs_on_[object] = true;
    }
    if (code_.range.start < code_.text.start)
      align(tie_range({code_.range.start, code_.text.start}), widest_vector);
    if (code_.text.end < code_.range.end) align(tie_range({code_.text.end, code_.range.end}), widest_vector);
  }

  // Code may run on into the next function. What nothing seems to lead to may be reached by counting from the
  // code before it, and so may a row of stubs, such as the jump tables of control-flow integrity.
  void tie_neighbours() {
    constexpr uint64_t longest_stub = 16;
    const Surroundings around{image_, AddressSet(image_), code_.range};
    const auto is_stub = [&](const Object& object) {
      return !object.is_bounded && object.end - object.start <= longest_stub;
    };
    uint64_t stubs_start = code_.range.start;
    for (uint32_t index = first_; index <= last_; ++index) {
      const Object& object = objects_[index];
      if (!is_stub(object)) {
        stubs_start = object.end;
      } else if (index == last_ || !is_stub(objects_[index + 1])) {
        tie_range({stubs_start, object.end});
      }
      if (index == last_ || !liveness_.contains(index) || !liveness_.contains(index + 1)) continue;
      if (objects_[index + 1].is_pinned || objects_[index + 1].is_orphan ||
          !program_.target->ends_flow(code_of(image_, object), around))
        tie(index, index + 1);
    }
  }

  void sort_out_new_code(const Overwrite& patch) {
    if (liveness_.is_dead(patch.address)) return;
    std::vector<Reference> found;
    const CodeRange code{as_bytes(patch.code), patch.address};
    program_.target->scan(code, found);
    if (found.empty()) return;
    program_.target->scan_widely(code, {image_, AddressSet(image_), code_.range}, found);
    std::ranges::stable_sort(found, has_earlier_site);
    for (const Reference& each : found) sort_out(code_at(patch.address), each);
  }

  // The references of the live code that the cuts leave.
  template <typename Visit>
  void for_each_instruction(Visit visit) {
    auto cut = cut_sites_.begin();
    uint32_t object = first_;
    for (const Reference& each : program_.references_from(code_.range)) {
      while (objects_[object].end <= each.site) ++object;
      if (each.encoding == Encoding::implied && each.target == each.site + 1) runs_on_[object] = true;
      if (!liveness_.contains(object)) continue;
      while (cut != cut_sites_.end() && cut->end <= each.site) ++cut;
      if (cut == cut_sites_.end() || !cut->holds(each.site) || each.encoding == Encoding::implied)
        visit(object, each);
    }
  }

  bool is_plausible(const Reference& each) const {
    return each.is_call() || each.is_jump() ? is_in_code(each.target) : each.target <= image_end_;
  }

  void look_for_data(uint32_t object, const Reference& each) {
    if (each.encoding == Encoding::low12 || each.encoding == Encoding::implied) return;
    if (each.certainty != Certainty::sure && !is_page_reference(each)) {
      // The exact scan stepped over these bytes, which is right only if it knew every instruction.
      if (cpu_.has_data(code_of(image_, objects_[object]).bytes)) may_hold_data_[object] = true;
      return;
    }
    if (!is_plausible(each)) may_hold_data_[object] = true;
    if (each.is_call() || each.is_jump() || each.reach() != 1 || !code_.range.holds(each.target)) return;
    const uint32_t target = code_at(each.target);
    if (cpu_.accesses_target(each, image_) ||
        (is_inside_function(each.target) && cpu_.has_data(code_of(image_, objects_[target]).bytes)))
      may_hold_data_[target] = true;
  }

  // Without the use that says which byte of the page is meant, all of the page has to stay one.
  Reference with_page_kept(Reference page) {
    if (page.certainty == Certainty::sure) {
      if (is_in_code(page.target)) align(code_at(page.target), CodeBlock::page_size);
      return page;
    }
    const uint64_t start = page.target / CodeBlock::page_size * CodeBlock::page_size;
    const AddressRange whole{start, start + CodeBlock::page_size};
    if (whole.end <= code_.range.start || whole.start >= code_.range.end) return page;
    for (const Section& section : image_.sections) {
      if (section.role == SectionRole::data && !section.holds_exception_tables() &&
          section.address < whole.end && section.address + section.memory_size > whole.start)
        throw Error("the instruction at {:#x} may refer to either code or data", uint64_t{page.site});
    }
    const auto first = tie_range({std::max(whole.start, code_.range.start), whole.end});
    align(first, CodeBlock::page_size);
    if (first) page.target = std::max(whole.start, objects_[*first].start);
    return page;
  }

  bool is_inside_function(uint64_t address) const {
    const Object& object = objects_[code_at(address)];
    return object.is_bounded && object.start != address;
  }

  void sort_out(uint32_t object, const Reference& each) {
    const bool is_page = is_page_reference(each);
    const bool leads_to_code = is_in_code(each.target);
    if (each.encoding == Encoding::implied) {
      if (leads_to_code) tie(object, code_at(each.target));
      return;
    }
    if (each.encoding == Encoding::low12) {
      if (leads_to_code) align(code_at(each.target), CodeBlock::page_size);
      return;
    }
    if (cpu_.takes_own_address(each) && each.certainty == Certainty::sure)
      throw Error("the code at {:#x} counts from its own address", uint64_t{each.site});
    const bool stays_inside = AddressRange{objects_[object].start, objects_[object].end}.holds(each.target);
    if ((stays_inside && !is_page) || !is_plausible(each)) return;
    if (leads_to_code && cpu_.is_short(each, image_)) return tie(object, code_at(each.target));
    if (may_hold_data_[object]) {
      if ((each.is_call() || each.is_jump()) && is_inside_function(each.target)) return;
      throw Error("the bytes at {:#x} may be either an instruction or data", uint64_t{each.site});
    }
    if (!is_page && each.certainty != Certainty::sure) return;
    if (code_.references.empty() || code_.references.back().site != each.site)
      code_.references.push_back(is_page ? with_page_kept(each) : each);
  }

  // Hand-written code may keep the distance to a variable beside it.
  void refuse_stored_distances(const Object& object) const {
    const Bytes bytes = code_of(image_, object).bytes;
    for (uint64_t at = (4 - object.start % 4) % 4; at + 4 <= bytes.size(); at += 4) {
      const Segment* segment = image_.segment_at(object.start + at + load<int32_t>(bytes, at));
      if (segment != nullptr && segment->writable)
        throw Error("the data at {:#x} may be a distance from its code to a variable", object.start + at);
    }
  }

  void find_dead_data() {
    AddressRange& largest = code_.dead_data;
    for (uint32_t index = 0; index < objects_.size(); ++index) {
      const Object& object = objects_[index];
      if (object.is_large_text() && !liveness_.contains(index) &&
          object.end - object.start > largest.end - largest.start)
        largest = {object.start, object.end};
    }
  }

  void form_blocks() {
    for (uint32_t index = first_; index <= last_; ++index) {
      if (!liveness_.contains(index)) continue;
      CodeBlock block{objects_[index].start, 0, usual_alignment, false};
      for (uint32_t last = index;; ++index) {
        last = std::max(last, tied_to_[index]);
        block.alignment = std::max(block.alignment, alignments_[index]);
        block.may_hold_data = block.may_hold_data || may_hold_data_[index];
        if (may_hold_data_[index] && liveness_.contains(index)) refuse_stored_distances(objects_[index]);
        // Code with no unwind record may be a table of vectors, which must stay aligned.
        if (may_hold_data_[index] || !objects_[index].is_bounded)
          block.alignment = std::max(block.alignment, widest_vector);
        if (index == last) break;
      }
      block.end = objects_[index].end;
      code_.blocks.push_back(block);
    }
  }

  const Program& program_;
  const Image& image_;
  const std::vector<Object>& objects_;
  const Liveness& liveness_;
  const Retargeter& cpu_;
  MovableCode code_;
  uint32_t first_, last_;  // the objects of the code
  uint64_t image_end_ = 0;
  std::vector<AddressRange> cut_sites_;

  // Per object.
  std::vector<uint32_t> tied_to_;  // the last one that has to keep its distance from it
  std::vector<uint32_t> alignments_;
  std::vector<bool> may_hold_data_;
  std::vector<bool> runs_on_;
};

}  // namespace

MovableCode find_movable_code(const Program& program, const Liveness& liveness, std::span<const Cut> cuts) {
  const Retargeter* cpu = retargeter_of(program.image->cpu);
  if (cpu == nullptr) throw Error("only 64-bit code can be moved safely");
  return BlockFinder(program, liveness, *cpu).find(cuts);
}

}  // namespace tare
