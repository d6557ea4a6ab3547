// A declarable op is a class under sd::ops (nd4j::ops up to 1.0.0-beta6), which an initialiser creates and
// registers. The JNI library links against those classes, so even a stripped library exports them all.
// Pruning therefore leaves the class, and makes the method that runs it fail: Java then throws an exception
// that names the op.
#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "analyzer/cpu/target.h"
#include "analyzer/ml/clues.h"
#include "analyzer/ml/initialisers.h"
#include "analyzer/support/sorted_set.h"
#include "runtimes/nd4j/mangled_names.h"
#include "runtimes/nd4j/runtime.h"
#include "runtimes/nd4j/types.h"

namespace tare {
namespace {

using Ops = std::map<std::string_view, Registration>;

Ops find_ops(const Program& program) {
  constexpr uint8_t kernel_failure = 50;  // an sd::Status
  Ops ops;
  for (const Symbol& symbol : program.image->dynamic_symbols) {
    const auto is_method = [&](std::string_view part) {
      return symbol.name.find(part) != std::string_view::npos;
    };
    if (!symbol.exported || !(is_method("18validateAndExecuteE") || is_method("12invokeHelperE"))) continue;
    const std::string_view name = name_under_ops(symbol.name);
    if (name.empty() || is_op_machinery(name)) continue;
    const uint32_t method = program.atom_at(symbol.address);
    const uint64_t entry = method == no_atom ? symbol.address : program.entry_of(method);
    const std::string failing = program.target->return_constant(entry, kernel_failure);
    if (method != no_atom && as_text(program.bytes_of(method)).starts_with(failing)) continue;
    ops[name].op.name = name;
    if (method == no_atom) continue;
    Removable& removable = ops[name].removable;
    std::ranges::copy(replace_function(program, entry, failing), std::back_inserter(removable.cuts));
    removable.needs.push_back(program.address_of(method));
  }
  return ops;
}

// Each exported atom's op; null for an export that is no op's.
using Owners = std::unordered_map<uint32_t, Registration*>;

// An op's exports go when it goes, though its initialiser leads to only some of them.
Owners claim_exports(const Program& program, Ops& ops) {
  Owners owners;
  for (const Symbol& symbol : program.image->dynamic_symbols) {
    const uint32_t atom = symbol.exported && symbol.located ? program.atom_at(symbol.address) : no_atom;
    if (atom == no_atom) continue;
    const auto op = ops.find(name_under_ops(symbol.name));
    owners.emplace(atom, op == ops.end() ? nullptr : &op->second);
    if (op != ops.end()) op->second.removable.edges.push_back({atom, atom});
  }
  return owners;
}

// The ops that `start` leads to through the PLT, the GOT or a hidden function.
std::vector<Registration*> ops_behind(const Program& program, const Owners& owners, uint32_t start) {
  constexpr int most_hops = 5;
  std::vector<Registration*> found;
  std::vector<uint32_t> atoms{start};
  std::unordered_set<uint32_t> seen;
  for (int hop = 0; hop < most_hops; ++hop) {
    std::vector<uint32_t> next;
    for (const uint32_t atom : atoms) {
      if (!seen.insert(atom).second) continue;
      if (const auto owner = owners.find(atom); owner == owners.end()) {
        next.insert(next.end(), program.uses[atom].begin(), program.uses[atom].end());
      } else if (owner->second != nullptr) {
        found.push_back(owner->second);
      }
    }
    atoms = std::move(next);
  }
  return found;
}

}  // namespace

void read_nd4j_kernels(const Program& program, Instance& runtime, Workers& /*workers*/) {
  Ops ops = find_ops(program);
  const Owners owners = claim_exports(program, ops);
  for (const uint32_t initialiser : initialisers_of(program)) {
    for (const uint32_t used : program.uses[initialiser]) {
      for (Registration* op : ops_behind(program, owners, used))
        op->removable.edges.push_back({initialiser, used});
    }
  }
  for (auto& [name, op] : ops) {
    op.removable.edges = sorted_set(std::move(op.removable.edges));
    runtime.registrations.push_back(std::move(op));
  }
  map_nd4j_types(program, runtime);
}

}  // namespace tare
