#pragma once

#include "analyzer/program/removable.h"
#include "runtimes/tensorflow/tracer.h"

namespace tare {

// A kernel is unregistered by skipping the call that hands it to the registrar. Its builder still runs, so an
// initialiser goes whole once it has no kernel left.
class KernelCutter {
 public:
  explicit KernelCutter(const Program& program);

  // Leaves the cuts empty if the call may serve more than this initialiser.
  void add_cuts(const KernelTrace& kernel, Removable& removable) const;

 private:
  const Program& program_;
  std::vector<uint8_t> user_counts_;  // per atom, up to 2
};

}  // namespace tare
