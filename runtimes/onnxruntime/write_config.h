#pragma once

#include <string>

#include "advisor/needs/needs.h"

namespace tare {

// The text of required_operators.config, for build.py's --include_ops_by_config. `needs` must be known.
// With `limit_types`, each op whose types are all known gets them as a limit.
std::string onnxruntime_config(const Needs& needs, bool limit_types = true);

// Whether that config limits any op's types, so that --enable_reduced_operator_type_support has work to do.
bool has_type_limits(const Needs& needs);

// Whether any needed op is in this domain. --disable_ml_ops overrides the config, so it is safe only
// without "ai.onnx.ml".
bool needs_domain(const Needs& needs, std::string_view domain);

}  // namespace tare
