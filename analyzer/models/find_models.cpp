// A model that goes unseen makes its ops look unused, so every file is searched to its end: apps pack models
// into data blobs and link them into libraries. A hit counts only if the structure behind it starts like a
// model's, since every runtime library holds the magic strings too. A file that claims to be a model, by
// magic or by name, and cannot be read is reported as such, so that no saving is claimed at its expense.
#include "analyzer/models/find_models.h"

#include <algorithm>
#include <utility>

#include "analyzer/models/formats.h"
#include "analyzer/models/model_names.h"
#include "analyzer/models/tvm.h"
#include "analyzer/package/file_type.h"
#include "analyzer/package/zip.h"
#include "analyzer/support/error.h"

namespace tare {
namespace {

struct Format {
  std::string_view name;
  std::string_view runtime;
  std::string_view title;
  // For a format that is also looked for inside other files.
  std::string_view magic;  // at magic_offset
  bool (*starts_like)(Bytes) = nullptr;
  Model (*read)(Bytes, const Limits&) = nullptr;
  // For one that is only ever a whole file, or a whole archive: see formats.h.
  std::optional<Model> (*read_file)(std::string_view path, Bytes, const Limits&) = nullptr;
  std::optional<Model> (*read_archive)(const ZipArchive&, const Limits&) = nullptr;
};

Model read_embedded_onnx(Bytes bytes, const Limits& limits) {
  return read_onnx(bytes.first(onnx_extent(bytes)), limits);
}

constexpr size_t magic_offset = 4;
constexpr Format formats[] = {
    {"tflite", "tflite", "TensorFlow Lite", "TFL3", starts_like_tflite, read_tflite},
    {"ort", "onnxruntime", "ORT-format", "ORTM", starts_like_ort, read_ort},
    {"onnx", "onnxruntime", "ONNX", "", starts_like_onnx, read_embedded_onnx},
    {.name = "dl4j", .runtime = "nd4j", .title = "DL4J", .read_archive = read_dl4j},
    {.name = "samediff", .runtime = "nd4j", .title = "SameDiff", .read_file = read_samediff},
    {"pte", "executorch", "ExecuTorch", "ET12", starts_like_pte, read_pte},
    {.name = "tvm", .runtime = "tvm", .title = "TVM", .read_file = read_tvm_graph},
    {.name = "tvm", .runtime = "tvm", .title = "TVM", .read_file = read_tvm_params},
    {.name = "savedmodel", .runtime = "tensorflow", .title = "TensorFlow", .read_file = read_saved_model},
    {.name = "graphdef", .runtime = "tensorflow", .title = "TensorFlow", .read_file = read_graphdef},
};
constexpr const Format& onnx_format = *std::ranges::find(formats, "onnx", &Format::name);

struct Candidate {
  uint64_t offset;
  const Format* format;
};

bool has_magic(Bytes bytes, const Format& format) {
  return !format.magic.empty() && bytes.size() >= magic_offset &&
         as_text(bytes).substr(magic_offset).starts_with(format.magic);
}

template <size_t row, size_t place>
constexpr uint8_t magic_byte = formats[row].magic.empty() ? 0 : formats[row].magic[place];

template <size_t... row>
uint8_t may_be_magic(const uint8_t* at, std::index_sequence<row...> /*rows*/) {
  return (((magic_byte<row, 0> != 0) &
           (at[0] == magic_byte<row, 0>)&(at[1] == magic_byte<row, 1>)&(at[3] == magic_byte<row, 3>)) |
          ...);
}

// Whether a model could start here: a format's magic, or ONNX's key for its IR version and a small value.
// Free of branches, so that the compiler tests many offsets at once.
uint8_t may_start_model(const uint8_t* at) {
  const uint8_t onnx =
      (at[0] == 0x08) & (static_cast<uint8_t>(at[1] - 3) < 29) & ((at[2] & 0xc5) == 0) & (at[2] >= 0x12);
  return may_be_magic(at + magic_offset, std::make_index_sequence<std::size(formats)>()) | onnx;
}

std::vector<Candidate> find_candidates(Bytes bytes) {
  constexpr size_t block = 64;
  constexpr size_t lookahead = 8;
  std::vector<Candidate> candidates;
  for (size_t start = 0; start + lookahead <= bytes.size(); start += block) {
    if (start + block + lookahead <= bytes.size()) {
      uint8_t any = 0;
      for (size_t i = 0; i < block; ++i) any |= may_start_model(&bytes[start + i]);
      if (any == 0) continue;
    }
    for (size_t at = start; at < start + block && at + lookahead <= bytes.size(); ++at) {
      if (may_start_model(&bytes[at]) == 0) continue;
      const Bytes rest = bytes.subspan(at);
      for (const Format& format : formats) {
        if (format.read != nullptr && (format.magic.empty() || has_magic(rest, format)) &&
            format.starts_like(rest)) {
          candidates.push_back({at, &format});
        }
      }
    }
  }
  return candidates;
}

Model unreadable(const std::string& path, const Format& format, uint64_t size, std::string_view cause,
                 std::vector<Diagnostic>& diagnostics) {
  diagnostics.push_back(
      {path, fmt::format("is no readable {} model ({}), so its ops are unknown", format.title, cause)});
  return {path, std::string(format.name), std::string(format.runtime), size, false};
}

Model read_model(const std::string& path, const Format& format, Bytes bytes, const Limits& limits,
                 std::vector<Diagnostic>& diagnostics) {
  try {
    Model model = format.read(bytes, limits);
    model.path = path;
    return model;
  } catch (const Error& error) {
    return unreadable(path, format, bytes.size(), error.what(), diagnostics);
  }
}

// The first format whose `member` takes the whole of `arguments`.
template <typename Member, typename... Arguments>
std::optional<Model> read_whole(const std::string& path, uint64_t size, std::vector<Diagnostic>& diagnostics,
                                Member Format::* member, const Arguments&... arguments) {
  for (const Format& format : formats) {
    try {
      std::optional<Model> model = format.*member == nullptr ? std::nullopt : (format.*member)(arguments...);
      if (!model) continue;
      model->path = path;
      model->bytes = size;
      return model;
    } catch (const Error& error) {
      return unreadable(path, format, size, error.what(), diagnostics);
    }
  }
  return std::nullopt;
}

// A whole file may be ONNX without starting like it: its writer used another order, or its graph has no node.
std::optional<Model> read_whole_onnx(const std::string& path, Bytes bytes, bool named_so,
                                     const Limits& limits, std::vector<Diagnostic>& diagnostics) {
  constexpr std::string_view first_keys = "\x08\x12\x3a\x42";  // IR version, producer, graph, opset
  if (bytes.empty() ||
      (!named_so && first_keys.find(static_cast<char>(bytes[0])) == std::string_view::npos)) {
    return std::nullopt;
  }
  try {
    Model model = read_onnx(bytes, limits);
    model.path = path;
    const bool is_versioned =
        std::ranges::any_of(model.ops, [](const ModelOp& op) { return !op.versions.empty(); });
    return named_so || is_versioned ? std::optional(std::move(model)) : std::nullopt;
  } catch (const LimitError& error) {
    return unreadable(path, onnx_format, bytes.size(), error.what(), diagnostics);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

std::string why_not_a_model(Bytes bytes) {
  const std::optional<std::string> stray = describe_stray_file(bytes);
  return stray ? "it is " + *stray : "encrypted, compressed or damaged";
}

std::vector<Model> find_models(const std::string& path, Bytes bytes, std::vector<Diagnostic>& diagnostics,
                               const Limits& limits) {
  const auto* marked =
      std::ranges::find_if(formats, [&](const Format& format) { return has_magic(bytes, format); });
  const ModelName name = parse_model_name(path);
  std::vector<Model> models;
  if (marked != std::end(formats)) {
    models.push_back(read_model(path, *marked, bytes, limits, diagnostics));
  } else if (auto whole =
                 read_whole(path, bytes.size(), diagnostics, &Format::read_file, path, bytes, limits)) {
    return {std::move(*whole)};
  } else if (auto model =
                 read_whole_onnx(path, bytes, name.format == onnx_format.name, limits, diagnostics)) {
    return {std::move(*model)};
  }

  const uint64_t first_unread = models.empty() ? 0 : models.front().readable ? models.front().bytes : 1;
  uint64_t unread = first_unread;
  for (const auto& [found_at, format] : find_candidates(bytes.subspan(first_unread))) {
    const uint64_t offset = first_unread + found_at;
    if (offset < unread) continue;
    const std::string place = offset == 0 ? path : fmt::format("{}@{:#x}", path, offset);
    models.push_back(read_model(place, *format, bytes.subspan(offset), limits, diagnostics));
    if (models.back().readable) unread = offset + models.back().bytes;
  }
  // What follows a lone model, such as an archive of labels, is part of it.
  if (models.size() == 1 && models.front().path == path) models.front().bytes = bytes.size();

  // An archive comes here only if it could not be opened, and then the scan misses its compressed models.
  if (!name.format.empty() && (models.empty() || starts_like_zip(bytes))) {
    const Format& claimed = *std::ranges::find(formats, name.format, &Format::name);
    models.push_back(unreadable(path, claimed, bytes.size(), why_not_a_model(bytes), diagnostics));
  }
  return models;
}

std::optional<Model> find_archived_model(const std::string& path, const ZipArchive& archive,
                                         std::vector<Diagnostic>& diagnostics, const Limits& limits) {
  return read_whole(path, archive.file.bytes.size(), diagnostics, &Format::read_archive, archive, limits);
}

}  // namespace tare
