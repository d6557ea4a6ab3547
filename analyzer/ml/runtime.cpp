#include "analyzer/ml/runtime.h"

#include "analyzer/support/error.h"

namespace tare {
namespace {

RuntimeCatalogue catalogue_in_use;

}  // namespace

void use_runtimes(const RuntimeCatalogue& catalogue) {
  catalogue_in_use = catalogue;
}

std::span<const Runtime* const> known_runtimes() {
  return catalogue_in_use.runtimes;
}

const Runtime& runtime_named(std::string_view name) {
  for (const Runtime* runtime : known_runtimes()) {
    if (runtime->name == name) return *runtime;
  }
  throw Error("there is no runtime '{}'", name);
}

const ModelFormat* find_model_format(std::string_view name) {
  for (const Runtime* runtime : known_runtimes()) {
    for (const ModelFormat* format : runtime->formats) {
      if (format->name == name) return format;
    }
  }
  return nullptr;
}

std::string_view file_of(const Runtime& runtime, std::string_view path) {
  return catalogue_in_use.file(fmt::format("{}/{}", runtime.name, path));
}

}  // namespace tare
