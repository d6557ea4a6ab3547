#include "analyzer/package/read_file.h"

#include <algorithm>

#include "analyzer/elf/image.h"
#include "analyzer/ml/find_models.h"
#include "analyzer/package/download_size.h"
#include "analyzer/package/entry_facts.h"
#include "analyzer/package/file_type.h"
#include "analyzer/package/layout.h"
#include "analyzer/package/opaque_file.h"
#include "analyzer/package/packed_file.h"
#include "analyzer/package/read_container.h"
#include "analyzer/package/static_archive.h"
#include "analyzer/read_library.h"
#include "analyzer/support/error.h"

namespace tare {
namespace {

// Nothing if the file is no archive. A model may end with a ZIP of its labels, and is a model all the same.
std::optional<ZipArchive> open_archive(const Blob& file) {
  if (starts_like_zip(file.bytes)) return read_zip(file);
  if (is_elf(file.bytes) || !ends_like_zip(file.bytes)) return std::nullopt;
  try {
    ZipArchive archive = read_zip(file);
    std::vector<Diagnostic> ignored;
    if (find_models("", archive.prefix, ignored).empty()) return archive;
  } catch (const Error&) {
    return std::nullopt;  // only its last bytes looked like an archive's
  }
  return std::nullopt;
}

void keep_files(std::vector<Model>& models, const Blob& file) {
  for (Model& model : models) {
    const uint64_t offset = model.location.offset.value_or(0);
    model.file = file.part(offset, std::min(model.bytes, file.bytes.size() - offset));
  }
}

// The facts in a file that is no container. Throws Error if it is a library or manifest beyond reading.
void read_content(const ReadContext& context, const PendingFile& member, const Blob& file,
                  FileFacts& result) {
  Inventory& inside = result.inside;
  if (!context.request.sizes_only)
    inside.clues = find_model_clues(member.entry.path, result.type, file.bytes);
  result.facts = read_entry_facts(member.name, result.type, file.bytes);
  if (result.type == "dex") result.kind = InputKind::dex;
  if (const auto manifest = result.facts ? result.facts->manifest : std::nullopt) {
    if (is_main_manifest(member.name)) result.sdk = manifest->sdk;
    return;
  }
  if (!context.request.sizes_only || !is_elf(file.bytes))
    inside.models = find_models(member.entry.path, file.bytes, inside.diagnostics, context.request.limits);
  if (!inside.models.empty()) result.kind = InputKind::model;
  if (inside.models.empty() && !context.request.sizes_only && is_opaque(member.entry.path, file.bytes))
    inside.clues.push_back({ModelClue::Kind::opaque_file, member.entry.path});
  if (!inside.models.empty() && inside.models.front().path == member.entry.path)
    result.type = inside.models.front().format_name();
  if (context.request.keep_model_files) keep_files(inside.models, file);
  if (!is_elf(file.bytes)) return;
  result.kind = InputKind::library;
  inside.libraries.push_back(
      read_library(member.entry.path, file, context.request, context.workers, inside.diagnostics));
  result.type = inside.libraries.back().is_for_desktop ? linux_binary : "elf";
}

// False if it only starts like a packed file. The file counts as one entry: only its models are looked for.
bool read_packed_models(const ReadContext& context, const PendingFile& member, const Blob& file,
                        FileFacts& result) {
  if (context.request.sizes_only || !starts_like_packed_file(file.bytes)) return false;
  try {
    Inventory inside = read_packed_file(context, member, file);
    // As an INPUT, it would pass for an app with no runtime.
    if (member.entry.depth < 0 && !inside.libraries.empty()) throw Error("it holds libraries");
    if (member.entry.depth < 0) place_in_archive(inside, member.entry.path);
    result.inside = {.models = std::move(inside.models),
                     .clues = std::move(inside.clues),
                     .diagnostics = std::move(inside.diagnostics)};
  } catch (const LimitError&) {
    throw;
  } catch (const Error&) {
    return false;
  }
  if (!result.inside.models.empty()) result.kind = InputKind::model;
  return true;
}

// An archive that is a model counts as one file, like any other model.
bool read_archived_model(const ReadContext& context, const PendingFile& member, const ZipArchive& archive,
                         FileFacts& result) {
  Limits limits = context.request.limits;
  limits.unpacked_bytes = member.budget;
  std::optional<Model> model =
      find_archived_model(member.entry.path, archive, result.inside.diagnostics, limits);
  if (!model) return false;
  if (context.request.keep_model_files) model->file = archive.file;
  result.kind = InputKind::model;
  result.inside.models.push_back(std::move(*model));
  if (context.request.download_sizes)
    result.download_bytes = download_size(archive.file.bytes, context.request.exact, context.workers);
  return true;
}

}  // namespace

FileFacts read_file(const ReadContext& context, const PendingFile& member, const Blob& file) {
  FileFacts result{.type = file_type(member.entry.path, file.bytes)};
  const bool is_shipped = !is_bundle_metadata(member.name);
  if (!is_shipped) result.kind = InputKind::metadata;
  try {
    const std::optional<ZipArchive> archive = is_shipped ? open_archive(file) : std::nullopt;
    if (archive && read_archived_model(context, member, *archive, result)) return result;
    if (archive) return read_archive(context, member, *archive);
    if (context.request.sizes_only && is_static_archive(file.bytes))
      return read_objects(context, member, file);
  } catch (const Error& error) {
    result.failure = error.what();
  }

  const auto read = [&] {
    try {
      if (is_shipped && !result.failure && !read_packed_models(context, member, file, result))
        read_content(context, member, file, result);
    } catch (const Error& error) {
      result.failure = error.what();
    }
  };
  Download download;
  const auto measure = [&] {
    if (!context.request.download_sizes) return;
    download = measure_download(file.bytes, context.request.exact, context.workers);
    result.download_bytes = download.bytes;
  };
  constexpr size_t worth_two_threads = 64 << 10;
  if (file.bytes.size() < worth_two_threads) {
    read();
    measure();
  } else {
    context.workers.for_each(2, [&](size_t task) { task == 0 ? read() : measure(); });
  }
  for (Library& library : result.inside.libraries) {
    library.download_bytes = result.download_bytes;
    library.fast_chunk_sizes = download.fast_sizes;
  }
  return result;
}

// Outside an Android package, only its content says what a file is for.
Entry entry_with_facts(Entry entry, const FileFacts& result) {
  entry.download_bytes = result.download_bytes;
  entry.type = result.type.empty() ? file_type(entry.path, {}) : result.type;
  entry.hash = result.hash;
  entry.facts = result.facts;
  if (entry.category != Category::unplaced) return entry;
  const bool is_library = result.kind == InputKind::library && !result.inside.libraries.empty();
  if (is_library) entry.abi = result.inside.libraries.front().abi;
  entry.category = is_library                                     ? Category::native
                   : fact_of(entry, &EntryFacts::java) != nullptr ? Category::code
                                                                  : Category::other;
  return entry;
}

}  // namespace tare
