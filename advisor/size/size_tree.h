#pragma once

#include <deque>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "advisor/size/breakdown.h"
#include "advisor/size/labelling.h"
#include "analyzer/support/pattern.h"

namespace tare {

// Sums pieces of the input along their paths of names, outermost first.
class SizeTree {
 public:
  explicit SizeTree(const BreakdownRequest& request);

  // Labels with equal names get the same number.
  uint32_t intern(Label label);

  // False if the filter leaves the piece out.
  bool add(std::span<const uint32_t> path, uint64_t bytes, uint64_t vm_bytes, uint64_t classes = 0,
           uint64_t methods = 0);

  uint64_t filtered_out_bytes() const { return filtered_out_bytes_; }
  SizeRow rows(uint32_t index = 0);

 private:
  struct Node {
    uint32_t label = 0;
    uint64_t bytes = 0;
    uint64_t vm_bytes = 0;
    uint64_t classes = 0;
    uint64_t methods = 0;
    std::vector<uint32_t> children;
  };

  const BreakdownRequest& request_;
  std::optional<TextPattern> filter_;
  std::deque<Label> labels_;  // a deque, so that the keys below stay valid
  std::unordered_map<std::string_view, uint32_t> label_ids_;
  std::vector<bool> passes_filter_;  // per label
  std::vector<Node> nodes_{1};
  std::unordered_map<uint64_t, uint32_t> children_;  // by parent and label
  uint64_t filtered_out_bytes_ = 0;
};

}  // namespace tare
