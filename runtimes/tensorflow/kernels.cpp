// TensorFlow itself, and the Flex delegate, which is TensorFlow's kernels behind TensorFlow Lite's interface.
#include <algorithm>
#include <map>

#include "analyzer/ml/clues.h"
#include "analyzer/ml/initialisers.h"
#include "analyzer/support/sorted_set.h"
#include "runtimes/tensorflow/kernel_cuts.h"
#include "runtimes/tensorflow/node.h"
#include "runtimes/tensorflow/runtime.h"
#include "runtimes/tensorflow/tracer.h"

namespace tare {
namespace {

// Every registration names a device, so no other initialiser is worth running.
std::vector<bool> atoms_near_a_device(const Program& program) {
  using namespace std::string_view_literals;
  constexpr int most_references = 6;
  const Image& image = *program.image;
  std::vector<bool> is_near(program.atoms.size());
  const auto mark = [&](uint64_t address) {
    if (const uint32_t atom = program.atom_at(address); atom != no_atom) is_near[atom] = true;
  };
  for (const std::string_view device : {"CPU\0"sv, "GPU\0"sv, "DEFAULT\0"sv})
    std::ranges::for_each(find_text(image, device), mark);
  for (const Relocation& relocation : image.relocations) {
    if (!relocation.target && relocation.symbol != 0 &&
        !device_of_import(image.dynamic_symbols[relocation.symbol]).empty())
      mark(relocation.address);
  }
  for (int distance = 0; distance < most_references; ++distance) {
    const std::vector<bool> nearer = is_near;
    for (uint32_t atom = 0; atom < program.atoms.size(); ++atom) {
      if (!nearer[atom])
        is_near[atom] = std::ranges::any_of(program.uses[atom], [&](uint32_t to) { return nearer[to]; });
    }
  }
  return is_near;
}

std::vector<uint32_t> registering_initialisers(const Program& program) {
  const std::vector<bool> is_near = atoms_near_a_device(program);
  std::vector<uint32_t> initialisers = initialisers_of(program);
  std::erase_if(initialisers, [&](uint32_t function) { return !is_near[function]; });
  return initialisers;
}

// What a method is shows only over all its calls: a register may hold a leftover that looks like a type.
struct MethodUse {
  unsigned calls = 0;
  unsigned first_calls = 0;
  unsigned typed_calls = 0;

  bool is_constructor() const { return 2 * first_calls > calls; }
  bool is_type_constraint() const { return 2 * typed_calls > calls; }
};

std::map<uint64_t, MethodUse> count_uses(const std::vector<InitialiserTrace>& traces) {
  std::map<uint64_t, MethodUse> uses;
  for (const InitialiserTrace& trace : traces) {
    for (const KernelTrace& kernel : trace.kernels) {
      ++uses[kernel.calls.front().method].first_calls;
      for (const BuilderCall& call : kernel.calls) {
        ++uses[call.method].calls;
        uses[call.method].typed_calls += call.type_codes.empty() ? 0 : 1;
      }
    }
  }
  return uses;
}

Registration describe(const KernelTrace& kernel, const std::map<uint64_t, MethodUse>& uses) {
  Registration registration{.provider = kernel.device, .removable = {.edges = kernel.edges}};
  registration.kernel_class = kernel.kernel_class;
  for (const BuilderCall& call : kernel.calls) {
    const MethodUse& use = uses.at(call.method);
    if (use.is_constructor()) {
      registration.op.name = call.word;
      registration.types.clear();
    } else if (use.is_type_constraint()) {
      std::vector<std::string>& types = registration.types[call.word];
      for (const int code : call.type_codes) types.push_back(tensorflow_type_name(code));
      types = sorted_set(std::move(types));
    }
  }
  return registration;
}

}  // namespace

std::string_view why_tensorflow_is_not_pruned(const Instance& runtime, const Image& image) {
  if (runtime.features.contains(feature::shared_registry) || runtime.features.contains(feature::framework) ||
      has_text(image, {"grappler/optimizers/meta_optimizer.cc"}))
    return "it has TensorFlow's graph optimiser, which may add any op to a graph; see tare recipe";
  if (image.pointer_size == 4)
    return "in 32-bit code, little of TensorFlow can be proved unused; see tare recipe";
  return {};
}

void read_tensorflow_kernels(const Program& program, Instance& runtime, Workers& workers) {
  runtime.version = version_near(program, exports_ending(program, {"TF_Version", "_TensorFlow_version"}));
  if (!runtime.version)
    runtime.version = version_near(program, users_of_text(program, "Please upgrade TensorFlow."));

  const bool can_be_cut = why_tensorflow_is_not_pruned(runtime, *program.image).empty();
  constexpr size_t batch_size = 64;
  const std::vector<uint32_t> initialisers = registering_initialisers(program);
  std::vector<InitialiserTrace> traces(initialisers.size());
  workers.for_each((traces.size() + batch_size - 1) / batch_size, [&](size_t batch) {
    KernelTracer tracer(program, runtime.step_limit, can_be_cut);
    for (size_t i = batch * batch_size; i < std::min(traces.size(), (batch + 1) * batch_size); ++i)
      traces[i] = tracer.trace(program.entry_of(initialisers[i]));
  });

  const auto uses = count_uses(traces);
  std::optional<KernelCutter> cutter;
  if (can_be_cut) cutter.emplace(program);
  for (size_t i = 0; i < traces.size(); ++i) {
    if (traces[i].ran_out_of_steps)
      note_run_cut_short(runtime, !traces[i].finished && !traces[i].kernels.empty());
    // Both ways of a branch are explored, and may lead to the same registration.
    std::vector<Registration> kernels;
    const auto starts_with_name = [&](const KernelTrace& each) {
      return uses.at(each.calls.front().method).is_constructor();
    };
    const bool may_go =
        traces[i].does_nothing_else && std::ranges::all_of(traces[i].kernels, starts_with_name);
    const std::vector<Cut> whole = may_go ? drop_initialiser(program, initialisers[i]) : std::vector<Cut>();
    for (const KernelTrace& traced : traces[i].kernels) {
      Registration kernel = describe(traced, uses);
      kernel.op.domain = runtime.definition->host != nullptr ? "flex" : "";
      runtime.complete &= traces[i].finished && !kernel.op.name.empty();
      // That is the name under which TensorFlow 1 discards the kernel of an op that its header leaves out.
      if (kernel.op.name.empty() || kernel.op.name == "_no_register") continue;
      if (cutter) cutter->add_cuts(traced, kernel.removable);
      std::ranges::copy(whole, std::back_inserter(kernel.removable.follow_ups));
      const auto same = std::ranges::find_if(kernels, [&](const Registration& other) {
        return identity(other) == identity(kernel) && other.removable.edges == kernel.removable.edges;
      });
      if (same == kernels.end()) {
        kernels.push_back(std::move(kernel));
      } else if (!same->removable.cuts.empty()) {
        std::ranges::copy(kernel.removable.cuts, std::back_inserter(same->removable.cuts));
      }
    }
    constexpr uint64_t longest_site = 256;
    const uint64_t size = program.atoms[initialisers[i]].size;
    for (Registration& kernel : kernels)
      kernel.removable.site_bytes = std::min(size / kernels.size(), longest_site);
    std::ranges::move(kernels, std::back_inserter(runtime.registrations));
  }
}

}  // namespace tare
