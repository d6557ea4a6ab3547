// ONNX Runtime's type reduction: which limits a config may state, and which kernels they remove.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "advisor/needs/needs.h"

namespace tare {

struct ArgumentLimit {
  bool is_output = false;
  size_t index = 0;
  std::set<std::string> types;  // "tensor(float)"; never empty
};

struct TypeLimit {
  std::vector<ArgumentLimit> arguments;  // empty: the op is not limited
  // For OneHot, whose kernels are selected by all three arguments at once: one type for each.
  std::set<std::vector<std::string>> combinations;
};

// One limit for all versions of the op, since upstream keeps only the last that it reads.
TypeLimit type_limit_of(const Need& need);

// Whether upstream's script keeps this kernel of the limited op.
bool keeps_kernel(const TypeLimit& limit, const Registration& kernel);

}  // namespace tare
