#pragma once

#include <string>

#include "advisor/budgets/checks.h"
#include "advisor/diff/diff.h"
#include "reports/format/document.h"

namespace tare {

// `most_rows` limits each list, and each level of a tree; 0 shows all.
Document diff_document(const Diff& diff, unsigned most_rows);
// `most_rows` limits only the trees, whose rest is summed into one row.
std::string diff_json(const Diff& diff, const Checks& checks, unsigned most_rows);

}  // namespace tare
