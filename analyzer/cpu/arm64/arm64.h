// What this folder's target.cpp gathers. Target says what each does.
#pragma once

#include "analyzer/cpu/target.h"

namespace tare {

void scan_arm64(const CodeRange& code, std::vector<Reference>& references);
void scan_arm64_widely(const CodeRange& code, const Surroundings& around, std::vector<Reference>& references);
unsigned lift_arm64(const cs_insn& instruction, bool is_thumb, StepWriter& out);
CallingConvention arm64_convention();
std::string arm64_returning(uint64_t entry, uint8_t value);
std::string arm64_tail_call(const TailCall& call);
std::string arm64_checked_call(uint64_t entry, uint64_t callee, uint32_t refused);
std::string arm64_call(uint64_t site, uint64_t callee);
std::string settle_arm64_branch(Bytes instruction, bool is_taken);
std::string_view skip_arm64_call(Bytes code, uint64_t site);

}  // namespace tare
