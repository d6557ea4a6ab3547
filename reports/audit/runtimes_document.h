#pragma once

#include "advisor/overview/overview.h"
#include "reports/format/document.h"

namespace tare {

// The audit's part on each runtime: a row for each ABI, then the details of one.
Document runtimes_document(const Inventory& inventory, const Advice& advice, const Overview& overview,
                           bool shows_all);

// The ML libraries whose ops are not mapped, with their sizes and model files.
Document other_stacks_document(const Inventory& inventory);

}  // namespace tare
