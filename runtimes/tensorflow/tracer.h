// TensorFlow registers a kernel in a static initialiser, as
//   OpKernelRegistrar(Name("Add").Device("CPU").TypeConstraint("T", DT_FLOAT).Build(), "BinaryOp<...>",
//   factory)
// This runs an initialiser and notes those calls. In a stripped library they have no names, so a builder's
// method is known by its arguments alone: an object, and a word. Methods are not run, which spares protobuf.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "analyzer/emulator/interpreter.h"
#include "analyzer/program/program.h"
#include "runtimes/tensorflow/side_effects.h"

namespace tare {

struct BuilderCall {
  uint64_t method;
  std::string word;
  std::vector<int> type_codes;  // what the further arguments would mean to TypeConstraint; empty if nothing
};

struct KernelTrace {
  // In order. The first few may belong to another object that had the builder's place on the stack.
  std::vector<BuilderCall> calls;
  std::string device;
  std::string kernel_class;
  std::vector<Edge> edges;  // to the factory and the class's name
  std::vector<uint64_t> factories;
  // The calls from the initialiser down to the outermost that serves this kernel alone, which is the last.
  std::vector<uint64_t> call_sites;
  unsigned time_of_device = 0;
};

struct InitialiserTrace {
  std::vector<KernelTrace> kernels;
  bool finished = false;
  bool ran_out_of_steps = false;
  bool does_nothing_else = false;
};

// The device that an imported variable such as tensorflow::DEVICE_CPU names; empty for any other symbol.
std::string_view device_of_import(const Symbol& symbol);

// One for each thread.
class KernelTracer {
 public:
  // With `watches_effects`, each initialiser runs on fresh variables.
  KernelTracer(const Program& program, unsigned step_limit, bool watches_effects);

  InitialiserTrace trace(uint64_t initialiser);

 private:
  using Text = std::pair<uint64_t, std::string>;  // with its address

  struct Frame {
    uint64_t call_site;
    unsigned time;
    std::optional<uint64_t> result = {};  // to give in place of the callee's own
  };
  struct Method {
    size_t depth;
    uint64_t object;
    uint64_t word;
    unsigned abandoned_before;
  };

  bool should_enter(const Transfer& transfer);
  void on_return(const Transfer& transfer, Value returned);

  bool enters_from_method(const Transfer& transfer, bool is_tiny);
  bool begin_method(const Transfer& transfer);
  void forget_unregistered_definition(const Transfer& transfer);
  bool end_kernel(const Transfer& transfer);
  bool model_c_import(std::string_view name, const Transfer& transfer);
  void add_kernel(uint64_t builder, Text name, uint64_t factory, const Transfer& transfer);
  void give(uint64_t result);

  std::vector<int> type_codes();
  uint64_t number(unsigned argument) { return interpreter_.argument(argument).number().value_or(0); }
  std::optional<Text> string_view_at(unsigned argument);
  void find_functions(uint64_t pointer, int hops, std::vector<uint32_t>& functions);

  const Program& program_;
  Interpreter interpreter_;
  Memory& memory_;
  std::optional<SideEffects> effects_;

  // The state of one run.
  unsigned time_ = 0;  // in calls
  unsigned abandoned_in_methods_ = 0;
  std::vector<Frame> frames_;
  std::optional<Method> method_;              // the one being passed over
  std::map<uint64_t, KernelTrace> builders_;  // by address
  std::map<uint64_t, uint64_t> builder_of_definition_;
  std::optional<uint64_t> built_;  // the definition that Build() has just returned
  InitialiserTrace result_;
};

}  // namespace tare
