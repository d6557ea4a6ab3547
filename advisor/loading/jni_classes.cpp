// FindClass() takes a class's name as a string, and R8 knows nothing of that. A string counts as such a name
// if it is shaped like one, and lies in a package from which the app still has a class that the library
// serves or names. So a library whose Java side is gone altogether, and which nothing can load, has no
// finding.
#include "advisor/loading/jni_classes.h"

#include <algorithm>
#include <cctype>
#include <set>

#include "advisor/loading/load_faults.h"
#include "analyzer/elf/image.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

bool is_class_name(std::string_view text) {
  const size_t last = text.rfind('/');
  const auto is_allowed = [](uint8_t c) { return std::isalnum(c) != 0 || c == '_' || c == '$' || c == '/'; };
  return last != std::string_view::npos && last + 1 < text.size() && text.size() <= longest_java_name &&
         std::islower(static_cast<uint8_t>(text.front())) != 0 &&
         std::isupper(static_cast<uint8_t>(text[last + 1])) != 0 && std::ranges::all_of(text, is_allowed);
}

std::set<std::string> class_names_in(const Image& image) {
  std::set<std::string> names;
  for (const Section& section : image.sections) {
    if (section.role != SectionRole::data || section.variable) continue;
    const std::string_view text = as_text(image.bytes_of(section));
    for (size_t slash = text.find('/'); slash != std::string_view::npos; slash = text.find('/', slash)) {
      const size_t start = text.rfind('\0', slash) + 1;
      slash = std::min(text.find('\0', slash), text.size());
      if (const std::string_view word = text.substr(start, slash - start); is_class_name(word))
        names.emplace(word);
    }
  }
  return names;
}

// "a/b/C" for Java_a_b_C_run.
std::string class_of_export(std::string_view symbol) {
  symbol.remove_prefix(std::string_view("Java_").size());
  symbol = symbol.substr(0, symbol.find("__"));
  std::string name;
  for (size_t i = 0; i < symbol.size(); ++i) {
    if (symbol.substr(i).starts_with("_1")) {
      name += symbol[i++];
    } else if (symbol.substr(i).starts_with("_00024")) {
      name += '$', i += 5;
    } else {
      name += symbol[i] == '_' ? '/' : symbol[i];
    }
  }
  return name.substr(0, name.rfind('/'));
}

}  // namespace

std::vector<std::string> missing_jni_classes(const Library& library,
                                             const std::vector<const JavaCode*>& dex_files) {
  if (dex_files.empty() || !has_java_entry(library)) return {};
  const auto is_defined = [&](std::string_view name) {
    return std::ranges::any_of(dex_files, [&](const JavaCode* code) { return code->defines(name); });
  };
  const std::set<std::string> named = class_names_in(*library.image);
  std::set<std::string> packages;
  for (const std::string& symbol : library.exports) {
    const std::string name = symbol.starts_with("Java_") ? class_of_export(symbol) : "";
    if (!name.empty() && is_defined(name)) packages.insert(package_of_class(name));
  }
  for (const std::string& name : named) {
    // Apps also define some of the platform's classes.
    if (is_defined(name) && !name.starts_with("java") && !name.starts_with("android/"))
      packages.insert(package_of_class(name));
  }
  std::vector<std::string> missing;
  for (const std::string& name : named) {
    const std::string package = package_of_class(name);
    if (packages.contains(package) && !is_defined(name))
      missing.push_back(package + "." + std::string(base_name(name)));
  }
  return missing;
}

}  // namespace tare
