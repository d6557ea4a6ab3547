#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "advisor/needs/signs.h"
#include "analyzer/analyze.h"
#include "analyzer/elf/prune_note.h"
#include "slimmer/repack/repack.h"
#include "slimmer/verify/verify.h"

namespace tare {

struct PruneRequest {
  AnalysisRequest analysis;  // with one input
  std::string output;
  bool drops_pages = false;
  Features drop;
  bool verifies = true;
  Job job{.threads = 2};  // the settings of the runs that verify
  std::optional<SigningKey> key;
  std::function<void(const std::string&)> on_progress;
};

struct PruneOutcome {
  std::string path;
  std::string abi;
  std::string runtime;
  uint64_t old_bytes = 0;
  uint64_t new_bytes = 0;
  uint64_t old_download_bytes = 0;
  uint64_t new_download_bytes = 0;
  PruneNote note;
  bool changed = false;
  std::vector<std::string> verified_models;  // those whose outputs were identical in every run
  std::vector<std::string> not_run;          // the runs that could be done without, and why
  std::optional<size_t> looked_up_ops;       // how many the loaded library was asked for, in place of a model
};

struct PruneResult {
  InputKind kind = InputKind::other;
  uint64_t old_bytes = 0;
  uint64_t new_bytes = 0;
  std::vector<PruneOutcome> libraries;
  std::optional<RepackResult> package;  // if one was written anew
  std::optional<Verification> verification;
  std::vector<std::string> warnings;
  std::vector<std::string> refusals;  // if there is any, nothing was written
  std::vector<Sign> signs;            // of more models, if they are among the reasons
};

// Throws Error for bad usage, or an input that cannot be read.
PruneResult prune(const PruneRequest& request, Workers& workers);

}  // namespace tare
