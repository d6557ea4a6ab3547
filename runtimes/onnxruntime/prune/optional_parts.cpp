// A provider goes once nothing can create it. Its kernels are unregistered as well, since their tables may
// lie beside others that stay.
#include <algorithm>

#include "analyzer/cpu/target.h"
#include "analyzer/ml/clues.h"
#include "runtimes/onnxruntime/prune/landmarks.h"
#include "runtimes/onnxruntime/prune/passes.h"
#include "runtimes/onnxruntime/prune/provider_names.h"

namespace tare {
namespace {

// Adds all the groups to the plan, unless one is empty.
bool add_all(std::initializer_list<std::vector<Cut>> groups, PrunePlan& plan) {
  if (std::ranges::any_of(groups, &std::vector<Cut>::empty)) return false;
  for (const std::vector<Cut>& cuts : groups) plan.cuts.insert(plan.cuts.end(), cuts.begin(), cuts.end());
  return true;
}

void remove_kernels_of(const Library& library, std::string_view provider, PrunePlan& plan) {
  const std::vector<Registration>& kernels = library.runtime->registrations;
  for (size_t i = 0; i < kernels.size(); ++i) {
    if (kernels[i].provider != provider) continue;
    plan.is_removed[i] = true;
    std::ranges::copy(kernels[i].removable.cuts, std::back_inserter(plan.cuts));
  }
}

bool is_destructor(const Program& program, const Relocation& slot, std::span<const Relocation> methods) {
  return sets_vtable(program, program.atom_at(*slot.target), methods, 1);
}

// Dawn lists its whole API in rows of a function, its name and the name's length. Only the provider looks
// there, but no shape tells that table from its neighbours.
void empty_dawn_table(const Program& program, uint64_t stub, std::vector<Cut>& cuts) {
  const Image& image = *program.image;
  for (const Relocation& name : image.relocations) {
    const Bytes text = name.target ? image.bytes_at(*name.target) : Bytes();
    if (!as_text(text).starts_with("wgpu")) continue;
    const Relocation* function = image.relocation_at(name.address - image.pointer_size);
    const Bytes length = image.bytes_at(name.address + image.pointer_size);
    if (function != nullptr && function->symbol == 0 && function->target &&
        program.is_code_at(*function->target) && length.size() >= sizeof(uint32_t) &&
        load<uint32_t>(length, 0) == c_string_at(text, 0).size())
      cuts.emplace_back(RedirectSlot{function->address, stub});
  }
}

// Each environment makes a factory for WebGPU, and asks it for its devices and for a way to copy to them. Its
// first method now finds no device, so that no app can choose one. For the rest it does as the CPU's does.
std::vector<Cut> empty_webgpu_factory(const Program& program) {
  const std::span<const Relocation> own = find_methods(program, "WebGpuEpFactory");
  const std::span<const Relocation> plain = find_methods(program, "CpuEpFactory");
  if (own.empty() || own.size() != plain.size() || is_destructor(program, own.front(), own)) return {};
  std::vector<Cut> cuts = return_constant(program, *own.front().target, 0);
  if (cuts.empty()) return {};
  empty_dawn_table(program, *own.front().target, cuts);
  for (size_t i = 1; i < own.size(); ++i) {
    const bool destroys = is_destructor(program, own[i], own) || is_destructor(program, plain[i], plain);
    if (own[i].target != plain[i].target && !destroys)
      cuts.emplace_back(RedirectSlot{own[i].address, *plain[i].target});
  }
  return cuts;
}

}  // namespace

bool drop_webgpu_provider(const Library& library, PrunePlan& plan) {
  constexpr ProviderNames names{"WebGPU", "WebGpuExecutionProvider", "WebGpuProviderFactory"};
  const Program& program = *library.program;
  if (!add_all({refuse_provider(program, names), unlist_provider(program, names.full),
                empty_webgpu_factory(program)},
               plan))
    return false;
  remove_kernels_of(library, names.full, plan);
  return true;
}

bool drop_xnnpack_provider(const Library& library, PrunePlan& plan) {
  constexpr ProviderNames names{"XNNPACK", "XnnpackExecutionProvider", "XnnpackProviderFactory"};
  const Program& program = *library.program;
  if (!add_all({refuse_provider(program, names), unlist_provider(program, names.full)}, plan)) return false;
  remove_kernels_of(library, names.full, plan);
  return true;
}

// NNAPI has an export of its own, which stays, since the Java binding imports it. It now returns the status
// that a build gives for any provider that it lacks.
bool drop_nnapi_provider(const Library& library, PrunePlan& plan) {
  constexpr uint8_t ort_fail = 1;
  const Program& program = *library.program;
  const std::vector<uint32_t> exports = exports_ending(program, {"AppendExecutionProvider_Nnapi"});
  const std::vector<uint64_t> messages =
      find_text(*program.image, "execution provider is not enabled in this build.");
  const std::optional<uint64_t> create_status = find_api_entry(program, OrtApiEntry::create_status);
  if (exports.size() != 1 || messages.empty() || !create_status) return false;
  const uint64_t entry = program.entry_of(exports.front());
  const std::string refusal = program.target->tail_call({entry, *create_status, ort_fail, messages.front()});
  return add_all({replace_function(program, entry, refusal),
                  {Keep{messages.front()}, Keep{*create_status}},
                  unlist_provider(program, "NnapiExecutionProvider")},
                 plan);
}

// One function makes the logger, and without one each method returns at once. So that function is made to
// return 0, and the methods become the same. The smallest only read or set a flag, and stay.
bool drop_onnx_telemetry(const Library& library, PrunePlan& plan) {
  constexpr uint64_t largest_accessor = 64;
  const Program& program = *library.program;
  const std::vector<uint32_t> starters = users_of_text(program, "Failed to get telemetry logger");
  const std::span<const Relocation> methods = find_methods(program, "PosixTelemetry");
  // Inlined into the constructor, it cannot go.
  if (starters.size() != 1 || methods.empty() || sets_vtable(program, starters.front(), methods, 0))
    return false;
  const uint64_t starter = program.entry_of(starters.front());
  if (!add_all({return_constant(program, starter, 0)}, plan)) return false;
  for (const Relocation& slot : methods) {
    if (program.atoms[program.atom_at(*slot.target)].size > largest_accessor &&
        !is_destructor(program, slot, methods))
      plan.cuts.emplace_back(RedirectSlot{slot.address, starter});
  }
  return true;
}

}  // namespace tare
