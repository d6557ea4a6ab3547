#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "advisor/needs/signs.h"
#include "analyzer/analyze.h"
#include "analyzer/elf/prune_note.h"
#include "slimmer/prune/package_sizes.h"
#include "slimmer/repack/repack.h"
#include "slimmer/verify/verify.h"

namespace tare {

struct PruneRequest {
  AnalysisRequest analysis;  // with one input
  std::string output;
  bool shrinks = true;
  std::optional<int> min_sdk;          // where no app's manifest says
  std::vector<std::string> libraries;  // the file names to limit it to
  Features drop;
  bool verifies = true;
  Job job{.threads = 2};               // the settings of the runs that verify
  std::vector<std::string> classpath;  // JARs and AARs with the Java classes that the input lacks
  std::vector<std::string> spares;     // as for verify
  std::filesystem::path cache;         // a folder; empty for none
  std::optional<SigningKey> key;
  std::function<void(const std::string&)> on_progress;  // called from any thread
};

// The runs through a runtime's Java classes.
struct JniOutcome {
  std::vector<std::string> verified_models;
  std::vector<std::string> not_run;  // why not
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
  bool is_moved = false;                     // its code has new addresses
  std::vector<std::string> verified_models;  // those that passed every run
  Verdict outputs = Verdict::not_run;   // the worst of those runs; less than identical only without XNNPACK
  std::vector<std::string> not_run;     // the runs that could be done without, and why
  std::optional<size_t> looked_up_ops;  // how many the loaded library was asked for, in place of a model
  std::optional<JniOutcome> jni;        // if it has a Java binding, and was verified
  bool is_cached = false;               // the runs were those of an earlier time
};

struct PruneResult {
  InputKind kind = InputKind::other;
  PackageSizes before;  // only its bytes, unless the output was written
  PackageSizes after;
  std::vector<PruneOutcome> libraries;
  std::optional<RepackResult> package;  // if one was written anew
  std::optional<Verification> verification;
  std::vector<std::string> warnings;
  std::vector<std::string> refusals;  // if there is any, nothing was written
  std::vector<Sign> signs;            // of more models, if they are among the reasons
  bool is_cached = false;             // the output itself was
};

// Throws Error for bad usage, or an input that cannot be read.
PruneResult prune(const PruneRequest& request, Workers& workers);

}  // namespace tare
