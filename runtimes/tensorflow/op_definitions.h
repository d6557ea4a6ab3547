#pragma once

#include <set>
#include <string>
#include <vector>

#include "analyzer/program/cut.h"
#include "analyzer/program/program.h"

namespace tare {

// The cuts that drop each initialiser which only defines ops other than these, or registers gradients.
std::vector<Cut> drop_definitions_but(const Program& program, const std::set<std::string>& ops);

}  // namespace tare
