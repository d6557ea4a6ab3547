#pragma once

#include "advisor/needs/need_rules.h"

namespace tare {

// Whether TensorFlow could pick this kernel for the node. An attribute that the node leaves out matches any.
bool takes_node(const Registration& kernel, const NodeTypes& node);

// The nodes behind a need. One with no constraint stands for any.
std::vector<NodeTypes> nodes_of(const Need& need);

// Not one for a GPU or a TPU.
bool runs_on_cpu(const Registration& kernel);

// The ops that TensorFlow puts into a graph itself.
void add_tensorflow_ops(const std::string& domain, NeedTable& table);

Retention retention_by_types(const Instance& runtime, const Needs& needs, const Need* need,
                             const Registration& kernel);

std::optional<Mismatch> check_tensorflow_op(const Instance& runtime, const Model& model, const ModelOp& op);

}  // namespace tare
