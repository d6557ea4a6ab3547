#include "advisor/rules/total_saving.h"

#include <algorithm>
#include <map>

namespace tare {
namespace {

using Part = Claim::Part;

// Parts of a file do not overlap, but code takes its symbols, relocations and exports with it.
uint64_t combined(const std::vector<const Claim*>& claims, uint64_t Claim::* size) {
  std::map<Part, uint64_t> most;
  for (const Claim* claim : claims) most[claim->part] = std::max(most[claim->part], claim->*size);
  if (most.contains(Part::file)) return most[Part::file];
  const uint64_t records = most[Part::symbols] + most[Part::relocations] + most[Part::exports];
  return most[Part::debug_information] + std::max(most[Part::code], records);
}

}  // namespace

Saving& operator+=(Saving& sum, const Saving& more) {
  sum.bytes += more.bytes;
  sum.download_bytes = sum.download_bytes.value_or(0) + more.download_bytes.value_or(0);
  return sum;
}

std::optional<Saving> saving_of(const Finding& finding) {
  if (finding.claims.empty()) return std::nullopt;
  Saving saving{0, 0};
  for (const Claim& claim : finding.claims) saving += Saving{claim.bytes, claim.download_bytes};
  return saving;
}

Saving total_saving(const std::vector<Finding>& findings, const std::vector<size_t>* entries) {
  std::vector<Claim> claims;
  for (const Finding& finding : findings) {
    // A device's share has no other ABI to lose, and keeps its own.
    if (!finding.is_conditional && (entries == nullptr || finding.rule != "extra-abis"))
      claims.insert(claims.end(), finding.claims.begin(), finding.claims.end());
  }
  return total_of(claims, entries);
}

Saving total_of(const std::vector<Claim>& claims, const std::vector<size_t>* entries) {
  std::map<size_t, std::vector<const Claim*>> by_entry;
  for (const Claim& claim : claims) {
    if (entries == nullptr || std::ranges::binary_search(*entries, claim.entry))
      by_entry[claim.entry].push_back(&claim);
  }
  Saving total{0, 0};
  for (const auto& [entry, own] : by_entry)
    total += Saving{combined(own, &Claim::bytes), combined(own, &Claim::download_bytes)};
  return total;
}

}  // namespace tare
