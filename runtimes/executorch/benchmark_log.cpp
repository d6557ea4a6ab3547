#include "runtimes/executorch/runtime.h"
#include "slimmer/verify/benchmark_tool.h"

namespace tare {

const BenchmarkTool executorch_benchmark{
    .figures = {{"Model executed successfully", ") in", &DeviceTiming::mean_nanoseconds, unit::milliseconds}},
    .run_count = "executed successfully"};

}  // namespace tare
