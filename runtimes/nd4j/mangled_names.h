// What libnd4j's mangled names say. A library has most of a million, so they are read without demangling.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tare {

// A bit for each of nd4j_numeric_types.
using TypeMask = uint16_t;
// Code that is an instance for some types, though no name says which.
inline constexpr TypeMask unnamed_types = 1U << 15;

// 0 for a type that is not numeric.
TypeMask type_mask_of(std::string_view type);

// "float32, int64".
std::string type_names(TypeMask mask);

// The element types of the libnd4j template that this name is an instance of, or lies inside; 0 for any
// other.
TypeMask instance_types(std::string_view mangled);

// The name right under sd::ops in a symbol: an op's class, "helpers" or the like; empty if there is none. An
// op's synonyms and accelerated versions count as the op.
std::string_view name_under_ops(std::string_view mangled);

// Whether it is a loop, a helper of an op or the like, which the JNI library does not import.
bool is_nd4j_template(std::string_view mangled);

// Whether that is part of the machinery that every build has, rather than an op or an op's helper.
bool is_op_machinery(std::string_view name);

}  // namespace tare
