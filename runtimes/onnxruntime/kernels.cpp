// ONNX Runtime has one function per kernel, BuildKernelCreateInfo<Kernel>, which builds a KernelDef on the
// heap and returns it with the kernel's factory. Tables of these functions are walked at start-up. Compilers
// inline the builder and spell the names as immediates, so the functions are run, and what they built is
// read.
//
// They are found by spreading out from the ones that mention a provider's name: to their neighbours in the
// tables, and to the other callers of the builder's methods. A few take arguments or were inlined, and are
// read by running their callers.
#include <algorithm>
#include <map>
#include <unordered_map>

#include "analyzer/cpu/target.h"
#include "analyzer/ml/clues.h"
#include "analyzer/support/sorted_set.h"
#include "runtimes/onnxruntime/prober.h"
#include "runtimes/onnxruntime/prune/kernel_slots.h"
#include "runtimes/onnxruntime/runtime.h"

namespace tare {
namespace {

// Fixed, so that which functions share an interpreter never depends on the thread count.
constexpr size_t functions_per_interpreter = 512;

class KernelSearch {
 public:
  KernelSearch(const Program& program, unsigned step_limit, Workers& workers)
      : program_(program),
        step_limit_(step_limit),
        workers_(workers),
        referrers_(reversed(program.uses)),
        returns_kernel_(program.atoms.size()) {}

  void run(Instance& runtime) {
    constexpr int most_rounds = 16;
    const std::vector<uint32_t> seeds = functions_naming_a_provider();
    std::vector<uint32_t> candidates = seeds;
    for (int round = 0; round < most_rounds && call_all(candidates); ++round) {
      candidates = builder_users();
      std::ranges::copy(table_neighbours(), std::back_inserter(candidates));
    }
    collect_called(runtime);
    explore_the_rest(seeds, runtime);
  }

 private:
  bool returns_kernel(uint32_t function) const { return function != no_atom && returns_kernel_[function]; }

  // Pruning takes a kernel out of its table, but may have to leave the function that builds it.
  bool is_left_over(uint32_t function) const { return referrers_[function].empty(); }

  // Or only its later part, if a constant happens to point there.
  bool has_lost_its_start(uint32_t code) const {
    const Image& image = *program_.image;
    const uint64_t start = program_.address_of(code);
    const Bytes before = image.bytes_at(start / 4 * 4 - 4);
    return program_.target->has_arm_unwind_tables && before.size() >= 4 &&
           load<uint32_t>(before, 0) << 8 == program_.target->trap << 8 &&
           !std::ranges::binary_search(image.unwind_records, start, {}, &UnwindRecord::address);
  }

  void add_code(std::span<const uint32_t> atoms, std::vector<uint32_t>& functions) const {
    std::ranges::copy_if(atoms, std::back_inserter(functions),
                         [&](uint32_t each) { return program_.is_code(each); });
  }

  std::vector<uint32_t> functions_naming_a_provider() const {
    constexpr uint64_t longest_prefix = 12;
    constexpr size_t fewest_setter_calls = 4;
    std::vector<uint32_t> functions;
    // Code may load just the name's first 16 bytes, from a copy of them.
    for (const uint64_t address : find_text(*program_.image, "ExecutionP")) {
      const uint32_t last = program_.atom_at(address);
      const uint32_t first = std::min(program_.atom_at(address - longest_prefix), last);
      for (uint32_t atom = first; atom <= last && last != no_atom; ++atom)
        add_code(referrers_[atom], functions);
    }
    // GCC specialises the setter for the one name that it is always given.
    for (const uint32_t function : sorted_set(functions)) {
      if (referrers_[function].size() >= fewest_setter_calls) add_code(referrers_[function], functions);
    }
    return sorted_set(std::move(functions));
  }

  // The callers of the functions that mostly registrations call.
  std::vector<uint32_t> builder_users() const {
    std::unordered_map<uint32_t, size_t> calls;
    for (const auto& [function, outcome] : outcomes_) {
      if (outcome.kernels.empty()) continue;
      for (const uint32_t callee : program_.uses[function]) calls[callee] += program_.is_code(callee) ? 1 : 0;
    }
    std::vector<uint32_t> users;
    for (const auto& [callee, count] : calls) {
      if (count > 1 && 2 * count >= referrers_[callee].size()) add_code(referrers_[callee], users);
    }
    return sorted_set(std::move(users));
  }

  // The functions whose pointers stand right beside a registration's.
  std::vector<uint32_t> table_neighbours() const {
    const auto& slots = program_.image->relocations;
    const auto function_in = [&](size_t slot) {
      const bool is_code = slots[slot].target && program_.is_code_at(*slots[slot].target);
      return is_code ? program_.atom_at(*slots[slot].target) : no_atom;
    };
    std::vector<uint32_t> functions;
    for (const uint32_t table : tables()) {
      const uint64_t start = program_.address_of(table);
      const size_t first = std::ranges::lower_bound(slots, start, {}, &Relocation::address) - slots.begin();
      const size_t end =
          std::ranges::lower_bound(slots, start + program_.atoms[table].size, {}, &Relocation::address) -
          slots.begin();
      // An atom may run on into something that nothing points to; a table has no gaps.
      for (size_t run = first, slot = first + 1; slot <= end; ++slot) {
        if (slot < end && function_in(slot) != no_atom &&
            slots[slot].address - slots[slot - 1].address == program_.image->pointer_size)
          continue;
        std::vector<uint32_t> members;
        for (; run < slot; ++run) members.push_back(function_in(run));
        std::erase(members, no_atom);
        if (std::ranges::any_of(members, [&](uint32_t each) { return returns_kernel(each); }))
          add_code(members, functions);
      }
    }
    return functions;
  }

  std::vector<uint32_t> tables() const {
    std::vector<uint32_t> holders;
    for (const auto& [function, outcome] : outcomes_) {
      if (outcome.kernels.empty()) continue;
      std::ranges::copy_if(referrers_[function], std::back_inserter(holders),
                           [&](uint32_t each) { return !program_.is_code(each); });
    }
    return sorted_set(std::move(holders));
  }

  template <typename Probe>
  std::vector<ProbeOutcome> probe_all(const std::vector<uint32_t>& functions, size_t batch_size,
                                      Probe probe) const {
    std::vector<ProbeOutcome> outcomes(functions.size());
    workers_.for_each((functions.size() + batch_size - 1) / batch_size, [&](size_t batch) {
      Prober prober(program_, step_limit_);
      for (size_t i = batch * batch_size; i < std::min(functions.size(), (batch + 1) * batch_size); ++i) {
        outcomes[i] = probe(prober, functions[i]);
      }
    });
    return outcomes;
  }

  // False if there was nothing new to try.
  bool call_all(std::vector<uint32_t> functions) {
    functions = sorted_set(std::move(functions));
    std::erase_if(functions, [&](uint32_t each) { return outcomes_.contains(each); });
    std::vector<ProbeOutcome> outcomes =
        probe_all(functions, functions_per_interpreter,
                  [](Prober& prober, uint32_t each) { return prober.call(each); });
    for (size_t i = 0; i < functions.size(); ++i) {
      returns_kernel_[functions[i]] = !outcomes[i].kernels.empty();
      outcomes_[functions[i]] = std::move(outcomes[i]);
    }
    return !functions.empty();
  }

  // A table's slot and its relocation.
  uint64_t slot_bytes(uint32_t table) const {
    const Image& image = *program_.image;
    const auto first =
        std::ranges::lower_bound(image.relocations, program_.address_of(table), {}, &Relocation::address);
    return image.pointer_size + (first == image.relocations.end() ? 0 : first->record.size);
  }

  void collect_called(Instance& runtime) const {
    for (const auto& [function, outcome] : outcomes_) {
      if (outcome.ran_out_of_steps) note_run_cut_short(runtime, false);
      const auto builds_it = [&, wrapper = function](uint32_t callee) {
        return callee != wrapper && returns_kernel(callee);
      };
      if (outcome.kernels.empty() || std::ranges::any_of(outcome.callees, builds_it)) continue;
      if (is_left_over(function)) continue;
      Registration& kernel = runtime.registrations.emplace_back(outcome.kernels.front());
      for (const uint32_t referrer : referrers_[function]) {
        kernel.removable.edges.push_back({referrer, function});
        if (!program_.is_code(referrer)) kernel.removable.site_bytes += slot_bytes(referrer);
      }
    }
    // A table starts with a function that returns no kernel. One that did not return was not understood.
    for (const uint32_t function : table_neighbours()) {
      const auto found = outcomes_.find(function);
      runtime.complete &= found != outcomes_.end() && found->second.returned;
      if (found != outcomes_.end() && found->second.ran_out_of_steps)
        note_run_cut_short(runtime, found->second.kernels.empty());
    }
  }

  // These kernels get no edges, and so count as staying.
  void explore_the_rest(const std::vector<uint32_t>& seeds, Instance& runtime) const {
    std::vector<uint32_t> functions = seeds;
    if (!runtime.registrations.empty()) {
      functions.clear();
      std::ranges::set_intersection(seeds, builder_users(), std::back_inserter(functions));
    }
    const auto is_read = [&](uint32_t each) { return returns_kernel(each); };
    std::erase_if(functions, is_read);
    for (const uint32_t function : std::vector(functions)) {
      constexpr size_t most_callers = 4;
      if (referrers_[function].size() <= most_callers) add_code(referrers_[function], functions);
    }
    functions = sorted_set(std::move(functions));
    std::erase_if(functions, [&](uint32_t each) { return is_read(each) || has_lost_its_start(each); });

    const auto explore = [&](Prober& prober, uint32_t each) { return prober.explore(each, is_read); };
    for (ProbeOutcome& outcome : probe_all(functions, functions_per_interpreter / 16, explore)) {
      if (outcome.ran_out_of_steps) note_run_cut_short(runtime, false);
      std::ranges::move(outcome.kernels, std::back_inserter(runtime.registrations));
    }
  }

  const Program& program_;
  unsigned step_limit_;
  Workers& workers_;
  Adjacency referrers_;
  std::vector<bool> returns_kernel_;  // per atom
  std::map<uint32_t, ProbeOutcome> outcomes_;
};

// A registry refuses a kernel twice, so a repeat is one kernel seen through two functions. One of them may
// have run on past a call that never returns, into the next: so of those that were called, the last is the
// true one.
void drop_repeats(std::vector<Registration>& kernels) {
  const auto name_of = [](const Registration& each) {
    return std::tie(each.op, each.provider, each.first_version, each.last_version);
  };
  const auto has_unread_types = [](const Registration& each) {
    return std::ranges::any_of(each.types, [](const auto& constraint) { return constraint.second.empty(); });
  };
  const auto is_explored_whole = [&](const Registration& each) {
    return each.removable.edges.empty() && !has_unread_types(each);
  };
  std::ranges::reverse(kernels);
  std::ranges::stable_sort(kernels, [&](const Registration& a, const Registration& b) {
    return std::pair(identity(a), a.removable.edges.empty()) <
           std::pair(identity(b), b.removable.edges.empty());
  });
  std::vector<Registration> distinct;
  for (auto kernel = kernels.begin(); kernel != kernels.end(); ++kernel) {
    const auto namesakes = std::ranges::equal_range(kernels, name_of(*kernel), {}, name_of);
    // Types that hang on an argument are unread in a plain call, and known from exploring the caller.
    const bool is_repeat = has_unread_types(*kernel) ? std::ranges::any_of(namesakes, is_explored_whole)
                                                     : kernel != kernels.begin() &&
                                                           identity(*kernel) == identity(*std::prev(kernel));
    if (!is_repeat) distinct.push_back(*kernel);
  }
  kernels = std::move(distinct);
}

}  // namespace

void read_onnxruntime_kernels(const Program& program, Instance& runtime, Workers& workers) {
  if (!runtime.version) runtime.version = version_near(program, exports_ending(program, {"OrtGetApiBase"}));
  if (!runtime.version)
    runtime.version = version_near(program, users_of_text(program, "Current ORT Version is"));
  KernelSearch(program, runtime.step_limit, workers).run(runtime);
  drop_repeats(runtime.registrations);
  // They are registered only if MLAS has a block size for them. On arm64 that takes a flag that no release
  // for Android is built with.
  const Image& image = *program.image;
  const bool has_blocks = image.cpu == Cpu::x86_64 || (image.cpu == Cpu::arm64 && !image.has_android_note);
  for (Registration& kernel : runtime.registrations)
    kernel.is_dormant = !has_blocks && kernel.op.domain == "com.microsoft.nchwc";
  add_onnxruntime_cuts(program, runtime.registrations);
}

}  // namespace tare
