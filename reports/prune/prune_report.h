#pragma once

#include <string>

#include "reports/format/document.h"
#include "slimmer/prune/prune.h"

namespace tare {

Document prune_document(const PruneRequest& request, const PruneResult& result);
std::string prune_json(const PruneRequest& request, const PruneResult& result);

}  // namespace tare
