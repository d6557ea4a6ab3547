// Runs a function of a library in a model of the machine, to see what it builds. Nothing runs natively.
//
// The model is exact where it can be, and says "unknown" elsewhere: fresh memory, arguments that were not
// given, and the results of imports and instructions that it has no rule for. A function that branches on
// something unknown, traps or runs too long is abandoned: it returns an unknown value, and its caller goes
// on. So a detour through logging or protobuf costs only what depends on it.
#pragma once

#include <array>
#include <functional>
#include <set>
#include <unordered_map>
#include <vector>

#include "analyzer/emulator/lifter.h"
#include "analyzer/emulator/memory.h"
#include "analyzer/support/limits.h"

namespace tare {

// A call, or a jump that may be a tail call.
struct Transfer {
  uint64_t from;
  uint64_t to;
  bool is_call;
};

struct Invocation {
  uint64_t function = 0;
  std::vector<Value> arguments;
  std::optional<uint64_t> result_address;    // where to put a returned struct
  uint64_t most_steps = default_step_limit;  // another step limit scales it
  // Takes both ways at each unknown branch of the function itself, instead of giving up there.
  bool explores = false;
  // If it says no, the target is treated as a function that returned an unknown value.
  std::function<bool(const Transfer&)> should_enter;
  std::function<void(const Transfer&, Value result)> on_return;
};

class Interpreter;

// Carries out a call to an import, or else leaves its result unknown. False if the import never returns.
using ImportModel = std::function<bool(Interpreter&)>;

ImportModel model_of_import(std::string_view name);

// Whether all that the import does is modelled, or only frees memory.
bool is_understood_import(std::string_view name);

class Interpreter {
 public:
  explicit Interpreter(const Image& image, unsigned step_limit = default_step_limit);

  // The function's result, or nothing if it was abandoned. Variables and the heap last from run to run.
  std::optional<Value> run(const Invocation& invocation);
  uint64_t steps_of_last_run() const { return steps_; }
  // Whether the last run, or a callee in it, used up its steps.
  bool ran_out_of_steps() const { return ran_out_of_steps_; }
  // How many functions of the last run were abandoned, apart from those that should_enter refused. A way
  // that ends in a trap, or at a branch that was explored before, does not count.
  unsigned abandoned_functions() const { return abandoned_functions_; }

  Memory& memory() { return memory_; }
  const CallingConvention& convention() const { return convention_; }

  // For use at the entry of a function: in should_enter, or in the model of an import.
  Value argument(unsigned index);
  void set_argument(unsigned index, Value value);
  Value float_argument();
  void set_result(Value first, Value second = {});
  Value& float_result() { return values_[convention_.float_result]; }

 private:
  using Values = std::array<Value, 256>;

  struct Frame {
    Transfer call;
    uint64_t return_address;
    Value stack_pointer;  // before the call
    std::array<Value, 20> preserved;
    uint64_t steps_at_entry;
  };
  // The way not taken at an unknown branch.
  struct Fork {
    uint64_t address;
    Values values;
  };

  // Each gives the address to go on at.
  uint64_t run_block(const Block& block);
  uint64_t call(const Transfer& transfer, uint64_t return_address);
  uint64_t go_to(const Transfer& transfer);

  uint64_t return_to(uint64_t address);
  uint64_t leave_function(Value first, Value second);
  uint64_t pass_over();
  uint64_t abandon();
  uint64_t abandon_branch();

  std::optional<uint64_t> stack_argument(unsigned index) const;
  bool fork(const Block& block, uint64_t other_way);
  void forget_result(const Step& step);
  void push_frame(const Transfer& transfer, uint64_t return_address);

  Lifter lifter_;
  Memory memory_;
  const CallingConvention& convention_;
  unsigned step_limit_;
  Values values_;
  std::unordered_map<const Symbol*, ImportModel> import_models_;

  // The state of one run.
  const Invocation* invocation_ = nullptr;
  std::vector<Frame> frames_;
  std::vector<Fork> forks_;
  std::set<uint64_t> forked_branches_;
  uint64_t steps_ = 0;
  bool ran_out_of_steps_ = false;
  unsigned abandoned_functions_ = 0;
};

}  // namespace tare
