// A SameDiff graph is a FlatBuffer with no identifier, so it is known by its shape: named variables, and
// named nodes of the kinds that ND4J has. The slots are those of libnd4j/include/graph/scheme/.
#include <algorithm>
#include <map>

#include "analyzer/ml/flat_table.h"
#include "analyzer/ml/model_format.h"
#include "analyzer/support/error.h"
#include "analyzer/support/text.h"
#include "runtimes/nd4j/dl4j_parts.h"
#include "runtimes/nd4j/ops.h"
#include "runtimes/nd4j/runtime.h"

namespace tare {
namespace {

enum GraphSlot { variables_slot = 1, nodes_slot = 2, training_config_slot = 7 };
enum VariableSlot { variable_id_slot = 0, variable_name_slot = 1, variable_type_slot = 2, array_slot = 4 };
enum NodeSlot {
  node_name_slot = 1,
  op_kind_slot = 2,
  op_name_slot = 16,
  output_types_slot = 17,
  extra_types_slot = 22
};
constexpr int array_type_slot = 2;

// The kinds before this one are loops that every build has; control flow runs in Java.
constexpr uint8_t custom_kind = 21;
constexpr uint8_t logic_kind = 119;

bool is_op_kind(uint8_t kind) {
  return kind <= custom_kind + 1 || kind == logic_kind;
}

// Spares nearly every other file the cost of an exception.
bool starts_like_table(Bytes bytes) {
  constexpr uint32_t furthest_root = 256;
  if (bytes.size() < furthest_root) return false;
  const auto root = load<uint32_t>(bytes, 0);
  return root >= 8 && root < furthest_root && root % 4 == 0;
}

bool is_graph(const std::vector<FlatTable>& variables, const std::vector<FlatTable>& nodes) {
  const auto is_variable = [](const FlatTable& each) {
    return each.table(variable_id_slot) && !each.string(variable_name_slot).empty();
  };
  const auto is_node = [](const FlatTable& each) {
    return !each.string(node_name_slot).empty() && is_op_kind(each.scalar<uint8_t>(op_kind_slot)) &&
           is_plain_word(each.string(op_name_slot));
  };
  return !variables.empty() && !nodes.empty() && std::ranges::all_of(variables, is_variable) &&
         std::ranges::all_of(nodes, is_node);
}

void need_type(uint8_t code, Dl4jParts& parts) {
  static const std::map<uint8_t, std::string_view> types = {
      {1, "bool"},      {3, "float16"}, {5, "float32"}, {6, "double"},  {7, "int8"},    {8, "int16"},
      {9, "int32"},     {10, "int64"},  {11, "uint8"},  {12, "uint16"}, {13, "uint32"}, {14, "uint64"},
      {17, "bfloat16"}, {50, "utf8"},   {51, "utf16"},  {52, "utf32"}};
  if (types.contains(code)) parts.need(types.at(code));
}

void read_node(const FlatTable& node, Dl4jParts& parts) {
  for (const int slot : {output_types_slot, extra_types_slot}) {
    for (const uint8_t code : node.scalars<uint8_t>(slot)) need_type(code, parts);
  }
  const std::string name(node.string(op_name_slot));
  const bool is_custom = node.scalar<uint8_t>(op_kind_slot) == custom_kind;
  if (is_custom && name.empty()) return parts.lack("a node that is stored by hash alone");
  if (is_custom && name != "ExternalErrorsFn") parts.need(name);
  // Java runs a tensor list's ops itself, and joins the list with others.
  if (is_custom && nd4j_op_name(name).ends_with("_list")) parts.add("samediff", "tensor list");
  if (is_custom && name == "invoke") parts.lack("the graphs that it invokes");
  // Java derives the gradient as a graph of its own, and the file does not say of which ops.
  if (!parts.add("gradient", name)) parts.lack("the gradient of " + name, true);
}

// The configuration is JSON. Without one, the app chooses the updater, so all are kept.
void read_updater(std::string_view configuration, Dl4jParts& parts) {
  constexpr std::string_view package = "org.nd4j.linalg.learning.config.";
  const size_t at = configuration.find(package);
  const std::string_view name = at == std::string_view::npos ? "" : configuration.substr(at + package.size());
  if (parts.add("updater", name.substr(0, name.find('"')))) return;
  for (const OpId& op : nd4j_ops()) {
    if (op.name.ends_with("_updater")) parts.need(op.name, true);
  }
}

std::optional<Model> read_samediff(std::string_view path, Bytes bytes, const Limits& /*limits*/) {
  if (!starts_like_table(bytes)) return std::nullopt;
  FlatBuffer buffer(bytes);
  FlatTable graph;
  std::vector<FlatTable> variables;
  std::vector<FlatTable> nodes;
  try {
    graph = buffer.root();
    variables = graph.tables(variables_slot);
    nodes = graph.tables(nodes_slot);
    if (!is_graph(variables, nodes)) return std::nullopt;
  } catch (const Error&) {
    // The class names in its training configuration give a damaged one away.
    if (path.ends_with(".fb") && as_text(bytes).find("org.nd4j.") != std::string_view::npos) throw;
    return std::nullopt;
  }

  Dl4jParts parts;
  parts.add("samediff", "any");
  for (const FlatTable& variable : variables) {
    need_type(variable.scalar<uint8_t>(variable_type_slot), parts);
    need_type(variable.table(array_slot).scalar<uint8_t>(array_type_slot), parts);
  }
  for (const FlatTable& node : nodes) read_node(node, parts);
  read_updater(graph.string(training_config_slot), parts);
  return parts.finish();
}

}  // namespace

const ModelFormat samediff_format{.name = "samediff",
                                  .title = "SameDiff",
                                  .runtime = &nd4j_runtime,
                                  .extensions = {"sdz", "sdnb"},
                                  .read_file = read_samediff};

}  // namespace tare
