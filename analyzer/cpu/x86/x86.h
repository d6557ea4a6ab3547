// What this folder's target.cpp gathers. Target says what each does.
#pragma once

#include "analyzer/cpu/target.h"

namespace tare {

void scan_x86_64(const CodeRange& code, std::vector<Reference>& references);
void scan_x86(const CodeRange& code, std::vector<Reference>& references);
void scan_x86_64_widely(const CodeRange& code, const Surroundings& around,
                        std::vector<Reference>& references);
void scan_x86_widely(const CodeRange& code, const Surroundings& around, std::vector<Reference>& references);
bool ends_x86_flow(const CodeRange& code, const Surroundings& around);
bool has_x86_64_data(Bytes code);
bool is_x86_padding(Bytes bytes);
void lift_x86(const cs_insn& instruction, unsigned word_size, StepWriter& out);
CallingConvention x86_64_convention();
CallingConvention x86_convention();
std::string x86_returning(uint64_t entry, uint8_t value);
std::string x86_64_tail_call(const TailCall& call);
std::string x86_tail_call(const TailCall& call);
std::string x86_64_checked_call(uint64_t entry, uint64_t callee, uint32_t refused);
std::string x86_call(uint64_t site, uint64_t callee);
std::string settle_x86_branch(Bytes instruction, bool is_taken);
std::string_view skip_x86_call(Bytes code, uint64_t site);

}  // namespace tare
