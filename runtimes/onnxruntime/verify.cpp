#include <fmt/core.h>
#include <algorithm>
#include <protozero/pbf_writer.hpp>

#include "runtimes/onnxruntime/host_recipe.h"
#include "runtimes/onnxruntime/models/schemas.h"
#include "runtimes/onnxruntime/models/types.h"
#include "runtimes/onnxruntime/reduced_builds.h"
#include "runtimes/onnxruntime/runtime.h"
#include "slimmer/verify/runner.h"
#include "slimmer/verify/subjects.h"

namespace tare {
namespace {

// TensorProto's code of a type that the kernel takes there; float's, where it can be.
int input_type(const Registration& kernel, const OnnxParameter& parameter) {
  constexpr int float_code = 1, last_plain_code = 13;
  const auto bound = kernel.types.find(std::string(parameter.constraint));
  for (int code = float_code; code <= last_plain_code; ++code) {
    const std::string type = onnx_tensor_type(code);
    if (bound != kernel.types.end() ? std::ranges::count(bound->second, type) != 0
                                    : onnx_element_type(type) == parameter.only_type)
      return code;
  }
  return float_code;
}

// One node, with inputs of any shape. The field numbers are those of onnx.proto.
std::string onnx_probe(const Registration& kernel, const OnnxSchema& schema) {
  using protozero::pbf_writer;
  const std::string domain = kernel.op.domain == onnx_default_domain ? "" : kernel.op.domain;
  std::string content;
  pbf_writer model(content);
  model.add_int64(1, 7);  // the IR version
  {
    pbf_writer opset(model, 8);
    opset.add_string(1, domain);
    opset.add_int64(2, kernel.first_version);
  }
  {
    pbf_writer graph(model, 7);
    {
      pbf_writer node(graph, 1);
      for (size_t i = 0; i < schema.inputs.size(); ++i) node.add_string(1, fmt::format("x{}", i));
      node.add_string(2, "y");
      node.add_string(4, kernel.op.name);
      node.add_string(7, domain);
    }
    for (size_t i = 0; i < schema.inputs.size(); ++i) {
      pbf_writer input(graph, 11);
      input.add_string(1, fmt::format("x{}", i));
      pbf_writer type(input, 2);
      pbf_writer(type, 1).add_int32(1, input_type(kernel, schema.inputs[i]));
    }
    pbf_writer(graph, 12).add_string(1, "y");
  }
  return content;
}

std::string probe_of(const Library& library, const Registration& kernel) {
  const OnnxSchema* schema = find_onnx_schema(kernel.op, kernel.first_version);
  const bool takes_onnx =
      exports(library, "OrtGetApiBase") && !library.runtime->features.contains(feature::minimal);
  return takes_onnx && schema != nullptr && is_on_cpu(kernel) ? onnx_probe(kernel, *schema) : "";
}

void add_load_format(const Model& model, Job& job) {
  job.settings.emplace_back("session.load_model_format", model.format == &ort_format ? "ORT" : "ONNX");
}

}  // namespace

const Runner onnxruntime_runner{
    .entry_point = "OrtGetApiBase",
    .environment = {{"ORT_DISABLE_TELEMETRY", "1"}},
    .levels = {{"all", all_optimizations}, {"extended", 2}, {"basic", 1}, {"disabled", 0}},
    .has_xnnpack =
        [](const Library& library) {
          return library.runtime && library.runtime->features.contains(feature::xnnpack);
        },
    .add_settings = add_load_format,
    .probe_model = probe_of,
    .may_expand_ops = true,
    .java_classes = {{"ai/onnxruntime/OrtSession.class", "onnxruntime-android"}},
    .check_host = [](const HostRequest& host,
                     Workers& workers) { find_ort_host(host.library, host.sysroots, workers); },
    .remake_recipe = remake_with_host};

}  // namespace tare
