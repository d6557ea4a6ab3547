#include "runtimes/tensorflow/side_effects.h"

#include <algorithm>
#include <map>

#include "analyzer/ml/initialisers.h"

namespace tare {
namespace {

// With GNU's C++ library, each source that includes <iostream> starts by calling std::ios_base::Init. Only
// the first call does anything, and each source that stays makes its own.
uint32_t find_stream_setup(const Program& program) {
  constexpr size_t fewest_callers = 16;
  const std::vector<uint32_t> initialisers = initialisers_of(program);
  std::map<uint32_t, size_t> counts;
  for (const uint32_t initialiser : initialisers) {
    const std::span references = program.references_from(program.range_of(initialiser));
    const auto call = std::ranges::find_if(references, [&](const Reference& each) {
      constexpr uint64_t largest_thunk = 16;  // which fetches the program counter
      const uint32_t callee = each.is_call() ? program.function_at(each.target) : no_atom;
      return callee != no_atom && program.atoms[callee].size > largest_thunk;
    });
    if (call == references.end()) continue;
    const uint32_t callee = program.function_at(call->target);
    if (++counts[callee] > std::max(initialisers.size() / 2, fewest_callers)) return callee;
  }
  return no_atom;
}

}  // namespace

SideEffects::SideEffects(const Program& program, Interpreter& interpreter)
    : interpreter_(interpreter), program_(program), stream_setup_(find_stream_setup(program)) {}

void SideEffects::start() {
  interpreter_.memory().reset();
  has_unknown_call_ = false;
}

bool SideEffects::should_enter(const Transfer& transfer) {
  if (const Symbol* import = interpreter_.memory().import_at(transfer.to)) {
    has_unknown_call_ |= !is_understood_import(import->name);
    return true;
  }
  if (stream_setup_ == no_atom || program_.function_at(transfer.to) != stream_setup_) return true;
  return program_.section_at(interpreter_.argument(0).number().value_or(0)) == no_atom ||
         interpreter_.memory().is_on_stack(interpreter_.argument(0).bits);
}

bool SideEffects::were_absent(unsigned excused_functions) const {
  return !has_unknown_call_ && !interpreter_.ran_out_of_steps() &&
         interpreter_.abandoned_functions() == excused_functions &&
         interpreter_.memory().changed_variables().empty();
}

bool enters_function(const Program& program, const Transfer& transfer) {
  const uint32_t atom = program.atom_at(program.image->code_address(transfer.to));
  return atom != no_atom && program.section_of(atom).role != SectionRole::stubs &&
         (transfer.is_call || atom != program.atom_at(transfer.from));
}

std::vector<Cut> drop_initialiser(const Program& program, uint32_t function) {
  std::vector<Cut> cuts;
  for (const Root& root : program.roots) {
    if (root.kind == Root::Kind::initialiser && root.site != 0 && program.atom_at(root.target) == function)
      cuts.emplace_back(DropInitialiser{root.site});
  }
  return cuts;
}

}  // namespace tare
