#pragma once

#include "slimmer/runner/runner.h"

// The names of TfLiteType's values, in order. LiteRT 2 keeps their numbers.
extern const char tflite_type_names[];

// Runs every signature of the job's model through LiteRT 2's own API, on the CPU.
void run_compiled_model(const struct Job* job);
