#include "runtimes/all.h"

#include "runtimes/files.h"

// One line for each folder. The first runtime that recognises a library or an op list names it. So each comes
// before those that it is built from, and ExecuTorch after those whose lists hold C++ names.
// clang-format off
#define TARE_RUNTIMES(each) \
  each(tensorflow)          \
  each(tflite)              \
  each(flex)                \
  each(nd4j)                \
  each(onnxruntime)         \
  each(executorch)          \
  each(tvm)
// clang-format on

#define TARE_DECLARE(name) extern const Runtime name##_runtime;
#define TARE_ADDRESS(name) &name##_runtime,

namespace tare {

TARE_RUNTIMES(TARE_DECLARE)

RuntimeCatalogue all_runtimes() {
  static constexpr const Runtime* runtimes[] = {TARE_RUNTIMES(TARE_ADDRESS)};
  return {runtimes, runtime_file};
}

}  // namespace tare
