// Each of ONNX Runtime's kernel tables starts with a function that returns no kernel, and the loop that walks
// the table skips such entries: its own reduced builds depend on that. So a kernel is unregistered by
// pointing its slots at that function. One that is built by a direct call stays.
#include <algorithm>
#include <memory>
#include <optional>
#include <set>

#include "analyzer/emulator/interpreter.h"
#include "analyzer/program/program.h"
#include "slimmer/prune/unregister.h"

namespace tare {
namespace {

// A slot, and the empty entry of its table.
using Slots = std::vector<std::pair<uint64_t, uint64_t>>;

// An empty KernelCreateInfo has no definition, no factory and, in later versions, no status. A method that
// returns an empty pointer, in a vtable before the table, clears only one word.
bool returns_no_kernel(const Program& program, Interpreter& interpreter, uint64_t function) {
  constexpr uint64_t largest = 128, words = 12;
  const uint32_t atom = program.function_at(function);
  if (atom == no_atom || program.atoms[atom].size > largest) return false;
  Memory& memory = interpreter.memory();
  const uint64_t result = memory.allocate(words * 8 * 2);
  if (!interpreter.run({.function = function, .result_address = result, .most_steps = 1000})) return false;
  unsigned cleared = 0;
  for (uint64_t word = 0; word < words; ++word) {
    const auto value = memory.pointer_at(result + word * memory.pointer_size());
    if (value.value_or(0) != 0) return false;
    cleared += value ? 1 : 0;
  }
  return memory.pointer_at(result) == 0 && cleared >= 2;
}

// For each registration, all the slots that lead to it; none if anything else does too.
std::vector<Slots> find_slots(const Library& library) {
  const Program& program = *library.program;
  const Image& image = *library.image;
  const std::vector<Registration>& kernels = library.runtime->registrations;
  std::map<uint32_t, size_t> kernel_of;
  for (size_t i = 0; i < kernels.size(); ++i) {
    const auto is_from_code = [&](const Edge& edge) { return program.is_code(edge.from); };
    if (!kernels[i].edges.empty() && std::ranges::none_of(kernels[i].edges, is_from_code))
      kernel_of[kernels[i].edges.front().to] = i;
  }

  std::vector<Slots> slots(kernels.size());
  std::set<size_t> staying;
  Interpreter interpreter(image);
  std::optional<uint64_t> empty_entry;
  const auto& pointers = image.relocations;
  for (size_t i = 0; i < pointers.size(); ++i) {
    const auto kernel_in = [&](size_t slot) {
      return kernel_of.find(pointers[slot].target ? program.function_at(*pointers[slot].target) : no_atom);
    };
    const auto follows = [&](size_t slot) {
      return slot > 0 && pointers[slot].address - pointers[slot - 1].address == image.pointer_size &&
             pointers[slot - 1].target && program.is_code_at(*pointers[slot - 1].target);
    };
    const auto kernel = kernel_in(i);
    if (kernel == kernel_of.end()) continue;
    if (!follows(i) || kernel_in(i - 1) == kernel_of.end()) {
      empty_entry.reset();
      for (size_t slot = i; follows(slot) && !empty_entry; --slot) {
        if (returns_no_kernel(program, interpreter, *pointers[slot - 1].target))
          empty_entry = pointers[slot - 1].target;
      }
    }
    if (!empty_entry || pointers[i].symbol != 0) staying.insert(kernel->second);
    slots[kernel->second].emplace_back(pointers[i].address, empty_entry.value_or(0));
  }
  for (const size_t kernel : staying) slots[kernel].clear();
  return slots;
}

}  // namespace

Registry read_onnxruntime_registry(const Library& library) {
  const auto slots = std::make_shared<const std::vector<Slots>>(find_slots(library));
  return {.unregister = [slots](const std::vector<bool>& kept) {
    Unregistration edits;
    for (size_t kernel = 0; kernel < kept.size(); ++kernel) {
      edits.is_removed.push_back(!kept[kernel] && !(*slots)[kernel].empty());
      if (!edits.is_removed.back()) continue;
      for (const auto& [slot, empty_entry] : (*slots)[kernel]) {
        edits.redirects[slot] = empty_entry;
        if (edits.needed.empty() || edits.needed.back() != empty_entry) edits.needed.push_back(empty_entry);
      }
    }
    return edits;
  }};
}

}  // namespace tare
