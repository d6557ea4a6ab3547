// Constants that hold distances to code must be rewritten when it moves, and all other constants must not be.
// A run of words is a jump table if a function takes its address, has the instructions that jump by one, and
// the words lead back into that function. Anything that is nearly so, and any other table of distances to
// functions, stops the move.
#include <map>
#include <set>

#include "analyzer/cpu/retargeter.h"
#include "analyzer/program/movable_code.h"
#include "analyzer/program/passes.h"
#include "analyzer/support/error.h"

namespace tare {
namespace {

class JumpTableFinder {
 public:
  JumpTableFinder(const Program& program, const Liveness& liveness, AddressRange code,
                  const std::vector<bool>& runs_on)
      : program_(program),
        image_(*program.image),
        liveness_(liveness),
        cpu_(*retargeter_of(image_.cpu)),
        code_(code),
        runs_on_(runs_on),
        targets_(image_),
        entries_(image_),
        jump_targets_(image_) {}

  std::vector<JumpTable> find() {
    std::vector<const Reference*> candidates;
    for (const Reference& each : program_.references) {
      if (each.encoding == Encoding::any_in_page) refuse_if_table_is_lost(each);
      if (each.encoding == Encoding::table_entry) continue;
      const bool is_sure = each.certainty == Certainty::sure;
      if (code_.holds(each.target)) {
        if (is_sure) (each.is_jump() ? jump_targets_ : entries_).insert(each.target);
      } else if (is_sure || each.encoding == Encoding::page21) {
        if (is_sure) targets_.insert(each.target);
        if (code_.holds(each.site) && case_at(each.target, each.target)) candidates.push_back(&each);
      }
    }
    for (const Root& root : program_.roots) entries_.insert(root.target);
    for (const Reference* each : candidates) read_table(each->target, each->site);

    std::vector<JumpTable> live;
    for (const auto& [start, table] : tables_) {
      if (!table.is_live) continue;
      const auto next = tables_.upper_bound(start);
      const bool next_follows = next != tables_.end() && next->first == table.end;
      if ((next != tables_.end() && next->first < table.end) || (table.may_go_on && !next_follows))
        throw Error("the end of the jump table at {:#x} is in doubt", start);
      live.push_back({start, table.end});
    }
    refuse_tables_of_functions();
    return live;
  }

 private:
  struct Table {
    uint64_t end = 0;
    bool may_go_on = false;
    bool is_live = false;
  };

  std::optional<uint64_t> case_at(uint64_t table, uint64_t site) const {
    const Bytes bytes = site % 4 == 0 ? image_.bytes_at(site) : Bytes();
    if (bytes.size() < 4) return std::nullopt;
    const uint64_t target = table + load<int32_t>(bytes, 0);
    const bool is_case =
        target >= code_.start && target <= code_.end && target % cpu_.instruction_alignment == 0;
    return is_case ? std::optional(target) : std::nullopt;
  }

  AddressRange function_at(uint64_t address) const {
    uint32_t first = program_.object_at(std::min(address, code_.end - 1));
    uint32_t last = first;
    while (first > 0 && runs_on_[first - 1]) --first;
    while (runs_on_[last]) ++last;
    return {program_.objects[first].start, program_.objects[last].end};
  }

  bool jumps_by_table(AddressRange function) const {
    return cpu_.jumps_by_table(slice(image_.bytes_at(function.start), 0, function.end - function.start));
  }

  bool jumps_into(AddressRange from, AddressRange to) const {
    return std::ranges::any_of(program_.references_from(from), [&](const Reference& each) {
      return each.is_jump() && each.certainty == Certainty::sure && to.holds(each.target);
    });
  }

  // A case that cannot happen may lie just past the end. GCC moves rare ones to a cold part, which nothing
  // calls; `parts` are those of the function that are known so far.
  bool is_case_of(std::vector<AddressRange>& parts, uint64_t target) const {
    const auto holds_it = [&](AddressRange part) { return target >= part.start && target <= part.end; };
    if (std::ranges::any_of(parts, holds_it)) return true;
    const AddressRange own = parts.front();
    const AddressRange other = function_at(target);
    const bool is_part = entries_.contains(other.start)
                             ? !entries_.contains(own.start) && jumps_into(other, own)
                             : target == other.start || jumps_into(own, other) || jumps_into(other, own);
    if (is_part) parts.push_back(other);
    return is_part;
  }

  void read_table(uint64_t start, uint64_t user) {
    std::vector<AddressRange> parts = {function_at(user)};
    Table table{.end = start, .is_live = !liveness_.is_dead(user)};
    std::set<uint64_t> cases;
    bool ends_in_part = false;  // of some other function, so it seems
    for (uint64_t site = start; const auto target = case_at(start, site); site += 4) {
      const bool is_case = is_case_of(parts, *target);
      if (site != start && targets_.contains(site)) {
        table.may_go_on = is_case;
        break;
      }
      if (is_case) cases.insert(*target), table.end = site + 4;
      ends_in_part = !is_case && (ends_in_part || !entries_.contains(function_at(*target).start));
    }
    if (table.end - start < 8) return;
    const bool jumps = std::ranges::any_of(parts, [&](AddressRange part) { return jumps_by_table(part); });
    if (!jumps && cases.size() < 2) return;
    // One number, over and over, is more often a mask than a switch.
    constexpr uint64_t longest_dispatch = 24;
    const bool is_plain =
        cases.size() > 1 || jumps_by_table({user, std::min(user + longest_dispatch, code_.end)});
    if (table.is_live && (!jumps || !is_plain || ends_in_part))
      throw Error("the constants at {:#x} may or may not be a jump table", start);
    Table& known = tables_[start];
    known = {std::max(known.end, table.end), known.may_go_on || table.may_go_on,
             known.is_live || table.is_live};
  }

  void refuse_if_table_is_lost(const Reference& page) const {
    if (!liveness_.is_dead(page.site) && jumps_by_table(function_at(page.site)))
      throw Error("the jump table of the code at {:#x} was not found", uint64_t{page.site});
  }

  bool is_in_jump_table(uint64_t site) const {
    const auto after = tables_.upper_bound(site);
    return after != tables_.begin() && site < std::prev(after)->second.end;
  }

  bool follows_vtable_header(uint64_t first) const {
    const Bytes header = image_.bytes_at(first - 8);
    return header.size() >= 8 && load<int32_t>(header, 0) == 0 &&
           (targets_.contains(first) || targets_.contains(first - 8)) &&
           (load<int32_t>(header, 4) == 0 ||
            image_.relocation_at(first + load<int32_t>(header, 4)) != nullptr);
  }

  // Now and then a number happens to be the distance to a function. But several in a row are no accident, nor
  // is one after a vtable's header that is the only way to its function.
  void refuse_tables_of_functions() const {
    std::map<uint64_t, std::set<uint64_t>> functions_by_table;
    for (const Reference& each : program_.references) {
      if (each.encoding != Encoding::table_entry || !code_.holds(each.target) ||
          each.target % cpu_.instruction_alignment != 0 || is_in_jump_table(each.site) ||
          liveness_.is_dead(each.site))
        continue;
      const Object& function = program_.objects[program_.object_at(each.target)];
      if (function.is_bounded && function.start != each.target) continue;
      const uint64_t table = each.target - load<int32_t>(image_.bytes_at(each.site), 0);
      std::set<uint64_t>& functions = functions_by_table[table];
      const bool is_vtable = follows_vtable_header(table);
      if (is_vtable || function.start == each.target) functions.insert(each.target);
      const bool is_only_way = !entries_.contains(each.target) && !jump_targets_.contains(each.target);
      if (functions.size() >= (is_vtable ? 2 : 3) || (is_vtable && is_only_way))
        throw Error("the constants at {:#x} seem to be distances to functions, as in a relative vtable",
                    table);
    }
  }

  const Program& program_;
  const Image& image_;
  const Liveness& liveness_;
  const Retargeter& cpu_;
  AddressRange code_;
  const std::vector<bool>& runs_on_;
  AddressSet targets_;  // in the data
  AddressSet entries_;  // code that is called, pointed to or exported
  AddressSet jump_targets_;
  std::map<uint64_t, Table> tables_;  // of dead functions too
};

}  // namespace

std::vector<JumpTable> find_jump_tables(const Program& program, const Liveness& liveness, AddressRange code,
                                        const std::vector<bool>& runs_on) {
  return JumpTableFinder(program, liveness, code, runs_on).find();
}

}  // namespace tare
