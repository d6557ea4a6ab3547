// What this folder's target.cpp gathers. Target says what each does.
#pragma once

#include "analyzer/cpu/target.h"

namespace tare {

void scan_arm(const CodeRange& code, std::vector<Reference>& references);
void scan_arm_widely(const CodeRange& code, const Surroundings& around, std::vector<Reference>& references);
bool ends_arm_flow(const CodeRange& code, const Surroundings& around);
unsigned lift_arm(const cs_insn& instruction, bool is_thumb, StepWriter& out);
CallingConvention arm_convention();
std::string arm_returning(uint64_t entry, uint8_t value);
std::string thumb_tail_call(const TailCall& call);
std::string_view skip_arm_call(Bytes code, uint64_t site);

// Whether the function that starts here is in the ARM instruction set rather than Thumb.
bool looks_like_arm(Bytes code, uint64_t address);

}  // namespace tare
