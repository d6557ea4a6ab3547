// ND4J's declarable ops, the ones that a build can leave out, and its element types.
#pragma once

#include <array>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/ml/model.h"
#include "analyzer/ml/op_lists/known_ops.h"

namespace tare {

// As libnd4j.datatypes takes them. Strings are types too, but no code is instantiated for each of those.
inline constexpr std::array<std::string_view, 13> nd4j_numeric_types = {
    "float32", "double", "float16", "bfloat16", "int8",   "int16", "int32",
    "int64",   "uint8",  "uint16",  "uint32",   "uint64", "bool"};

// "float32" for "FLOAT", as Java, a log and a model spell it; nothing for any other word.
std::optional<std::string> nd4j_type(std::string_view name);

std::vector<OpId> nd4j_ops();
bool is_nd4j_op(std::string_view name);

// "matmul" for its synonym "mmul"; any other name as it is.
std::string nd4j_op_name(std::string_view name);

const KnownOps& known_nd4j_ops();  // with their synonyms

// The ops whose classes this one's code uses.
std::vector<std::string_view> nd4j_ops_called_by(std::string_view op);

// The entry of libnd4j.operations under which the op is compiled.
std::string nd4j_guard_of(std::string_view op);

// That one, and all others without which it does not compile or link. Some name no op.
std::set<std::string> nd4j_guards_for(std::string_view op);

// Model::ops for these names, with synonyms resolved.
std::vector<ModelOp> nd4j_model_ops(const std::set<std::string>& names);

}  // namespace tare
