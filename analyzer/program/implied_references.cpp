// What code may reach though no instruction names it: the next instruction, and the rest of a table.
#include <algorithm>

#include "analyzer/program/passes.h"

namespace tare {
namespace {

// For an erratum, a linker moves one instruction of a function out of line, between two jumps.
bool is_detour(const Program& program, const Object& code) {
  constexpr uint64_t instruction = 4;
  const std::span exits = program.references_from({code.start + instruction, code.end});
  if (code.end - code.start != 2 * instruction || exits.size() != 1 || exits[0].encoding != Encoding::jump26)
    return false;
  const uint64_t site = exits[0].target - instruction;
  if (program.object_at(site) == no_atom) return false;
  const auto leads_here = [&](const Reference& each) { return each.is_jump() && each.target == code.start; };
  const Object& function = program.objects[program.object_at(site)];
  return function.kind == Object::Kind::code && function.is_bounded &&
         std::ranges::any_of(program.references_from({site, site + 1}), leads_here);
}

bool may_run_into(const Program& program, const Surroundings& around, const Targets& targets,
                  const Object& code, const Object& next) {
  constexpr uint64_t shortest_stub = 16;
  if (code.is_bounded) return false;
  const uint32_t section = program.section_at(code.start);
  if (program.image->pointer_size == 8 && code.end - code.start >= shortest_stub && section != no_atom &&
      program.image->sections[section].role == SectionRole::stubs)
    return false;
  if (program.target->has_arm_unwind_tables &&
      std::ranges::binary_search(program.image->unwind_records, next.start, {}, &UnwindRecord::address)) {
    return false;
  }
  const bool is_function =
      next.is_bounded || targets.entries.contains(next.start) || is_detour(program, next);
  return !is_function || !program.target->ends_flow(code_of(*program.image, code), around);
}

// A structure may be the first row of a table, or one with no clear start a later row. Such a one may also go
// on after a null pointer.
bool may_be_one_table(const Image& image, const Targets& targets, const Object& data, const Object& next) {
  using enum Object::Kind;
  if (data.kind == structure) {
    // A type's description is in no table, and nothing points into its middle.
    if (targets.sure.contains(next.start) && is_type_info(image, data.start)) return false;
    return (next.kind == unknown && image.relocation_at(next.start) != nullptr) ||
           (!data.is_bounded && has_pointer_before_any_target(image, targets.any, next));
  }
  return data.kind == unknown && next.kind == structure && !next.is_bounded &&
         !image.relocations_in({data.start, data.end}).empty();
}

// A loop may count back from the end of a table of pointers.
bool may_be_read_backwards(const Image& image, const Targets& targets, const Object& data) {
  return data.kind == Object::Kind::unknown && targets.any.contains(data.end) &&
         image.relocation_at(data.end - image.pointer_size) != nullptr;
}

// A table of functions whose end alone is pointed to passes for more methods of the vtable before it.
void add_reads_before_vtable_ends(const Program& program, const Surroundings& around, const Targets& targets,
                                  std::span<const Reference> possible, std::vector<Reference>& references) {
  const Image& image = *program.image;
  AddressSet ends(image);
  for (const Object& object : program.objects) {
    if (object.kind != Object::Kind::structure || object.end - object.start <= image.pointer_size ||
        !targets.any.contains(object.end))
      continue;
    const Relocation* last = image.relocation_at(object.end - image.pointer_size);
    if (last != nullptr && last->target && program.is_code_at(*last->target)) ends.insert(object.end);
  }
  for (const std::span<const Reference> list : {program.references_from(around.code), possible}) {
    for (const Reference& each : list) {
      if (!around.code.holds(each.target) && ends.contains(each.target))
        references.push_back(Reference::possible(each.site, each.target - 1, Encoding::implied));
    }
  }
}

}  // namespace

void add_implied_references(const Program& program, const Surroundings& around, const Targets& targets,
                            std::span<const AddressRange> groups, std::span<const Reference> possible_in_code,
                            std::vector<Reference>& references) {
  const Image& image = *program.image;
  const std::vector<Object>& objects = program.objects;
  const auto add = [&](uint64_t site, uint64_t target) {
    references.push_back(Reference::possible(site, target, Encoding::implied));
  };
  for (size_t index = 0; index + 1 < objects.size(); ++index) {
    const Object& object = objects[index];
    const Object& next = objects[index + 1];
    if (object.kind == Object::Kind::code
            ? next.kind == Object::Kind::code && may_run_into(program, around, targets, object, next)
            : may_be_one_table(image, targets, object, next)) {
      add(object.end - 1, next.start);
    }
    if (may_be_read_backwards(image, targets, object)) add(next.start, object.end - 1);
  }

  add_reads_before_vtable_ends(program, around, targets, possible_in_code, references);

  for (const AddressRange& group : groups) {
    for (uint32_t index = program.object_at(group.start); objects[index].end < group.end; ++index) {
      add(objects[index].end - 1, objects[index].end);
      add(objects[index].end, objects[index].end - 1);
    }
  }

  // A slot that the linker left behind stays with its target.
  const auto got = std::ranges::find(image.sections, ".got", &Section::name);
  if (!program.target->leaves_relaxed_slots || got == image.sections.end()) return;
  for (const Relocation& slot : image.relocations_in({got->address, got->address + got->file_size})) {
    if (slot.target) add(*slot.target, slot.address);
  }
}

}  // namespace tare
