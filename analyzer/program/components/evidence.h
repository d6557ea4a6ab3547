#pragma once

#include <vector>

#include "analyzer/program/components/catalogue.h"
#include "analyzer/program/components/link_order.h"
#include "analyzer/program/program.h"

namespace tare {

struct ComponentEvidence {
  std::vector<Catalogue::Clue> by_symbol;  // per atom
  std::vector<Vote> votes;                 // for functions; sorted by atom
};

// What symbols, strings and RTTI say of each function.
ComponentEvidence gather_evidence(const Program& program, Catalogue& catalogue);

}  // namespace tare
