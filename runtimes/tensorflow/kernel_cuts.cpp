#include "runtimes/tensorflow/kernel_cuts.h"

#include <algorithm>

#include "analyzer/cpu/target.h"
#include "analyzer/support/sorted_set.h"

namespace tare {

KernelCutter::KernelCutter(const Program& program) : program_(program), user_counts_(program.atoms.size()) {
  for (uint32_t atom = 0; atom < program.atoms.size(); ++atom) {
    if (program.section_of(atom).role == SectionRole::records) continue;
    for (const uint32_t used : program.uses[atom]) {
      if (used != atom && user_counts_[used] < 2) ++user_counts_[used];
    }
  }
}

void KernelCutter::add_cuts(const KernelTrace& kernel, Removable& removable) const {
  const Image& image = *program_.image;
  const auto is_private = [&](uint64_t site) { return user_counts_[program_.atom_at(site)] == 1; };
  const uint64_t site = kernel.call_sites.back();
  removable.needs = sorted_set(kernel.factories);
  if (kernel.factories.empty() || !std::ranges::all_of(kernel.call_sites, is_private) ||
      program_.target->skip_call(image.bytes_at(image.code_address(site)), site).empty())
    return;
  removable.cuts = {SkipCall{site}};
  for (const uint64_t call : kernel.call_sites) {
    const uint32_t caller = program_.atom_at(call);
    for (const uint32_t used : program_.uses[caller]) {
      if (std::ranges::count(kernel.factories, program_.address_of(used)) != 0)
        removable.follow_ups.emplace_back(
            IgnoreAddress{program_.address_of(caller), program_.address_of(used)});
    }
  }
}

}  // namespace tare
