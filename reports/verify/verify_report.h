#pragma once

#include <string>

#include "reports/format/document.h"
#include "slimmer/verify/verification.h"

namespace tare {

Document verify_document(const Verification& verification);
std::string verify_json(const Verification& verification);

// "identical", "within-tolerance", "different", "missing-ops", "failed" or "not-run".
std::string_view name_of(Verdict verdict);

// Empty for none.
Text duration_text(std::optional<uint64_t> nanoseconds);

}  // namespace tare
