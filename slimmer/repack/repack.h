#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/package/kinds.h"
#include "analyzer/support/limits.h"
#include "analyzer/support/workers.h"
#include "slimmer/repack/signing.h"

namespace tare {

struct RepackRequest {
  std::string package;
  std::string replacements;  // a folder of <abi>/<library> and models/<entry path>
  std::string output;
  std::optional<SigningKey> key;
  bool force = false;              // write the package even if a check says that it will not work
  bool accepts_converted = false;  // the app can load a converted model under its old name
  Limits limits;
};

struct ReplacedEntry {
  std::string path;
  uint64_t old_bytes = 0;
  uint64_t new_bytes = 0;
};

struct RepackResult {
  InputKind kind = InputKind::other;
  uint64_t old_bytes = 0;
  uint64_t new_bytes = 0;
  std::vector<ReplacedEntry> replaced;
  bool signature_dropped = false;
  bool is_signed = false;
  std::vector<std::string> warnings;
  std::vector<std::string> failures;  // if there is any, nothing was written
};

// Throws Error for bad usage, or an input that cannot be read.
RepackResult repack(const RepackRequest& request, Workers& workers);

}  // namespace tare
