#pragma once

#include <map>
#include <optional>
#include <string>

#include "analyzer/emulator/cxx_strings.h"
#include "analyzer/emulator/interpreter.h"
#include "analyzer/ml/instance.h"

namespace tare {

// A KernelDef as it stood at one moment, with its types still as the addresses of their objects.
struct KernelDef {
  Registration header;
  std::map<std::string, std::vector<uint64_t>> constraints;
};

// Reads the KernelDef objects that ONNX Runtime's registering functions leave in an interpreter's memory.
class KernelDefReader {
 public:
  explicit KernelDefReader(Interpreter& interpreter)
      : interpreter_(interpreter), memory_(interpreter.memory()) {}

  // Nothing if the heap block is not a KernelDef. May be called during a run.
  std::optional<KernelDef> read(Memory::Block block);

  // Runs the interpreter, to ask the types for their names. The edges are left empty.
  Registration describe(const KernelDef& definition);

  // For when the memory is reset.
  void forget_types() { type_names_.clear(); }

 private:
  std::optional<Registration> read_header(Memory::Block block, StringLayout layout);
  void read_constraints(Memory::Block block, StringLayout layout, KernelDef& definition);
  std::optional<std::vector<uint64_t>> read_pointers(uint64_t vector);
  std::optional<uint64_t> kind_of(uint64_t type);
  std::optional<uint64_t> element_of(uint64_t type);
  std::string name_of(uint64_t type, int depth = 0);
  std::string name_from_type_info(uint64_t type);

  Interpreter& interpreter_;
  Memory& memory_;
  std::map<uint64_t, std::string> type_names_;
  std::map<uint64_t, unsigned> element_slots_;  // by kind
};

}  // namespace tare
