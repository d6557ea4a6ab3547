#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/ml/model.h"
#include "analyzer/ml/model_clues.h"
#include "analyzer/ml/runtime.h"
#include "analyzer/package/contents.h"
#include "analyzer/support/diagnostic.h"

namespace tare {

struct Image;
struct OtherRuntime;
struct Program;

// A native library or executable.
struct Library {
  std::string path;  // as its Entry's
  Location location;
  size_t input = 0;
  std::string abi;  // "arm64-v8a", "x86_64", ...
  bool android = false;
  bool is_for_desktop = false;  // it needs a desktop's C library
  uint64_t bytes = 0;
  std::optional<uint64_t> download_bytes;
  std::vector<uint64_t> fast_chunk_sizes;  // as Download::fast_sizes
  std::vector<std::string> exports;        // sorted
  std::vector<std::string> imports;        // sorted
  std::optional<Instance> runtime;
  std::vector<const OtherRuntime*> other_runtimes;
  std::shared_ptr<const Image> image;
  std::shared_ptr<const Program> program;  // null unless a runtime's kernels were mapped
  std::optional<size_t> app;               // as its Entry's

  // In an app, and of no use there.
  bool is_stray() const { return app && is_for_desktop; }
  bool holds(const Runtime& wanted) const { return runtime && runtime->definition == &wanted; }
};

// Every fact found in the inputs. Never changed once analyze() has returned it.
struct Inventory {
  std::vector<Input> inputs;
  std::vector<Entry> entries;
  std::vector<Overhead> overhead;
  std::vector<Model> models;  // found in the inputs, then those of --model and --ops
  std::vector<ModelClue> clues;
  bool has_all_models = false;  // the user's word that the app runs no others
  std::vector<Library> libraries;
  std::vector<Diagnostic> diagnostics;
  size_t whole_apps = 0;
};

// Moves everything in `part` to the end of `whole`.
void append(Inventory& whole, Inventory&& part);

// Notes `path` as an archive around each model and library of `inside` that is not that file itself.
void place_in_archive(Inventory& inside, const std::string& path);

}  // namespace tare
