// benchmark.sh, which times the models on a device with upstream's own tool.
#pragma once

#include <string>
#include <vector>

#include <functional>
#include "advisor/recipe/draft.h"

namespace tare {

// "1,224,224,3". The tools take no free dimension, and no shape with none.
std::string fixed_shape(const Port& port);

// "--name=a,b", with one value for each port.
std::string port_flag(std::string_view name, const std::vector<Port>& ports, std::string_view separator,
                      const std::function<std::string(const Port&)>& describe);

// For a tool that reads the model's inputs itself.
std::vector<std::string> no_benchmark_arguments(const Model& model);

// The runtime's part comes from its templates/benchmark.bash.in.
std::string benchmark_script(const Draft& draft);

}  // namespace tare
