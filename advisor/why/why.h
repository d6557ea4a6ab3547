#pragma once

#include <optional>
#include <string>
#include <vector>

#include "advisor/needs/coverage.h"
#include "analyzer/inventory.h"
#include "analyzer/support/workers.h"

namespace tare {

enum class SubjectKind { op, symbol, import };

constexpr std::string_view name_of(SubjectKind value) {
  constexpr std::string_view names[] = {"op", "symbol", "import"};
  return names[static_cast<size_t>(value)];
}

// A function, variable, import or op.
struct Item {
  std::string name;
  bool inferred = false;
  std::optional<uint64_t> address;
  uint64_t bytes = 0;
};

// The first items of a list, and how long the whole is.
struct Items {
  std::vector<Item> first;
  size_t count = 0;
};

// Why one library holds one thing.
struct Explanation {
  std::string library;
  SubjectKind kind = SubjectKind::symbol;
  Item subject;
  std::vector<std::string> aliases;
  std::optional<OpCoverage> op;

  std::string root;  // what starts the chain: "export", "initialiser" or "entry point"; empty if none does
  std::vector<Item> chain;  // the shortest, ending with the subject
  Items roots;              // all that lead to it
  Items referrers;

  uint64_t retained_bytes = 0;  // what would leave the file with it, itself included
  Items retained;
  uint64_t shared_bytes = 0;  // what it needs that would stay for others
  Items sharers;              // each with the bytes that the two have in common

  std::vector<std::string> reached_by_ops;  // for a symbol in a runtime
  bool is_in_core = false;                  // it stays with no op registered
};

struct WhyRequest {
  std::string name;
  unsigned most_rows = 0;  // of each list; 0 for all
  std::vector<std::string> debug_files;
};

struct Why {
  std::vector<Explanation> explanations;  // one for each library that has the name
  std::string refusal;                    // why there is none
  std::vector<std::string> candidates;    // what the name may have meant
  std::vector<Diagnostic> diagnostics;
  std::vector<Diagnostic> unused_debug_files;
};

Why explain(const Inventory& inventory, const WhyRequest& request, Workers& workers);

}  // namespace tare
