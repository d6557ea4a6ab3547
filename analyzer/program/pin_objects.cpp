// An object is pinned if the loader, another library or code that was not understood may use it.
#include <algorithm>

#include "analyzer/program/passes.h"

namespace tare {
namespace {

// With no list of its compilers, the note of an NDK that has no GCC, r18 or later, will do.
bool may_hold_gcc_code(const Image& image) {
  const auto text_of = [&](std::string_view name) {
    const auto section = std::ranges::find(image.sections, name, &Section::name);
    return section == image.sections.end() ? "" : as_text(image.bytes_of(*section));
  };
  const std::string_view compilers = text_of(".comment");
  if (!compilers.empty())
    return compilers.find("GCC:") != compilers.npos || compilers.find("clang") == compilers.npos;
  constexpr size_t release_offset = 24, release_size = 3;
  const std::string_view note = text_of(".note.android.ident");
  return note.size() < release_offset + release_size || note.substr(release_offset, release_size) < "r18";
}

// In a small table, such a use looks like any other.
bool may_be_indexed(const Program& program, const Section& got) {
  constexpr uint64_t small_size = 16 << 10;
  const auto may_index = program.target->may_index_got;
  if (may_index == nullptr || !may_hold_gcc_code(*program.image)) return false;
  return got.memory_size <= small_size || std::ranges::any_of(program.references, [&](const Reference& each) {
           return each.target - got.address < got.memory_size && program.is_code_at(each.site) &&
                  may_index(program.image->bytes_at(each.site));
         });
}

}  // namespace

bool has_pointer_before_any_target(const Image& image, const AddressSet& targets, const Object& object) {
  return object.kind == Object::Kind::unknown &&
         !image.relocations_in({object.start, targets.next(object.start, object.end)}).empty();
}

void pin_objects(Program& program, const AddressSet& targets) {
  const Image& image = *program.image;
  const Parts parts(program, Goal::rewrite);
  const auto pin = [&](uint64_t address, uint64_t size) {
    parts.for_each_in(address, size, [&](uint32_t object) { program.objects[object].is_pinned = true; });
  };
  pin(image.entry_point, 1);
  for (const Symbol& symbol : image.dynamic_symbols) {
    if (symbol.located && !symbol.exported) pin(symbol.address, symbol.size);
  }
  for (const Relocation& relocation : image.relocations) {
    if (relocation.calls_resolver && relocation.target) pin(*relocation.target, 1);
  }
  for (const Section& section : image.sections) {
    if (section.role == SectionRole::stubs && section.memory_size != 0) {
      parts.for_each_in(section.address, section.memory_size,
                        [&](uint32_t stub) { program.objects[stub].is_orphan = true; });
      pin(section.address, 1);
      pin(section.address + section.memory_size - 1, 1);
    } else if ((section.holds_code() && section.name != ".text") ||
               (section.name == ".got" && may_be_indexed(program, section))) {
      pin(section.address, section.memory_size);
    }
  }
  // Pointers that nothing leads to are reached in some way that was not seen, unless they continue what only
  // looks like a vtable.
  bool may_continue = false;
  for (Object& object : program.objects) {
    object.is_pinned |= object.kind == Object::Kind::other ||
                        (!may_continue && has_pointer_before_any_target(image, targets, object));
    may_continue = object.kind == Object::Kind::structure && !object.is_bounded;
  }

  // What nothing leads to, the linker kept for a reason that was not seen.
  Liveness explained = mark(program, {}, Goal::rewrite);
  std::vector<uint32_t> orphans;
  for (uint32_t index = 0; index < program.objects.size(); ++index) {
    Object& object = program.objects[index];
    if (explained.contains(index) || !object.is_bounded || object.kind == Object::Kind::unknown) continue;
    object.is_orphan = true;
    orphans.push_back(index);
  }
  explained.add(orphans);
  for (uint32_t object = 0; object < program.objects.size(); ++object)
    program.objects[object].is_pinned |= !explained.contains(object);
}

}  // namespace tare
