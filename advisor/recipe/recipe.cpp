#include "advisor/recipe/recipe.h"

#include <algorithm>

#include "advisor/recipe/benchmark.h"
#include "advisor/recipe/markdown_escapes.h"
#include "advisor/recipe/recipe_json.h"
#include "analyzer/support/error.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

bool has_library(const Inventory& inventory, const Runtime* runtime) {
  return std::ranges::any_of(inventory.libraries,
                             [&](const Library& library) { return library.holds(*runtime); });
}

// The runtimes to write for: those in the app or, with none there, those of its models.
std::vector<const Runtime*> wanted_runtimes(const Inventory& inventory, const RecipeOptions& options) {
  if (!options.runtime.empty()) return {&runtime_named(options.runtime)};
  const bool ships_any = std::ranges::any_of(
      known_runtimes(), [&](const Runtime* each) { return has_library(inventory, each); });
  std::vector<const Runtime*> wanted;
  for (const Runtime* runtime : known_runtimes()) {
    const bool has_model = std::ranges::count(inventory.models, runtime, &Model::runtime) != 0;
    const auto is_called_for = runtime->recipe->is_called_for;
    if ((ships_any ? has_library(inventory, runtime) : has_model) ||
        (is_called_for != nullptr && is_called_for(inventory)))
      wanted.push_back(runtime);
  }
  if (!wanted.empty()) return wanted;
  throw Error(
      "found no ML runtime's library, and no model for one: add --model FILE, or --runtime NAME with --ops "
      "FILE");
}

// A library that is the runtime alone if there is one, or else one that has it as a part.
const Library* leading_library(const Inventory& inventory, const Runtime& runtime) {
  const Library* found = nullptr;
  for (const Library& library : inventory.libraries) {
    if (library.holds(runtime) &&
        (found == nullptr || (found->runtime->embedded && !library.runtime->embedded)))
      found = &library;
  }
  return found;
}

Needs needs_for_recipe(const Inventory& inventory, const Runtime& runtime) {
  const auto own_way = runtime.recipe->find_needs;
  return own_way != nullptr ? own_way(inventory) : find_needs(inventory, runtime);
}

void refuse_unknown_ops(const Needs& needs, const Inventory& inventory, const Runtime& runtime) {
  if (needs.known) return;
  if (!needs.unreadable.empty() && needs.unreadable.front()->readable) {
    throw Error("{}: {}, so the ops to keep are unknown: add the verbose log of a real run with --ops FILE",
                needs.unreadable.front()->path, needs.unreadable.front()->gap);
  }
  if (!needs.unreadable.empty()) {
    throw Error(
        "{} could not be read, so the ops that {} must keep are unknown: add a readable copy with "
        "--model FILE, or list the ops with --ops FILE and add --all-models",
        needs.unreadable.front()->path, runtime.title);
  }
  if (!inventory.models.empty() && needs.models.empty()) {
    const Model& other = inventory.models.front();
    throw Error("{} {} for {}, so the ops that {} must keep are unknown: add --model FILE or --ops FILE",
                other.path, other.is_op_list() ? "lists ops" : "is a model",
                other.runtime != nullptr ? other.runtime->name : "another runtime", runtime.title);
  }
  throw Error("found no model for {}, so the ops to keep are unknown: add --model FILE or --ops FILE",
              runtime.title);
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
                           original.expected->basis == Basis::rough ? "estimated" : "predicted");
  }
  return fmt::format("| {} | {} | {} |", markdown_code(original.path, true), human_size(original.bytes),
                     expected);
}

void add_shared_fields(Draft& draft, const Runtime& runtime) {
  const RuntimeRecipe& recipe = draft.recipe;
  Fields& fields = draft.fields;
  std::vector<std::string> levers = lever_names();
  std::erase_if(levers, [&](const std::string& lever) { return !recipe.levers.contains(lever); });
  std::vector<std::string> accelerators = droppable_features();
  std::erase_if(accelerators, [&](const std::string& name) { return !recipe.features.contains({name}); });
  fields.texts.insert(
      {{"runtime", runtime.name},
       {"title", title_of(draft)},
       {"repository", draft.writer.repository},
       {"version", recipe.version},
       {"version_tag", "v" + recipe.version},
       {"source_option", draft.writer.source_marker.empty() ? "" : " --source " + checkout_of(runtime)},
       {"source_marker", draft.writer.source_marker},
       {"min_sdk", std::to_string(recipe.min_sdk)},
       {"first_abi", recipe.abis.front()},
       {"abi_words", join(recipe.abis, " ")},
       {"library_words", join(recipe.libraries, " ")},
       {"op_count", count_of(draft.needs.ops.size(), "op")},
       {"levers", join(levers, ", ")},
       {"droppable", join(accelerators, ", ")}});
  fields.flags.insert({{"version_is_assumed", recipe.version_is_assumed},
                       {"android", recipe.android},
                       {"is_" + runtime.name, true},
                       {"names_dependency",
                        fields.texts.contains("dependency") &&
                            (recipe.version_is_assumed || draft.changes_version || recipe.originals.empty())},
                       {"uses_cmake_driver", draft.writer.uses_cmake_driver},
                       {"has_originals", !recipe.originals.empty()},
                       {"has_droppable", !accelerators.empty()},
                       {"has_notes", !recipe.notes.empty()}});
  for (const std::string& name : recipe.features.names) fields.flags[name] = true;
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

std::string own_template(const Draft& draft, std::string_view name) {
  return fmt::format("{}/{}", draft.writer.templates.empty() ? draft.runtime.name : draft.writer.templates,
                     name);
}

std::string build_script(const Draft& draft) {
  std::string script = render("common/settings.bash.in", draft.fields);
  script += render(own_template(draft, "steps.bash.in"), draft.fields);
  if (draft.writer.uses_cmake_driver) script += recipe_template("common/cmake.bash.in");
  return script.append(recipe_template("common/driver.bash.in"));
}

std::string readme_part(const Draft& draft) {
  Fields fields = draft.fields;
  if (!draft.larger_libraries.empty())
    return render("common/hand_over.md.in", fields) + render(own_template(draft, "hand_over.md.in"), fields);
  for (const std::string step : {"tools", "source", "try", "ship"}) {
    const std::string name = step + ".md.in";
    const std::string path =
        draft.writer.own_steps.contains(step) ? own_template(draft, name) : "common/" + name;
    fields.texts[step + "_step"] = trim(render(path, fields));
  }
  if (draft.writer.benchmark_arguments != nullptr)
    fields.texts["try_step"].append("\n\n").append(trim(render("common/benchmark.md.in", fields)));
  fields.flags["has_ship_step"] = !fields.texts["ship_step"].empty();
  return render("common/runtime.md.in", fields) + render(own_template(draft, "upstream.md.in"), fields);
}

// Only the larger library's own build can slim it, so the recipe keeps what that build can use.
void hand_over(Draft& draft) {
  std::erase_if(draft.files,
                [&](const auto& file) { return !draft.writer.hand_over_files.contains(file.first); });
  std::set<std::string> names;
  for (const Library* library : draft.larger_libraries) names.emplace(base_name(library->path));
  for (const std::string& name : names) {
    draft.fields.lists["larger_libraries"].push_back(markdown_code(name, false));
    draft.fields.texts["library_options"] += " --library " + shell_word(name);
  }
  draft.fields.texts["compile_flags"] = join(draft.flags.compile, " ");
  draft.fields.texts["link_flags"] = join(draft.flags.link, " ");
  if (draft.recipe.android) draft.fields.texts["link_flags"] += " " + join(draft.flags.android_link, " ");
  draft.recipe.libraries.clear();
  draft.recipe.notes = {
      fmt::format("It is a part of {}, so these files are for whoever builds that. With no source, "
                  "use tare prune{}.",
                  join(names, ", "), draft.fields.texts["library_options"])};
}

const RecipeWriter& writer_for(const Inventory& inventory, const RecipeOptions& options,
                               const Runtime& runtime) {
  const auto variant_for = runtime.recipe->variant_for;
  const RecipeWriter* variant = variant_for != nullptr ? variant_for(inventory, options) : nullptr;
  return variant != nullptr ? *variant : *runtime.recipe;
}

Draft write_draft(const Inventory& inventory, const Advice& advice, const RecipeOptions& options,
                  const Runtime& runtime, const HostResults& host) {
  Draft draft{inventory, options, runtime, writer_for(inventory, options, runtime),
              needs_for_recipe(inventory, runtime)};
  refuse_unknown_ops(draft.needs, inventory, runtime);
  RuntimeRecipe& recipe = draft.recipe;
  recipe = {
      .name = runtime.name, .source_marker = draft.writer.source_marker, .levers = chosen_levers(options)};
  if (!draft.writer.levers.empty())
    std::erase_if(recipe.levers,
                  [&](const std::string& lever) { return !draft.writer.levers.contains(lever); });
  for (const Model* model : draft.needs.models) recipe.models.push_back(*model);
  if (host.runtime == &runtime) take_host_results(host, draft);
  for (const Need& need : draft.needs.ops) recipe.ops.push_back(need.op);
  choose_targets(draft, advice);

  draft.flags = flags_for(recipe, options.profile);
  draft.writer.write(draft);
  if (draft.writer.uses_cmake_driver) {
    draft.defines.push_back("-DTARE_COMPILE_FLAGS=" + join(draft.flags.compile, " "));
    draft.defines.push_back("-DTARE_LINK_FLAGS=" + join(draft.flags.link, " "));
    draft.defines.push_back("-DTARE_ANDROID_LINK_FLAGS=" + join(draft.flags.android_link, " "));
    draft.files["levers.cmake"] = recipe_template("common/levers.cmake");
  }
  add_shared_fields(draft, runtime);
  for (const auto& [name, path] : draft.templates) draft.files[name] = render(path, draft.fields);
  if (draft.writer.benchmark_arguments != nullptr) draft.files["benchmark.sh"] = benchmark_script(draft);
  draft.files["build.sh"] = build_script(draft);
  if (!draft.larger_libraries.empty()) hand_over(draft);
  return draft;
}

}  // namespace

std::vector<Sign> signs_against_recipe(const Inventory& inventory, const RecipeOptions& options) {
  std::vector<Sign> signs;
  std::vector<Sign> without_model;  // such a runtime is left alone, and stops no other
  bool has_known_ops = false;
  for (const Runtime* wanted : wanted_runtimes(inventory, options)) {
    const Runtime& runtime = *wanted;
    const Needs needs = needs_for_recipe(inventory, runtime);
    has_known_ops |= needs.known;
    merge_signs(needs.known ? signs : without_model,
                find_signs(inventory, runtime, leading_library(inventory, runtime), needs));
  }
  return has_known_ops ? signs : without_model;
}

Recipe make_recipe(const Inventory& inventory, const Advice& advice, const RecipeOptions& options,
                   const HostResults& host) {
  Recipe recipe{.profile = options.profile};
  Fields readme{.texts = {{"profile", options.profile}}};
  std::vector<std::string> refusals;
  const std::vector<const Runtime*> runtimes = wanted_runtimes(inventory, options);
  const auto versioned = std::ranges::count(runtimes, nullptr, &Runtime::host);
  if (versioned > 1 && !options.runtime_version.empty())
    throw Error("there are two runtimes: say with --runtime which one --runtime-version is for");
  for (const Runtime* wanted : runtimes) {
    const Runtime& runtime = *wanted;
    try {
      const Draft draft = write_draft(inventory, advice, options, runtime, host);
      for (const auto& [name, text] : draft.files) recipe.files[runtime.name + "/" + name] = text;
      readme.texts["runtimes"] += readme_part(draft);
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
    if (options.runtime.empty() && model.runtime != nullptr &&
        std::ranges::none_of(recipe.runtimes, serves) && std::ranges::count(runtimes, model.runtime) == 0) {
      recipe.runtimes.front().notes.push_back(fmt::format(
          "{} is left out: it is for {}, which the app does not ship.", model.path, model.runtime->name));
    }
  }
  recipe.files["README.md"] = render("common/README.md.in", readme);
  recipe.files["recipe.json"] = recipe_to_json(recipe);
  return recipe;
}

}  // namespace tare
