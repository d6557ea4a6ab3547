// A weight is an initializer or a Constant's value, in any graph or function. A subgraph may read what is
// outside it, so readers are gathered by name over the whole model.
#include <algorithm>

#include <utility>
#include "analyzer/support/error.h"
#include "analyzer/support/text.h"
#include "runtimes/onnxruntime/models/onnx_keys.h"
#include "runtimes/onnxruntime/models/onnx_proto.h"
#include "runtimes/onnxruntime/models/types.h"

namespace tare {
namespace {

using namespace protobuf;
using namespace onnx_keys;

class OnnxWeightLister {
 public:
  explicit OnnxWeightLister(const Limits& limits) : limits_(limits) {}

  StoredWeights list(const pbf_reader& model) && {
    note_text(model, model_doc_string);
    read_graph(first_message(model, model_graph), 0);
    for (const pbf_reader& function : all_messages(model, model_function)) {
      for (const pbf_reader& node : all_messages(function, function_node)) read_node(node, 0);
    }
    for (StoredWeights::Item& item : stored_.items) {
      const auto found = readers_.find(item.weight.name);
      item.weight.is_used |= found != readers_.end();
      if (found != readers_.end()) item.weight.readers = found->second;
      item.weight.can_be_int8 &= is_quantized_by_onnxruntime(item);
    }
    return std::move(stored_);
  }

 private:
  void note_text(pbf_reader message, uint32_t key) {
    while (seek(message, key)) stored_.debug_text.push_back(as_bytes(text_of(message)));
  }

  void add_tensor(std::string_view name, const pbf_reader& tensor, unsigned depth) {
    const ExternalData external = external_data_of(tensor);
    const std::string type(onnx_element_type(onnx_tensor_type(first_number(tensor, tensor_data_type))));
    StoredWeights::Item item{
        {.name = std::string(name),
         .type = type,
         .bytes = external.length,
         .is_used = false,
         .is_float32 = type == "float",
         .can_be_int8 = depth == 0,  // the quantizer passes over subgraphs

         .external_file = std::string(external.file)},
        as_bytes(stretch_of(tensor, {4, 5, 6, 7, 9, 10, 11}))};  // its values, in any form
    for (pbf_reader reader = tensor; seek(reader, tensor_dimension);)
      item.shape.push_back(reader.get_int64());
    for (pbf_reader reader = tensor; seek(reader, tensor_dimensions);)
      std::ranges::copy(reader.get_packed_int64(), std::back_inserter(item.shape));
    note_text(tensor, tensor_doc_string);
    stored_.items.push_back(std::move(item));
  }

  void read_node(const pbf_reader& node, unsigned depth) {
    const OpId op{onnx_domain(first_text(node, node_domain)), std::string(first_text(node, node_op_type))};
    for (pbf_reader reader = node; seek(reader, node_input);)
      readers_[text_of(reader)].insert(display_name(op));
    note_text(node, node_doc_string);
    note_text(node, node_metadata);
    for (const pbf_reader& attribute : all_messages(node, node_attribute)) {
      if (op.name == "Constant" && has_field(attribute, attribute_tensor)) {
        add_tensor(first_text(node, node_output), first_message(attribute, attribute_tensor), depth);
        stored_.items.back().weight.is_used = !is_in_graph_;  // it may be a function's output
      }
      for (const uint32_t key : {attribute_graph, attribute_graphs}) {
        for (const pbf_reader& graph : all_messages(attribute, key)) read_graph(graph, depth + 1);
      }
    }
  }

  void read_graph(const pbf_reader& graph, unsigned depth) {
    check_model_depth(depth, limits_);
    const bool was_in_graph = std::exchange(is_in_graph_, true);
    note_text(graph, graph_doc_string);
    for (const pbf_reader& tensor : all_messages(graph, graph_initializer))
      add_tensor(first_text(tensor, tensor_name), tensor, depth);
    for (const pbf_reader& node : all_messages(graph, graph_node)) read_node(node, depth);
    for (const pbf_reader& value : all_messages(graph, graph_output)) readers_[first_text(value, value_name)];
    for (const pbf_reader& value : all_messages(graph, graph_value_info)) {
      note_text(value, value_doc_string);
      note_text(value, value_metadata);
    }
    is_in_graph_ = was_in_graph;
  }

  const Limits& limits_;
  StoredWeights stored_;
  ReadersByName readers_;
  bool is_in_graph_ = false;
};

}  // namespace

StoredWeights list_onnx_weights(Bytes bytes, const Limits& limits) try {
  return OnnxWeightLister(limits).list(message_in(as_text(bytes)));
} catch (const protozero::exception&) {
  throw Error("truncated or damaged");
}

}  // namespace tare
