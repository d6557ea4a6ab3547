#include "reports/names.h"

#include <fmt/core.h>

#include <algorithm>

#include "advisor/recipes/draft.h"
#include "analyzer/models/tvm.h"
#include "analyzer/support/text.h"

namespace tare {

std::string_view name_of(Basis basis) {
  return basis == Basis::measured ? "measured" : basis == Basis::predicted ? "predicted" : "rough";
}

std::string_view name_of(Severity severity) {
  return severity == Severity::error ? "error" : severity == Severity::warning ? "warning" : "note";
}

std::string runtime_title(const Runtime& runtime) {
  const std::vector<RuntimeKind> kinds = runtime_kinds();
  const auto kind = std::ranges::find(kinds, runtime.name, &RuntimeKind::name);
  const std::string& name = kind != kinds.end() ? kind->title : runtime.name;
  return runtime.version ? name + " " + *runtime.version : name;
}

std::string model_summary(const Model& model) {
  if (!model.readable) return "unreadable, " + human_size(model.bytes);
  if (model.tvm) {
    const bool is_params = model.tvm->kind == TvmParts::Kind::params;
    return fmt::format(
        "tvm {}, {}, {}", name_of(model.tvm->kind), human_size(model.bytes),
        is_params ? count_of(model.tvm->tensors.size(), "tensor") : count_of(model.ops.size(), "function"));
  }
  std::string ops = count_of(model.ops.size(), "op");
  if (!model.delegates.empty()) ops += ", and parts for " + join(model.delegates, ", ");
  return model.format == "ops" ? "a list of " + ops
                               : model.format + ", " + human_size(model.bytes) + ", " + ops;
}

std::string_view lever_title(std::string_view lever) {
  return lever == "os" ? "-Os" : lever == "lto" ? "LTO" : lever;
}

}  // namespace tare
