#include "analyzer/ml/op_id.h"

#include <algorithm>

#include "analyzer/ml/runtime.h"

namespace tare {

std::string display_name(const OpId& op) {
  const bool is_default =
      op.domain.empty() || std::ranges::count(known_runtimes(), op.domain, &Runtime::default_domain) != 0;
  return is_default ? op.name : op.domain + ":" + op.name;
}

}  // namespace tare
