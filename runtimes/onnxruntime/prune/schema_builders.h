#pragma once

#include <map>
#include <string>
#include <vector>

#include "analyzer/program/cut.h"
#include "analyzer/program/program.h"

namespace tare {

// By an op's name, the cuts that unregister every schema of that name, in all domains and versions. An op is
// left out unless they all can go: a model would otherwise get an older version's meaning.
std::map<std::string, std::vector<Cut>> find_schema_cuts(const Program& program);

}  // namespace tare
