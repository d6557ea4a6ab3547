// Each of ONNX Runtime's kernel tables starts with a function that returns no kernel, and the loop that walks
// the table skips such entries: its own reduced builds depend on that. So a kernel is unregistered by
// pointing its slots at that function. One that is built by a direct call stays.
#include "runtimes/onnxruntime/prune/kernel_slots.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "analyzer/emulator/interpreter.h"

namespace tare {
namespace {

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

// The nearest before `slot`, in an unbroken row of pointers to code.
std::optional<uint64_t> find_empty_entry(const Program& program, Interpreter& interpreter,
                                         const Relocation* slot) {
  const Image& image = *program.image;
  for (; slot != image.relocations.data(); --slot) {
    const Relocation& previous = *std::prev(slot);
    if (slot->address - previous.address != image.pointer_size || !previous.target ||
        !program.is_code_at(*previous.target))
      break;
    if (returns_no_kernel(program, interpreter, *previous.target)) return previous.target;
  }
  return std::nullopt;
}

}  // namespace

void add_onnxruntime_cuts(const Program& program, std::span<Registration> kernels) {
  std::map<uint32_t, Removable*> by_builder;
  std::set<uint32_t> tables;
  for (Registration& kernel : kernels) {
    const std::vector<Edge>& edges = kernel.removable.edges;
    if (std::ranges::any_of(edges, [&](const Edge& edge) { return program.is_code(edge.from); })) continue;
    for (const Edge& edge : edges) {
      by_builder[edge.to] = &kernel.removable;
      tables.insert(edge.from);
    }
  }

  Interpreter interpreter(*program.image);
  std::vector<Removable*> staying;
  std::optional<uint64_t> empty_entry;
  uint64_t next_in_table = 0;
  for (const uint32_t table : tables) {
    for (const Relocation& slot : program.image->relocations_in(program.range_of(table))) {
      const auto kernel = by_builder.find(slot.target ? program.function_at(*slot.target) : no_atom);
      if (kernel == by_builder.end()) continue;
      if (slot.address != next_in_table) empty_entry = find_empty_entry(program, interpreter, &slot);
      next_in_table = slot.address + program.image->pointer_size;
      if (empty_entry && slot.symbol == 0) {
        kernel->second->cuts.emplace_back(RedirectSlot{slot.address, *empty_entry});
      } else {
        staying.push_back(kernel->second);
      }
    }
  }
  for (Removable* kernel : staying) kernel->cuts.clear();
}

}  // namespace tare
