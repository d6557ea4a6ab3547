#pragma once

#include "advisor/advice.h"
#include "reports/document.h"

namespace tare {

// The audit's part on each runtime: a row for each ABI, then the details of one.
Document runtimes_document(const Inventory& inventory, const Advice& advice, bool shows_all);

}  // namespace tare
