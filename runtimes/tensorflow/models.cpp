// TensorFlow's GraphDef, and the SavedModel that wraps some. Protobuf has no magic, so a file counts as one
// if it starts with a node. A session places every node of the graph, whether or not it is fetched, but looks
// into a function only when something calls it.
#include <algorithm>
#include <cctype>
#include <map>

#include "analyzer/ml/model_format.h"
#include "analyzer/ml/op_table.h"
#include "analyzer/support/error.h"
#include "analyzer/support/protobuf.h"
#include "analyzer/support/text.h"
#include "runtimes/tensorflow/node.h"
#include "runtimes/tensorflow/runtime.h"

namespace tare {
namespace {

using namespace protobuf;

// Keys in graph.proto, function.proto, saved_model.proto and meta_graph.proto.
enum GraphKey {
  graph_node = nested(1),
  graph_library = nested(2),
  graph_versions = nested(4),
  graph_debug_info = nested(5),
  versions_producer = number(1)
};
enum LibraryKey { library_function = nested(1) };
enum DefinitionKey { function_signature = nested(1), function_node = nested(3), signature_name = nested(1) };
enum SavedKey { saved_meta_graph = nested(2), meta_graph_graph = nested(2) };
using Nodes = std::vector<TensorflowNode>;

Nodes read_nodes(pbf_reader reader, uint32_t key) {
  Nodes nodes;
  while (seek(reader, key)) nodes.push_back(read_tensorflow_node(text_of(reader)));
  return nodes;
}

class GraphReader {
 public:
  // Returns the graph's own nodes.
  Nodes add(const pbf_reader& graph) {
    functions_.clear();
    for (const pbf_reader& library : all_messages(graph, graph_library)) {
      for (const pbf_reader& function : all_messages(library, library_function)) {
        functions_[first_text(first_message(function, function_signature), signature_name)] =
            read_nodes(function, function_node);
      }
    }
    Nodes nodes = read_nodes(graph, graph_node);
    std::set<std::string_view> called;
    for (std::vector<const Nodes*> pending{&nodes}; !pending.empty();) {
      const Nodes& body = *pending.back();
      pending.pop_back();
      for (const TensorflowNode& node : body) {
        add_node(node, true);
        std::vector<std::string_view> callees = node.functions;
        callees.push_back(node.op);
        for (const std::string_view name : callees)
          if (functions_.contains(name) && called.insert(name).second)
            pending.push_back(&functions_.at(name));
      }
    }
    for (const auto& [name, body] : functions_)
      for (const TensorflowNode& node : body) add_node(node, false);
    return nodes;
  }

  std::vector<ModelOp> sorted() && { return std::move(ops_).sorted(); }

 private:
  // An app may call any function itself, so all their ops are kept. Only a called one's can be missing.
  void add_node(const TensorflowNode& node, bool is_called) {
    if (functions_.contains(node.op)) return;
    if (!is_tensorflow_name(node.op)) throw Error("'{}' is not the name of an op", printable(node.op));
    ModelOp& op = ops_[{"", std::string(node.op)}];
    for (const auto& [attribute, type] : node.types.constraints) op.types.insert(type);
    for (const std::string_view attribute : node.attributes) {
      if (is_called && !attribute.starts_with('_')) op.attributes.emplace(attribute);
    }
    NodeTypes types = node.types;
    if (!is_called && std::ranges::count(op.nodes, types) == 0) types.version = in_uncalled_function;
    add_node_types(types, op);
  }

  std::map<std::string_view, Nodes> functions_;
  OpTable ops_;
};

// A graph does not mark its outputs: they are taken to be the values that nothing reads.
void find_ports(const Nodes& nodes, Model& model) {
  constexpr std::string_view no_outputs[] = {"Assert",      "Assign", "AssignVariableOp", "Const",     "NoOp",
                                             "Placeholder", "Save",   "SaveV2",           "VariableV2"};
  std::set<std::string_view> consumed;
  for (const TensorflowNode& node : nodes) {
    for (std::string_view input : node.inputs) {
      if (input.starts_with('^')) input.remove_prefix(1);
      consumed.insert(input.substr(0, input.find(':')));
    }
  }
  for (const TensorflowNode& node : nodes) {
    if (node.op == "Placeholder" || node.op == "PlaceholderV2") {
      const auto type = node.types.constraints.find("dtype");
      model.inputs.push_back(
          {std::string(node.name), type == node.types.constraints.end() ? "" : type->second, node.shape});
    }
    if (!consumed.contains(node.name) && std::ranges::count(no_outputs, node.op) == 0)
      model.outputs.push_back({std::string(node.name)});
  }
}

bool is_named_pb(std::string_view path) {
  return lower_case(path).ends_with(".pb") && !base_name(path).starts_with("._");
}

// Only the node's first two fields are looked at, so that a graph cut short in its first node is known too.
bool starts_with_node(std::string_view file) {
  if (!file.starts_with(static_cast<char>(graph_node))) return false;
  try {
    const char* position = file.data() + 1;
    const uint64_t size = protozero::decode_varint(&position, file.data() + file.size());
    pbf_reader node = message_in(file.substr(position - file.data(), size));
    if (!node.next() || node.tag_and_type() != node_name) return false;
    const std::string_view name = text_of(node);
    if (name != printable(name) || !node.next() || node.tag_and_type() != node_op) return false;
    const std::string_view op = text_of(node);
    return is_tensorflow_name(op) && (op[0] == '_' || std::isupper(static_cast<uint8_t>(op[0])) != 0);
  } catch (const protozero::exception&) {
    return false;
  }
}

bool is_protobuf(std::string_view file) {
  try {
    for (pbf_reader reader = message_in(file); reader.next();) reader.skip();
    return true;
  } catch (const protozero::exception&) {
    return false;
  }
}

// Any list of pairs of words is a well-formed graph. A real one has types.
bool has_types(const Model& model) {
  return std::ranges::any_of(model.ops, [](const ModelOp& op) { return !op.types.empty(); });
}

Model read_graph(std::string_view file) {
  GraphReader reader;
  Model model{};
  try {
    find_ports(reader.add(message_in(file)), model);
    // Until graph version 22, a shape with no dimensions stood for an unknown one.
    const bool is_early =
        first_number(first_message(message_in(file), graph_versions), versions_producer) < 22;
    for (Port& input : model.inputs)
      if (is_early && input.shape && input.shape->empty()) input.shape.reset();
  } catch (const protozero::exception&) {
    throw Error("it is cut short or damaged");
  }
  model.ops = std::move(reader).sorted();
  return model;
}

std::optional<Model> read_graphdef(std::string_view path, Bytes bytes, const Limits& /*limits*/) {
  const std::string_view file = as_text(bytes);
  const bool is_named = is_named_pb(path);
  if (is_named && !is_protobuf(file) && !starts_with_node(file)) throw Error("{}", why_not_a_model(bytes));
  // A writer may put the functions or the version first.
  if (!is_named && !starts_with_node(file)) return std::nullopt;
  try {
    Model model = read_graph(file);
    return has_types(model) ? std::optional(std::move(model)) : std::nullopt;
  } catch (const Error&) {
    constexpr std::string_view type_attribute = "\n\5dtype\22\2\60";  // the key, and the start of a type
    if (starts_with_node(file) && file.find(type_attribute) != std::string_view::npos) throw;
    return std::nullopt;
  }
}

std::optional<Model> read_saved_model(std::string_view path, Bytes bytes, const Limits& /*limits*/) {
  const std::string_view file = as_text(bytes);
  const bool is_named = base_name(path) == "saved_model.pb";
  constexpr std::string_view version_1_and_a_graph = "\x08\x01\x12";
  if (!is_named && !file.starts_with(version_1_and_a_graph)) return std::nullopt;
  GraphReader reader;
  try {
    for (const pbf_reader& meta_graph : all_messages(message_in(file), saved_meta_graph))
      reader.add(first_message(meta_graph, meta_graph_graph));
  } catch (const protozero::exception&) {
    if (is_named) throw Error("{}", why_not_a_model(bytes));
    return std::nullopt;
  } catch (const Error&) {
    if (is_named) throw;
    return std::nullopt;
  }
  Model model{.ops = std::move(reader).sorted()};
  return has_types(model) ? std::optional(std::move(model)) : std::nullopt;
}

StoredWeights list_graph_weights(Bytes bytes, const Limits& /*limits*/) try {
  const pbf_reader graph = message_in(as_text(bytes));
  StoredWeights stored{.debug_text = {as_bytes(first_text(graph, graph_debug_info))}};
  add_constants(read_nodes(graph, graph_node), true, stored);
  for (const pbf_reader& function : all_messages(first_message(graph, graph_library), library_function))
    add_constants(read_nodes(function, function_node), false, stored);
  return stored;
} catch (const protozero::exception&) {
  throw Error("it is cut short or damaged");
}

}  // namespace

const ModelFormat saved_model_format{.name = "savedmodel",
                                     .title = "TensorFlow",
                                     .runtime = &tensorflow_runtime,
                                     .read_file = read_saved_model};
const ModelFormat graphdef_format{.name = "graphdef",
                                  .title = "TensorFlow",
                                  .runtime = &tensorflow_runtime,
                                  .read_file = read_graphdef,
                                  .list_weights = list_graph_weights};

}  // namespace tare
