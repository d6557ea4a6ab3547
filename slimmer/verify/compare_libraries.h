#pragma once

#include <vector>

#include "slimmer/verify/check_model.h"
#include "slimmer/verify/place_files.h"
#include "slimmer/verify/subjects.h"
#include "slimmer/verify/verify.h"

namespace tare {

// A model, and what the slim library gets in its place: mostly the same.
struct ModelPair {
  const Model* original;
  const Model* slim;
  ModelFile original_file;
  ModelFile slim_file;
  bool named_by_user = false;
};

// Checks each of the models that are for the pair's runtime. Exports and download sizes are left to the
// caller.
Comparison compare_libraries(const LibraryPair& pair, const LibraryFile& original, const LibraryFile& slim,
                             const std::vector<ModelPair>& models, const RunPlan& plan);

// Throws Error if --input or --shape names an input that no model has: it would pass quietly, on seeded
// values.
void check_input_names(const VerifyRequest& request, const Verification& verification);

}  // namespace tare
