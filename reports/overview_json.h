#pragma once

#include "advisor/overview.h"
#include "reports/json.h"

namespace tare {

Json overview_json(const Overview& overview);

}  // namespace tare
