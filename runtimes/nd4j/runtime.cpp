#include "runtimes/nd4j/runtime.h"

#include <algorithm>

#include "analyzer/ml/clues.h"
#include "runtimes/nd4j/types.h"

namespace tare {
namespace {

std::optional<Instance> recognise(const Image& image) {
  if (!has_export_starting(image, {"_ZN2sd3ops13OpRegistrator", "_ZN4nd4j3ops13OpRegistrator"}))
    return std::nullopt;
  Instance runtime{.features = {feature::cxx}};
  if (has_export_starting(image, {"_ZN11arm_compute"})) runtime.features.insert(feature::armcompute);
  return runtime;
}

}  // namespace

const Runtime nd4j_runtime{.name = "nd4j",
                           .title = "ND4J",
                           .library_words = {"nd4j"},
                           .recognise = recognise,
                           .read_kernels = read_nd4j_kernels,
                           .group_by_types = group_by_nd4j_types,
                           .formats = {&dl4j_format, &samediff_format},
                           .vocabulary = &nd4j_vocabulary,
                           .read_op_list = read_nd4j_log,
                           .needs = &nd4j_needs,
                           .savings = &nd4j_savings,
                           .rules = &nd4j_rules,
                           .recipe = &nd4j_recipe,
                           .runner = &nd4j_runner};

}  // namespace tare
