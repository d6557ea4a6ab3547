// A jump table is read by running the check of its bounds, and the jump, for each index in turn. A jump with
// no such check must be a plain call in tail position, or nothing is claimed of the function.
#include "analyzer/emulator/flow.h"

#include <algorithm>

#include "analyzer/emulator/walk.h"
#include "analyzer/support/sorted_set.h"

namespace tare {
namespace {

using Instruction = Flow::Instruction;

const Step* transfer_in(const Instruction& instruction) {
  const bool has_one = !instruction.steps.empty() && instruction.steps.back().transfers();
  return has_one ? &instruction.steps.back() : nullptr;
}

bool does(const Instruction& instruction, Operation operation) {
  return std::ranges::count(instruction.steps, operation, &Step::operation) != 0;
}

bool may_fall_through(const Instruction& instruction) {
  return does(instruction, Operation::skip_if) ||
         !(does(instruction, Operation::jump) || does(instruction, Operation::call_return));
}

std::optional<uint64_t> direct_target(const Instruction& instruction) {
  const Step& jump = instruction.steps.back();
  if (jump.a == slots::immediate) return jump.immediate;
  const auto source = std::ranges::find_if(instruction.steps, [&](const Step& step) {
    return step.operation == Operation::move && step.result == jump.a && step.a == slots::immediate;
  });
  return source != instruction.steps.end() ? std::optional(source->immediate) : std::nullopt;
}

void link(Flow& flow, uint32_t from, uint32_t to) {
  if (std::ranges::count(flow.instructions[from].next, to) != 0) return;
  flow.instructions[from].next.push_back(to);
  flow.instructions[to].previous.push_back(from);
}

// Its target is a pointer as it was loaded or passed, where a table's is worked out.
bool is_tail_call(const Flow& flow, uint32_t jump) {
  Slot source = flow.instructions[jump].steps.back().a;
  for (uint32_t index = jump;; --index) {
    const std::vector<Step>& steps = flow.instructions[index].steps;
    for (size_t i = steps.size(); i-- > 0;) {
      const Step& step = steps[i];
      if (!step.has_result() || step.result != source) continue;
      if (step.operation != Operation::move) return step.operation == Operation::load && step.width == 8;
      source = step.a;
    }
    if (flow.instructions[index].previous != std::vector{index - 1}) return false;
  }
}

// The check is the last comparison, and nothing but it may lead to the jump.
bool link_table(const Program& program, Flow& flow, uint32_t jump) {
  constexpr uint32_t most_cases = 1024, longest_prelude = 12;
  const std::vector<Instruction>& code = flow.instructions;
  uint32_t check = jump;
  for (; !does(code[check], Operation::compare); --check) {
    if (code[check].previous != std::vector{check - 1} || code[check].is_entry ||
        does(code[check], Operation::call))
      return false;
  }
  uint32_t first = check;
  while (check - first < longest_prelude && code[first].previous == std::vector{first - 1} &&
         !does(code[first - 1], Operation::call))
    --first;
  Walk prelude(program);
  for (uint32_t index = first; index < check; ++index) prelude.run(code[index]);

  bool has_case = false;
  for (uint32_t value = 0; value < most_cases; ++value) {
    Walk walk = prelude;
    if (!walk.assume(code[check], value)) return false;
    std::optional<uint64_t> next = code[check].address;
    uint32_t index = check;
    for (; index <= jump && next == code[index].address; ++index) next = walk.run(code[index]);
    if (!next) return false;
    if (index <= jump) return has_case;
    const std::optional<uint32_t> target = flow.at(*next);
    // Clang points the cases that cannot occur at the function's end, and GCC the unlikely at its cold part.
    const AddressRange body{code.front().address, code.back().address + code.back().size};
    if (!target && (body.holds(*next) || (*next != body.end && !program.is_code_at(*next)))) return false;
    if (target) link(flow, jump, *target);
    has_case = true;
  }
  return false;
}

bool add_entry(Flow& flow, uint64_t address) {
  const std::optional<uint32_t> index = flow.at(address);
  if (index) flow.instructions[*index].is_entry = true;
  return index.has_value();
}

std::optional<Flow> read_flow(const Program& program, Decoder& decoder, const UnwindRecord& function,
                              const std::vector<uint64_t>& entries) {
  Flow flow;
  const AddressRange body{function.address, function.address + function.size};
  for (uint64_t address = body.start; address < body.end; address += flow.instructions.back().size) {
    Instruction& instruction = flow.instructions.emplace_back(Instruction{address});
    instruction.size = decoder.decode(program.image->bytes_at(address), address, instruction.steps).size;
    if (instruction.size == 0) return std::nullopt;
  }
  auto call_sites = read_call_sites(*program.image, function);
  if (!call_sites || flow.instructions.empty()) return std::nullopt;
  flow.call_sites = std::move(*call_sites);
  for (const CallSite& site : flow.call_sites) {
    if (!add_entry(flow, site.landing_pad)) return std::nullopt;
  }
  // One that is no instruction's start was misread.
  for (const uint64_t address : entries) {
    if (add_entry(flow, address)) flow.entries.push_back(*flow.at(address));
  }

  std::vector<uint32_t> indirect;
  for (uint32_t index = 0; index < flow.instructions.size(); ++index) {
    const Instruction& instruction = flow.instructions[index];
    if (may_fall_through(instruction) && index + 1 < flow.instructions.size()) link(flow, index, index + 1);
    const Step* transfer = transfer_in(instruction);
    if (transfer == nullptr ||
        (transfer->operation != Operation::jump && transfer->operation != Operation::jump_if))
      continue;
    const std::optional<uint64_t> target = direct_target(instruction);
    if (!target) indirect.push_back(index);
    if (!target || !body.holds(*target)) continue;
    if (!flow.at(*target)) return std::nullopt;
    link(flow, index, *flow.at(*target));
  }
  for (const uint32_t jump : indirect) {
    if (!is_tail_call(flow, jump) && !link_table(program, flow, jump)) return std::nullopt;
  }
  return flow;
}

std::vector<bool> reachable_in(const Flow& flow, const std::set<Flow::Way>& closed) {
  std::vector<bool> is_reached(flow.instructions.size());
  for (std::vector<uint32_t> pending = flow.entries; !pending.empty();) {
    const uint32_t index = pending.back();
    pending.pop_back();
    if (is_reached[index]) continue;
    is_reached[index] = true;
    const Instruction& instruction = flow.instructions[index];
    for (const uint32_t next : instruction.next) {
      if (!closed.contains({index, next})) pending.push_back(next);
    }
    // The rows are in order.
    const auto site = std::ranges::upper_bound(flow.call_sites, instruction.address, {},
                                               [](const CallSite& each) { return each.range.end; });
    if (site != flow.call_sites.end() && site->range.holds(instruction.address))
      pending.push_back(*flow.at(site->landing_pad));
  }
  return is_reached;
}

}  // namespace

std::optional<uint32_t> Flow::at(uint64_t address) const {
  const auto found = std::ranges::lower_bound(instructions, address, {}, &Instruction::address);
  if (found == instructions.end() || found->address != address) return std::nullopt;
  return found - instructions.begin();
}

std::vector<AddressRange> Flow::lost_without(const std::set<Way>& closed) const {
  const std::vector<bool> before = reachable_in(*this, {});
  // What no known way reaches, such as padding, is left alone, and so is whatever it could lead to.
  Flow cautious = *this;
  for (uint32_t index = 0; index < instructions.size(); ++index) {
    if (!before[index] && !instructions[index].steps.empty()) cautious.entries.push_back(index);
  }
  const std::vector<bool> after = reachable_in(cautious, closed);
  std::vector<AddressRange> lost;
  for (uint32_t index = 0; index < instructions.size(); ++index) {
    if (!before[index] || after[index]) continue;
    const uint64_t start = instructions[index].address;
    if (lost.empty() || lost.back().end != start) lost.push_back({start, start});
    lost.back().end += instructions[index].size;
  }
  return lost;
}

std::vector<std::optional<Flow>> read_flows(const Program& program, std::span<const uint64_t> functions) {
  const std::vector<UnwindRecord>& records = program.image->unwind_records;
  std::vector<std::optional<Flow>> flows(functions.size());
  if (program.target->settle_branch == nullptr || functions.empty()) return flows;
  std::vector<const UnwindRecord*> bounds;
  std::vector<std::vector<uint64_t>> entries;
  for (const uint64_t function : functions) {
    const auto record = std::ranges::lower_bound(records, function, {}, &UnwindRecord::address);
    bounds.push_back(record != records.end() && record->address == function ? &*record : nullptr);
    entries.push_back({function});
  }
  // Such as a cold part's way back, or that of a linker's patch for an erratum.
  for (const Reference& reference : program.references) {
    if (reference.encoding == Encoding::table_entry || reference.target < functions.front()) continue;
    const size_t index = std::ranges::upper_bound(functions, reference.target) - functions.begin() - 1;
    if (bounds[index] == nullptr) continue;
    const AddressRange body{functions[index], functions[index] + bounds[index]->size};
    if (body.holds(reference.target) && !body.holds(reference.site))
      entries[index].push_back(reference.target);
  }
  Decoder decoder(program.image->cpu);
  for (size_t i = 0; i < functions.size(); ++i) {
    if (bounds[i] != nullptr)
      flows[i] = read_flow(program, decoder, *bounds[i], sorted_set(std::move(entries[i])));
  }
  return flows;
}

}  // namespace tare
