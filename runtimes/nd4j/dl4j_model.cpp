// A DL4J model is a ZIP whose configuration.json describes layers, and names no op. Files since 1.0.0-beta
// give each object's "@class"; older ones wrap it in an object with one key, and the oldest use plain
// strings. What an object is therefore follows from the key that holds it.
#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "analyzer/ml/json_depth.h"
#include "analyzer/ml/model_format.h"
#include "analyzer/package/zip.h"
#include "analyzer/support/error.h"
#include "analyzer/support/text.h"
#include "runtimes/nd4j/dl4j_parts.h"
#include "runtimes/nd4j/ops.h"
#include "runtimes/nd4j/runtime.h"

namespace tare {
namespace {

using Json = nlohmann::json;

constexpr uint64_t largest_configuration = 64 << 20;

struct Place {
  std::string_view key;
  std::string_view kind;  // as in dl4j_parts.tsv
  bool holds_many = false;
};

constexpr Place places[] = {
    {"layer", "layer"},
    {"underlying", "layer"},
    {"fwd", "layer"},
    {"bwd", "layer"},
    {"vertices", "vertex", true},
    {"inputPreProcessors", "preprocessor", true},
    {"preProcessor", "preprocessor"},
    {"activationFn", "activation"},
    {"gateActivationFn", "activation"},
    {"pzxActivationFn", "activation"},
    {"activationFunction", "activation"},
    {"activation", "activation"},
    {"lossFn", "loss"},
    {"lossFunction", "loss"},
    {"lossPositionScale", "loss"},
    {"lossClassPredictions", "loss"},
    {"iupdater", "updater"},
    {"biasUpdater", "updater"},
    {"updater", "updater"},
};

bool is_upstreams(std::string_view name) {
  return name.starts_with("org.deeplearning4j.") || name.starts_with("org.nd4j.");
}

// "ReLU" for org.nd4j.linalg.activations.impl.ActivationReLU. An app's own class keeps its whole name.
std::string_view short_name(std::string_view name, std::string_view kind) {
  if (!is_upstreams(name)) return name;
  name.remove_prefix(name.rfind('.') + 1);
  const std::string_view prefix = kind == "activation" ? "Activation" : kind == "loss" ? "Loss" : "";
  if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  for (const std::string_view suffix : {"PreProcessor", "Preprocessor"}) {
    if (name.ends_with(suffix)) name.remove_suffix(suffix.size());
  }
  return name;
}

std::optional<std::string> setting_of(const Json& part, const std::string& key) {
  const auto value = part.find(key);
  if (value == part.end() || value->is_null() || *value == false) return std::nullopt;
  return value->is_string() ? value->get<std::string>() : "set";
}

class ConfigurationReader {
 public:
  explicit ConfigurationReader(Dl4jParts& parts) : parts_(parts) {}

  void read_members(const Json& value) {
    if (!value.is_structured()) return;
    for (const auto& [key, member] : value.items()) {
      const auto* place = std::ranges::find(places, key, &Place::key);
      if (place == std::end(places)) {
        read_other(key, member);
      } else if (!place->holds_many) {
        read_part(place->kind, member);
      } else if (member.is_structured()) {
        for (const Json& each : member) read_part(place->kind, each);
      }
    }
  }

  size_t layers() const { return layers_; }

 private:
  void read_other(const std::string& key, const Json& member) {
    if (key == "dataType" && member.is_string()) {
      if (const auto type = nd4j_type(member.get<std::string>())) parts_.need(*type);
    }
    // Dropout, weight noise and constraints act only in training, and upstream's own need only arithmetic.
    if (const auto name =
            key == "idropout" || key == "weightNoise" ? setting_of(member, "@class") : std::nullopt)
      note_if_foreign(*name);
    if (member.is_array() && (key == "constraints" || key.starts_with("regularization"))) {
      for (const Json& each : member) note_if_foreign(setting_of(each, "@class").value_or("org.nd4j."));
    }
    read_members(member);
  }

  void note_if_foreign(const std::string& name) {
    if (!is_upstreams(name)) parts_.lack("the class " + name, true);
  }

  void read_part(std::string_view kind, const Json& value) {
    if (value.is_null()) return;
    const bool is_wrapped = value.is_object() && value.size() == 1 && !value.contains("@class");
    const Json& part = is_wrapped ? value.front() : value;
    const std::string name = is_wrapped          ? value.begin().key()
                             : value.is_string() ? value.get<std::string>()
                                                 : setting_of(value, "@class").value_or("with no name");
    const auto settings = [&](const std::string& key) { return setting_of(part, key); };
    // A frozen vertex holds its vertex under the key that a wrapper layer has for its layer.
    const bool is_known = parts_.add(kind, short_name(name, kind), settings) ||
                          (kind == "layer" && parts_.add("vertex", short_name(name, kind), settings));
    if (!is_known) parts_.lack(fmt::format("the {} {}", kind, name), kind == "loss" || kind == "updater");
    if (kind == "layer" || kind == "vertex") ++layers_;
    read_members(part);
  }

  Dl4jParts& parts_;
  size_t layers_ = 0;
};

// Java writes each buffer's type as a string, after its length in two bytes. A buffer's shape comes first, in
// integers that every build has.
void read_stored_types(const Blob& content, Dl4jParts& parts) {
  constexpr size_t header_bytes = 512;
  const std::string_view header = as_text(content.bytes).substr(0, header_bytes);
  for (const std::string_view name : {"FLOAT", "DOUBLE", "HALF", "BFLOAT16"}) {
    const std::string written = std::string{'\0', static_cast<char>(name.size())}.append(name);
    if (header.find(written) != std::string_view::npos) parts.need(nd4j_type(name).value_or(""));
  }
}

const ZipEntry* find_entry(const ZipArchive& archive, std::string_view name) {
  const auto found = std::ranges::find(archive.entries, name, &ZipEntry::name);
  return found == archive.entries.end() ? nullptr : &*found;
}

std::optional<Model> read_dl4j(const ZipArchive& archive, const Limits& limits) {
  const ZipEntry* configuration = find_entry(archive, "configuration.json");
  const ZipEntry* coefficients = find_entry(archive, "coefficients.bin");
  if (configuration == nullptr ||
      (coefficients == nullptr && find_entry(archive, "noParams.marker") == nullptr))
    return std::nullopt;
  if (configuration->bytes > largest_configuration) throw Error("its configuration.json is far too large");
  const auto open = [&](const ZipEntry& entry) {
    if (limits.unpacked_bytes && entry.bytes > *limits.unpacked_bytes) refuse_to_unpack();
    return unpack(archive, entry);
  };
  const Blob text = open(*configuration);
  check_json_depth(as_text(text.bytes), limits);
  const Json root = Json::parse(as_text(text.bytes), nullptr, false);
  if (!root.is_object()) throw Error("its configuration.json is not JSON");

  Dl4jParts parts;
  parts.add("network", "any");
  parts.need("float32");
  ConfigurationReader reader(parts);
  reader.read_members(root);
  if (reader.layers() == 0) throw Error("its configuration.json has no layer");

  // The stored type overrides the configuration's, which old files lack. A normaliser's may be another.
  if (coefficients != nullptr) read_stored_types(open(*coefficients), parts);
  for (const std::string_view name : {"normalizer.bin", "preprocessor.bin"}) {
    const ZipEntry* entry = find_entry(archive, name);
    if (entry == nullptr) continue;
    read_stored_types(open(*entry), parts);
    parts.need("bool");
  }
  return parts.finish();
}

}  // namespace

const ModelFormat dl4j_format{
    .name = "dl4j", .title = "DL4J", .runtime = &nd4j_runtime, .read_archive = read_dl4j};

}  // namespace tare
