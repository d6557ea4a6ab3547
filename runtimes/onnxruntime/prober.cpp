#include "runtimes/onnxruntime/prober.h"

#include <algorithm>

#include "analyzer/support/sorted_set.h"

namespace tare {
namespace {

constexpr uint64_t result_size = 256;
constexpr unsigned most_arguments = 4;

}  // namespace

// A KernelCreateInfo is a pointer to a finished KernelDef, and a std::function that holds the kernel's
// factory.
std::optional<KernelDef> Prober::read_create_info(uint64_t address) {
  constexpr unsigned words_of_function = 7;
  Memory& memory = interpreter_.memory();
  const uint64_t pointer = memory.pointer_at(address).value_or(0);
  const Memory::Block* block = memory.block_containing(pointer);
  if (block == nullptr || block->address != pointer) return std::nullopt;
  for (unsigned word = 1; word <= words_of_function; ++word) {
    const uint64_t target = memory.pointer_at(address + word * memory.pointer_size()).value_or(0);
    if (program_.function_at(target) != no_atom) return reader_.read(*block);
  }
  return std::nullopt;
}

// Kernels share static lists of types. A run that ran out of steps may have been building one, and would
// leave it half full and locked for those after it.
void Prober::forget_unfinished_run() {
  interpreter_.memory().reset();
  reader_.forget_types();
}

ProbeOutcome Prober::call(uint32_t function) {
  const uint64_t result = interpreter_.memory().allocate(result_size);
  std::vector<uint64_t> targets;
  const auto note = [&](const Transfer& transfer) { return targets.push_back(transfer.to), true; };
  ProbeOutcome outcome;
  outcome.returned =
      interpreter_
          .run({.function = program_.entry_of(function), .result_address = result, .should_enter = note})
          .has_value();
  outcome.ran_out_of_steps = interpreter_.ran_out_of_steps();
  const auto definition = outcome.returned ? read_create_info(result) : std::nullopt;
  if (definition) outcome.kernels.push_back(reader_.describe(*definition));
  if (outcome.ran_out_of_steps) forget_unfinished_run();
  if (!definition) return outcome;
  for (const uint64_t target : sorted_set(std::move(targets)))
    outcome.callees.push_back(program_.atom_at(target));
  return outcome;
}

std::vector<Registration> Prober::kernels_handed_on(uint32_t function, uint64_t argument,
                                                    const std::function<bool(uint32_t)>& is_already_read) {
  const uint64_t result = interpreter_.memory().allocate(result_size);
  std::map<uint64_t, KernelDef> definitions;  // by address
  const auto take = [&](uint64_t address) {
    auto definition = read_create_info(address);
    if (definition)
      definitions.try_emplace(*interpreter_.memory().pointer_at(address), std::move(*definition));
    return definition.has_value();
  };
  const auto should_enter = [&](const Transfer& transfer) {
    if (!transfer.is_call) return true;
    // Argument 0 is a result's address or the object, so a builder's own methods never match.
    for (unsigned i = 1; i < most_arguments; ++i) {
      if (const auto address = interpreter_.argument(i).number(); address && take(*address)) break;
    }
    return !is_already_read(program_.atom_at(transfer.to));
  };
  const auto returned = interpreter_.run({.function = program_.entry_of(function),
                                          .arguments = std::vector(most_arguments, Value::of(argument)),
                                          .result_address = result,
                                          .most_steps = 1'000'000,
                                          .explores = true,
                                          .should_enter = should_enter});
  exploring_ran_out_ = interpreter_.ran_out_of_steps();
  // A constant that is misread as a branch can make the middle of a function look like a start. Run from
  // there, it builds its kernel but cannot return.
  if (returned) take(result);
  std::vector<Registration> kernels;
  kernels.reserve(definitions.size());
  for (const auto& [address, definition] : definitions) kernels.push_back(reader_.describe(definition));
  if (exploring_ran_out_) forget_unfinished_run();
  return kernels;
}

// The arguments are options, or versions. Two runs make them up differently, both times as "true", and a
// kernel counts if it comes out the same.
ProbeOutcome Prober::explore(uint32_t function, const std::function<bool(uint32_t)>& is_already_read) {
  ProbeOutcome outcome{.kernels = kernels_handed_on(function, 1, is_already_read)};
  outcome.ran_out_of_steps = exploring_ran_out_;
  if (outcome.kernels.empty()) return outcome;
  const std::vector<Registration> again = kernels_handed_on(function, 3, is_already_read);
  std::erase_if(outcome.kernels, [&](const Registration& kernel) {
    return std::ranges::none_of(
        again, [&](const Registration& other) { return identity(other) == identity(kernel); });
  });
  return outcome;
}

}  // namespace tare
