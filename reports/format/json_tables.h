#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "reports/format/document.h"

namespace tare {

// The tables of a JSON report, each under its name as a Heading: whole, exact, and with the JSON's keys.
// `wanted` names them, or is {"all"}; if it is empty, a report gives its `rows` if it has them, or else all.
// Throws Error for a name that the report lacks.
Document json_tables(std::string_view report, const std::vector<std::string>& wanted);

}  // namespace tare
