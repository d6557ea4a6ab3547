#include "slimmer/build/build.h"

#include <algorithm>
#include <cstdio>

#include "analyzer/support/error.h"
#include "cli/commands.h"
#include "cli/print.h"
#include "cli/terminal.h"
#include "reports/build/build_report.h"

namespace tare {
namespace {

struct BuildOptions {
  BuildRequest request;
  std::string runtime;
  Format format;
};

// A terminal gets one line that counts up; a log gets a line for each tenth.
BuildListener stderr_listener() {
  const bool is_terminal = is_interactive(stderr);
  const auto message = [=](std::string_view text) {
    if (is_terminal) std::fputs("\033[K", stderr);
    tell(text);
  };
  const auto progress = [=](unsigned done, unsigned total) {
    if (done == 0 || total == 0) return;
    const std::string count = fmt::format("  {} of {}", done, total);
    if (is_terminal && done < total) {
      std::fputs((count + "\033[K\r").c_str(), stderr);
    } else if (done * 10 / total != (done - 1) * 10 / total) {
      message(count);
    }
  };
  return {message, progress};
}

ExitCode run(const BuildOptions& options) {
  const BuildRequest& request = options.request;
  if (request.output.empty() && !request.dry_run) throw Error("--output is required (see --help)");
  Recipe recipe = read_recipe(request.recipe_directory);
  if (!options.runtime.empty()) {
    std::erase_if(recipe.runtimes, [&](const RuntimeRecipe& each) { return each.name != options.runtime; });
    if (recipe.runtimes.empty()) throw Error("--runtime {}: the recipe has no such runtime", options.runtime);
  }
  const auto needs_checkout = [](const RuntimeRecipe& each) { return !each.source_marker.empty(); };
  if (request.sources.empty() && std::ranges::all_of(recipe.runtimes, needs_checkout))
    throw Error("--source is required (see --help)");
  Workers workers(request.jobs);
  BuildResult result;
  try {
    result = build(recipe, request, stderr_listener(), workers);
  } catch (const Error& error) {
    result.errors.emplace_back(error.what());
  }
  print({[&] { return build_json(result); }, [&] { return build_document(result, request.output); }},
        options.format);
  for (const std::string& error : result.errors) complain(error);
  if (!result.errors.empty() && !result.log.empty()) complain("see " + result.log);
  return result.succeeded() ? ExitCode::done : ExitCode::check_failed;
}

}  // namespace

void add_build_command(CommandLine& command_line) {
  const auto options = std::make_shared<BuildOptions>();
  BuildRequest& request = options->request;
  Command command =
      command_line.command("build", "Run a recipe on a checkout of the runtime, and check the result");
  command.option("RECIPE_DIR", request.recipe_directory, "What `tare recipe` wrote");
  command.require("RECIPE_DIR");
  command.option("BUILD_ARGUMENT", request.cmake_arguments, "After --, passed on to CMake, Bazel or Maven");
  command.option("--source", request.sources,
                 "The runtime's checkout, which is only read; repeat for two runtimes");
  command.option("--runtime", options->runtime, "Build only this runtime of the recipe");
  command.option("-o,--output", request.output, "The folder for <abi>/<library>");
  command.option("--ndk", request.ndk, "The Android NDK; the default is $ANDROID_NDK_HOME");
  command.option("--toolchain", request.toolchain, "A CMake toolchain file, in place of the NDK");
  command.flag("--host", request.host, "This machine's compiler, in place of the NDK");
  command.option("--abi", request.abis, "Build this ABI only; may be repeated");
  command.option("--sysroot", request.sysroot, "The root of the Linux system that the library is for");
  command.option("--build-dir", request.build_directory,
                 "Where the compiler works; the default is ~/.cache/tare/build");
  command.option("--launcher", request.launcher, "Start each compile through ccache, sccache or distcc");
  command.jobs_option(request.jobs, "Compiles at a time");
  command.flag("--any-version", request.any_version,
               "Go on though the checkout is another version than the app's");
  command.flag("--dry-run", request.dry_run, "Check the tools and the checkout, and print the commands");
  add_format_option(command, options->format);
  command.action([options] { return run(*options); });
}

}  // namespace tare
