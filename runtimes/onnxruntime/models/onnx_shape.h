#pragma once

#include "analyzer/support/bytes.h"

namespace tare {

// Quick, and true also of a model that is damaged further in.
bool starts_like_onnx(Bytes bytes);

// Where a model inside another file ends, which protobuf does not mark.
uint64_t onnx_extent(Bytes bytes);

}  // namespace tare
