#pragma once

#include "advisor/overview/overview.h"
#include "reports/format/json.h"

namespace tare {

Json overview_json(const Overview& overview);

}  // namespace tare
