#pragma once

#include <set>
#include <string>

#include "analyzer/ml/model.h"

namespace tare {

// An --ops file, in any of its forms. A plain list of names is tried first as those of the `likely` runtimes.
// Throws Error with the cause.
Model read_op_list(const std::string& path, Bytes bytes, const std::set<const Runtime*>& likely = {});

}  // namespace tare
