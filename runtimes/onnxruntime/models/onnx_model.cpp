// A .onnx file declares the types of its inputs and weights, and seldom of the values between. They are
// carried forward here by one rule: arguments that share a schema's constraint share a type. What that leaves
// open stays unknown.
#include <ranges>
#include <set>

#include "analyzer/ml/model_format.h"
#include "analyzer/ml/model_names.h"
#include "analyzer/ml/op_table.h"
#include "analyzer/support/error.h"
#include "runtimes/onnxruntime/models/onnx_proto.h"
#include "runtimes/onnxruntime/models/onnx_shape.h"
#include "runtimes/onnxruntime/models/schemas.h"
#include "runtimes/onnxruntime/models/types.h"
#include "runtimes/onnxruntime/runtime.h"

namespace tare {
namespace {

using Opsets = std::map<std::string, int>;

class GraphWalker {
 public:
  explicit GraphWalker(const OnnxFile& file) : opsets_(file.opsets) {
    for (const OnnxFunction& function : file.functions) {
      functions_.emplace(function.id, &function);
      // The runtime inlines a function under the model's opsets, and adds only those that the model lacks.
      opsets_.insert(function.opsets.begin(), function.opsets.end());
    }
    walk(file.graph);
    while (!pending_.empty()) {
      const OnnxFunction* function = pending_.back();
      pending_.pop_back();
      walk(function->body);
      for (const OnnxGraph& graph : function->default_subgraphs) walk(graph);
    }
  }

  const Opsets& opsets() const { return opsets_; }
  const std::set<std::string>& types() const { return types_; }
  const std::set<std::pair<std::string, std::string>>& chained_ops() const { return chained_ops_; }
  const std::map<std::string, uint64_t>& external_files() const { return external_files_; }
  std::vector<ModelOp> ops() && { return std::move(ops_).sorted(); }

 private:
  void walk(const OnnxGraph& graph) {
    scopes_.push_back(graph.declared_types);
    for (const OnnxNode& node : graph.nodes) {
      visit(node);
      add_external_files(node.external_files);
      for (const OnnxGraph& subgraph : node.subgraphs) walk(subgraph);
    }
    note_chains(graph);
    add_external_files(graph.external_files);
    for (const auto& [name, type] : scopes_.back()) {
      if (!type.empty()) types_.emplace(onnx_element_type(type));
    }
    scopes_.pop_back();
  }

  void add_external_files(const ExternalFiles& files) {
    for (const auto& [name, size] : files) {
      uint64_t& least = external_files_[std::string(name)];
      least = std::max(least, size);
    }
  }

  // A subgraph may read any value, so a graph that has one shows no chain for sure.
  void note_chains(const OnnxGraph& graph) {
    std::map<std::string_view, std::vector<const OnnxNode*>> readers;
    for (const OnnxNode& node : graph.nodes) {
      if (!node.subgraphs.empty()) return;
      for (const std::string_view name : node.inputs) readers[name].push_back(&node);
    }
    for (const OnnxNode& node : graph.nodes) {
      if (node.outputs.size() != 1 || node.op.domain != onnx_default_domain) continue;
      const std::string_view result = node.outputs.front();
      const std::vector<const OnnxNode*>& next = readers[result];
      if (next.size() == 1 && next.front()->op.domain == onnx_default_domain &&
          type_of(result) == "tensor(float)" && !graph.outputs.contains(result))
        chained_ops_.emplace(node.op.name, next.front()->op.name);
    }
  }

  void visit(const OnnxNode& node) {
    const auto opset = opsets_.find(node.op.domain);
    NodeTypes types{.version = opset == opsets_.end() ? 0 : opset->second};
    const OnnxSchema* schema = find_onnx_schema(node.op, types.version);
    bool known = true;
    for (const std::string_view name : node.inputs) {
      known &= !types.inputs.emplace_back(type_of(name)).empty() || name.empty();
    }
    if (schema != nullptr) bind_constraints(*schema, types);
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (node.outputs[i].empty()) {
        types.outputs.emplace_back();
        continue;
      }
      std::string& type = scopes_.back()[node.outputs[i]];
      if (type.empty() && schema != nullptr) type = infer(node, parameter_at(schema->outputs, i), types);
      known &= !types.outputs.emplace_back(type).empty();
    }
    if (schema != nullptr) bind_constraints(*schema, types);
    // A kernel, where there is one, wins over a local function of the same name.
    if (!call_function(node.op) || schema != nullptr) add_onnx_node(ops_, node.op, std::move(types), known);
  }

  bool call_function(const OpId& op) {
    const auto [first, last] = functions_.equal_range(op);
    if (first != last && called_.insert(op).second) {
      for (auto overload = first; overload != last; ++overload) pending_.push_back(overload->second);
    }
    return first != last;
  }

  static std::string infer(const OnnxNode& node, const OnnxParameter* output, const NodeTypes& types) {
    // Some contrib schemas name one constraint for arguments whose types differ.
    if (output == nullptr || node.op.domain != onnx_default_domain) return {};
    if (!output->only_type.empty()) return "tensor(" + std::string(output->only_type) + ")";
    const auto bound = types.constraints.find(std::string(output->constraint));
    if (bound != types.constraints.end()) return bound->second;
    return node.op.name == "SequenceEmpty" ? "" : node.attribute_type;  // its dtype is its elements'
  }

  std::string type_of(std::string_view name) const {
    for (const auto& scope : std::views::reverse(scopes_)) {
      if (const auto found = scope.find(name); found != scope.end()) return found->second;
    }
    return {};
  }

  Opsets opsets_;
  std::multimap<OpId, const OnnxFunction*> functions_;
  std::set<OpId> called_;
  std::vector<const OnnxFunction*> pending_;
  std::vector<std::map<std::string_view, std::string>> scopes_;
  std::set<std::string> types_;
  std::set<std::pair<std::string, std::string>> chained_ops_;
  std::map<std::string, uint64_t> external_files_;
  OpTable ops_;
};

Model read_onnx(Bytes bytes, const Limits& limits) {
  const OnnxFile file = parse_onnx(bytes, limits);
  GraphWalker walker(file);
  Model model{.bytes = bytes.size(), .optimised_at_load = true};
  model.opsets = walker.opsets();
  model.format_version = file.ir_version;
  model.types = walker.types();
  model.chained_ops = walker.chained_ops();
  model.external_files = walker.external_files();
  model.ops = std::move(walker).ops();
  return model;
}

// A whole file may be ONNX without starting like it: its writer used another order, or its graph has no node.
std::optional<Model> read_whole_onnx(std::string_view path, Bytes bytes, const Limits& limits) {
  constexpr std::string_view first_keys = "\x08\x12\x3a\x42";  // IR version, producer, graph, opset
  const bool is_named_so = parse_model_name(path).format == &onnx_format;
  if (bytes.empty() ||
      (!is_named_so && first_keys.find(static_cast<char>(bytes[0])) == std::string_view::npos))
    return std::nullopt;
  try {
    Model model = read_onnx(bytes, limits);
    const bool is_versioned =
        std::ranges::any_of(model.ops, [](const ModelOp& op) { return !op.versions.empty(); });
    return is_named_so || is_versioned ? std::optional(std::move(model)) : std::nullopt;
  } catch (const LimitError&) {
    throw;
  } catch (const Error&) {
    return std::nullopt;
  }
}

// The key of the IR version, a small value, and another key.
std::vector<uint64_t> find_onnx_starts(Bytes bytes) {
  return offsets_where(bytes, [](const uint8_t* at) -> uint8_t {
    return (at[0] == 0x08) & (static_cast<uint8_t>(at[1] - 3) < 29) & ((at[2] & 0xc5) == 0) & (at[2] >= 0x12);
  });
}

Model read_embedded_onnx(Bytes bytes, const Limits& limits) {
  return read_onnx(bytes.first(onnx_extent(bytes)), limits);
}

}  // namespace

const ModelFormat onnx_format{.name = "onnx",
                              .title = "ONNX",
                              .runtime = &onnxruntime_runtime,
                              .extensions = {"onnx"},
                              .converts_to = &ort_format,
                              .find_starts = find_onnx_starts,
                              .starts_like = starts_like_onnx,
                              .read = read_embedded_onnx,
                              .read_file = read_whole_onnx,
                              .list_weights = list_onnx_weights,
                              .remedies = {"templates/clean_up.txt", "templates/quantize.txt"}};

}  // namespace tare
