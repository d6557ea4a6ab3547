#include "slimmer/build/build.h"

#include <algorithm>
#include <cstdlib>
#include <set>

#include "advisor/recipe/draft.h"
#include "advisor/recipe/recipe_json.h"
#include "analyzer/output/output.h"
#include "analyzer/support/error.h"
#include "analyzer/support/host.h"
#include "analyzer/support/mapped_file.h"
#include "analyzer/support/text.h"
#include "slimmer/build/build_log.h"
#include "slimmer/process/process.h"

namespace tare {
namespace {

namespace fs = std::filesystem;

struct Job {
  const RuntimeRecipe* runtime;
  std::string source;
};

// Pairs each checkout with its runtime. With one of each, the script says what is wrong with the checkout.
std::vector<Job> plan(const Recipe& recipe, const BuildRequest& request) {
  if (recipe.runtimes.size() == 1 && request.sources.size() == 1)
    return {{&recipe.runtimes.front(), request.sources.front()}};
  std::vector<Job> jobs;
  for (const std::string& source : request.sources) {
    // One checkout may hold several runtimes. Of two, each runtime takes the first, or the
    // one that is named for it.
    bool is_known = false;
    bool is_used = false;
    for (const RuntimeRecipe& runtime : recipe.runtimes) {
      if (runtime.source_marker.empty() || !fs::exists(fs::path(source) / runtime.source_marker)) continue;
      is_known = true;
      const auto earlier = std::ranges::find(jobs, &runtime, &Job::runtime);
      if (earlier == jobs.end()) {
        jobs.push_back({&runtime, source});
      } else if (source.ends_with(runtime.name + "-source") || source.ends_with(runtime.name + "-source/")) {
        earlier->source = source;
      } else {
        continue;
      }
      is_used = true;
    }
    if (!is_known) throw Error("{}: is a checkout of no runtime in the recipe", source);
    if (!is_used) throw Error("{}: is a second checkout of the same runtime", source);
  }
  for (const RuntimeRecipe& runtime : recipe.runtimes)
    if (runtime.source_marker.empty()) jobs.push_back({&runtime, ""});
  return jobs;
}

fs::path build_directory(const BuildRequest& request) {
  if (!request.build_directory.empty()) return request.build_directory;
  if (!cache_folder().empty()) return cache_folder() / "build";
  throw Error("HOME is not set: name a folder with --build-dir");
}

std::vector<std::string> script_arguments(const Job& job, const BuildRequest& request,
                                          const fs::path& output) {
  std::vector<std::string> arguments{
      "bash", (fs::absolute(request.recipe_directory) / job.runtime->name / "build.sh").string()};
  const auto option = [&](const char* name, const std::string& value) {
    if (!value.empty()) arguments.insert(arguments.end(), {name, value});
  };
  option("--source", job.source);
  option("--output", output.string());
  option("--build-dir", build_directory(request).string());
  option("--ndk", request.ndk);
  option("--toolchain", request.toolchain);
  option("--launcher", request.launcher);
  option("--jobs", request.jobs == 0 ? "" : std::to_string(request.jobs));
  for (const std::string& abi : request.abis) option("--abi", abi);
  if (request.host) arguments.emplace_back("--host");
  if (request.any_version) arguments.emplace_back("--any-version");
  arguments.emplace_back("--");
  if (runtime_named(job.runtime->name).recipe->uses_cmake_driver && !request.sysroot.empty() &&
      request.toolchain.empty() && (request.host || !job.runtime->android))
    arguments.push_back("-DCMAKE_SYSROOT=" + fs::absolute(request.sysroot).string());
  arguments.insert(arguments.end(), request.cmake_arguments.begin(), request.cmake_arguments.end());
  return arguments;
}

// Every job is rehearsed before the first one starts, so that no refusal comes after an hour's work.
void rehearse(const Job& job, const BuildRequest& request, const BuildListener& listener,
              BuildResult& result) {
  std::vector<std::string> arguments = script_arguments(job, request, request.output);
  arguments.insert(arguments.begin() + 2, "--dry-run");
  const ProcessResult run = run_process({.arguments = arguments});
  for (const std::string_view line : split(run.out, '\n'))
    if (request.dry_run && line.starts_with("+ ")) result.commands.emplace_back(line.substr(2));
  for (std::string_view line : split(trim(run.err), '\n')) {
    if (line.starts_with("error: ")) line.remove_prefix(7);
    if (line.empty()) continue;
    if (!run.succeeded() && !line.starts_with("warning: ")) result.errors.emplace_back(line);
    if (run.succeeded() && request.dry_run) listener.message(line);
  }
  if (!run.succeeded() && result.errors.empty()) result.errors.push_back("build.sh " + describe_end(run));
}

// The build trees outlast a failed build, so they may lie neither in a checkout nor in the output.
fs::path make_build_directory(const BuildRequest& request) {
  fs::path trees = build_directory(request);
  refuse_to_overwrite(trees, request.sources);
  if (lies_within(trees, request.output))
    throw Error("{}: lies inside the output {}; name another --build-dir", trees.string(), request.output);
  std::error_code error;
  fs::create_directories(trees, error);
  if (error) throw Error("{}: {}", trees.string(), error.message());
  return trees;
}

void compile(const Job& job, const BuildRequest& request, const fs::path& output, BuildLog& log,
             BuildResult& result) {
  const ProcessResult run =
      run_process({.arguments = script_arguments(job, request, output),
                   .environment = {{"NINJA_STATUS", "[%f/%t] "}, {"TARE_REHEARSED", "yes"}},
                   .on_line = [&](std::string_view line) { log.add(job.runtime->name, line); }});
  result.wall_seconds += run.wall_seconds;
  result.cpu_seconds += run.cpu_seconds;
  if (run.succeeded()) return;
  result.errors = log.cause();
  result.errors.push_back(fmt::format("the build of {} {}", job.runtime->name, describe_end(run)));
}

void check_libraries(const Job& job, const BuildRequest& request, const fs::path& output, Workers& workers,
                     BuildResult& result) {
  std::set<std::string> abis;
  for (const auto& entry : fs::directory_iterator(output)) abis.insert(entry.path().filename().string());
  const bool own_system = request.toolchain.empty() && request.ndk.empty();
  const std::string sysroot = request.sysroot.empty() && own_system ? "/" : request.sysroot;
  for (const std::string& abi : abis) {
    for (const std::string& name : job.runtime->libraries) {
      if (fs::exists(output / abi / name))
        result.libraries.push_back(check_library(*job.runtime, output / abi / name, sysroot, workers));
    }
  }
}

}  // namespace

bool BuildResult::succeeded() const {
  return errors.empty() && std::ranges::all_of(libraries, &BuiltLibrary::passed);
}

Recipe read_recipe(const std::string& directory) {
  const fs::path path = fs::path(directory) / "recipe.json";
  const Blob file = map_file(path);
  try {
    return recipe_from_json(as_text(file.bytes));
  } catch (const Error& error) {
    throw Error("{}: {}", path.string(), error.what());
  }
}

BuildResult build(Recipe recipe, const BuildRequest& request, const BuildListener& listener,
                  Workers& workers) {
  if (host_system == HostSystem::windows)
    throw Error("a recipe's build needs Linux or macOS: run tare build under WSL");
  BuildResult result;
  std::erase_if(recipe.runtimes, [](const RuntimeRecipe& runtime) { return runtime.libraries.empty(); });
  if (recipe.runtimes.empty())
    throw Error("{}: these files are for the build of a larger library; see README.md there",
                request.recipe_directory);
  const std::vector<Job> jobs = plan(recipe, request);
  for (const RuntimeRecipe& runtime : recipe.runtimes) {
    if (std::ranges::count(jobs, &runtime, &Job::runtime) == 0)
      listener.message("warning: " + runtime.name +
                       " is left as it is, since no --source is a checkout of it");
  }
  for (const Job& job : jobs) rehearse(job, request, listener, result);
  if (request.dry_run || !result.errors.empty()) return result;

  std::vector<std::string> inputs = request.sources;
  inputs.push_back(request.recipe_directory);
  OutputDirectory output(request.output, inputs);
  result.log = (make_build_directory(request) / "build.log").string();
  BuildLog log(result.log, listener);
  listener.message("the log is " + result.log);

  for (const Job& job : jobs) {
    compile(job, request, output.path(), log, result);
    if (!result.errors.empty()) return result;
    check_libraries(job, request, output.path(), workers, result);
    for (const ReplacementModel& model : job.runtime->converted_models) {
      const fs::path path = fs::path("models") / model.path;
      output.write(path, map_file(request.recipe_directory / path).bytes);
      result.models.push_back(model);
    }
  }
  if (result.libraries.empty()) result.errors.emplace_back("the build made no library");
  if (result.succeeded()) output.commit();
  return result;
}

}  // namespace tare
