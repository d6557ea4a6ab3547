// An .ort file is an ONNX graph that ONNX Runtime has already optimised and typed, so its nodes are exactly
// the kernels that it needs. One saved in the "Runtime" style also records fusions to replay at load, and the
// ops that those produce.
#include "analyzer/ml/flat_table.h"
#include "analyzer/ml/model_format.h"
#include "analyzer/ml/op_table.h"
#include "analyzer/support/error.h"
#include "analyzer/support/text.h"
#include "runtimes/onnxruntime/models/schemas.h"
#include "runtimes/onnxruntime/models/types.h"
#include "runtimes/onnxruntime/runtime.h"

namespace tare {
namespace {

// Slots in ort.fbs.
enum SessionSlot { session_version = 0, session_model = 1, session_resolver = 3 };
enum ModelSlot { model_opsets_slot = 1, model_graph_slot = 7 };
enum OpsetSlot { opset_domain_slot = 0, opset_version_slot = 1 };
enum GraphSlot {
  graph_initializers_slot = 0,
  graph_values_slot = 1,
  graph_nodes_slot = 2,
  graph_outputs_slot = 6,
  graph_optimizations_slot = 8
};
enum NodeSlot {
  node_doc_string_slot = 1,
  node_domain_slot = 2,
  node_since_version_slot = 3,
  node_op_type_slot = 5,
  node_inputs_slot = 8,
  node_outputs_slot = 9,
  node_attributes_slot = 10
};
enum AttributeSlot { attribute_graph_slot = 7, attribute_graphs_slot = 12 };
enum ValueSlot { value_name_slot = 0, value_type_slot = 2 };
enum TypeSlot { type_kind = 1, type_value = 2 };
enum TypeKind { tensor_kind = 1, sequence_kind = 2 };
enum TensorSlot { tensor_name_slot = 0, tensor_shape_slot = 2, tensor_type_slot = 3, tensor_raw_data = 4 };
enum RecordSlot { record_produced_ops = 3 };
// The resolver and the optimisation records are maps: vectors of key and value.
enum EntrySlot { map_entries = 0, entry_key_slot = 0, entry_value_slot = 1 };
enum ArgumentSlot { argument_is_output = 0, argument_index = 1 };

using Scope = std::map<std::string_view, std::string>;  // value name to type

// "com.microsoft:FusedConv:1".
std::pair<OpId, int> parse_op_id(std::string_view text) {
  const auto parts = split(text, ':');
  const auto version = parts.size() == 3 ? whole_number<int>(parts[2]) : std::nullopt;
  if (!version) throw Error("'{}' is not an op identifier", printable(text));
  return {{onnx_domain(parts[0]), std::string(parts[1])}, *version};
}

std::string tensor_type_of(const FlatTable& type) {
  if (type.scalar<uint8_t>(type_kind) != tensor_kind) return {};
  return onnx_tensor_type(type.table(type_value).scalar<int32_t>(0));
}

std::string type_of(const FlatTable& type) {
  if (type.scalar<uint8_t>(type_kind) != sequence_kind) return tensor_type_of(type);
  const std::string element = tensor_type_of(type.table(type_value).table(0));
  return element.empty() ? element : "seq(" + element + ")";
}

class GraphReader {
 public:
  GraphReader(const FlatTable& resolver, const Limits& limits) : limits_(limits) {
    for (const FlatTable& entry : resolver.tables(map_entries)) {
      constraints_[parse_op_id(entry.string(entry_key_slot))] = entry.tables(entry_value_slot);
    }
  }

  void read(const FlatTable& graph) {
    check_model_depth(scopes_.size(), limits_);
    for (const FlatTable& tensor : graph.tables(graph_initializers_slot)) tensor.elements(tensor_raw_data, 1);
    Scope& scope = scopes_.emplace_back();
    for (const FlatTable& value : graph.tables(graph_values_slot)) {
      scope[value.string(value_name_slot)] = type_of(value.table(value_type_slot));
    }
    for (const FlatTable& node : graph.tables(graph_nodes_slot)) read_node(node);
    read_optimizations(graph.table(graph_optimizations_slot));
    scopes_.pop_back();
  }

  std::vector<ModelOp> ops() && {
    std::vector<ModelOp> ops = std::move(ops_).sorted();
    // Replaying a record can also retype a node, by dropping the quantisers around it, and none says so.
    for (ModelOp& op : ops) op.all_types_known &= !has_records_;
    return ops;
  }

 private:
  void read_node(const FlatTable& node) {
    const OpId op{onnx_domain(node.string(node_domain_slot)), std::string(node.string(node_op_type_slot))};
    if (op.name.empty()) throw Error("a node has no op type");
    bool known = true;
    NodeTypes types{.version = node.scalar<int32_t>(node_since_version_slot),
                    .inputs = types_of(node.strings(node_inputs_slot), known),
                    .outputs = types_of(node.strings(node_outputs_slot), known)};
    bind(op, types);
    add_onnx_node(ops_, op, std::move(types), known);
    for (const FlatTable& attribute : node.tables(node_attributes_slot)) {
      if (const FlatTable graph = attribute.table(attribute_graph_slot)) read(graph);
      for (const FlatTable& graph : attribute.tables(attribute_graphs_slot)) read(graph);
    }
  }

  void read_optimizations(const FlatTable& optimizations) {
    for (const FlatTable& optimizer : optimizations.tables(map_entries)) {
      for (const FlatTable& record : optimizer.tables(entry_value_slot)) {
        has_records_ = true;
        for (const std::string_view produced : record.strings(record_produced_ops)) {
          const auto [op, version] = parse_op_id(produced);
          add_onnx_node(ops_, op, {.version = version}, false);
        }
      }
    }
  }

  std::vector<std::string> types_of(const std::vector<std::string_view>& names, bool& known) const {
    std::vector<std::string> types(names.size());
    for (size_t i = 0; i < names.size(); ++i) {
      if (names[i].empty()) continue;
      for (auto scope = scopes_.rbegin(); scope != scopes_.rend() && types[i].empty(); ++scope) {
        if (const auto found = scope->find(names[i]); found != scope->end()) types[i] = found->second;
      }
      known &= !types[i].empty();
    }
    return types;
  }

  // Format 4 has no resolver, so there the schema table says which argument decides each constraint.
  void bind(const OpId& op, NodeTypes& node) const {
    const auto found = constraints_.find({op, node.version});
    if (found == constraints_.end()) {
      if (const OnnxSchema* schema = find_onnx_schema(op, node.version)) bind_constraints(*schema, node);
      return;
    }
    for (const FlatTable& constraint : found->second) {
      for (const FlatTable& argument : constraint.tables(entry_value_slot)) {
        const auto& types = argument.scalar<int8_t>(argument_is_output) != 0 ? node.outputs : node.inputs;
        const auto index = argument.scalar<uint32_t>(argument_index);
        if (index < types.size() && !types[index].empty()) {
          node.constraints.emplace(constraint.string(entry_key_slot), types[index]);
        }
      }
    }
  }

  const Limits& limits_;
  std::map<std::pair<OpId, int>, std::vector<FlatTable>> constraints_;
  std::vector<Scope> scopes_;
  bool has_records_ = false;
  OpTable ops_;
};

bool starts_like_ort(Bytes bytes) {
  try {
    FlatBuffer buffer(bytes);
    const FlatTable session = buffer.root();
    return !session.string(session_version).empty() && session.table(session_model);
  } catch (const Error&) {
    return false;
  }
}

Model read_ort(Bytes bytes, const Limits& limits) {
  FlatBuffer buffer(bytes);
  const FlatTable session = buffer.root();
  const FlatTable source = session.table(session_model);
  const FlatTable graph = source.table(model_graph_slot);
  if (!graph) throw Error("it has no graph");

  Model model{};
  model.format_version = whole_number<int>(session.string(session_version));
  for (const FlatTable& opset : source.tables(model_opsets_slot)) {
    model.opsets[onnx_domain(opset.string(opset_domain_slot))] =
        static_cast<int>(opset.scalar<int64_t>(opset_version_slot));
  }
  GraphReader reader(session.table(session_resolver), limits);
  reader.read(graph);
  model.ops = std::move(reader).ops();
  model.bytes = buffer.extent();
  return model;
}

void gather_weights(const FlatTable& graph, unsigned depth, const Limits& limits, StoredWeights& stored,
                    ReadersByName& readers) {
  check_model_depth(depth, limits);
  for (const FlatTable& tensor : graph.tables(graph_initializers_slot)) {
    const std::string type(onnx_element_type(onnx_tensor_type(tensor.scalar<int32_t>(tensor_type_slot))));
    stored.items.push_back(
        {{.name = std::string(tensor.string(tensor_name_slot)), .type = type, .is_float32 = type == "float"},
         tensor.elements(tensor_raw_data, 1),
         tensor.scalars<int64_t>(tensor_shape_slot)});
  }
  for (const std::string_view output : graph.strings(graph_outputs_slot)) readers[output];
  for (const FlatTable& node : graph.tables(graph_nodes_slot)) {
    const OpId op{onnx_domain(node.string(node_domain_slot)), std::string(node.string(node_op_type_slot))};
    for (const std::string_view input : node.strings(node_inputs_slot))
      readers[input].insert(display_name(op));
    stored.debug_text.push_back(node.elements(node_doc_string_slot, 1));
    for (const FlatTable& attribute : node.tables(node_attributes_slot)) {
      std::vector<FlatTable> subgraphs = attribute.tables(attribute_graphs_slot);
      if (const FlatTable one = attribute.table(attribute_graph_slot)) subgraphs.push_back(one);
      for (const FlatTable& subgraph : subgraphs)
        gather_weights(subgraph, depth + 1, limits, stored, readers);
    }
  }
}

StoredWeights list_ort_weights(Bytes bytes, const Limits& limits) {
  FlatBuffer buffer(bytes);
  StoredWeights stored;
  ReadersByName readers;
  gather_weights(buffer.root().table(session_model).table(model_graph_slot), 0, limits, stored, readers);
  for (StoredWeights::Item& item : stored.items) {
    item.weight.is_used = readers.contains(item.weight.name);
    if (item.weight.is_used) item.weight.readers = readers.at(item.weight.name);
    item.weight.can_be_int8 = is_quantized_by_onnxruntime(item);
  }
  return stored;
}

}  // namespace

const ModelFormat ort_format{.name = "ort",
                             .title = "ORT-format",
                             .runtime = &onnxruntime_runtime,
                             .extensions = {"ort"},
                             .magic = "ORTM",
                             .starts_like = starts_like_ort,
                             .read = read_ort,
                             .list_weights = list_ort_weights,
                             .remedies = {"templates/clean_up.txt", "templates/quantize.txt"}};

}  // namespace tare
