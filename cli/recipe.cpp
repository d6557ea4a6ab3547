#include "advisor/recipes/recipe.h"

#include "advisor/recipes/levers.h"
#include "analyzer/support/error.h"
#include "analyzer/support/output.h"
#include "cli/commands.h"
#include "cli/doubt.h"
#include "cli/print.h"
#include "cli/progress.h"
#include "cli/shared_options.h"
#include "reports/build_report.h"
#include "slimmer/convert/host_recipe.h"

namespace tare {
namespace {

struct HostRequest {
  std::string library;
  std::vector<std::string> sysroots;
  std::string model_format = "auto";
};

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
  request.keep_model_files = !options.host.library.empty() || request.runtime == "tvm";
  if (options.host.model_format == "ort" && options.host.library.empty())
    throw Error("--model-format ort needs --host-library, to convert the models with");
  std::vector<std::string> inputs = request.inputs;
  inputs.insert(inputs.end(), request.models.begin(), request.models.end());
  inputs.insert(inputs.end(), request.op_lists.begin(), request.op_lists.end());
  if (inputs.empty()) throw Error("give an app, a library or a model (see --help)");
  if (!options.host.library.empty()) inputs.push_back(options.host.library);

  Workers workers(options.shared.threads);
  std::optional<OrtHost> host;
  if (!options.host.library.empty())
    host = find_ort_host(options.host.library, options.host.sysroots, workers);
  const Inventory inventory = with_progress("Reading", [&] { return analyze(request, workers); });
  warn(inventory.diagnostics);
  Recipe recipe;
  try {
    OutputDirectory output(options.output, inputs, FolderKind::recipe, options.force);
    RecipeOptions wishes = with_shared_options(options.recipe, options.shared);
    wishes.has_host_library = host.has_value();
    if (const std::vector<Sign> signs = signs_against_recipe(inventory, wishes); !signs.empty()) {
      explain_doubt(signs);
      throw Error("the ops to keep are in doubt");
    }
    const Progress progress("Writing the recipe");
    recipe = make_recipe(inventory, advise(inventory, workers), wishes);
    if (host) recipe = remake_with_host(recipe, inventory, wishes, *host, options.host.model_format, workers);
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
  command.option("--without", options->recipe.without, "Levers to leave alone");
  command.split_on_commas("--without");
  command.restrict_to("--without", lever_names());
  command.option("--drop", options->recipe.drop,
                 "Parts to leave out; without an accelerator, models may run slower");
  command.split_on_commas("--drop");
  command.restrict_to("--drop", droppable_features());
  command.option("--api", options->recipe.api, "TensorFlow Lite's API, where no library says");
  command.restrict_to("--api", {"jni", "c"});
  command.option("--host-library", options->host.library,
                 "A full ONNX Runtime to run on the .onnx models here");
  command.option("--sysroot", options->host.sysroots, "The root of the system that the host library is for");
  command.option("--model-format", options->host.model_format,
                 "How the app ships them; auto takes the smaller total");
  command.restrict_to("--model-format", {"auto", "onnx", "ort"});
  add_format_option(command, options->format);
  command.examples(
      "  tare recipe app.apk -o recipe\n"
      "  tare recipe app.apk -o recipe --profile smallest --drop xnnpack,nnapi\n"
      "  tare recipe model.tflite -o recipe --abi arm64-v8a --min-sdk 24");
  command.action([options] { return run(*options); });
}

}  // namespace tare
