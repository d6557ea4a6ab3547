#pragma once

#include "analyzer/ml/runtime.h"

namespace tare {

// For use_runtimes().
RuntimeCatalogue all_runtimes();

}  // namespace tare
