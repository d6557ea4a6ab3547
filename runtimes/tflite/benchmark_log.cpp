#include "runtimes/tflite/runtime.h"
#include "slimmer/verify/benchmark_tool.h"

namespace tare {

const BenchmarkTool tflite_benchmark{
    .figures = {
        {"Inference timings in us:", "Inference (avg):", &DeviceTiming::mean_nanoseconds, unit::microseconds},
        {"Inference timings in us:", "First inference:", &DeviceTiming::first_nanoseconds,
         unit::microseconds},
        {"Inference timings in us:", "Init:", &DeviceTiming::load_nanoseconds, unit::microseconds},
        {"footprint", "overall=", &DeviceTiming::memory_bytes, unit::mebibytes},
        // Early versions began the line as TensorFlow's tool does.
        {"Average inference timings in us:", "Inference:", &DeviceTiming::mean_nanoseconds,
         unit::microseconds}}};

}  // namespace tare
