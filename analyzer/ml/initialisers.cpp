#include "analyzer/ml/initialisers.h"

namespace tare {

std::vector<uint32_t> initialisers_of(const Program& program) {
  std::vector<uint32_t> functions;
  for (uint32_t section = 0; section < program.image->sections.size(); ++section) {
    if (program.image->sections[section].role != SectionRole::initialisers) continue;
    for (uint32_t slot = program.first_atom[section]; slot < program.first_atom[section + 1]; ++slot) {
      for (const uint32_t function : program.uses[slot])
        if (program.is_code(function)) functions.push_back(function);
    }
  }
  return functions;
}

void watch_calls(const Program& program, Interpreter& interpreter, uint32_t function,
                 const std::function<bool(const Transfer&)>& is_registration) {
  const auto should_enter = [&](const Transfer& transfer) {
    const bool is_local_jump =
        !transfer.is_call && program.atom_at(transfer.from) == program.atom_at(transfer.to);
    return is_local_jump || !is_registration(transfer);
  };
  interpreter.run({.function = program.entry_of(function),
                   .most_steps = 200'000,
                   .explores = true,
                   .should_enter = should_enter});
}

}  // namespace tare
