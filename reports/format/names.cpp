#include "reports/format/names.h"

#include <fmt/core.h>

#include <algorithm>

#include "analyzer/support/text.h"

namespace tare {

std::string_view name_of(Basis basis) {
  return basis == Basis::measured ? "measured" : basis == Basis::predicted ? "predicted" : "rough";
}

std::string_view title_of(Basis basis) {
  return basis == Basis::rough ? "estimated" : name_of(basis);
}

std::string_view name_of(Severity severity) {
  return severity == Severity::error ? "error" : severity == Severity::warning ? "warning" : "note";
}

std::string runtime_title(const Instance& runtime) {
  const std::string& name = runtime.definition->title;
  return runtime.version ? name + " " + *runtime.version : name;
}

std::string model_summary(const Model& model) {
  if (!model.readable) return "unreadable, " + human_size(model.bytes);
  if (!model.part.empty())
    return fmt::format("{} {}, {}, {}", model.format_name(), model.part, human_size(model.bytes),
                       model.contents);
  std::string ops = count_of(model.ops.size(), "op");
  if (!model.delegates.empty()) ops += ", and parts for " + join(model.delegates, ", ");
  return model.is_op_list() ? "a list of " + ops
                            : fmt::format("{}, {}, {}", model.format_name(), human_size(model.bytes), ops);
}

std::string_view lever_title(std::string_view lever) {
  return lever == "dtypes"       ? "types"
         : lever == "components" ? "optional parts"
         : lever == "os"         ? "-Os"
         : lever == "lto"        ? "LTO"
                                 : lever;
}

}  // namespace tare
