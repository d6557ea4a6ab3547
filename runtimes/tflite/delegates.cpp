#include "runtimes/tflite/delegates.h"

#include <algorithm>

#include "analyzer/ml/clues.h"

namespace tare {
namespace {

bool add_return(const Program& program, uint32_t function, uint8_t value, std::vector<Cut>& cuts) {
  const std::vector<Cut> more = return_constant(program, program.entry_of(function), value);
  cuts.insert(cuts.end(), more.begin(), more.end());
  return !more.empty();
}

// The function that a mere wrapper jumps to; any other is itself.
uint32_t behind_wrapper(const Program& program, uint32_t function) {
  constexpr uint64_t longest_wrapper = 48;
  std::vector<uint32_t> callees;
  std::ranges::copy_if(program.uses[function], std::back_inserter(callees),
                       [&](uint32_t atom) { return program.is_code(atom); });
  return callees.size() == 1 && program.atoms[function].size <= longest_wrapper
             ? behind_stub(program, callees.front())
             : function;
}

}  // namespace

bool drop_xnnpack_delegate(const Library& library, PrunePlan& plan) {
  const Program& program = *library.program;
  std::vector<Cut> cuts;
  for (const uint32_t creator : exports_ending(
           program, {"TfLiteXNNPackDelegateCreate", "TfLiteXNNPackDelegateCreateWithThreadpool"})) {
    if (!add_return(program, behind_wrapper(program, creator), 0, cuts)) return false;
  }
  plan.cuts.insert(plan.cuts.end(), cuts.begin(), cuts.end());
  return !cuts.empty();
}

// The delegate's Prepare is the one function that uses the registration of its kernel, which has its name.
bool drop_nnapi_delegate(const Library& library, PrunePlan& plan) {
  using namespace std::string_view_literals;
  const Program& program = *library.program;
  std::vector<uint32_t> registrations = users_of_text(program, "TfLiteNnapiDelegate\0"sv);
  std::erase_if(registrations, [&](uint32_t atom) { return program.is_code(atom); });
  std::vector<uint32_t> users;
  for (uint32_t atom = 0; atom < program.atoms.size(); ++atom) {
    if (program.is_code(atom) &&
        std::ranges::find_first_of(program.uses[atom], registrations) != program.uses[atom].end())
      users.push_back(atom);
  }
  // It is only ever pointed to. One that is called is a part of it, which may return something else.
  const auto calls_it = [&](const Reference& each) {
    return each.is_call() && each.target == program.address_of(users.front());
  };
  constexpr uint8_t error = 1;
  return users.size() == 1 && std::ranges::none_of(program.references, calls_it) &&
         add_return(program, users.front(), error, plan.cuts);
}

}  // namespace tare
