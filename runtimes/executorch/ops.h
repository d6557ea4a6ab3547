#pragma once

#include <string_view>

namespace tare {

// "aten::add.out". Other tables hold C++ names, so only the aten namespace does without an overload.
bool is_executorch_op_name(std::string_view text);

// ExecuTorch's build has a switch for each of these sets of kernels.
enum class KernelSet {
  primitive,   // part of the runtime itself
  selectable,  // the portable and optimised ones, which an op list chooses from
  quantized,
  llm,
  foreign,  // the app's own, or those of one kind of chip
};

KernelSet kernel_set_of(std::string_view op_name);

}  // namespace tare
