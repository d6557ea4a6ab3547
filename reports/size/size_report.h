#pragma once

#include <string>

#include "advisor/size/breakdown.h"
#include "reports/format/document.h"

namespace tare {

Document size_document(const Breakdown& breakdown, const BreakdownRequest& request);
std::string size_json(const Breakdown& breakdown, const BreakdownRequest& request,
                      const std::vector<Diagnostic>& diagnostics);

}  // namespace tare
