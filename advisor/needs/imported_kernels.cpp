#include "advisor/needs/imported_kernels.h"

#include <algorithm>
#include <optional>

#include "advisor/needs/need_rules.h"
#include "advisor/needs/neighbours.h"

namespace tare {
std::map<OpId, const Library*> imported_kernels(const Inventory& inventory, const Library& library) {
  std::map<OpId, const Library*> imported;
  const auto op_of_export = need_rules(*library.runtime).op_of_export;
  if (op_of_export == nullptr) return imported;
  for (const Library* other : neighbours_of(inventory, library)) {
    for (const std::string& symbol : other->imports) {
      if (!std::ranges::binary_search(library.exports, symbol)) continue;
      if (const auto op = op_of_export(*library.runtime, symbol)) imported.emplace(*op, other);
    }
  }
  return imported;
}

}  // namespace tare
