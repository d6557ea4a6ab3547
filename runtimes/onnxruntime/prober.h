#pragma once

#include <functional>
#include <vector>

#include "analyzer/program/program.h"
#include "runtimes/onnxruntime/kernel_def.h"

namespace tare {

// What running one function showed.
struct ProbeOutcome {
  bool returned = false;
  bool ran_out_of_steps = false;
  std::vector<Registration> kernels;
  std::vector<uint32_t> callees;  // at any depth
};

// An interpreter, with the two ways of getting ONNX Runtime's kernels out of a function.
class Prober {
 public:
  Prober(const Program& program, unsigned step_limit)
      : program_(program), interpreter_(*program.image, step_limit), reader_(interpreter_) {}

  // For a function that takes nothing and returns one kernel.
  ProbeOutcome call(uint32_t function);

  // For one that builds kernels along the way. It does not enter the functions that are already read.
  ProbeOutcome explore(uint32_t function, const std::function<bool(uint32_t)>& is_already_read);

 private:
  void forget_unfinished_run();
  std::optional<KernelDef> read_create_info(uint64_t address);
  std::vector<Registration> kernels_handed_on(uint32_t function, uint64_t argument,
                                              const std::function<bool(uint32_t)>& is_already_read);

  const Program& program_;
  Interpreter interpreter_;
  KernelDefReader reader_;
  bool exploring_ran_out_ = false;
};

}  // namespace tare
