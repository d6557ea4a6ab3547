#include "advisor/recipes/recipe.h"

#include <algorithm>

#include "advisor/markdown_escapes.h"
#include "advisor/recipes/benchmark.h"
#include "advisor/recipes/recipe_json.h"
#include "analyzer/support/error.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

bool has_library(const Inventory& inventory, const std::string& runtime) {
  return std::ranges::any_of(inventory.libraries, [&](const Library& library) {
    return library.runtime && library.runtime->name == runtime;
  });
}

// The runtimes to write for: those in the app or, with none there, those of its models.
std::vector<RuntimeKind> wanted_kinds(const Inventory& inventory, const RecipeOptions& options) {
  if (!options.runtime.empty()) return {runtime_kind(options.runtime)};
  const std::vector<RuntimeKind> all = runtime_kinds();
  const bool ships_any =
      std::ranges::any_of(all, [&](const RuntimeKind& kind) { return has_library(inventory, kind.name); });
  std::vector<RuntimeKind> wanted;
  for (const RuntimeKind& kind : all) {
    const bool has_model = std::ranges::count(inventory.models, kind.name, &Model::runtime) != 0;
    if ((ships_any ? has_library(inventory, kind.name) : has_model) ||
        (kind.is_called_for != nullptr && kind.is_called_for(inventory)))
      wanted.push_back(kind);
  }
  if (!wanted.empty()) return wanted;
  throw Error(
      "found no ML runtime's library, and no model for one: add --model FILE, or --runtime NAME with --ops "
      "FILE");
}

void refuse_unknown_ops(const Needs& needs, const Inventory& inventory, const RuntimeKind& kind) {
  if (needs.known) return;
  if (!needs.unreadable.empty() && needs.unreadable.front()->readable) {
    throw Error("{}: {}, so the ops to keep are unknown: add the verbose log of a real run with --ops FILE",
                needs.unreadable.front()->path, needs.unreadable.front()->gap);
  }
  if (!needs.unreadable.empty()) {
    throw Error(
        "{} could not be read, so the ops that {} must keep are unknown: add a readable copy with "
        "--model FILE, or list the ops with --ops FILE and add --all-models",
        needs.unreadable.front()->path, kind.title);
  }
  if (!inventory.models.empty() && needs.models.empty()) {
    const Model& other = inventory.models.front();
    throw Error("{} {} for {}, so the ops that {} must keep are unknown: add --model FILE or --ops FILE",
                other.path, other.format == "ops" ? "lists ops" : "is a model", other.runtime, kind.title);
  }
  throw Error("found no model for {}, so the ops to keep are unknown: add --model FILE or --ops FILE",
              kind.title);
}

std::vector<std::string> shell_words(const std::vector<std::string>& words) {
  std::vector<std::string> quoted(words.size());
  std::ranges::transform(words, quoted.begin(), shell_word);
  return quoted;
}

std::string size_row(const Original& original) {
  std::string expected = "not predicted";
  if (original.expected) {
    expected = fmt::format("{} ({})", human_size(original.expected->bytes_after),
                           original.expected->basis == Basis::rough ? "rough" : "predicted");
  }
  return fmt::format("| {} | {} | {} |", markdown_code(original.path, true), human_size(original.bytes),
                     expected);
}

void add_shared_fields(Draft& draft, const RuntimeKind& kind) {
  const RuntimeRecipe& recipe = draft.recipe;
  Fields& fields = draft.fields;
  std::vector<std::string> levers = lever_names();
  std::erase_if(levers, [&](const std::string& lever) { return !recipe.levers.contains(lever); });
  std::vector<std::string> accelerators = droppable_features();
  std::erase_if(accelerators, [&](const std::string& name) { return !recipe.features.contains(name); });
  fields.texts.insert({{"runtime", kind.name},
                       {"title", kind.title},
                       {"repository", kind.repository},
                       {"version", recipe.version},
                       {"version_tag", "v" + recipe.version},
                       {"source_option", kind.source_marker.empty() ? "" : " --source " + kind.checkout()},
                       {"source_marker", kind.source_marker},
                       {"min_sdk", std::to_string(recipe.min_sdk)},
                       {"first_abi", recipe.abis.front()},
                       {"abi_words", join(recipe.abis, " ")},
                       {"library_words", join(recipe.libraries, " ")},
                       {"op_count", count_of(draft.needs.ops.size(), "op")},
                       {"levers", join(levers, ", ")},
                       {"droppable", join(accelerators, ", ")}});
  fields.flags.insert({{"version_is_assumed", recipe.version_is_assumed},
                       {"android", recipe.android},
                       {"is_" + kind.name, true},
                       {"names_dependency",
                        fields.texts.contains("dependency") &&
                            (recipe.version_is_assumed || draft.changes_version || recipe.originals.empty())},
                       {"uses_cmake_driver", kind.uses_cmake_driver},
                       {"has_originals", !recipe.originals.empty()},
                       {"has_droppable", !accelerators.empty()},
                       {"has_notes", !recipe.notes.empty()}});
  for (const std::string& name : recipe.features) fields.flags[name] = true;
  fields.lists["libraries"] = recipe.libraries;
  fields.lists["defines"] = shell_words(draft.defines);
  for (const std::string& define : draft.defines)  // build.py takes them without the -D
    fields.lists["build_py_defines"].push_back(shell_word(define.substr(2)));
  for (const std::string& note : recipe.notes)
    fields.lists["notes"].push_back(as_paragraph(markdown_text(note)));
  for (const Original& original : recipe.originals) fields.lists["size_rows"].push_back(size_row(original));
  for (const Model& model : recipe.models) fields.lists["models"].push_back(markdown_code(model.path, false));
}

// The host's graphs only ever add to the list: another CPU's optimiser may fuse differently.
void take_host_results(const HostResults& host, Draft& draft) {
  draft.recipe.converted_models = host.converted;
  draft.recipe.notes = host.notes;
  std::vector<Need>& needs = draft.needs.ops;
  for (const Model& graph : host.optimised_graphs) {
    for (const ModelOp& op : graph.ops) {
      auto need = std::ranges::lower_bound(needs, op.op, {}, &Need::op);
      if (need == needs.end() || need->op != op.op) {
        need = needs.insert(need, {.op = op.op, .versions = op.versions});
        need->kept_because = "the host library's optimiser put it into " + graph.path;
      }
      if (!need->versions.empty()) need->versions.insert(op.versions.begin(), op.versions.end());
      need->types.clear();
      need->uses.clear();
    }
  }
}

std::string build_script(const Draft& draft, const RuntimeKind& kind) {
  std::string script = render("common/settings.bash.in", draft.fields);
  script += render(kind.name + "/steps.bash.in", draft.fields);
  if (kind.uses_cmake_driver) script += recipe_template("common/cmake.bash.in");
  return script.append(recipe_template("common/driver.bash.in"));
}

std::string readme_part(Fields fields, const RuntimeKind& kind) {
  for (const std::string step : {"tools", "source", "try", "ship"}) {
    const std::string folder = kind.own_steps.contains(step) ? kind.name : "common";
    fields.texts[step + "_step"] = trim(render(fmt::format("{}/{}.md.in", folder, step), fields));
  }
  if (kind.benchmark_arguments != nullptr)
    fields.texts["try_step"].append("\n\n").append(trim(render("common/benchmark.md.in", fields)));
  fields.flags["has_ship_step"] = !fields.texts["ship_step"].empty();
  return render("common/runtime.md.in", fields) + render(kind.name + "/upstream.md.in", fields);
}

Draft write_draft(const Inventory& inventory, const Advice& advice, const RecipeOptions& options,
                  const RuntimeKind& kind, const HostResults& host) {
  Draft draft{inventory, options,
              kind.find_needs != nullptr ? kind.find_needs(inventory) : find_needs(inventory, kind.name)};
  refuse_unknown_ops(draft.needs, inventory, kind);
  RuntimeRecipe& recipe = draft.recipe;
  recipe = {.name = kind.name, .source_marker = kind.source_marker, .levers = chosen_levers(options)};
  if (!kind.levers.empty())
    std::erase_if(recipe.levers, [&](const std::string& lever) { return !kind.levers.contains(lever); });
  for (const Model* model : draft.needs.models) recipe.models.push_back(*model);
  if (kind.name == "onnxruntime") take_host_results(host, draft);
  for (const Need& need : draft.needs.ops) recipe.ops.push_back(need.op);
  choose_targets(draft, kind, advice);

  draft.flags = flags_for(recipe, options.profile);
  kind.write(draft);
  if (kind.uses_cmake_driver) {
    draft.defines.push_back("-DTARE_COMPILE_FLAGS=" + join(draft.flags.compile, " "));
    draft.defines.push_back("-DTARE_LINK_FLAGS=" + join(draft.flags.link, " "));
    draft.defines.push_back("-DTARE_ANDROID_LINK_FLAGS=" + join(draft.flags.android_link, " "));
    draft.files["levers.cmake"] = recipe_template("common/levers.cmake");
  }
  add_shared_fields(draft, kind);
  for (const auto& [name, path] : draft.templates) draft.files[name] = render(path, draft.fields);
  if (kind.benchmark_arguments != nullptr) draft.files["benchmark.sh"] = benchmark_script(draft, kind);
  draft.files["build.sh"] = build_script(draft, kind);
  return draft;
}

}  // namespace

std::vector<Sign> signs_against_recipe(const Inventory& inventory, const RecipeOptions& options) {
  std::vector<Sign> signs;
  std::vector<Sign> without_model;  // such a runtime is left alone, and stops no other
  bool has_known_ops = false;
  for (const RuntimeKind& kind : wanted_kinds(inventory, options)) {
    const auto shared = std::ranges::find_if(inventory.libraries, [&](const Library& library) {
      return library.runtime && library.runtime->name == kind.name && !library.runtime->embedded;
    });
    const Needs needs =
        kind.find_needs != nullptr ? kind.find_needs(inventory) : find_needs(inventory, kind.name);
    has_known_ops |= needs.known;
    merge_signs(
        needs.known ? signs : without_model,
        find_signs(inventory, kind.name, shared == inventory.libraries.end() ? nullptr : &*shared, needs));
  }
  return has_known_ops ? signs : without_model;
}

Recipe make_recipe(const Inventory& inventory, const Advice& advice, const RecipeOptions& options,
                   const HostResults& host) {
  Recipe recipe{.profile = options.profile};
  Fields readme{.texts = {{"profile", options.profile}}};
  std::vector<std::string> refusals;
  const std::vector<RuntimeKind> kinds = wanted_kinds(inventory, options);
  const auto versioned =
      std::ranges::count_if(kinds, [](const auto& kind) { return kind.companion.empty(); });
  if (versioned > 1 && !options.runtime_version.empty())
    throw Error("there are two runtimes: say with --runtime which one --runtime-version is for");
  for (const RuntimeKind& kind : kinds) {
    try {
      const Draft draft = write_draft(inventory, advice, options, kind, host);
      for (const auto& [name, text] : draft.files) recipe.files[kind.name + "/" + name] = text;
      readme.texts["runtimes"] += readme_part(draft.fields, kind);
      recipe.runtimes.push_back(draft.recipe);
    } catch (const Error& error) {
      refusals.emplace_back(error.what());
    }
  }
  if (recipe.runtimes.empty()) throw Error("{}", join(refusals, "; "));
  for (const std::string& refusal : refusals) {
    recipe.runtimes.front().notes.push_back("The app's other runtime has no recipe: " + refusal + ".");
    readme.lists["refusals"].push_back(markdown_text(refusal));
  }
  for (const Model& model : inventory.models) {
    const auto serves = [&](const RuntimeRecipe& runtime) {
      return std::ranges::count(runtime.models, model.path, &Model::path) != 0;
    };
    if (options.runtime.empty() && !model.runtime.empty() && std::ranges::none_of(recipe.runtimes, serves) &&
        std::ranges::count(kinds, model.runtime, &RuntimeKind::name) == 0) {
      recipe.runtimes.front().notes.push_back(fmt::format(
          "{} is left out: it is for {}, which the app does not ship.", model.path, model.runtime));
    }
  }
  recipe.files["README.md"] = render("common/README.md.in", readme);
  recipe.files["recipe.json"] = recipe_to_json(recipe);
  return recipe;
}

}  // namespace tare
