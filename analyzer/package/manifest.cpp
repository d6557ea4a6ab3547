#include "analyzer/package/manifest.h"

#include <algorithm>

#include "analyzer/package/xml.h"
#include "analyzer/support/error.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

struct AttributeName {
  std::string_view name;
  uint32_t id = 0;  // in android.R.attr
};

std::optional<std::string> text_of(const XmlElement& element, AttributeName wanted) {
  const auto found = std::ranges::find_if(element.attributes, [&](const XmlAttribute& attribute) {
    return attribute.id != 0 ? attribute.id == wanted.id : attribute.name == wanted.name;
  });
  return found == element.attributes.end() ? std::nullopt : std::optional(found->value);
}

template <typename Number>
std::optional<Number> number_of(const XmlElement& element, AttributeName wanted) {
  return whole_number<Number>(text_of(element, wanted).value_or(""));
}

std::optional<bool> flag_of(const XmlElement& element, AttributeName wanted) {
  const std::optional<std::string> text = text_of(element, wanted);
  return text == "true" || text == "false" ? std::optional(text == "true") : std::nullopt;
}

// `elements` start with <dist:module>. A module that is on demand as well as install-time is the latter.
void read_delivery(std::span<const XmlElement> elements, Manifest& manifest) {
  const auto end = std::ranges::find(elements.subspan(1), 1, &XmlElement::depth);
  const auto has = [&](std::string_view name) {
    return std::ranges::find(elements.begin(), end, name, &XmlElement::name) != end;
  };
  manifest.is_asset_pack = text_of(elements.front(), {"type"}).value_or("").ends_with("-pack");
  if (has("install-time")) {
    manifest.delivery = has("conditions") ? Delivery::conditional : Delivery::install_time;
  } else if (has("fast-follow")) {
    manifest.delivery = Delivery::fast_follow;
  } else if (has("on-demand") || flag_of(elements.front(), {"onDemand"}).value_or(false)) {
    manifest.delivery = Delivery::on_demand;
  }
}

}  // namespace

Manifest read_manifest(Bytes file) {
  constexpr int depth_of_conditions = 4;
  const std::vector<XmlElement> elements = read_xml(file, depth_of_conditions);
  if (elements.empty() || elements.front().name != "manifest") throw Error("it is in no known form");
  const XmlElement& root = elements.front();
  Manifest manifest{.package = text_of(root, {"package"}),
                    .version_code = number_of<int64_t>(root, {"versionCode", 0x0101021b}),
                    .version_name = text_of(root, {"versionName", 0x0101021c}),
                    .split = text_of(root, {"split"}).value_or("")};
  for (size_t i = 1; i < elements.size(); ++i) {
    const XmlElement& element = elements[i];
    const auto name = [&] { return text_of(element, {"name", 0x01010003}).value_or(""); };
    if (element.name == "uses-native-library") manifest.native_libraries.insert(name());
    if (element.depth != 1) continue;
    if (element.name == "uses-sdk") {
      manifest.sdk = {number_of<int>(element, {"minSdkVersion", 0x0101020c}),
                      number_of<int>(element, {"targetSdkVersion", 0x01010270})};
    } else if (element.name == "application") {
      manifest.is_debuggable = flag_of(element, {"debuggable", 0x0101000f}).value_or(false);
      manifest.extracts_native_libraries = flag_of(element, {"extractNativeLibs", 0x010104ea});
    } else if (element.name.starts_with("uses-permission")) {
      manifest.uses_internet |= name() == "android.permission.INTERNET";
    } else if (element.name == "module") {
      read_delivery(std::span(elements).subspan(i), manifest);
    }
  }
  return manifest;
}

}  // namespace tare
