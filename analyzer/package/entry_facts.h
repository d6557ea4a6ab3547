#pragma once

#include <optional>

#include "analyzer/package/bundle_tables.h"
#include "analyzer/package/contents.h"
#include "analyzer/package/java_code.h"
#include "analyzer/package/manifest.h"

namespace tare {

// What was read from one of the files that make a package an app.
struct EntryFacts {
  std::optional<Manifest> manifest;
  std::optional<JavaCode> java;
  std::optional<BundleConfig> bundle_config;
  std::optional<SplitTable> split_table;
};

// Null unless the entry is of that kind, as in fact_of(entry, &EntryFacts::java).
template <typename Fact>
const Fact* fact_of(const Entry& entry, std::optional<Fact> EntryFacts::* member) {
  if (!entry.facts) return nullptr;
  const std::optional<Fact>& fact = (*entry.facts).*member;
  return fact ? &*fact : nullptr;
}

// `name` is the file's in its own container, and `type` is file_type()'s. Null for a file of another kind.
// Throws Error if it is of such a kind, but beyond reading.
std::shared_ptr<const EntryFacts> read_entry_facts(std::string_view name, std::string_view type,
                                                   Bytes content);

}  // namespace tare
