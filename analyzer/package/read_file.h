// An archive's entry is read just as a file on disk is, so nesting is plain recursion between read_file() and
// the readers in read_container.h.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "analyzer/analyze.h"
#include "analyzer/package/manifest.h"

namespace tare {

struct ReadContext {
  const AnalysisRequest& request;
  Workers& workers;
};

// A file to read, and how to get its content.
struct PendingFile {
  Entry entry;
  std::string name;     // in its own container
  uint64_t budget = 0;  // what it may unpack to
  std::function<Blob()> open;
};

// What a file turned out to be, and to hold.
struct FileFacts {
  InputKind kind = InputKind::other;
  std::optional<uint64_t> download_bytes;
  std::optional<std::string> failure;
  std::string type;  // as Entry::type
  std::optional<uint64_t> hash;
  std::shared_ptr<const EntryFacts> facts;
  SdkLevels sdk;
  bool has_own_manifest = false;
  Inventory inside;
};

// What is wrong with the file comes back as its `failure`.
FileFacts read_file(const ReadContext& context, const PendingFile& member, const Blob& file);

Entry entry_with_facts(Entry entry, const FileFacts& result);

}  // namespace tare
