// Compilers make a switch into any mix of comparisons, bit tests and tables, so its shape is not matched.
// Each value is followed from the load instead. A way that only unwanted values take is closed: its branch is
// settled, or its table entry copied from a refused value's. A value is then followed again, and unless it
// now ends in the refusal, it counts as wanted. Wanted values thus run exactly the instructions that they
// did.
#include "analyzer/emulator/switches.h"

#include <algorithm>
#include <map>

namespace tare {
namespace {

struct Patches {
  std::map<uint32_t, uint32_t> branches;     // where each settled one now always goes
  std::map<uint64_t, RedirectCase> entries;  // by address
  std::map<uint64_t, uint32_t> entry_targets;
};

struct Path {
  std::vector<uint32_t> instructions;        // the last is where nothing more is known
  std::map<uint32_t, AddressRange> entries;  // that each jump through a table read
  bool is_refused = false;
  bool has_calls = false;
};

class Switch {
 public:
  Switch(const Program& program, const Flow& flow, const SwitchQuery& query, uint32_t load)
      : program_(program), flow_(flow), query_(query), load_(load) {}

  void drop_cases(DroppedCases& dropped, std::set<Flow::Way>& closed, std::set<uint32_t>& passed) {
    const Path last = follow(query_.value_count - 1, {});
    if (query_.is_refusal ? !last.is_refused : last.has_calls) return;
    refusal_ = last.instructions.back();
    std::set<uint32_t> ends;
    for (uint32_t value = 0; value < query_.value_count; ++value) {
      const Path& path = paths_.emplace_back(follow(value, {}));
      is_kept_.push_back(path.is_refused || query_.is_wanted(value));
      if (!path.is_refused) ends.insert(path.instructions.back());
    }
    if (ends.size() < query_.fewest_cases) return;
    for (const Path& path : paths_) {
      // What follows its last choice may be the start of another switch.
      const auto last_choice =
          std::find_if(std::next(path.instructions.rbegin()), path.instructions.rend(),
                       [&](uint32_t each) { return flow_.instructions[each].next.size() > 1; });
      passed.insert(last_choice, path.instructions.rend());
    }
    find_decided();

    Patches patches;
    std::set<uint32_t> refused;
    for (bool is_settled = false; !std::exchange(is_settled, true);) {
      patches = plan();
      refused.clear();
      for (uint32_t value = 0; value < query_.value_count; ++value) {
        if (is_kept_[value]) continue;
        const Path path = follow(value, patches);
        if (path.is_refused) {
          refused.insert(value);
        } else if (path.instructions != paths_[value].instructions) {
          is_kept_[value] = true;
          is_settled = false;
        }
      }
    }
    dropped.values.merge(refused);
    apply(patches, dropped.cuts, closed);
  }

 private:
  Path follow(uint32_t value, const Patches& patches) const {
    constexpr size_t most_instructions = 120, most_calls = 2;
    Path path{{load_}};
    Walk walk(program_);
    walk.assume(flow_.instructions[load_], value);
    while (path.instructions.size() < most_instructions) {
      const uint32_t index = path.instructions.back();
      const Flow::Instruction& instruction = flow_.instructions[index];
      const size_t calls = walk.calls.size();
      const std::optional<uint64_t> address = walk.run(instruction);
      std::optional<uint32_t> next = address ? flow_.at(*address) : std::nullopt;
      if (walk.calls.size() != calls) {
        path.is_refused = query_.is_refusal && query_.is_refusal(value, walk.calls);
        if (path.is_refused || walk.calls.size() == most_calls) break;
      }
      if (const auto settled = patches.branches.find(index); settled != patches.branches.end())
        next = settled->second;
      if (next && jumps_through_table(instruction)) {
        path.entries[index] = walk.last_constant;
        if (const auto target = patches.entry_targets.find(walk.last_constant.start);
            target != patches.entry_targets.end())
          next = target->second;
      }
      if (!next && address && !flow_.at(*address) && query_.is_refusal && walk.calls.empty())
        path.is_refused = walk.run_to_call(*address) && query_.is_refusal(value, walk.calls);
      if (!next) break;
      path.instructions.push_back(*next);
    }
    path.has_calls = !walk.calls.empty();
    if (!query_.is_refusal) path.is_refused = !path.has_calls && path.instructions.back() == refusal_;
    return path;
  }

  static bool jumps_through_table(const Flow::Instruction& instruction) {
    return instruction.next.size() > 1 && instruction.steps.back().operation == Operation::jump;
  }

  // The instructions that control reaches only by the paths that were followed, and leaves only by them.
  void find_decided() {
    for (const Path& path : paths_) decided_.insert(path.instructions.begin(), path.instructions.end());
    for (const Path& path : paths_) decided_.erase(path.instructions.back());
    const auto is_open = [&](uint32_t index) {
      const Flow::Instruction& instruction = flow_.instructions[index];
      const auto is_decided = [&](uint32_t previous) { return decided_.contains(previous); };
      // A function that the compiler outlined may change any register.
      if (std::ranges::count(instruction.steps, Operation::call, &Step::operation) != 0) return true;
      return index != load_ &&
             (instruction.is_entry || !std::ranges::all_of(instruction.previous, is_decided));
    };
    for (size_t before = 0; before != decided_.size();) {
      before = decided_.size();
      for (const uint32_t index : std::set(decided_)) {
        if (is_open(index)) decided_.erase(index);
      }
    }
  }

  template <typename Visit>
  void for_each_decision(Visit visit) const {
    for (uint32_t value = 0; value < paths_.size(); ++value) {
      const std::vector<uint32_t>& steps = paths_[value].instructions;
      for (size_t i = 0; i + 1 < steps.size(); ++i) {
        if (decided_.contains(steps[i]) && flow_.instructions[steps[i]].next.size() > 1)
          visit(value, steps[i], steps[i + 1]);
      }
    }
  }

  std::string settled_code(uint32_t branch, uint32_t to) const {
    const Flow::Instruction& instruction = flow_.instructions[branch];
    return program_.target->settle_branch(
        program_.image->bytes_at(instruction.address).first(instruction.size), to != branch + 1);
  }

  Patches plan() const {
    std::map<uint32_t, std::set<uint32_t>> kept_ways;
    std::set<uint64_t> kept_entries;
    std::map<uint32_t, std::pair<AddressRange, uint32_t>> refusing_entries;  // by jump
    for_each_decision([&](uint32_t value, uint32_t from, uint32_t to) {
      if (!is_kept_[value]) return;
      kept_ways[from].insert(to);
      const auto entry = paths_[value].entries.find(from);
      if (entry == paths_[value].entries.end()) return;
      kept_entries.insert(entry->second.start);
      if (paths_[value].is_refused) refusing_entries[from] = {entry->second, to};
    });
    Patches patches;
    for_each_decision([&](uint32_t value, uint32_t from, uint32_t to) {
      const std::set<uint32_t>& kept = kept_ways[from];
      if (kept.empty() || kept.contains(to)) return;
      const auto entry = paths_[value].entries.find(from);
      if (entry == paths_[value].entries.end()) {
        if (!settled_code(from, *kept.begin()).empty()) patches.branches[from] = *kept.begin();
      } else if (refusing_entries.contains(from) && !kept_entries.contains(entry->second.start)) {
        const auto& [other, target] = refusing_entries[from];
        const uint64_t address = entry->second.start;
        patches.entries[address] = {address, other.start, static_cast<uint8_t>(other.end - other.start)};
        patches.entry_targets[address] = target;
      }
    });
    return patches;
  }

  void apply(const Patches& patches, std::vector<Cut>& cuts, std::set<Flow::Way>& closed) const {
    for (const auto& [branch, to] : patches.branches)
      cuts.emplace_back(Overwrite{flow_.instructions[branch].address, settled_code(branch, to)});
    for (const auto& [address, redirect] : patches.entries) cuts.emplace_back(redirect);
    std::set<Flow::Way> shut, open;
    for_each_decision([&](uint32_t value, uint32_t from, uint32_t to) {
      const auto entry = paths_[value].entries.find(from);
      const auto settled = patches.branches.find(from);
      const bool is_shut = entry != paths_[value].entries.end()
                               ? patches.entries.contains(entry->second.start)
                               : settled != patches.branches.end() && settled->second != to;
      (is_shut ? shut : open).emplace(from, to);
    });
    std::ranges::set_difference(shut, open, std::inserter(closed, closed.end()));
  }

  const Program& program_;
  const Flow& flow_;
  const SwitchQuery& query_;
  uint32_t load_;
  std::optional<uint32_t> refusal_;  // where the last value ends
  std::vector<Path> paths_;          // by value
  std::vector<bool> is_kept_;
  std::set<uint32_t> decided_;
};

bool leads_to_choice(const Flow& flow, uint32_t index) {
  constexpr uint32_t most_instructions = 12;
  for (uint32_t each = index; each < std::min<size_t>(index + most_instructions, flow.instructions.size());
       ++each) {
    const std::vector<Step>& steps = flow.instructions[each].steps;
    if (!steps.empty() && steps.back().transfers())
      return each != index && steps.back().operation == Operation::jump_if;
  }
  return false;
}

}  // namespace

DroppedCases drop_cases(const Program& program, const Flow& flow, const SwitchQuery& query) {
  DroppedCases dropped;
  std::set<Flow::Way> closed;
  std::set<uint32_t> passed;  // by the switches so far
  for (uint32_t index = 0; index < flow.instructions.size(); ++index) {
    const std::vector<Step>& steps = flow.instructions[index].steps;
    if (steps.empty() || steps[0].a >= slots::first_vector) continue;
    const bool loads = steps[0].operation == Operation::load;
    const bool may_start =
        query.field_offset
            ? loads && steps[0].width == 4 && steps[0].immediate == *query.field_offset
            : (!loads || steps[0].width == 4) && !passed.contains(index) && leads_to_choice(flow, index);
    if (may_start) Switch(program, flow, query, index).drop_cases(dropped, closed, passed);
  }
  if (closed.empty()) return {};
  for (const AddressRange& range : flow.lost_without(closed)) dropped.cuts.emplace_back(DropCode{range});
  return dropped;
}

}  // namespace tare
