// What ONNX Runtime may do to a .onnx graph between reading it and running it.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "analyzer/inventory.h"

namespace tare {

// An op that no node names, yet that may need a kernel.
struct AddedOp {
  OpId op;
  std::set<int> versions;  // since-versions; empty means every version
  std::string reason;
};

// `ops` are the model's, with their names resolved. A `library` may lack kernels that a full build has, which
// forces more expansions.
std::vector<AddedOp> ops_added_at_load(const Model& model, const std::vector<ModelOp>& ops,
                                       const Instance* library);

// Those that the optimiser can make of these, at any opset and with any types, without expanding one.
std::vector<AddedOp> ops_added_by_rewrites(const std::vector<ModelOp>& ops);

// The ops that the runtime puts in a node's place when it has no kernel for it.
struct Expansion {
  bool has_float_kernel = false;  // in every supported version of a full build
  std::vector<OpId> always;
  std::vector<OpId> sometimes;  // depending on attributes, types and the runtime's version
};

// Null if this version of the op is not defined in terms of others.
const Expansion* find_expansion(const OpId& op, int since_version);

// Whether the node may have no kernel in a full build. Its body may then compute in any type.
bool may_be_expanded(const OpId& op, const NodeTypes& node);

// The opset in which the op last changed, as of `opset`: what a kernel's version range must hold. For an op
// that the schema table lacks, `opset` itself.
int since_version(const OpId& op, int opset);

// The versions to keep for a model of this opset.
std::set<int> versions_to_keep(const OpId& op, int opset);

}  // namespace tare
