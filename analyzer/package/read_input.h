#pragma once

#include <string>

#include "analyzer/analyze.h"

namespace tare {

// The inventory of one package, directory or bare file, as input 0. Throws Error("<path>: <cause>") if the
// input itself cannot be read.
Inventory read_input(const std::string& path, const AnalysisRequest& request, Workers& workers);

}  // namespace tare
