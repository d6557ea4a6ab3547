// Which libraries a recipe replaces, and what their replacements must offer.
#include <algorithm>
#include <cctype>

#include "advisor/needs/neighbours.h"
#include "advisor/recipe/draft.h"
#include "advisor/savings/ladder.h"
#include "analyzer/elf/image.h"
#include "analyzer/package/app.h"
#include "analyzer/support/error.h"
#include "analyzer/support/spelling.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

constexpr int oldest_ndk_api = 21;

// Such text goes into shell, CMake and linker scripts, so anything else is refused rather than quoted.
bool is_plain(std::string_view text, std::string_view punctuation) {
  return !text.empty() && text.front() != '-' && text.front() != '.' &&
         std::ranges::all_of(text, [&](char c) {
           return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
                  punctuation.find(c) != std::string_view::npos;
         });
}

std::vector<int> version_numbers(std::string_view version) {
  std::vector<int> numbers;
  for (const std::string_view part : split(version.substr(0, version.find_first_not_of("0123456789.")), '.'))
    if (!part.empty() && part.size() < 9) numbers.push_back(std::stoi(std::string(part)));
  return numbers;
}

// "2.5" is "2.5.0".
std::vector<int> full_version(std::string_view version) {
  std::vector<int> numbers = version_numbers(version);
  numbers.resize(3);
  return numbers;
}

void add_once(std::vector<std::string>& list, const std::string& item) {
  if (std::ranges::count(list, item) == 0) list.push_back(item);
}

std::string objection_to(const Library& library, const Draft& draft) {
  if (library.exports.empty() && !library.image->damage.empty()) return "it is too damaged to read";
  const auto builds_all_of = draft.writer.builds_all_of;
  if (builds_all_of != nullptr ? !builds_all_of(library) : library.runtime->embedded)
    return "it holds other code besides the runtime";
  if (!is_plain(base_name(library.path), "._+-") || !is_plain(library.abi, "_-"))
    return "its name has characters that a build cannot take";
  if (draft.writer.objection != nullptr) {
    if (std::string objection = draft.writer.objection(library); !objection.empty()) return objection;
  }
  for (const Library* other : draft.originals) {
    if (other->android != library.android) return "it is for another system than " + other->path;
    if (other->runtime->version && library.runtime->version &&
        other->runtime->version != library.runtime->version)
      return "it is another version than " + other->path;
  }
  return "";
}

std::optional<Forecast> size_to_expect(const Library& library, const LibraryAdvice& advice,
                                       const Draft& draft) {
  Features features = library.runtime->features;
  std::vector<OptionalPart> dropped;
  for (const std::string& feature : draft.options.drop) {
    if (!features.erase({feature})) continue;
    const auto part = std::ranges::find(advice.optional_parts, feature, &OptionalPart::name);
    if (part == advice.optional_parts.end()) return std::nullopt;
    dropped.push_back(*part);
  }
  return expected_size(advice.ladder, draft.recipe.levers, features, dropped);
}

void choose_originals(Draft& draft, const Advice& advice) {
  std::vector<std::string> objections;
  // An Android package may carry desktop libraries by mistake, so its own come first.
  for (const bool android : {true, false}) {
    for (size_t i = 0; i < draft.inventory.libraries.size(); ++i) {
      const Library& library = draft.inventory.libraries[i];
      if (!library.holds(draft.runtime) || library.android != android) continue;
      if (const std::string objection = objection_to(library, draft); !objection.empty()) {
        objections.push_back(
            fmt::format("{} cannot be replaced by this rebuild: {}", library.path, objection));
        continue;
      }
      draft.originals.push_back(&library);
      draft.recipe.originals.push_back({library.path, std::string(base_name(library.path)), library.abi,
                                        android, library.bytes, library.download_bytes,
                                        size_to_expect(library, advice.libraries.at(i), draft)});
      for (const MissingOp& missing : advice.libraries[i].coverage.missing) {
        if (!missing.certain) continue;
        add_once(draft.recipe.notes,
                 fmt::format("The app's library cannot run {} ({}). The rebuild adds it, or fails if this "
                             "version's source lacks it too.",
                             display_name(missing.op), missing.reason));
      }
    }
  }
  if (draft.originals.empty() && !draft.writer.hand_over_files.empty()) {
    for (const Library& library : draft.inventory.libraries) {
      if (library.holds(draft.runtime) && library.runtime->embedded)
        draft.larger_libraries.push_back(&library);
    }
    if (!draft.larger_libraries.empty()) return;
  }
  if (draft.originals.empty() && !objections.empty())
    throw Error("{}. Give the models alone for an op list to use in its own build", objections.front());
  for (const std::string& objection : objections) draft.recipe.notes.push_back(objection + ".");
}

std::vector<const Library*> host_libraries(const Draft& draft) {
  std::vector<const Library*> libraries;
  for (const Library& library : draft.inventory.libraries) {
    if (draft.runtime.host != nullptr && library.holds(*draft.runtime.host) && is_plain(library.abi, "_-"))
      libraries.push_back(&library);
  }
  // As with the originals, Android's come first.
  if (std::ranges::count(libraries, true, &Library::android) != 0)
    std::erase_if(libraries, [](const Library* library) { return !library->android; });
  return libraries;
}

void choose_version(Draft& draft) {
  RuntimeRecipe& recipe = draft.recipe;
  std::string found;
  // A variant numbers its releases in its own way, which its libraries do not tell.
  if (&draft.writer == draft.runtime.recipe) {
    for (const Library* library : draft.originals) found = library->runtime->version.value_or(found);
  }
  for (const Library* library : draft.larger_libraries) {
    const std::string version = library->runtime->version.value_or("");
    if (!is_older(version, draft.writer.oldest_version)) found = version;
  }
  std::string asked = draft.options.runtime_version;
  for (const Library* library : host_libraries(draft)) {
    const std::string version = library->runtime->version.value_or("");
    if (asked.empty() && !is_older(version, draft.writer.oldest_version)) asked = version;
  }
  const std::vector<int> numbers = version_numbers(asked.empty() ? found : asked);
  if (!asked.empty() && (numbers.size() < 2 || is_older(asked, draft.writer.oldest_version)))
    throw Error("--runtime-version {}: give a version of {} from {} on", asked, title_of(draft),
                draft.writer.oldest_version);

  if (numbers.size() < 2) {
    recipe.version = draft.writer.assume_version(draft.needs);
    recipe.version_is_assumed = true;
    recipe.notes.push_back(
        fmt::format("Assumed {} {}, as no library tells its version: --runtime-version sets it. The app's "
                    "Java classes or C bindings must be of the version that you build.",
                    title_of(draft), recipe.version));
    return;
  }
  recipe.version = fmt::format("{}.{}.{}", numbers[0], numbers[1], numbers.size() > 2 ? numbers[2] : 0);
  if (const std::string& whole = asked.empty() ? found : asked; draft.writer.keeps_version_suffix) {
    if (!is_plain(whole, ".+-")) throw Error("'{}' is not a version of {}", whole, title_of(draft));
    recipe.version = whole;
  }
  if (is_older(recipe.version, draft.writer.oldest_version)) {
    throw Error(
        "the app has {} {}, and a slim build needs {} or later, which the app's code may not work with: "
        "update the dependency first, or name the version that you will move to with --runtime-version",
        title_of(draft), recipe.version, draft.writer.oldest_version);
  }
  draft.changes_version = !found.empty() && full_version(found) != full_version(recipe.version);
  if (!draft.changes_version) return;
  draft.withdraw_predictions();
  recipe.notes.push_back(fmt::format(
      "The app has {} {}, and this recipe builds {}. Whatever calls it must move to that version too: the "
      "Gradle dependency, or C and FFI bindings, whose structs (such as the GPU options) change between "
      "versions.",
      title_of(draft), found, recipe.version));
}

void choose_abis(Draft& draft) {
  RuntimeRecipe& recipe = draft.recipe;
  for (const Original& original : recipe.originals) {
    recipe.android = original.android;
    add_once(recipe.abis, original.abi);
    add_once(recipe.libraries, original.library);
  }
  if (!recipe.originals.empty()) return;
  for (const Library* library :
       draft.larger_libraries.empty() ? host_libraries(draft) : draft.larger_libraries) {
    recipe.android = library->android;
    add_once(recipe.abis, library->abi);
  }
  if (!recipe.abis.empty()) return;
  for (const std::string& abi : draft.options.abis) {
    if (std::ranges::count(android_abis, abi) == 0)
      throw Error("--abi {}: Android's ABIs are {}", abi, join(android_abis, ", "));
    add_once(recipe.abis, abi);
  }
  if (!recipe.abis.empty()) return;
  recipe.abis.assign(android_abis.begin(), android_abis.end());
  recipe.notes.push_back("Assumed Android, on " + join(recipe.abis, ", ") + ": --abi chooses fewer.");
}

// Too high a value packs relocations that old devices cannot read, so an app's own manifest wins over a
// higher --min-sdk. An AAR's says only how low an app may go.
void choose_min_sdk(Draft& draft) {
  RuntimeRecipe& recipe = draft.recipe;
  const std::optional<int> asked = draft.options.min_sdk;
  std::optional<int> min_sdk = asked;
  for (const App& app : find_apps(draft.inventory)) {
    const std::optional<int> stated = app.manifest.sdk.min;
    if (stated && !(asked && app.kind == AppKind::aar))
      min_sdk = std::min(*stated, min_sdk.value_or(*stated));
  }
  const int usual =
      draft.writer.usual_min_sdk != nullptr ? draft.writer.usual_min_sdk(recipe.version) : oldest_ndk_api;
  recipe.min_sdk = std::max(min_sdk.value_or(usual), oldest_ndk_api);
  if (!recipe.android) return;
  if (!min_sdk) {
    recipe.notes.push_back(fmt::format(
        "Assumed minSdk {}: --min-sdk sets it. A higher one can make the library smaller.", recipe.min_sdk));
  } else if (asked && *asked != *min_sdk) {
    recipe.notes.push_back(
        fmt::format("The manifest's minSdk {} is lower than --min-sdk, and so is used.", *min_sdk));
  }
  if (min_sdk && *min_sdk < oldest_ndk_api) {
    recipe.notes.push_back(fmt::format(
        "The minSdk is {}, but today's NDKs build for 21 and later: the app's own must be at least 21.",
        *min_sdk));
  }
}

void choose_features(Draft& draft) {
  Features& features = draft.recipe.features;
  for (const Library* library : draft.originals) features.insert(library->runtime->features);
  for (const Library* library : draft.larger_libraries) features.insert(library->runtime->features);
  if (draft.originals.empty() && draft.larger_libraries.empty() && draft.writer.usual_features != nullptr)
    features = draft.writer.usual_features(draft.recipe.version);
  for (const std::string& feature : draft.options.drop) features.erase({feature});
}

bool belongs_to_dropped(std::string_view name, const Draft& draft) {
  const std::string symbol = lower_case(name);
  const auto outlives = draft.writer.outlives_drop;
  const auto is_named = [&](const std::string& part) { return symbol.find(part) != std::string::npos; };
  return (outlives == nullptr || !outlives(symbol)) && std::ranges::any_of(draft.options.drop, is_named);
}

void choose_exports(Draft& draft) {
  for (size_t i = 0; i < draft.originals.size(); ++i) {
    const Library& library = *draft.originals[i];
    const std::vector<const Library*> neighbours = neighbours_of(draft.inventory, library);
    for (const std::string& symbol : library.exports) {
      const Library* importer = importer_among(neighbours, symbol);
      // Another version has another API, but what the app's other libraries import must be there all the
      // same.
      const bool is_promised =
          draft.writer.is_api != nullptr && draft.writer.is_api(symbol) && !draft.changes_version;
      if ((importer == nullptr && !is_promised) || !is_plain(symbol, "_")) continue;
      if (importer != nullptr && draft.changes_version) {
        add_once(draft.recipe.notes,
                 fmt::format("{} is linked against the old version, and must be replaced too.",
                             base_name(importer->path)));
      }
      if (!belongs_to_dropped(symbol, draft)) {
        draft.recipe.originals[i].exports.push_back(symbol);
      } else if (importer != nullptr) {
        throw Error("--drop would remove {}, without which {} does not load", symbol, importer->path);
      }
    }
  }
}

}  // namespace

bool is_older(std::string_view version, std::string_view than) {
  return full_version(version) < full_version(than);
}

void choose_targets(Draft& draft, const Advice& advice) {
  choose_originals(draft, advice);
  choose_version(draft);
  choose_abis(draft);
  choose_min_sdk(draft);
  choose_features(draft);
  choose_exports(draft);
}

}  // namespace tare
