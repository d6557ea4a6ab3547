// TensorFlow and Flex are both built with Bazel, from upstream's own targets, under selective registration.
#pragma once

#include <functional>

#include "advisor/recipe/draft.h"

namespace tare {

constexpr std::string_view tested_tensorflow = "2.14.0";

constexpr std::string_view tensorflow_source_marker = "tensorflow/core/framework/op_kernel.h";

bool is_tensorflow_api(std::string_view symbol);

// Adds the header, the flags and the steps.
void write_bazel_build(Draft& draft, const std::function<std::string(const std::string& library)>& target_of);

}  // namespace tare
