#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/ml/instance.h"
#include "analyzer/program/program.h"
#include "runtimes/tvm/models.h"

namespace tare {

// The name by which a model calls the function with this symbol.
std::string_view tvm_function_name(std::string_view symbol);

// The ops that a function's name lists: {"conv2d", "add", "relu"} for fused_nn_conv2d_add_nn_relu_1.
std::vector<std::string> tvm_fused_ops(std::string_view function);

// Each function starts by checking its arguments. This runs those checks, for the calls of a graph, and gives
// the first refusal with the function's own words. It gives nothing where it cannot tell.
std::optional<std::string> find_refused_call(const Program& program, const Instance& runtime,
                                             const TvmParts& model);

// Whether only a compiled model has a symbol of this name.
bool marks_model(std::string_view name);

}  // namespace tare
