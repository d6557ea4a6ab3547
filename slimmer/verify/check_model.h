#pragma once

#include "analyzer/inventory.h"
#include "slimmer/verify/java.h"
#include "slimmer/verify/place_files.h"
#include "slimmer/verify/verify.h"

namespace tare {

// A library, and the model that it is to run.
struct Side {
  const Library& library;
  const LibraryFile& file;
  const Model& model;
  const ModelFile& model_file;
  std::vector<std::pair<std::string, std::string>> settings;  // besides the job's
};

// Why a run of the original library did not end well.
Obstacle obstacle_in(const Run& original);

// How the runs of one pair of libraries are made.
struct RunPlan {
  const VerifyRequest& request;
  const JavaDriver* java;  // null for no run through JNI
  Workers& workers;
  std::string java_obstacle;  // why `java` is null, for a runtime that needs it

  // For `count` parts of a comparison, which are joined in order. Runs that are timed must not overlap.
  void add_parts(size_t count, Comparison& whole, const std::function<void(size_t, Comparison&)>& make) const;
};

// Adds one model's checks to `comparison`: its ops first, from the machine code, and then its runs.
void check_model(const Side& original, const Side& slim, const RunPlan& plan, Comparison& comparison);

}  // namespace tare
