// The forms of an --ops file besides a plain list. Each reader gives nothing for text of another form, and
// throws Error with the cause for a fault in its own.
#pragma once

#include <optional>
#include <string_view>

#include "analyzer/models/model.h"

namespace tare {

// TensorFlow's ops_to_register.h.
std::optional<Model> read_registration_header(std::string_view text);

// What ND4J prints in verbose mode, among any other text.
std::optional<Model> read_nd4j_log(std::string_view text);

// The config of a reduced build: lines of "domain;opset;Op,Op".
std::optional<Model> read_onnxruntime_config(std::string_view text);

// Names as in EXECUTORCH_SELECT_OPS_LIST.
std::optional<Model> read_executorch_op_list(std::string_view text);

}  // namespace tare
