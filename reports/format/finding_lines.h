// A finding as audit and diff both print it.
#pragma once

#include <string>

#include "advisor/rules/finding.h"
#include "reports/format/document.h"

namespace tare {

// "warning <place>: <message><more> [rule]". `place` may be empty. The first piece is the severity.
Line finding_line(const Finding& finding, const std::string& place, const std::string& more = "");

Line fix_line(const Finding& finding);

}  // namespace tare
