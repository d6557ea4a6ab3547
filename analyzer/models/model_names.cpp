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
};

constexpr Extension extensions[] = {
    {"tflite", "tflite", "tflite"}, {"lite", "tflite", "tflite"},     {"tfl", "tflite", "tflite"},
    {"task", "tflite", "tflite"},   {"litertlm", "tflite", "tflite"}, {"onnx", "onnx", "onnxruntime"},
    {"sdz", "samediff", "nd4j"},    {"sdnb", "samediff", "nd4j"},     {"ort", "ort", "onnxruntime"},
    {"pte", "pte", "executorch"},
};

// What may follow a model's extension on the model itself, unlike "net.onnx.json" or "net.onnx.data".
constexpr std::string_view wrappers[] = {"7z",    "aes",  "bin", "br",        "bytes", "bz2",
                                         "crypt", "dat",  "enc", "encrypted", "gz",    "jet",
                                         "lz4",   "lzma", "mp3", "xor",       "xz",    "zst"};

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
  return {std::string(extension->format), std::string(extension->runtime), join(parts, ".")};
}

}  // namespace tare
