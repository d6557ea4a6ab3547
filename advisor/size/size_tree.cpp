#include "advisor/size/size_tree.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "analyzer/support/sorted_set.h"
#include "analyzer/support/text.h"

namespace tare {

SizeTree::SizeTree(const BreakdownRequest& request) : request_(request) {
  if (!request.filter.empty()) filter_.emplace(request.filter);
}

uint32_t SizeTree::intern(Label label) {
  const auto matches = [&](const std::string& name) { return !filter_ || filter_->is_found_in(name); };
  std::vector<std::string> aliases = std::exchange(label.aliases, {});
  labels_.push_back(std::move(label));
  const auto [found, is_new] = label_ids_.try_emplace(labels_.back().name, labels_.size() - 1);
  if (is_new) {
    passes_filter_.push_back(matches(labels_.back().name));
  } else {
    labels_.pop_back();
  }
  const uint32_t id = found->second;
  if (std::ranges::any_of(aliases, matches)) passes_filter_[id] = true;
  std::ranges::move(aliases, std::back_inserter(labels_[id].aliases));
  return id;
}

bool SizeTree::add(std::span<const uint32_t> path, uint64_t bytes, uint64_t vm_bytes, uint64_t classes,
                   uint64_t methods) {
  if (filter_ && std::ranges::none_of(path, [&](uint32_t label) -> bool { return passes_filter_[label]; })) {
    filtered_out_bytes_ += bytes;
    return false;
  }
  uint32_t node = 0;
  for (size_t depth = 0;; ++depth) {
    nodes_[node].bytes += bytes;
    nodes_[node].vm_bytes += vm_bytes;
    nodes_[node].classes += classes;
    nodes_[node].methods += methods;
    if (depth == path.size()) return true;
    const auto [child, is_new] = children_.try_emplace(uint64_t{node} << 32 | path[depth], nodes_.size());
    if (is_new) {
      nodes_[node].children.push_back(child->second);
      nodes_.push_back({path[depth]});
    }
    node = child->second;
  }
}

SizeRow SizeTree::rows(uint32_t index) {
  Node& node = nodes_[index];
  SizeRow row{
      .bytes = node.bytes, .vm_bytes = node.vm_bytes, .classes = node.classes, .methods = node.methods};
  if (index != 0) {
    const Label& label = labels_[node.label];
    row.name = label.name;
    row.inferred = label.inferred;
    row.aliases = sorted_set(label.aliases);
  }
  const auto weight = [&](const Node& each) {
    return request_.sorts_by_memory ? std::pair(each.vm_bytes, each.bytes)
                                    : std::pair(each.bytes, each.vm_bytes);
  };
  const auto comes_first = [&](uint32_t a, uint32_t b) {
    if (weight(nodes_[a]) != weight(nodes_[b])) return weight(nodes_[a]) > weight(nodes_[b]);
    return labels_[nodes_[a].label].name < labels_[nodes_[b].label].name;
  };
  const size_t count = node.children.size();
  const size_t shown = request_.most_rows == 0 ? count : std::min<size_t>(request_.most_rows, count);
  std::ranges::partial_sort(node.children, node.children.begin() + shown, comes_first);
  for (size_t i = 0; i < shown; ++i) row.children.push_back(rows(node.children[i]));
  if (shown == count) return row;
  SizeRow& rest = row.children.emplace_back(SizeRow{"[" + count_of(count - shown, "other") + "]"});
  for (const uint32_t child : std::span(node.children).subspan(shown)) {
    rest.bytes += nodes_[child].bytes;
    rest.vm_bytes += nodes_[child].vm_bytes;
    rest.classes += nodes_[child].classes;
    rest.methods += nodes_[child].methods;
  }
  return row;
}

}  // namespace tare
