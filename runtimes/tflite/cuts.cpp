// A kernel is unregistered by skipping two calls of the resolver: the one that adds it, and the one that
// fetches it. The first must go; the second only makes the kernel's code unreachable.
#include "runtimes/tflite/cuts.h"

#include <algorithm>
#include <set>

#include "analyzer/cpu/target.h"
#include "analyzer/support/sorted_set.h"

namespace tare {
namespace {

bool can_skip_call(const Program& program, uint64_t site) {
  const Image& image = *program.image;
  return site != 0 && !program.target->skip_call(image.bytes_at(image.code_address(site)), site).empty();
}

// The calls that stay whatever is wanted: those that add an unknown op, or an op that also has another such
// call or one that cannot be skipped.
std::set<uint64_t> fixed_calls(const Program& program, std::span<const Addition> additions) {
  std::set<uint64_t> sites;
  std::set<OpId> ops;
  for (size_t before = SIZE_MAX; before != sites.size() + ops.size();) {
    before = sites.size() + ops.size();
    for (const Addition& addition : additions) {
      if (addition.op && !ops.contains(*addition.op) && !sites.contains(addition.site) &&
          can_skip_call(program, addition.site)) {
        continue;
      }
      sites.insert({addition.site, addition.getter_site});
      if (addition.op) ops.insert(*addition.op);
    }
  }
  return sites;
}

}  // namespace

std::map<OpId, Removable> find_tflite_cuts(const Program& program, std::span<const Addition> additions) {
  const std::set<uint64_t> fixed = fixed_calls(program, additions);
  std::map<OpId, Removable> ops;
  for (const Addition& addition : additions) {
    if (!addition.op) continue;
    Removable& op = ops[*addition.op];
    if (!fixed.contains(addition.site)) op.cuts.emplace_back(SkipCall{addition.site});
    if (!addition.has_kernel) continue;
    std::vector<uint64_t> kernel = addition.functions;
    kernel.push_back(addition.variable);
    op.needs.insert(op.needs.end(), kernel.begin(), kernel.end());
    op.structures.push_back({addition.variable, addition.variable + uint64_t{kernel_function_count} *
                                                                        program.image->pointer_size});
    if (addition.getter_site == 0) {
      for (const uint64_t address : kernel)
        op.follow_ups.emplace_back(IgnoreAddress{program.address_of(addition.resolver), address});
    } else if (!fixed.contains(addition.getter_site) && can_skip_call(program, addition.getter_site)) {
      op.follow_ups.emplace_back(SkipCall{addition.getter_site});
    }
  }
  for (auto& [name, op] : ops) op.needs = sorted_set(std::move(op.needs));
  return ops;
}

}  // namespace tare
