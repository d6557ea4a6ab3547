// The ops of TensorFlow's releases.
#pragma once

#include <string_view>
#include <vector>

#include "analyzer/ml/op_id.h"
#include "analyzer/ml/op_lists/known_ops.h"

namespace tare {

const KnownOps& known_tensorflow_ops();
std::vector<OpId> tensorflow_ops();  // in no domain
bool is_upstream_tensorflow_op(std::string_view name);

}  // namespace tare
