#include "analyzer/ml/model_names.h"

#include <algorithm>
#include <cctype>

#include "analyzer/ml/runtime.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

struct Extension {
  std::string_view text;
  const ModelFormat* format;
  bool is_common_word;
};

const std::vector<Extension>& model_extensions() {
  static const auto extensions = [] {
    std::vector<Extension> all;
    for (const Runtime* runtime : known_runtimes()) {
      for (const ModelFormat* format : runtime->formats) {
        for (const std::string_view text : format->extensions) all.push_back({text, format, false});
        for (const std::string_view text : format->word_extensions) all.push_back({text, format, true});
      }
    }
    return all;
  }();
  return extensions;
}

// What may follow a model's extension on the model itself, unlike ".json" or ".data".
constexpr std::string_view wrappers[] = {"7z",  "aes",   "b64", "base64", "bin",       "br", "bytes",
                                         "bz2", "crypt", "dat", "enc",    "encrypted", "gz", "jet",
                                         "lz4", "lzma",  "mp3", "xor",    "xz",        "zst"};

bool is_wrapper(std::string_view suffix) {
  if (suffix.starts_with("part")) suffix.remove_prefix(4);
  const bool is_piece = std::ranges::all_of(suffix, [](uint8_t byte) { return std::isdigit(byte) != 0; });
  return is_piece || std::ranges::count(wrappers, suffix) != 0;
}

}  // namespace

ModelName parse_model_name(std::string_view path) {
  const std::string name = lower_case(base_name(path));
  // macOS writes "._NAME" beside a file, for its attributes.
  if (name.starts_with("._")) return {};
  auto parts = split(name, '.');
  while (parts.size() > 1 && is_wrapper(parts.back())) parts.pop_back();
  const auto extension = std::ranges::find(model_extensions(), parts.back(), &Extension::text);
  if (parts.size() == 1 || extension == model_extensions().end()) return {.stem = join(parts, ".")};
  parts.pop_back();
  return {extension->format, join(parts, "."), extension->is_common_word};
}

bool is_model_extension(std::string_view text) {
  return std::ranges::count(model_extensions(), text, &Extension::text) != 0;
}

std::vector<std::string_view> unmistakable_model_extensions() {
  std::vector<std::string_view> texts;
  for (const Extension& extension : model_extensions()) {
    if (extension.text.size() > 3 && !extension.is_common_word) texts.push_back(extension.text);
  }
  return texts;
}

std::optional<std::string> converted_name(std::string_view path) {
  const size_t suffix = path.rfind('.') + 1;
  const auto extension = std::ranges::find(model_extensions(), path.substr(suffix), &Extension::text);
  if (suffix == 0 || extension == model_extensions().end() || extension->format->converts_to == nullptr)
    return std::nullopt;
  return std::string(path.substr(0, suffix)).append(extension->format->converts_to->extensions.front());
}

}  // namespace tare
