#pragma once

#include <functional>
#include <string>
#include <vector>

#include "analyzer/support/limits.h"
#include "analyzer/support/workers.h"
#include "slimmer/verify/launch.h"
#include "slimmer/verify/verification.h"

namespace tare {

struct VerifyRequest {
  std::string original;  // a library, a package or a folder
  std::string slim;
  std::vector<std::string> models;       // besides those in `original`
  std::vector<std::string> slim_models;  // none, or one in place of each of `models`
  std::vector<std::string> abis;
  std::vector<std::string> optimizations;  // "xnnpack" and levels; no level means every level
  bool compares_with_lost_xnnpack =
      false;                           // the original's run with it stands against the slim one's without
  std::vector<std::string> classpath;  // JARs and AARs; with any, the models also run through JNI
  std::vector<std::string> spares;     // libraries and archives with what the runtime needs beside it
  double tolerance = 1e-4;
  bool exact = false;
  Limits limits;
  Job job{.threads = 2, .timed_runs = 20};              // the settings that all runs share
  std::function<void(const std::string&)> on_progress;  // called from any thread
};

// Runs every model on the original and the slim libraries, each in a child process. Throws Error for a file
// that cannot be read, or a request with nothing to compare.
Verification verify(const VerifyRequest& request, Workers& workers);

}  // namespace tare
