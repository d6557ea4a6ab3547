#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "analyzer/program/program.h"
#include "analyzer/runtimes/runtime.h"

namespace tare {

// All that the analyzer needs to know of one runtime.
struct RuntimeReader {
  // Its name, features and, if that is plain to see, version; nothing if the library does not hold it.
  std::optional<Runtime> (*recognise)(const Image& image);
  // Adds the registrations, in any order. Called only for a CPU whose code can be read. It may set the
  // feature "no kernels", for a library that is complete without any.
  void (*map_kernels)(const Program& program, Runtime& runtime, Workers& workers);
  // Runtimes that it is built from, and that are therefore not looked for in the same library.
  std::array<std::string_view, 2> built_from = {};
};

// For a run that used up its steps. Under the default limit or a higher one, that is nearly always a loop
// with nothing to do with kernels, so it counts only if the reader saw it registering some.
inline void note_run_cut_short(Runtime& runtime, bool was_registering) {
  if (!was_registering && runtime.step_limit >= default_step_limit) return;
  runtime.complete = false;
  runtime.ran_out_of_steps = true;
}

extern const RuntimeReader tflite_reader;
extern const RuntimeReader onnxruntime_reader;
extern const RuntimeReader tensorflow_reader;
extern const RuntimeReader flex_reader;
extern const RuntimeReader nd4j_reader;
extern const RuntimeReader executorch_reader;
extern const RuntimeReader tvm_reader;

}  // namespace tare
