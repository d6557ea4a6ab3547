#include "advisor/savings/demangler.h"

#include <algorithm>

#include "analyzer/cpu/target.h"
#include "analyzer/ml/clues.h"
#include "analyzer/program/removable.h"

namespace tare {

std::vector<Cut> drop_demangler(const Program& program) {
  const std::vector<uint32_t> handlers = users_of_text(program, " %s exception of type %s");
  const std::vector<uint32_t> parsers = users_of_text(program, "invocation function for block in ");
  if (handlers.size() != 1 || parsers.size() != 1) return {};
  const auto calls = [&](uint32_t from, uint32_t to) {
    return std::ranges::binary_search(program.uses[from], to);
  };
  // __cxa_demangle is the parser, or its caller if that was not inlined.
  const auto callees = program.uses[handlers.front()];
  const auto demangler = std::ranges::find_if(callees, [&](uint32_t callee) {
    return program.is_code(callee) && (callee == parsers.front() || calls(callee, parsers.front()));
  });
  if (demangler == callees.end()) return {};
  const uint64_t entry = program.address_of(*demangler);
  const auto is_other_use = [&](const Reference& each) {
    return each.target == entry && program.atom_at(each.site) != handlers.front() &&
           program.section_of(program.atom_at(each.site)).role != SectionRole::records;
  };
  if (std::ranges::any_of(program.references, is_other_use) ||
      std::ranges::count(program.roots, entry, &Root::target) != 0)
    return {};
  return replace_function(program, entry, std::string(program.target->failing_function));
}

}  // namespace tare
