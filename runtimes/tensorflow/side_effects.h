// An initialiser may go only if it does nothing but register. This watches a run of one for anything else.
#pragma once

#include "analyzer/emulator/interpreter.h"
#include "analyzer/program/program.h"

namespace tare {

class SideEffects {
 public:
  SideEffects(const Program& program, Interpreter& interpreter);

  // Before each run. It resets the interpreter's memory.
  void start();
  // For each call that is no part of a registration. False if it is to be passed over.
  bool should_enter(const Transfer& transfer);
  // After the run: whether it was followed to its end, and left every variable as it was.
  bool were_absent(unsigned excused_functions = 0) const;

 private:
  Interpreter& interpreter_;
  const Program& program_;
  uint32_t stream_setup_;
  bool has_unknown_call_ = false;
};

// Whether it leads to another function, rather than to a label or through a stub of the PLT.
bool enters_function(const Program& program, const Transfer& transfer);

// The cut for each entry of .init_array that leads to this function.
std::vector<Cut> drop_initialiser(const Program& program, uint32_t function);

}  // namespace tare
