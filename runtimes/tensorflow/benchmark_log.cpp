#include "runtimes/tensorflow/runtime.h"
#include "slimmer/verify/benchmark_tool.h"

namespace tare {

const BenchmarkTool tensorflow_benchmark{
    .figures = {
        {"with stats:", "no stats:", &DeviceTiming::mean_nanoseconds, unit::microseconds},
        {"with stats:", "Warmup:", &DeviceTiming::first_nanoseconds, unit::microseconds},
        {"Initialized session in", "session in", &DeviceTiming::load_nanoseconds, unit::seconds, true}}};

}  // namespace tare
