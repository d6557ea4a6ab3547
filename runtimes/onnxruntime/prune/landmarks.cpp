#include "runtimes/onnxruntime/prune/landmarks.h"

#include <fmt/core.h>

#include <algorithm>

#include "analyzer/cpu/target.h"
#include "analyzer/emulator/interpreter.h"
#include "analyzer/ml/clues.h"

namespace tare {

std::optional<uint64_t> find_api_entry(const Program& program, OrtApiEntry entry) {
  constexpr uint64_t first_version_with_all = 12;
  const std::vector<uint32_t> getters = exports_ending(program, {"OrtGetApiBase"});
  if (getters.empty()) return std::nullopt;
  Interpreter interpreter(*program.image);
  const auto entry_of_result = [&](const Invocation& call, unsigned index) -> std::optional<uint64_t> {
    const uint64_t table = interpreter.run(call).value_or(Value()).number().value_or(0);
    const Relocation* slot =
        program.image->relocation_at(table + uint64_t{index} * program.image->pointer_size);
    return table != 0 && slot != nullptr ? slot->target : std::nullopt;
  };
  const auto get_api = entry_of_result({.function = program.entry_of(getters.front())}, 0);
  if (!get_api) return std::nullopt;
  return entry_of_result({.function = *get_api, .arguments = {Value::of(first_version_with_all)}},
                         static_cast<unsigned>(entry));
}

std::span<const Relocation> find_methods(const Program& program, std::string_view class_name) {
  const std::vector<Relocation>& slots = program.image->relocations;
  const uint64_t word = program.image->pointer_size;
  const auto continues_with_code = [&](const Relocation& slot) {
    const Relocation* next = program.image->relocation_at(slot.address + word);
    return next != nullptr && next->target && program.is_code_at(*next->target);
  };
  const std::string mangled = fmt::format("N11onnxruntime{}{}E", class_name.size(), class_name) + '\0';
  for (const uint64_t name : find_text(*program.image, mangled)) {
    const auto in_type = std::ranges::find(slots, name, &Relocation::target);
    if (in_type == slots.end()) continue;
    const auto header = std::ranges::find_if(slots, [&](const Relocation& slot) {
      return slot.target == in_type->address - word && continues_with_code(slot);
    });
    if (header == slots.end() || program.object_at(header->address) == no_atom) continue;
    const uint64_t end = program.objects[program.object_at(header->address)].end;
    return program.image->relocations_in({header->address + word, end});
  }
  return {};
}

std::span<const Reference> references_of(const Program& program, uint32_t function) {
  const std::vector<UnwindRecord>& records = program.image->unwind_records;
  AddressRange range = program.range_of(function);
  const auto own = std::ranges::lower_bound(records, range.start, {}, &UnwindRecord::address);
  if (program.target->has_arm_unwind_tables && own != records.end() && own->address == range.start &&
      std::next(own) != records.end())
    range.end = std::next(own)->address;
  return program.references_from(range);
}

bool sets_vtable(const Program& program, uint32_t function, std::span<const Relocation> methods, int calls) {
  const uint32_t vtable = program.object_at(methods.front().address);
  const std::span references = references_of(program, function);
  return std::ranges::any_of(references, [&](const Reference& reference) {
    if (reference.certainty != Certainty::sure) return false;
    if (reference.is_call() || reference.is_jump()) {
      const uint32_t callee = program.function_at(reference.target);
      return calls > 0 && callee != no_atom && sets_vtable(program, callee, methods, calls - 1);
    }
    const Relocation* in_got = program.image->relocation_at(reference.target);
    return program.object_at(reference.target) == vtable ||
           (in_got != nullptr && in_got->target && program.object_at(*in_got->target) == vtable);
  });
}

uint64_t call_instruction(const Program& program, const Reference& call) {
  if (call.encoding == Encoding::call32) return call.site - 1;
  const uint32_t caller = program.atom_at(call.site);
  return call.site + (program.entry_of(caller) - program.address_of(caller));
}

}  // namespace tare
