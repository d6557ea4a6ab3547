#include "slimmer/verify/probe_models.h"

#include <flatbuffers/flatbuffers.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <protozero/pbf_writer.hpp>

#include "analyzer/models/onnx_schemas.h"
#include "analyzer/models/onnx_types.h"
#include "analyzer/models/tflite_op_codes.h"
#include "slimmer/verify/subjects.h"

namespace tare {
namespace {

// TensorFlow Lite looks up every builtin op that a model lists, so that needs no node. A custom op is missed
// only once a node of it is prepared. The slots are those of schema.fbs.
std::string tflite_probe(const Registration& kernel) {
  using Table = flatbuffers::Offset<flatbuffers::Table>;
  constexpr int custom_code = 32, largest_old_code = 127;
  const std::vector<uint8_t> empty_flexbuffer_map = {0, 0, 1, 0, 0, 36, 1};
  const bool is_custom = kernel.op.domain != "builtin";
  const int code = is_custom ? custom_code : tflite_builtin_code(kernel.op.name).value_or(0);

  flatbuffers::FlatBufferBuilder builder;
  const auto slot = [](flatbuffers::voffset_t index) { return flatbuffers::FieldIndexToOffset(index); };
  const auto table = [&](const auto& add_fields) {
    const auto start = builder.StartTable();
    add_fields();
    return std::vector{Table(builder.EndTable(start))};
  };
  const auto name = builder.CreateString(kernel.op.name);
  const auto options = builder.CreateVector(empty_flexbuffer_map);
  const auto nothing = builder.CreateVector(std::vector<int32_t>());
  const auto codes = builder.CreateVector(table([&] {
    builder.AddElement<int8_t>(slot(0), static_cast<int8_t>(std::min(code, largest_old_code)), 0);
    if (is_custom) builder.AddOffset(slot(1), name);
    builder.AddElement<int32_t>(slot(2), kernel.first_version, 1);
    builder.AddElement<int32_t>(slot(3), code, 0);
  }));
  const auto node = table([&] {
    for (const int inputs_and_outputs : {1, 2}) builder.AddOffset(slot(inputs_and_outputs), nothing);
    builder.AddOffset(slot(5), options);
  });
  const auto nodes = builder.CreateVector(is_custom ? node : std::vector<Table>());
  const auto graphs = builder.CreateVector(table([&] {
    for (const int tensors_inputs_and_outputs : {0, 1, 2})
      builder.AddOffset(slot(tensors_inputs_and_outputs), nothing);
    builder.AddOffset(slot(3), nodes);
  }));
  const auto buffers = builder.CreateVector(table([] {}));
  const auto model = table([&] {
    builder.AddElement<uint32_t>(slot(0), 3, 0);
    builder.AddOffset(slot(1), codes);
    builder.AddOffset(slot(2), graphs);
    builder.AddOffset(slot(4), buffers);
  });
  builder.Finish(model.front(), "TFL3");
  return std::string(as_text({builder.GetBufferPointer(), builder.GetSize()}));
}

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

}  // namespace

std::vector<ProbeModel> probe_models(const Library& library) {
  const Runtime& runtime = *library.runtime;
  const bool takes_tflite = exports(library, "TfLiteModelCreateFromFile");
  const bool takes_onnx = exports(library, "OrtGetApiBase") && !runtime.features.contains("minimal");
  std::map<OpId, size_t> newest;
  for (size_t i = 0; i < runtime.registrations.size(); ++i) {
    const Registration& kernel = runtime.registrations[i];
    if (kernel.provider.empty() || kernel.provider == "CPUExecutionProvider") newest[kernel.op] = i;
  }
  std::vector<ProbeModel> probes;
  for (const auto& [op, index] : newest) {
    const Registration& kernel = runtime.registrations[index];
    if (runtime.name == "tflite" && takes_tflite) probes.push_back({index, tflite_probe(kernel)});
    const OnnxSchema* schema = takes_onnx ? find_onnx_schema(op, kernel.first_version) : nullptr;
    if (schema != nullptr) probes.push_back({index, onnx_probe(kernel, *schema)});
  }
  return probes;
}

}  // namespace tare
