#include "runtimes/tflite/delegates.h"

#include <algorithm>

#include "analyzer/ml/clues.h"
#include "analyzer/program/mark.h"
#include "runtimes/tflite/resolver.h"

namespace tare {
namespace {

constexpr uint8_t null_pointer = 0;
constexpr uint8_t error_status = 1;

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
  const bool is_wrapper = callees.size() == 1 && program.atoms[function].size <= longest_wrapper;
  return is_wrapper ? behind_stub(program, callees.front()) : function;
}

// A delegate puts a kernel of its own in place of the nodes that it takes. Gives that TfLiteRegistration.
std::optional<uint64_t> find_delegate_kernel(const Program& program, std::string_view name) {
  constexpr uint64_t words_before_name = 6;
  const Image& image = *program.image;
  const std::string whole_name = std::string(name) + '\0';
  for (const Relocation& slot : image.relocations) {
    if (!slot.target || !as_text(image.bytes_at(*slot.target)).starts_with(whole_name)) continue;
    const uint64_t start = slot.address - words_before_name * image.pointer_size;
    const auto functions =
        image.relocations_in({start, start + uint64_t{kernel_function_count} * image.pointer_size});
    const auto is_code = [&](const Relocation& each) {
      return each.target && program.is_code_at(*each.target);
    };
    if (functions.size() == kernel_function_count && std::ranges::all_of(functions, is_code)) return start;
  }
  return std::nullopt;
}

// Nothing hands the kernel to the runtime any more, but it may stay along with the data beside it. Only a
// function that nothing else uses is emptied: a linker may have folded one with its twin.
void empty_delegate_kernel(const Program& program, uint64_t kernel, std::vector<Cut>& cuts) {
  const Image& image = *program.image;
  const AddressRange slots{kernel, kernel + uint64_t{kernel_function_count} * image.pointer_size};
  for (const Relocation& slot : image.relocations_in(slots)) {
    const uint32_t function = program.function_at(*slot.target);
    const auto is_other_use = [&](const Reference& each) {
      return image.code_address(each.target) == image.code_address(*slot.target) && each.site != slot.address;
    };
    if (function != no_atom && std::ranges::none_of(program.references, is_other_use))
      add_return(program, function, slot.address == kernel ? null_pointer : error_status, cuts);
  }
}

}  // namespace

bool drop_xnnpack_delegate(const Library& library, PrunePlan& plan) {
  const Program& program = *library.program;
  std::vector<Cut> cuts;
  const std::optional<uint64_t> kernel = find_delegate_kernel(program, "TfLiteXNNPackDelegate");
  for (const uint32_t creator : exports_ending(
           program, {"TfLiteXNNPackDelegateCreate", "TfLiteXNNPackDelegateCreateWithThreadpool"})) {
    if (!add_return(program, behind_wrapper(program, creator), null_pointer, cuts)) return false;
  }
  if (!kernel || cuts.empty()) return false;
  // An inlined copy could still create the delegate, whose kernel must then work.
  const uint32_t registration = program.atom_at(*kernel);
  const Liveness live = mark(program, cuts, Goal::explain);
  for (uint32_t atom = 0; atom < program.atoms.size(); ++atom) {
    if (live.contains(atom) && program.is_code(atom) &&
        std::ranges::binary_search(program.uses[atom], registration))
      return false;
  }
  empty_delegate_kernel(program, *kernel, cuts);
  for (const uint32_t creator : exports_ending(program, {"TfLiteXNNPackDelegateWeightsCacheCreate",
                                                         "TfLiteXNNPackDelegateWeightsCacheCreateWithSize"}))
    add_return(program, creator, null_pointer, cuts);
  plan.cuts.insert(plan.cuts.end(), cuts.begin(), cuts.end());
  return true;
}

// The delegate's Prepare is the one function that uses its kernel.
bool drop_nnapi_delegate(const Library& library, PrunePlan& plan) {
  const Program& program = *library.program;
  const std::optional<uint64_t> kernel = find_delegate_kernel(program, "TfLiteNnapiDelegate");
  if (!kernel) return false;
  const uint32_t registration = program.atom_at(*kernel);
  std::vector<uint32_t> users;
  for (uint32_t atom = 0; atom < program.atoms.size(); ++atom) {
    if (program.is_code(atom) && std::ranges::binary_search(program.uses[atom], registration))
      users.push_back(atom);
  }
  // It is only ever pointed to. One that is called is a part of it, which may return something else.
  const auto calls_it = [&](const Reference& each) {
    return each.is_call() && program.image->code_address(each.target) == program.address_of(users.front());
  };
  if (users.size() != 1 || std::ranges::any_of(program.references, calls_it) ||
      !add_return(program, users.front(), error_status, plan.cuts))
    return false;
  empty_delegate_kernel(program, *kernel, plan.cuts);
  return true;
}

}  // namespace tare
