#pragma once

#include "analyzer/inventory.h"
#include "slimmer/verify/place_files.h"
#include "slimmer/verify/verify.h"

namespace tare {

// A library, and the model that it is to run.
struct Side {
  const Library& library;
  const LibraryFile& file;
  const Model& model;
  const ModelFile& model_file;
};

// Why a run of the original library did not end well.
Obstacle obstacle_in(const Run& original);

// Adds one model's checks to `comparison`: its ops first, from the machine code, and then its runs.
void check_model(const Side& original, const Side& slim, const VerifyRequest& request,
                 Comparison& comparison);

}  // namespace tare
