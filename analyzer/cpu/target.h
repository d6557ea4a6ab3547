// All that differs between CPUs. Each has a folder beside this file, which fills in one Target.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include <string>
#include "analyzer/cpu/reference.h"
#include "analyzer/cpu/steps.h"
#include "analyzer/elf/address_set.h"

struct cs_insn;  // NOLINT(readability-identifier-naming): Capstone's

namespace tare {

// A function, or a stretch of code between two.
struct CodeRange {
  Bytes bytes;
  uint64_t address = 0;
  bool is_one_function = false;  // if so, jumps that stay inside it are left out

  uint64_t offset_table = 0;  // the GOT's address, from which 32-bit x86 counts

  bool holds(uint64_t target) const { return target - address < bytes.size(); }
  bool wants_jump_to(uint64_t target) const { return !is_one_function || !holds(target); }
};

// What is known of the whole library once all its code has been scanned.
struct Surroundings {
  const Image& image;
  AddressSet starts;  // of its functions, variables and constants
  AddressRange code;  // from its first instruction to its last
};

// How a CPU's functions call each other.
struct CallingConvention {
  std::vector<Slot> arguments;  // the rest are on the stack
  Slot result;
  Slot second_result;
  Slot stack_pointer;
  std::optional<Slot> link;            // holds the return address; none if that is pushed
  std::optional<Slot> result_address;  // for a returned struct; none if that is the first argument
  std::vector<Slot> preserved;         // across a call
  std::optional<Slot> float_argument;  // none if it is passed as an integer is
  Slot float_result;
};

struct DirectCall {
  unsigned size;
  uint64_t target;
};

// Both `entry` and `callee` have the Thumb bit.
struct TailCall {
  uint64_t entry;
  uint64_t callee;
  uint8_t number;
  uint64_t address;
};

// For a CPU that tare cannot read, the functions with no default are null.
struct Target {
  unsigned pointer_size = 8;

  // Scanning.

  // Appends the references of the instructions, in their order, without a disassembler. It aims at the exact
  // set, and may miss one where a compiler did something rare.
  void (*scan)(const CodeRange&, std::vector<Reference>&) = nullptr;
  // Appends whatever else the code may refer to, in any order. It may name addresses that are never used.
  void (*scan_widely)(const CodeRange&, const Surroundings&, std::vector<Reference>&) = nullptr;
  // Whether its last instruction, before any padding, surely does not lead on to the next.
  bool (*ends_flow)(const CodeRange&, const Surroundings&) = nullptr;
  bool (*is_padding)(Bytes) = nullptr;
  // A pointer to the function that starts here.
  uint64_t (*pointer_to)(Bytes, uint64_t) = [](Bytes, uint64_t address) { return address; };
  // Whether this is the start of a PLT that has an unwind record.
  bool (*starts_stub_table)(Bytes) = [](Bytes) { return false; };
  // Whether the address of code that this instruction forms is a switch's case, and no function.
  bool (*forms_switch_base)(Bytes) = [](Bytes) { return false; };

  // An entry of these may cover several functions, and an exception table starts with the distance to its
  // personality routine.
  bool has_arm_unwind_tables = false;
  bool tables_count_from_got = false;  // jump tables do, as well as from their own start
  bool leaves_relaxed_slots = false;   // a linker that makes a load from the GOT needless keeps its slot
  // GCC's code may reach a slot from the start of the GOT. Whether this use of a slot may be of that kind.
  bool (*may_index_got)(Bytes) = nullptr;

  // Lifting, for the emulator.

  int capstone_architecture = 0;
  int capstone_mode = 0;
  std::optional<int> capstone_thumb_mode;  // for code at an odd address
  // Writes the steps of one instruction, and gives how many of the next it makes conditional. One that it
  // does not know makes its result unknown.
  unsigned (*lift)(const cs_insn&, bool is_thumb, StepWriter&) = nullptr;
  // `code` has at least five bytes.
  std::optional<DirectCall> (*read_direct_call)(Bytes code, uint64_t address) = nullptr;
  CallingConvention (*convention)() = nullptr;

  // Patching.

  // What stands for the call at `site`, which has the Thumb bit, once it is skipped: a no-op of the same
  // length, or a return for a tail call. Empty if there is no such call, as for a conditional one.
  std::string_view (*skip_call)(Bytes code, uint64_t site) = nullptr;
  // A whole function that returns this number. `entry` has the Thumb bit.
  std::string (*return_constant)(uint64_t entry, uint8_t value) = nullptr;
  // A whole function that hands a number and an address on to another. It takes two arguments or more itself.
  std::string (*tail_call)(const TailCall&) = nullptr;
  // The start of a function that calls another with its own arguments and returns the result, unless that is
  // the number of a bit of `refused`. It then runs on, as it was entered. For 64-bit CPUs, as is the next.
  std::string (*checked_call)(uint64_t entry, uint64_t callee, uint32_t refused) = nullptr;
  std::string (*direct_call)(uint64_t site, uint64_t callee) = nullptr;
  // A whole function that returns null, and stores -2 where its fourth argument points, unless that is null.
  std::string_view failing_function;
  // What stands for a conditional branch once it always goes one way, in the same length. Empty for any other
  // instruction. Null for a CPU whose code may have data in it.
  std::string (*settle_branch)(Bytes instruction, bool is_taken) = nullptr;
  uint32_t trap = 0;           // what dead code is filled with, at addresses that divide by four
  uint8_t last_trap_byte = 0;  // in place of its highest, where live code follows
};

extern const Target arm64_target, arm_target, x86_64_target, x86_target;

const Target& target_of(Cpu cpu);

}  // namespace tare
