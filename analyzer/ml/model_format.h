#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "analyzer/ml/model.h"
#include "analyzer/support/limits.h"

namespace tare {

struct StoredWeights;
struct ZipArchive;

// How upstream's tools make a model smaller. Each is a template in its runtime's folder, or empty.
struct ModelRemedies {
  std::string_view clean_up;  // drops identical tensors, unused weights and debug text
  std::string_view quantize;  // to float16 or int8
};

// How find_models() tells and reads one kind of file. A reader leaves the Model's path, format and runtime
// to its caller, and throws Error for damage.
struct ModelFormat {
  std::string_view name;
  std::string_view title;
  const Runtime* runtime = nullptr;
  std::vector<std::string_view> extensions;       // in lower case, and with no dot
  std::vector<std::string_view> word_extensions;  // more of them, which are common words too
  bool is_mapped = false;                         // by its Android API, so an APK must not compress it
  const ModelFormat* converts_to = nullptr;       // what a recipe may ship in its place

  // For a format that is also looked for inside other files. It has one of the first two.
  std::string_view magic;  // four bytes, at magic_offset
  std::vector<uint64_t> (*find_starts)(Bytes bytes) = nullptr;
  // Quick, and true also of a model that is damaged further in.
  bool (*starts_like)(Bytes bytes) = nullptr;
  // `bytes` may run on past the model's end; the Model's `bytes` says how far it reached.
  Model (*read)(Bytes bytes, const Limits& limits) = nullptr;

  // For a whole file or archive. They give nothing for any other, and quickly, since they see them all. They
  // throw only if it is surely of their format.
  std::optional<Model> (*read_file)(std::string_view path, Bytes bytes, const Limits& limits) = nullptr;
  std::optional<Model> (*read_archive)(const ZipArchive& archive, const Limits& limits) = nullptr;

  // Of a model that was read. Throws Error.
  StoredWeights (*list_weights)(Bytes bytes, const Limits& limits) = nullptr;
  ModelRemedies remedies;
};

constexpr size_t magic_offset = 4;

// The offsets whose eight bytes pass `test`. With no branch in that, the compiler tests many at once.
template <typename Test>
std::vector<uint64_t> offsets_where(Bytes bytes, Test test) {
  constexpr size_t block = 128;
  constexpr size_t lookahead = 8;
  std::vector<uint64_t> offsets;
  for (size_t start = 0; start + lookahead <= bytes.size(); start += block) {
    if (start + block + lookahead <= bytes.size()) {
      uint8_t any = 0;
      for (size_t i = 0; i < block; ++i) any |= test(&bytes[start + i]);
      if (any == 0) continue;
    }
    for (size_t at = start; at < start + block && at + lookahead <= bytes.size(); ++at) {
      if (test(&bytes[at]) != 0) offsets.push_back(at);
    }
  }
  return offsets;
}

// The cause to give for a file that is named like a model and does not start like one.
std::string why_not_a_model(Bytes bytes);

}  // namespace tare
