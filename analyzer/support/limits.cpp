#include "analyzer/support/limits.h"

#include "analyzer/support/text.h"

namespace tare {

void check_nesting(unsigned depth, const Limits& limits) {
  if (depth > limits.nesting)
    throw LimitError("it lies inside more than {} archives (--max-nesting raises the limit)", limits.nesting);
}

void check_entry_count(uint64_t count, const Limits& limits) {
  if (count > limits.entries) {
    throw LimitError("it has {} entries, more than {} (--max-entries raises the limit)", with_commas(count),
                     with_commas(limits.entries));
  }
}

void check_model_depth(uint64_t depth, const Limits& limits) {
  if (depth > limits.model_depth) {
    throw LimitError("it nests more than {} deep; --max-model-depth raises the limit, up to {}",
                     with_commas(limits.model_depth), with_commas(highest_model_depth));
  }
}

void refuse_to_unpack() {
  throw LimitError("the input unpacks to far more than any app does (--max-unpacked raises the limit)");
}

}  // namespace tare
