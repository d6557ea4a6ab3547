#include "runtimes/onnxruntime/runtime.h"
#include "slimmer/verify/benchmark_tool.h"

namespace tare {

const BenchmarkTool onnxruntime_benchmark{
    .figures = {{"", "Average inference time cost:", &DeviceTiming::mean_nanoseconds, unit::milliseconds},
                {"", "Average inference time cost total:", &DeviceTiming::mean_nanoseconds,
                 unit::milliseconds},
                {"", "First inference time cost:", &DeviceTiming::first_nanoseconds, unit::milliseconds},
                {"", "Session creation time cost:", &DeviceTiming::load_nanoseconds, unit::seconds},
                {"", "Peak working set size:", &DeviceTiming::memory_bytes, 1}},
    .run_start = "Session creation time cost:"};

}  // namespace tare
