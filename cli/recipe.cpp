#include "advisor/recipe/recipe.h"

#include "advisor/recipe/draft.h"
#include "advisor/recipe/levers.h"
#include "analyzer/output/output.h"
#include "analyzer/support/error.h"
#include "cli/commands.h"
#include "cli/doubt.h"
#include "cli/print.h"
#include "cli/progress.h"
#include "cli/shared_options.h"
#include "reports/build/build_report.h"
#include "slimmer/verify/runner.h"

namespace tare {
namespace {

// The runtime whose models --host-library converts.
const Runtime& converting_runtime() {
  return **std::ranges::find_if(known_runtimes(), [](const Runtime* each) {
    return each->runner != nullptr && each->runner->remake_recipe != nullptr;
  });
}

struct RecipeCommand {
  SharedOptions shared;
  RecipeOptions recipe;
  HostRequest host;
  std::string output;
  bool force = false;
  Format format;
};

ExitCode run(const RecipeCommand& options) {
  AnalysisRequest request = options.shared.request;
  request.keep_model_files =
      !options.host.library.empty() ||
      (!request.runtime.empty() && runtime_named(request.runtime).recipe->reads_model_files);
  const bool has_host = !options.host.library.empty();
  const ModelFormat* shipped = find_model_format(options.host.model_format);
  if (shipped != nullptr && shipped->converts_to == nullptr && !has_host)
    throw Error("--model-format {} needs --host-library, to convert the models with", shipped->name);
  std::vector<std::string> inputs = request.inputs;
  inputs.insert(inputs.end(), request.models.begin(), request.models.end());
  inputs.insert(inputs.end(), request.op_lists.begin(), request.op_lists.end());
  if (inputs.empty()) throw Error("give an app, a library or a model (see --help)");
  if (!options.host.library.empty()) inputs.push_back(options.host.library);

  Workers workers(options.shared.threads);
  const Runner& converter = *converting_runtime().runner;
  if (has_host) converter.check_host(options.host, workers);
  const Inventory inventory = with_progress("Reading", [&] { return analyze(request, workers); });
  warn(inventory.diagnostics);
  Recipe recipe;
  try {
    OutputDirectory output(options.output, inputs, FolderKind::recipe, options.force);
    RecipeOptions wishes = with_shared_options(options.recipe, options.shared);
    wishes.has_host_library = has_host;
    if (const std::vector<Sign> signs = signs_against_recipe(inventory, wishes); !signs.empty()) {
      explain_doubt(signs);
      throw Error("the ops to keep are in doubt");
    }
    const Progress progress("Writing the recipe");
    recipe = make_recipe(inventory, advise(inventory, workers), wishes);
    if (has_host) recipe = converter.remake_recipe(recipe, inventory, wishes, options.host, workers);
    for (const auto& [path, text] : recipe.files) output.write(path, as_bytes(text), text.starts_with("#!"));
    output.commit();
  } catch (const Error& error) {
    complain(fmt::format("no recipe: {}", error.what()));
    return ExitCode::check_failed;
  }
  print({[&] { return recipe.files.at("recipe.json"); },
         [&] { return recipe_document(recipe, options.output); }},
        options.format);
  return ExitCode::done;
}

}  // namespace

void add_recipe_command(CommandLine& command_line) {
  const auto options = std::make_shared<RecipeCommand>();
  Command command =
      command_line.command("recipe", "Write the files and commands that rebuild each runtime slim");
  command.option("INPUT", options->shared.request.inputs, "An APK, AAR, folder, library or model");
  command.option("-o,--output", options->output, "The folder to write");
  command.require("--output");
  command.flag("--force", options->force, "Replace the files in that folder that you have edited");
  add_shared_options(command, options->shared);
  command.option("--profile", options->recipe.profile, "What to favour: size or speed");
  command.restrict_to("--profile", profile_names());
  command.option("--without", options->recipe.without, "Size settings to turn off");
  command.split_on_commas("--without");
  command.restrict_to("--without", lever_names());
  command.option("--drop", options->recipe.drop,
                 "Parts to leave out; without an accelerator, models may run slower");
  command.split_on_commas("--drop");
  command.restrict_to("--drop", droppable_features());
  command.option("--api", options->recipe.api, "The API to build, where no library says");
  command.restrict_to("--api", {"jni", "c", "compiled-model"});
  command.option("--host-library", options->host.library,
                 "A full " + converting_runtime().title + " to optimise the models with here");
  command.option("--sysroot", options->host.sysroots, "The root of the system that the host library is for");
  command.option("--model-format", options->host.model_format,
                 "How the app ships them; auto takes the smaller total");
  std::vector<std::string> formats{"auto"};
  for (const ModelFormat* format : converting_runtime().formats) formats.emplace_back(format->name);
  command.restrict_to("--model-format", formats);
  add_format_option(command, options->format);
  command.action([options] { return run(*options); });
}

}  // namespace tare
