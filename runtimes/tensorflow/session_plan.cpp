#include "runtimes/tensorflow/session_plan.h"

#include <algorithm>
#include <map>

#include "analyzer/support/text.h"

namespace tare {
namespace {

bool has_prefix_among(std::string_view op, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return op.starts_with(prefix); });
}

// It trains, needs a file, or waits for a thread of the app's. So does all that follows from it.
bool is_outside_inference(const TensorflowNode& node) {
  const auto is_gradient_scope = [](std::string_view scope) {
    return scope == "gradients" || scope.starts_with("gradients_");
  };
  const std::vector<std::string_view> path = split(node.name, '/');
  return std::any_of(path.begin(), path.end() - 1, is_gradient_scope) ||
         has_prefix_among(node.op, {"Apply", "ResourceApply", "SparseApply", "ResourceSparseApply", "Save",
                                    "Restore", "ShardedFile", "MergeV2Checkpoints", "IsVariableInitialized",
                                    "VarIsInitializedOp", "Queue", "Reader", "IteratorGetNext"});
}

bool is_variable(const TensorflowNode& node) {
  return is_one_of(node.op, {"Variable", "VariableV2", "VarHandleOp"});
}

// It is run for its effect, and is no result.
bool is_action(const TensorflowNode& node) {
  return has_prefix_among(node.op, {"Assign", "InitializeTable", "LookupTableImport"}) ||
         node.op.ends_with("Summary") || is_one_of(node.op, {"NoOp", "Assert", "WriteFile"});
}

class SessionPlanner {
 public:
  SessionPlanner(const std::vector<TensorflowNode>& nodes, const std::set<std::string_view>& given)
      : nodes_(nodes), facts_(nodes.size()) {
    for (size_t i = 0; i < nodes.size(); ++i) index_[nodes[i].name] = i;
    for (size_t i = 0; i < nodes.size(); ++i) {
      facts_[i].is_fed =
          given.contains(nodes[i].name) || is_one_of(nodes[i].op, {"Placeholder", "PlaceholderV2"});
      link(i);
    }
    // Each node after its inputs.
    std::vector<size_t> waiting(nodes.size());
    std::vector<size_t> ready;
    for (size_t i = 0; i < nodes.size(); ++i) {
      waiting[i] = facts_[i].inputs.size();
      if (waiting[i] == 0) ready.push_back(i);
    }
    while (!ready.empty()) {
      const size_t next = ready.back();
      ready.pop_back();
      follow_inputs(next);
      for (const size_t reader : facts_[next].readers)
        if (--waiting[reader] == 0) ready.push_back(reader);
    }
  }

  SessionPlan plan() const {
    SessionPlan plan{.initialisers = initialisers()};
    for (size_t i = 0; i < nodes_.size(); ++i)
      if (is_output(i)) plan.fetches.push_back(nodes_[i].name);

    std::vector<size_t> pending;
    for (const auto* names : {&plan.initialisers, &plan.fetches})
      for (const std::string_view name : *names) pending.push_back(index_.at(name));
    std::vector<bool> is_needed(nodes_.size());
    while (!pending.empty()) {
      const size_t next = pending.back();
      pending.pop_back();
      if (is_needed[next]) continue;
      is_needed[next] = true;
      if (facts_[next].is_fed) continue;
      for (const auto* more : {&facts_[next].inputs, &facts_[next].looped_inputs})
        pending.insert(pending.end(), more->begin(), more->end());
    }
    for (size_t i = 0; i < nodes_.size(); ++i)
      if (is_needed[i] && facts_[i].is_fed) plan.feeds.push_back(nodes_[i].name);
    return plan;
  }

 private:
  struct Facts {
    std::vector<size_t> inputs;
    std::vector<size_t> looped_inputs;  // from a loop's last round
    std::vector<size_t> readers;
    bool is_fed = false;
    bool follows_feed = false;
    bool is_left_out = false;
    // A session cannot fetch from within either.
    int loops = 0;
    int branches = 0;
  };

  void link(size_t i) {
    for (std::string_view input : nodes_[i].inputs) {
      if (input.starts_with('^')) input.remove_prefix(1);
      const auto source = index_.find(input.substr(0, input.find(':')));
      if (source == index_.end()) continue;
      if (nodes_[source->second].op.ends_with("NextIteration")) {
        facts_[i].looped_inputs.push_back(source->second);
      } else {
        facts_[i].inputs.push_back(source->second);
        facts_[source->second].readers.push_back(i);
      }
    }
  }

  void follow_inputs(size_t i) {
    Facts& facts = facts_[i];
    facts.follows_feed = facts.is_fed;
    if (facts.is_fed) return;
    facts.is_left_out = is_outside_inference(nodes_[i]);
    for (const size_t input : facts.inputs) {
      facts.follows_feed |= facts_[input].follows_feed;
      facts.is_left_out |= facts_[input].is_left_out;
      facts.loops = std::max(facts.loops, facts_[input].loops);
      facts.branches = std::max(facts.branches, facts_[input].branches);
    }
    std::string_view op = nodes_[i].op;
    if (op.starts_with("Ref")) op.remove_prefix(3);
    facts.loops += (op == "Enter" ? 1 : 0) - (op == "Exit" ? 1 : 0);
    if (facts.loops == 0) facts.branches += (op == "Switch" ? 1 : 0) - (op == "Merge" ? 1 : 0);
  }

  // What nothing reads; or what the inputs lead to, and only training and the like reads, such as a loss.
  bool is_output(size_t i) const {
    const Facts& facts = facts_[i];
    const TensorflowNode& node = nodes_[i];
    if (facts.is_fed || facts.is_left_out || facts.loops > 0 || facts.branches > 0 || is_action(node) ||
        is_variable(node) || is_one_of(node.op, {"Const", "PlaceholderWithDefault"}))
      return false;
    return facts.readers.empty() ||
           (facts.follows_feed && std::ranges::all_of(facts.readers, [&](size_t reader) {
              return facts_[reader].is_left_out || is_action(nodes_[reader]);
            }));
  }

  // By the names that TensorFlow's Python gives them.
  std::vector<std::string_view> initialisers() const {
    std::vector<std::string_view> names;
    const auto add = [&](std::string_view name) {
      const auto found = index_.find(name);
      const bool is_there =
          found != index_.end() && is_action(nodes_[found->second]) && !facts_[found->second].is_left_out;
      if (is_there) names.push_back(found->first);
      return is_there;
    };
    if (std::ranges::any_of(nodes_, is_variable) && !add("init")) {
      for (const TensorflowNode& node : nodes_)
        if (is_variable(node)) add(std::string(node.name) + "/Assign");
    }
    add("init_all_tables");
    return names;
  }

  const std::vector<TensorflowNode>& nodes_;
  std::vector<Facts> facts_;
  std::map<std::string_view, size_t> index_;
};

}  // namespace

SessionPlan plan_session(const std::vector<TensorflowNode>& nodes, const std::set<std::string_view>& given) {
  return SessionPlanner(nodes, given).plan();
}

}  // namespace tare
