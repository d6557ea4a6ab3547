#include "advisor/recipe/benchmark.h"

#include <fmt/core.h>

#include <algorithm>

#include "analyzer/support/text.h"

namespace tare {
namespace {

std::string comment(std::string_view role, const Port& port) {
  std::vector<std::string> sizes;
  for (const int64_t size : port.shape.value_or(std::vector<int64_t>()))
    sizes.push_back(size < 0 ? "?" : std::to_string(size));
  const std::string shape = port.shape ? "[" + join(sizes, ",") + "]" : "";
  return fmt::format("      # {} {}\n", role, trim(printable(port.name) + " " + port.type + shape));
}

// One arm of a shell's `case`.
std::string model_case(const Model& model, const RecipeWriter& writer) {
  std::string text = fmt::format("    {})\n", shell_word(base_name(model.path)));
  for (const Port& port : model.inputs) text += comment("input", port);
  for (const Port& port : model.outputs) text += comment("output", port);
  text += "      model_arguments=(\n";
  for (const std::string& argument : writer.benchmark_arguments(model)) {
    // shellcheck takes a bare comma in an array for a slip.
    const std::string word = shell_word(argument);
    text += fmt::format("        {}\n", word.starts_with('\'') ? word : "'" + word + "'");
  }
  return text + "      )\n      ;;";
}

}  // namespace

std::string fixed_shape(const Port& port) {
  std::vector<std::string> sizes;
  for (const int64_t size : port.shape.value_or(std::vector<int64_t>()))
    sizes.push_back(std::to_string(size < 0 ? 1 : size));
  return sizes.empty() ? "1" : join(sizes, ",");
}

std::string port_flag(std::string_view name, const std::vector<Port>& ports, std::string_view separator,
                      const std::function<std::string(const Port&)>& describe) {
  std::vector<std::string> values(ports.size());
  std::ranges::transform(ports, values.begin(), describe);
  return fmt::format("--{}={}", name, join(values, separator));
}

std::vector<std::string> no_benchmark_arguments(const Model& /*model*/) {
  return {};
}

std::string benchmark_script(const Draft& draft) {
  Fields fields = draft.fields;
  std::set<std::string_view> names;
  for (const Model* model : draft.needs.models) {
    const bool has_ports = !model->inputs.empty() || !model->outputs.empty();
    if (has_ports && names.insert(base_name(model->path)).second)
      fields.lists["model_cases"].push_back(model_case(*model, *draft.runtime.recipe));
  }
  fields.texts["compile_flags"] = join(draft.flags.compile, " ");
  fields.flags["pulls_os"] = draft.pulls("os");
  fields.texts["tool_steps"] = trim(render(draft.runtime.name + "/benchmark.bash.in", fields));
  return render("common/benchmark.bash.in", fields);
}

}  // namespace tare
