// Predicts what a rebuild saves. A registration is a reference, so a build without it is the library's
// program with that reference cut, and the saving is whatever can no longer be reached. Kernels share much of
// their code, so a set of ops is always priced as a whole: the costs of single ops do not add up.
#pragma once

#include <vector>

#include "advisor/savings/library_advice.h"
#include "analyzer/program/mark.h"

namespace tare {

// What a build without some kernels leaves out.
struct Removal {
  std::vector<bool> is_removed;  // per atom
  uint64_t bytes = 0;
};

class KernelPrices {
 public:
  // `library` has a program, and outlives this.
  KernelPrices(const Library& library, std::span<const uint32_t> exports);

  // `kept` has a flag for each registration.
  Removal remove_all_but(const std::vector<bool>& kept);

  std::vector<OpCost> costs(const std::vector<OpCoverage>& ops);

  // For each atom, the one op in `ops` that alone needs it, `shared` if several do, and `core` otherwise.
  static constexpr uint32_t core = UINT32_MAX;
  static constexpr uint32_t shared = UINT32_MAX - 1;
  std::vector<uint32_t> op_of_each_atom(const std::vector<OpCoverage>& ops);

  // The atoms beyond the core that these registrations reach.
  std::vector<uint32_t> reached_by(std::span<const size_t> registrations);

 private:
  const Program& program_;
  const std::vector<Registration>& registrations_;
  Liveness core_;                       // with no kernel registered
  std::vector<uint32_t> kernel_atoms_;  // all that the registrations add to it
};

// The library's download size once `removal` is made, given its size with only `earlier`, a part of it, made.
uint64_t download_after(const Library& library, const Removal& removal, const Removal& earlier,
                        uint64_t earlier_download, Workers& workers);

}  // namespace tare
