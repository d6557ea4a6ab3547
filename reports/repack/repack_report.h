#pragma once

#include <string>

#include "reports/format/document.h"
#include "slimmer/repack/repack.h"

namespace tare {

// What the user must know of the new package's signature, if anything.
std::optional<Text> signing_note(const RepackResult& result);

Document repack_document(const RepackRequest& request, const RepackResult& result);
std::string repack_json(const RepackRequest& request, const RepackResult& result);

}  // namespace tare
