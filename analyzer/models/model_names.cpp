#include "analyzer/models/model_names.h"

#include <algorithm>
#include <cctype>

#include "analyzer/support/text.h"

namespace tare {
namespace {

struct Extension {
  std::string_view text;
  std::string_view format;
  std::string_view runtime;
  bool is_common_word = false;
};

constexpr Extension extensions[] = {
    {"tflite", "tflite", "tflite"},     {"lite", "tflite", "tflite", true}, {"tfl", "tflite", "tflite"},
    {"task", "tflite", "tflite", true}, {"litertlm", "tflite", "tflite"},   {"onnx", "onnx", "onnxruntime"},
    {"sdz", "samediff", "nd4j"},        {"sdnb", "samediff", "nd4j"},       {"ort", "ort", "onnxruntime"},
    {"pte", "pte", "executorch"},
};

// What may follow a model's extension on the model itself, unlike "net.onnx.json" or "net.onnx.data".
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
  // macOS writes "._net.tflite" beside a file, for its attributes.
  if (name.starts_with("._")) return {};
  auto parts = split(name, '.');
  while (parts.size() > 1 && is_wrapper(parts.back())) parts.pop_back();
  const auto* extension = std::ranges::find(extensions, parts.back(), &Extension::text);
  if (parts.size() == 1 || extension == std::end(extensions)) return {.stem = join(parts, ".")};
  parts.pop_back();
  return {std::string(extension->format), std::string(extension->runtime), join(parts, "."),
          extension->is_common_word};
}

bool is_model_extension(std::string_view text) {
  return std::ranges::count(extensions, text, &Extension::text) != 0;
}

std::vector<std::string_view> unmistakable_model_extensions() {
  std::vector<std::string_view> texts;
  for (const Extension& extension : extensions) {
    if (extension.text.size() > 3 && !extension.is_common_word) texts.push_back(extension.text);
  }
  return texts;
}

}  // namespace tare
