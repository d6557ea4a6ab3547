#include "reports/format/document.h"

#include "analyzer/support/text.h"

namespace tare {

Text code(std::string text) {
  Text result(std::move(text));
  result.is_code = true;
  return result;
}

Text size_text(std::optional<uint64_t> bytes) {
  Text result(bytes ? human_size(*bytes) : "?");
  result.number = bytes;
  return result;
}

Text change_text(int64_t bytes) {
  Text result(bytes > 0 ? "+" + human_size(bytes) : (bytes < 0 ? "-" : "") + human_size(-bytes));
  result.number = bytes;
  return result;
}

}  // namespace tare
