// An object is pinned if the loader, another library or code that was not understood may use it.
#include <algorithm>

#include "analyzer/program/passes.h"

namespace tare {
namespace {

bool may_hold_gcc_code(const Image& image) {
  const auto comment = std::ranges::find(image.sections, ".comment", &Section::name);
  const std::string_view compilers = comment == image.sections.end() ? "" : as_text(image.bytes_of(*comment));
  return compilers.find("GCC:") != compilers.npos || compilers.find("clang") == compilers.npos;
}

}  // namespace

bool has_pointer_before_any_target(const Image& image, const AddressSet& targets, const Object& object) {
  return object.kind == Object::Kind::unknown &&
         !image.relocations_in({object.start, targets.next(object.start, object.end)}).empty();
}

void pin_objects(Program& program, const AddressSet& targets) {
  const Image& image = *program.image;
  const auto pin = [&](uint64_t address, uint64_t size) {
    Parts(program, Goal::rewrite).for_each_in(address, size, [&](uint32_t object) {
      program.objects[object].is_pinned = true;
    });
  };
  pin(image.entry_point, 1);
  for (const Symbol& symbol : image.dynamic_symbols) {
    if (symbol.located && !symbol.exported) pin(symbol.address, symbol.size);
  }
  for (const Relocation& relocation : image.relocations) {
    if (relocation.calls_resolver && relocation.target) pin(*relocation.target, 1);
  }
  const bool keeps_got = program.target->gcc_indexes_got && may_hold_gcc_code(image);
  for (const Section& section : image.sections) {
    if ((section.holds_code() && section.name != ".text") || (section.name == ".got" && keeps_got))
      pin(section.address, section.memory_size);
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
  const Liveness explained = mark(program, {}, Goal::rewrite);
  for (uint32_t object = 0; object < program.objects.size(); ++object)
    program.objects[object].is_pinned |= !explained.contains(object);
}

}  // namespace tare
