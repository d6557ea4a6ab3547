#pragma once

#include "analyzer/package/app.h"
#include "reports/format/document.h"

namespace tare {

// One line on what a device downloads; nothing if that is just the input's own figure.
Document devices_document(const std::vector<App>& apps);

// Each app's manifest and modules, then the files by type and the code by package.
Document contents_document(const Inventory& inventory, const std::vector<App>& apps, bool shows_all);

// Nothing for a single file.
Document largest_entries_document(const Inventory& inventory);

}  // namespace tare
