// ND4J has no API that runs a model: DL4J does that, in Java. See templates/JniDriver.java.
#include "runtimes/nd4j/runtime.h"
#include "slimmer/verify/runner.h"
#include "slimmer/verify/tensor.h"

namespace tare {
namespace {

void add_shapes(const Model& /*model*/, Job& job) {
  job.settings.emplace_back("seed", std::to_string(job.seed));
  for (const GivenInput& input : job.inputs) {
    if (input.shape) job.settings.emplace_back("shape " + input.name, shape_text(*input.shape));
    if (input.array || !input.fill.empty()) job.settings.emplace_back("values", input.name);
  }
}

}  // namespace

const Runner nd4j_runner{
    .entry_point = "execCustomOp2",
    .add_settings = add_shapes,
    .java_classes = {{"org/deeplearning4j/nn/multilayer/MultiLayerNetwork.class", "deeplearning4j-nn"},
                     {"org/nd4j/linalg/cpu/nativecpu/CpuBackend.class", "nd4j-native"},
                     {"org/nd4j/linalg/cpu/nativecpu/bindings/linux-x86_64/libjnind4jcpu.so",
                      "nd4j-native:linux-x86_64"},
                     {"org/bytedeco/openblas/linux-x86_64/libopenblas.so.0", "openblas:linux-x86_64"}},
    .runs_only_from_java = true};

}  // namespace tare
