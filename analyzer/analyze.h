#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "analyzer/inventory.h"
#include "analyzer/support/limits.h"
#include "analyzer/support/workers.h"

namespace tare {

struct AnalysisRequest {
  std::vector<std::string> inputs;
  std::vector<std::string> models;    // --model
  std::vector<std::string> op_lists;  // --ops
  std::vector<std::string> abis;      // libraries of other ABIs are left unread; empty means all
  std::string assumed_version;        // of a runtime that does not tell its own
  std::string runtime;                // --runtime
  bool has_all_models = false;        // --all-models
  bool training = false;              // the models are trained on the device too
  bool exact = false;                 // download sizes by zlib at level 9
  bool download_sizes = true;
  bool map_kernels = true;
  bool keep_model_files = false;  // fills Model::file
  bool expects_models = false;    // what a folder lists and does not have was a model, whatever its name
  bool sizes_only = false;        // looks for no model or runtime in a library, and opens static archives
  Limits limits;

  bool wants_abi(const std::string& abi) const { return abis.empty() || std::ranges::count(abis, abi) != 0; }
};

// Reads the inputs and never runs them. Throws Error, naming the file, if one named in the request cannot
// be read at all; a bad file inside a package becomes a diagnostic.
Inventory analyze(const AnalysisRequest& request, Workers& workers);

}  // namespace tare
