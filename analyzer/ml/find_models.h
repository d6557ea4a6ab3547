#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/ml/model.h"
#include "analyzer/support/bytes.h"
#include "analyzer/support/diagnostic.h"
#include "analyzer/support/limits.h"

namespace tare {

struct ZipArchive;

// The models that a file is or embeds, recognised by content; usually none. Never throws: a model that
// cannot be parsed comes back with readable == false, and a diagnostic gives the cause. Quick on other files.
std::vector<Model> find_models(const std::string& path, Bytes bytes, std::vector<Diagnostic>& diagnostics,
                               const Limits& limits = {});

// The model that an archive is as a whole, if it is one. Never throws, like find_models().
std::optional<Model> find_archived_model(const std::string& path, const ZipArchive& archive,
                                         std::vector<Diagnostic>& diagnostics, const Limits& limits = {});

}  // namespace tare
