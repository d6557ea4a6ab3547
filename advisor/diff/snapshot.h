// What a diff or a budget needs to know of one release. A saved report gives as much as a fresh audit, but
// for the symbols.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "advisor/rules/finding.h"
#include "advisor/size/breakdown.h"
#include "analyzer/package/kinds.h"

namespace tare {

struct Snapshot {
  struct Sizes {
    uint64_t unpacked = 0;
    uint64_t stored = 0;
    std::optional<uint64_t> download;
  };
  struct File {
    std::string path;
    int depth = 0;
    Sizes sizes;
    std::string hash;  // of the content; empty if unknown
    bool holds_files = false;
  };
  struct Op {
    OpId id;
    std::string status;
    std::optional<uint64_t> bytes;
  };
  struct Binary {
    std::string path;
    std::string abi;
    uint64_t bytes = 0;
    std::string runtime;  // empty if none
    std::string runtime_version;
    std::vector<Op> ops;
    SizeRow sections;
  };
  struct ModelOps {
    std::string path;
    std::set<std::string> ops;
  };
  struct Tree {
    std::vector<std::string> dimensions;
    Breakdown breakdown;
  };

  std::string source;  // as the user named it, which may be a report
  std::string path;    // of what was measured
  InputKind kind = InputKind::other;
  Sizes total;
  std::string download_method;
  std::map<std::string, Sizes> abis;  // what one device gets
  std::vector<File> files;
  std::vector<Overhead> overhead;
  std::vector<Binary> libraries;
  std::vector<ModelOps> models;
  std::vector<Finding> findings;
  std::vector<Diagnostic> diagnostics;

  std::optional<Tree> tree;                    // only for a report of `tare size`, which holds nothing else
  std::shared_ptr<const Inventory> inventory;  // null for any saved report; else its libraries are parallel
};

}  // namespace tare
