// A model that goes unseen makes its ops look unused, so every file is searched to its end: apps pack models
// into data blobs and link them into libraries. A hit counts only if the structure behind it starts like a
// model's, since every runtime library holds the magic strings too. A file that claims to be a model, by
// magic or by name, and cannot be read is reported as such, so that no saving is claimed at its expense.
#include "analyzer/ml/find_models.h"

#include <algorithm>
#include <utility>

#include "analyzer/ml/model_bytes.h"
#include "analyzer/ml/model_format.h"
#include "analyzer/ml/model_names.h"
#include "analyzer/ml/runtime.h"
#include "analyzer/package/file_type.h"
#include "analyzer/package/zip.h"
#include "analyzer/support/error.h"

namespace tare {
namespace {

const std::vector<const ModelFormat*>& all_formats() {
  static const auto formats = [] {
    std::vector<const ModelFormat*> all;
    for (const Runtime* runtime : known_runtimes())
      all.insert(all.end(), runtime->formats.begin(), runtime->formats.end());
    return all;
  }();
  return formats;
}

struct Candidate {
  uint64_t offset;
  const ModelFormat* format;
};

bool has_magic(Bytes bytes, const ModelFormat& format) {
  return !format.magic.empty() && bytes.size() >= magic_offset &&
         as_text(bytes).substr(magic_offset).starts_with(format.magic);
}

std::vector<uint64_t> possible_starts(Bytes bytes, const ModelFormat& format) {
  if (format.magic.empty()) return format.find_starts(bytes);
  const Bytes magic = as_bytes(format.magic);
  return offsets_where(bytes, [a = magic[0], b = magic[1], c = magic[2], d = magic[3]](const uint8_t* start) {
    const uint8_t* at = start + magic_offset;
    return static_cast<uint8_t>((at[0] == a) & (at[1] == b) & (at[2] == c) & (at[3] == d));
  });
}

std::vector<Candidate> find_candidates(Bytes bytes) {
  std::vector<Candidate> candidates;
  for (const ModelFormat* format : all_formats()) {
    if (format->read == nullptr) continue;
    for (const uint64_t offset : possible_starts(bytes, *format)) {
      if (format->starts_like(bytes.subspan(offset))) candidates.push_back({offset, format});
    }
  }
  std::ranges::stable_sort(candidates, {}, &Candidate::offset);
  return candidates;
}

Model report_unreadable(const Location& location, const ModelFormat& format, uint64_t size,
                        std::string_view cause, std::vector<Diagnostic>& diagnostics) {
  diagnostics.push_back({location.path(), fmt::format("is no readable {} model ({}), so its ops are unknown",
                                                      format.title, cause)});
  return unreadable_model(location, &format, size);
}

Model identified(Model model, const Location& location, const ModelFormat& format) {
  model.path = location.path();
  model.location = location;
  model.format = &format;
  model.runtime = format.runtime;
  return model;
}

Model read_model(const Location& location, const ModelFormat& format, Bytes bytes, const Limits& limits,
                 std::vector<Diagnostic>& diagnostics) {
  try {
    return identified(format.read(bytes, limits), location, format);
  } catch (const Error& error) {
    return report_unreadable(location, format, bytes.size(), error.what(), diagnostics);
  }
}

// Damage in a part that decides no op costs only the breakdown.
void add_breakdown(Model& model, Bytes file, const Limits& limits) {
  if (!model.readable || model.format->list_weights == nullptr) return;
  const Bytes rest = file.subspan(model.location.offset.value_or(0));
  try {
    model.breakdown = std::make_shared<const ModelBytes>(account_for(
        model.format->list_weights(rest.first(std::min<uint64_t>(model.bytes, rest.size())), limits)));
  } catch (const Error&) {
    model.breakdown.reset();
  }
}

// The first format whose `member` takes the whole of `arguments`.
template <typename Member, typename... Arguments>
std::optional<Model> read_whole(const std::string& path, uint64_t size, std::vector<Diagnostic>& diagnostics,
                                Member ModelFormat::* member, const Arguments&... arguments) {
  for (const ModelFormat* format : all_formats()) {
    try {
      std::optional<Model> model =
          format->*member == nullptr ? std::nullopt : (format->*member)(arguments...);
      if (!model) continue;
      model->bytes = size;
      return identified(std::move(*model), {path}, *format);
    } catch (const Error& error) {
      return report_unreadable({path}, *format, size, error.what(), diagnostics);
    }
  }
  return std::nullopt;
}

}  // namespace

std::string why_not_a_model(Bytes bytes) {
  const std::optional<std::string> stray = describe_stray_file(bytes);
  return stray ? "it is " + *stray : "encrypted, compressed or damaged";
}

std::vector<Model> find_models(const std::string& path, Bytes bytes, std::vector<Diagnostic>& diagnostics,
                               const Limits& limits) {
  const auto marked = std::ranges::find_if(
      all_formats(), [&](const ModelFormat* format) { return has_magic(bytes, *format); });
  const ModelName name = parse_model_name(path);
  std::vector<Model> models;
  if (marked != all_formats().end()) {
    models.push_back(read_model({path}, **marked, bytes, limits, diagnostics));
  } else if (auto whole =
                 read_whole(path, bytes.size(), diagnostics, &ModelFormat::read_file, path, bytes, limits)) {
    add_breakdown(*whole, bytes, limits);
    return {std::move(*whole)};
  }

  const uint64_t first_unread = models.empty() ? 0 : models.front().readable ? models.front().bytes : 1;
  uint64_t unread = first_unread;
  for (const auto& [found_at, format] : find_candidates(bytes.subspan(first_unread))) {
    const uint64_t offset = first_unread + found_at;
    if (offset < unread) continue;
    const Location place{path, offset == 0 ? std::nullopt : std::optional(offset)};
    models.push_back(read_model(place, *format, bytes.subspan(offset), limits, diagnostics));
    if (models.back().readable) unread = offset + models.back().bytes;
  }
  // What follows a lone model, such as an archive of labels, is part of it.
  if (models.size() == 1 && models.front().path == path) models.front().bytes = bytes.size();

  for (Model& model : models) add_breakdown(model, bytes, limits);

  // An archive comes here only if it could not be opened, and then the scan misses its compressed models.
  if (name.format != nullptr && (models.empty() || starts_like_zip(bytes))) {
    models.push_back(
        report_unreadable({path}, *name.format, bytes.size(), why_not_a_model(bytes), diagnostics));
  }
  return models;
}

std::optional<Model> find_archived_model(const std::string& path, const ZipArchive& archive,
                                         std::vector<Diagnostic>& diagnostics, const Limits& limits) {
  return read_whole(path, archive.file.bytes.size(), diagnostics, &ModelFormat::read_archive, archive,
                    limits);
}

}  // namespace tare
