#pragma once

#include <span>
#include <vector>

#include "analyzer/program/evidence.h"
#include "slimmer/prune/mentions.h"
#include "slimmer/prune/pieces.h"

namespace tare {

// Every address that the library's code, pointers and tables of distances may lead to.
struct Mentions {
  std::vector<Mention> all;
  std::vector<uint64_t> entries;         // sorted: those that are called or pointed to
  std::vector<uint64_t> data_addresses;  // sorted
};

Mentions gather_mentions(const Program& program, const CodeEvidence& evidence, std::span<const Piece> code,
                         Workers& workers);

}  // namespace tare
