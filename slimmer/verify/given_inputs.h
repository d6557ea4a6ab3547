#pragma once

#include <optional>
#include <string>
#include <vector>

#include "slimmer/verify/tensor.h"

namespace tare {

// What the user says about the model input of this name.
struct GivenInput {
  std::string name;
  std::optional<Shape> shape;
  std::string file;             // a .npy
  std::optional<Tensor> array;  // from that
  std::string fill;             // or one value for every element
};

// From --input NAME=FILE.npy or NAME=VALUE, and --shape NAME=1,3,48,320. Throws Error.
std::vector<GivenInput> parse_given_inputs(const std::vector<std::string>& inputs,
                                           const std::vector<std::string>& shapes);

}  // namespace tare
