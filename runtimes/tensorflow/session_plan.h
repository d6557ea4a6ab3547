// A graph does not say how it is used. This works out a use that runs as much of its inference as can be run.
#pragma once

#include <set>
#include <string_view>
#include <vector>

#include "runtimes/tensorflow/node.h"

namespace tare {

// Names of nodes.
struct SessionPlan {
  std::vector<std::string_view> initialisers;  // each is run once, in this order
  std::vector<std::string_view> feeds;
  std::vector<std::string_view> fetches;
};

// A node in `given` is fed, as a placeholder is.
SessionPlan plan_session(const std::vector<TensorflowNode>& nodes, const std::set<std::string_view>& given);

}  // namespace tare
