#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/ml/op_id.h"
#include "slimmer/verify/device_logs.h"
#include "slimmer/verify/tensor.h"

namespace tare {

// Only the first two pass.
enum class Verdict { identical, within_tolerance, different, missing_ops, failed, not_run };

// Why a check was not run.
enum class Obstacle {
  none,
  no_emulator,              // or no C library or runner for this ABI
  beyond_tare,              // no C API, an input that it cannot make, a file that is absent
  original_refuses_model,   // whatever its inputs
  original_refuses_inputs,  // or crashed or hung on them
  outputs_vary,             // the original's own, from run to run
  slim_side,                // the original ran, and the slim library could not be
};

// One graph of one model, on both libraries; or the whole model, if it did not get that far.
struct Check {
  std::string model;
  std::string slim_model;    // empty if both libraries got the same
  std::string signature;     // empty for a model's only graph
  std::string optimization;  // the optimiser's level, or "xnnpack"
  bool is_through_jni = false;
  Verdict verdict = Verdict::not_run;
  Obstacle obstacle = Obstacle::none;
  std::string message;
  std::vector<OpId> missing_ops;
  std::vector<Tensor> inputs;  // without data
  std::optional<double> largest_difference;
  std::optional<uint64_t> original_nanoseconds;  // the fastest of the timed runs
  std::optional<uint64_t> slim_nanoseconds;

  bool passed() const { return verdict == Verdict::identical || verdict == Verdict::within_tolerance; }
  // " (optimization: all)", or nothing for the plain run.
  std::string variant() const {
    return is_through_jni         ? " (through JNI)"
           : optimization.empty() ? ""
                                  : " (optimization: " + optimization + ")";
  }
  bool is_refused_by_original() const {
    return obstacle == Obstacle::original_refuses_model || obstacle == Obstacle::original_refuses_inputs;
  }
  // The linker alone moves latency by a quarter, and a tenth of a millisecond is lost in the noise.
  bool is_clearly_slower() const {
    return original_nanoseconds &&
           slim_nanoseconds > std::max(*original_nanoseconds * 3 / 2, *original_nanoseconds + 100'000);
  }
};

struct VerifiedLibrary {
  std::string path;
  std::string abi;
  uint64_t bytes = 0;
  uint64_t download_bytes = 0;
  bool emulated = false;
  std::string device;                        // its title, if it ran on one
  std::vector<std::string> unknown_imports;  // to the Android shim
};

struct Comparison {
  std::string runtime;
  VerifiedLibrary original;
  VerifiedLibrary slim;
  std::vector<Check> checks;  // never empty
  std::vector<std::string> warnings;

  bool passed() const { return std::ranges::all_of(checks, &Check::passed); }
};

struct Verification {
  std::vector<Comparison> comparisons;  // empty only if nothing but logs was given
  std::vector<std::string> warnings;
  bool passed = false;  // every check did
  std::vector<DeviceComparison> device_timings;
};

}  // namespace tare
