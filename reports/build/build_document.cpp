#include <fmt/core.h>

#include "advisor/recipe/draft.h"
#include "analyzer/support/text.h"
#include "reports/build/build_report.h"
#include "reports/format/names.h"

namespace tare {
namespace {

Line model_line(const ReplacementModel& model) {
  return {
      {code("models/" + model.path), fmt::format(": {} as it was, {} converted",
                                                 human_size(model.original_bytes), human_size(model.bytes))},
      2};
}

void write_runtime_recipe(const RuntimeRecipe& runtime, Document& document) {
  document.emplace_back(
      Heading{fmt::format("{} {} for {}, on {}", runtime.name, runtime.version,
                          count_of(runtime.models.size(), "model"), join(runtime.abis, ", "))});
  for (const Original& original : runtime.originals) {
    Line line{{code(original.path), ": " + human_size(original.bytes)}, 2};
    if (const auto& forecast = original.expected)
      line.pieces.emplace_back(
          fmt::format(" -> {} ({})", human_size(forecast->bytes_after), title_of(forecast->basis)));
    document.emplace_back(std::move(line));
  }
  for (const ReplacementModel& model : runtime.converted_models) document.emplace_back(model_line(model));
  for (const std::string& note : runtime.notes) document.emplace_back(Line{{note}, 2});
}

std::string build_command(const Recipe& recipe, const std::string& directory) {
  std::set<std::string> checkouts;  // two runtimes may share one
  std::string sources;
  for (const RuntimeRecipe& runtime : recipe.runtimes) {
    const std::string checkout = checkout_of(runtime_named(runtime.name));
    if (!runtime.source_marker.empty() && !runtime.libraries.empty() && checkouts.insert(checkout).second)
      sources += " --source " + checkout;
  }
  return fmt::format("tare build {}{} -o slim", shell_path(directory), sources);
}

void write_built_library(const BuiltLibrary& library, Document& document) {
  document.emplace_back(Heading{library.abi + "/" + library.name});
  Table sizes{{{"size"}, {"bytes", true}, {"download", true}}};
  const auto add = [&](std::string_view label, uint64_t bytes, const std::optional<uint64_t>& download) {
    sizes.rows.push_back({std::string(label), with_commas(bytes), download ? with_commas(*download) : ""});
  };
  if (const auto& original = library.original) {
    add("original", original->bytes, original->download_bytes);
    if (const auto& forecast = original->expected)
      add(title_of(forecast->basis), forecast->bytes_after, forecast->download_bytes_after);
  }
  add("measured", library.bytes, library.download_bytes);
  document.emplace_back(std::move(sizes));

  Table checks{{{"check"}, {"result"}, {"detail"}}};
  for (const BuildCheck& check : library.checks) {
    const Tone tone = check.outcome == Outcome::failed ? Tone::bad : Tone::plain;
    checks.rows.push_back({check.name, {std::string(name_of(check.outcome)), tone}, check.detail});
  }
  document.emplace_back(std::move(checks));
}

}  // namespace

std::string_view name_of(Outcome outcome) {
  return outcome == Outcome::passed ? "passed" : outcome == Outcome::failed ? "failed" : "skipped";
}

Document recipe_document(const Recipe& recipe, const std::string& directory) {
  Document document;
  for (const RuntimeRecipe& runtime : recipe.runtimes) write_runtime_recipe(runtime, document);
  document.emplace_back(Heading{});
  if (std::ranges::all_of(recipe.runtimes,
                          [](const RuntimeRecipe& each) { return each.libraries.empty(); })) {
    document.emplace_back(
        Line{{"Read ", code(directory + "/README.md"), " for what to change in that build."}});
    return document;
  }
  document.emplace_back(
      Line{{"Read ", code(directory + "/README.md"), " for the tools and the source. Then:"}});
  document.emplace_back(Line{{code(build_command(recipe, directory))}, 2});
  return document;
}

Document build_document(const BuildResult& result, const std::string& output) {
  Document document;
  for (const std::string& commands : result.commands) {
    for (const std::string_view line : split(commands, '\n'))
      document.emplace_back(Line{{code(std::string(line))}});
  }
  if (result.libraries.empty()) return document;
  for (const BuiltLibrary& library : result.libraries) write_built_library(library, document);
  document.emplace_back(Heading{});
  for (const ReplacementModel& model : result.models) document.emplace_back(model_line(model));
  const std::string& runtime = result.libraries.front().runtime;
  if (result.succeeded() && runtime_named(runtime).runner == nullptr) {
    document.emplace_back(
        Line{{"Wrote ", code(output),
              fmt::format(" in {:.0f} s. Test it on a device before you publish.", result.wall_seconds)}});
  } else if (result.succeeded()) {
    document.emplace_back(
        Line{{"Wrote ", code(output),
              fmt::format(" in {:.0f} s. No model has run on it yet: ", result.wall_seconds),
              code("tare verify"), " does that."}});
  } else {
    document.emplace_back(
        Line{{{"The build failed", Tone::bad}, ", so ", code(output), " was not written."}});
  }
  return document;
}

}  // namespace tare
