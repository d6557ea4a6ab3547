#pragma once

#include <string>
#include <vector>

#include "analyzer/analyze.h"

namespace tare {

bool is_elf(Bytes bytes);

// The facts of one ELF file, apart from `input` and its download; with no runtime if the request leaves
// its ABI out. Throws Error with the cause if it is too damaged to read; lesser damage goes to `diagnostics`.
Library read_library(const std::string& path, const Blob& file, const AnalysisRequest& request,
                     Workers& workers, std::vector<Diagnostic>& diagnostics);

}  // namespace tare
