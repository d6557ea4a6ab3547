#include "advisor/needs/signs.h"

#include <fmt/core.h>

#include <algorithm>

#include "advisor/needs/need_rules.h"
#include "advisor/needs/other_stacks.h"
#include "advisor/needs/ownership.h"
#include "analyzer/ml/clues.h"
#include "analyzer/ml/model_names.h"
#include "analyzer/package/entry_facts.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

struct SignSearch {
  const Inventory& inventory;
  const Runtime& runtime;
  const Library* library;
  const Needs& needs;

  bool is_in_view(const Library& other) const { return library == nullptr || other.abi == library->abi; }
};

bool is_named(const ModelClue& clue, std::string_view path) {
  const std::string_view file = base_name(path);
  if (clue.kind == ModelClue::Kind::name_ending) return clue.text.ends_with(file);
  const ModelName wanted = parse_model_name(file_name_in(clue));
  const ModelName name = parse_model_name(file);
  return name.stem == wanted.stem && name.format == wanted.format;
}

bool is_at_hand(const Inventory& inventory, const ModelClue& clue) {
  const auto is_it = [&](const std::string& path) { return is_named(clue, path); };
  return std::ranges::any_of(inventory.models, is_it, &Model::path) ||
         std::ranges::any_of(inventory.entries, is_it, &Entry::path);
}

bool is_binding(const Library& library, const NeedRules& rules) {
  const auto marks_it = [&](const std::string& name) { return name.starts_with(rules.binding_export); };
  return !rules.binding_export.empty() && std::ranges::any_of(library.exports, marks_it);
}

// A runtime's own strings name no model of the app's, and an SDK's name those for the runtime inside it.
bool speaks_of_this_runtime(const SignSearch& search, const ModelClue& clue) {
  const ModelFormat* format = parse_model_name(file_name_in(clue)).format;
  const Runtime* named = format != nullptr ? format->runtime : nullptr;
  if (named == nullptr || (named != &search.runtime && named != search.runtime.host)) return false;
  const auto source = std::ranges::find(search.inventory.libraries, clue.path, &Library::path);
  if (source == search.inventory.libraries.end()) return true;
  if (!source->holds(*named))
    return search.is_in_view(*source) && !is_binding(*source, *search.runtime.needs);
  return &*source == search.library && source->runtime->embedded && search.inventory.entries.size() > 1;
}

bool holds_weights(const Inventory& inventory, const std::string& path) {
  return std::ranges::any_of(inventory.models, [&](const Model& model) {
    return std::ranges::any_of(model.external_files,
                               [&](const auto& file) { return base_name(file.first) == base_name(path); });
  });
}

void add_clues(const SignSearch& search, std::vector<Sign>& signs) {
  const std::set<std::string_view> of_other_stacks = models_of_other_stacks(search.inventory);
  for (const ModelClue& clue : search.inventory.clues) {
    switch (clue.kind) {
      case ModelClue::Kind::name:
      case ModelClue::Kind::name_ending:
        if (!speaks_of_this_runtime(search, clue) || is_at_hand(search.inventory, clue)) break;
        signs.push_back({clue.path, fmt::format("it names {}, which is not in the app", clue.text),
                         clue.kind == ModelClue::Kind::name ? std::string(file_name_in(clue)) : ""});
        break;
      case ModelClue::Kind::download_sdk:
        signs.push_back({clue.path, fmt::format("it has the code of {}, to download models", clue.text)});
        break;
      case ModelClue::Kind::opaque_file:
        if (holds_weights(search.inventory, clue.path) || of_other_stacks.contains(clue.path)) break;
        signs.push_back({clue.path, "tare can neither identify nor open it, so it may be a model"});
        break;
    }
  }
}

// Code that names a model at hand is taken to be written for that one.
bool names_its_model(const Inventory& inventory, const Library& library) {
  return std::ranges::any_of(inventory.clues, [&](const ModelClue& clue) {
    return clue.path == library.path && clue.kind == ModelClue::Kind::name && is_at_hand(inventory, clue);
  });
}

// It may link the function or look it up by name.
bool loads_models(const Library& library, const NeedRules& rules) {
  if (rules.model_loaders.empty() || library.runtime || is_binding(library, rules)) return false;
  return std::ranges::any_of(split(rules.model_loaders, ' '), [&](std::string_view loader) {
    const auto is_loader = [&](const std::string& name) { return name.find(loader) != std::string::npos; };
    return std::ranges::any_of(library.imports, is_loader) ||
           (library.image && has_text(*library.image, {loader}));
  });
}

void add_neighbours(const SignSearch& search, std::vector<Sign>& signs) {
  const bool has_given_model = std::ranges::any_of(search.needs.models, &Model::is_given);
  const NeedRules& rules = *search.runtime.needs;
  for (const Library& other : search.inventory.libraries) {
    if (&other == search.library || !search.is_in_view(other)) continue;
    if (loads_models(other, rules) && !names_its_model(search.inventory, other))
      signs.push_back({other.path, "it loads whatever model it is handed through this runtime"});
    if (search.library != nullptr && !search.library->runtime->embedded && !rules.shares_kernels &&
        other.holds(search.runtime) && search.needs.known && !has_given_model &&
        has_unknown_models(search.inventory, other))
      signs.push_back(
          {other.path, "it has its own copy of the runtime, and the models found may be for that"});
  }
}

void add_graph_builders(const SignSearch& search, std::vector<Sign>& signs) {
  const NeedRules& rules = *search.runtime.needs;
  if (rules.graph_builders.empty()) return;
  for (const Entry& entry : search.inventory.entries) {
    const JavaCode* code = fact_of(entry, &EntryFacts::java);
    if (code == nullptr) continue;
    for (const std::string_view method : split(rules.graph_builders, ' ')) {
      const auto call = code->outside_calls.find(method);
      if (call != code->outside_calls.end() && !call->second.starts_with(rules.builders_package))
        signs.push_back(
            {entry.path, fmt::format("{} builds a graph in code, whose ops need --ops", call->second)});
    }
  }
}

}  // namespace

std::vector<Sign> find_signs(const Inventory& inventory, const Runtime& runtime, const Library* library,
                             const Needs& needs) {
  if (inventory.has_all_models) return {};
  const SignSearch search{inventory, runtime, library, needs};
  std::vector<Sign> found;
  found.reserve(needs.stood_in_for.size());
  for (const Model* model : needs.stood_in_for)
    found.push_back({model->path, "it cannot be read, so nothing shows that what was passed covers it"});
  for (const Model* model : needs.models) {
    if (needs.known || !needs.unreadable.empty()) break;
    const std::string reason = ownership_of(inventory, library, *model).reason;
    found.push_back(
        {model->path, reason + ", so it does not show what the app runs", "", model->location.file});
  }
  const auto ask = runtime.needs->why_models_are_not_all;
  if (ask != nullptr && needs.known && library != nullptr && !ask(needs).empty())
    found.push_back({library->path, std::string(ask(needs))});
  add_clues(search, found);
  add_neighbours(search, found);
  add_graph_builders(search, found);
  std::vector<Sign> signs;
  merge_signs(signs, found);
  return signs;
}

void merge_signs(std::vector<Sign>& signs, const std::vector<Sign>& more) {
  const auto key = [](const Sign& sign) {
    return std::pair(base_name(sign.file.empty() ? sign.path : sign.file), std::string_view(sign.evidence));
  };
  signs.insert(signs.end(), more.begin(), more.end());
  std::ranges::stable_sort(signs, {}, key);
  const auto repeated = std::ranges::unique(signs, {}, key);
  signs.erase(repeated.begin(), repeated.end());
  std::ranges::sort(signs);
}

std::string flags_that_settle(const std::vector<Sign>& signs) {
  if (signs.empty()) return {};
  constexpr size_t most_named = 8;
  std::set<std::string> names;
  for (const Sign& sign : signs) {
    if (!sign.model_name.empty()) names.insert(sign.model_name);
  }
  if (names.empty() || names.size() > most_named) names = {"MODEL"};
  std::string flags;
  for (const std::string& name : names) flags += " --model " + shell_path(name);
  return flags + " --all-models";
}

}  // namespace tare
