// The two lists that a slim libnd4j is built from.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "advisor/needs/needs.h"

namespace tare {

// The entries of libnd4j.operations.
std::set<std::string> nd4j_operations(const Needs& needs);

// The entries of libnd4j.datatypes; nothing if some model does not state its types.
std::optional<std::set<std::string>> nd4j_datatypes(const Needs& needs);

inline bool is_verbose_log(const Model& model) {
  return model.is_op_list() && !model.types.empty();
}

}  // namespace tare
