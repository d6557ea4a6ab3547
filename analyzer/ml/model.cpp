#include "analyzer/ml/model.h"

#include "analyzer/ml/model_format.h"

namespace tare {

const ModelFormat op_list_format{.name = "ops"};

bool Model::is_op_list() const {
  return format == &op_list_format;
}

std::string_view Model::format_name() const {
  return format != nullptr ? format->name : "";
}

Model unreadable_model(const Location& location, const ModelFormat* format, uint64_t bytes) {
  return {location.path(), location, format, format != nullptr ? format->runtime : nullptr, bytes, false};
}

}  // namespace tare
