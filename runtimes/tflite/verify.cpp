#include <flatbuffers/flatbuffers.h>
#include <algorithm>

#include "analyzer/elf/prune_note.h"
#include "runtimes/tflite/op_codes.h"
#include "runtimes/tflite/runtime.h"
#include "slimmer/verify/runner.h"
#include "slimmer/verify/subjects.h"

namespace tare {
namespace {

// TensorFlow Lite looks up every builtin op that a model lists, so that needs no node. A custom op is missed
// only once a node of it is prepared. The slots are those of schema.fbs.
std::string tflite_probe(const Library& library, const Registration& kernel) {
  if (!exports(library, "TfLiteModelCreateFromFile")) return {};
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

}  // namespace

const Runner tflite_runner{.entry_point = "TfLiteInterpreterCreate",
                           .other_entry_point = "LiteRtCreateCompiledModel",
                           .greeting = "Initialized TensorFlow Lite",
                           .signature_export = "TfLiteInterpreterGetSignatureKey",
                           .has_xnnpack =
                               [](const Library& library) {
                                 const bool is_gone = library.runtime &&
                                                      !library.runtime->features.contains(feature::xnnpack) &&
                                                      read_prune_note(*library.image);
                                 return exports(library, "TfLiteXNNPackDelegateCreate") && !is_gone;
                               },
                           .probe_model = tflite_probe,
                           .java_classes = {{"org/tensorflow/lite/Interpreter.class", "tensorflow-lite"},
                                            {"org/tensorflow/lite/Tensor.class", "tensorflow-lite-api"}}};

}  // namespace tare
