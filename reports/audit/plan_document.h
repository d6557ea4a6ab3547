// How large the app is today, how small it can get, and what to type.
#pragma once

#include "advisor/overview/overview.h"
#include "reports/format/document.h"

namespace tare {

// Nothing if there is no action.
Document plan_document(const Overview& overview);

}  // namespace tare
