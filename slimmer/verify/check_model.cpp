#include "slimmer/verify/check_model.h"

#include <algorithm>
#include <map>

#include "advisor/needs/coverage.h"
#include "analyzer/support/error.h"
#include "analyzer/support/text.h"
#include "slimmer/verify/runner.h"
#include "slimmer/verify/subjects.h"

namespace tare {
namespace {

// For open axes, in the order tried: image models want multiples of 32, audio ones whole frames.
constexpr int dynamic_sizes[] = {256, 48, 32, 1};

std::vector<MissingOp> missing_ops(const Side& side) {
  if (!side.library.runtime || !side.model.readable) return {};
  const Inventory alone{.models = {side.model}, .libraries = {side.library}};
  return cover(alone, alone.libraries.front()).missing;
}

// "ADD, MUL (not in the library); CONV_2D (needs version 9; ...)"
std::string describe(const std::vector<MissingOp>& missing) {
  std::map<std::string, std::vector<std::string>> by_reason;
  for (const MissingOp& each : missing) by_reason[each.reason].push_back(display_name(each.op));
  std::vector<std::string> parts;
  parts.reserve(by_reason.size());
  for (const auto& [reason, names] : by_reason)
    parts.push_back(fmt::format("{} ({})", join(names, ", "), reason));
  return join(parts, "; ");
}

std::optional<std::string> why_not_drivable(const Library& library, std::string_view role) {
  if (has_c_api(library)) return std::nullopt;
  const bool has_jni =
      std::ranges::any_of(library.exports, [](const auto& name) { return name.starts_with("Java_"); });
  return fmt::format("the {} library exports {}, which tare needs to run a model; only its ops were checked",
                     role, has_jni ? "JNI but no C API" : "no C API");
}

Run run_side(const Side& side, Job job, VerifiedLibrary& verified) {
  job.model = side.model_file.path;
  if (const auto add_settings = job.runtime->runner->add_settings) add_settings(side.model, job);
  Run run = launch(side.file, job);
  verified.emulated = run.emulated;
  verified.unknown_imports = {run.unknown_imports.begin(), run.unknown_imports.end()};
  return run;
}

// Leaves the size that worked in `job`. If none does, the first refusal is the one reported.
Run run_original(const Side& side, Job& job, VerifiedLibrary& verified) {
  Run first = run_side(side, job, verified);
  if (!first.may_fit_other_size) return first;
  for (const int size : dynamic_sizes) {
    Job other = job;
    other.dynamic_size = size;
    if (size == job.dynamic_size) continue;
    Run run = run_side(side, other, verified);
    if (run.ending != Ending::done) continue;
    job = other;
    return run;
  }
  first.message += "; the model has open axes: give their sizes with --shape";
  return first;
}

// Android refuses a library with any import that it lacks, used or not. The original's are known to load.
std::vector<std::string> doubtful_imports(const Side& original, const Run& slim_run) {
  std::vector<std::string> names;
  for (const std::string& name : slim_run.foreign_imports) {
    if (!std::ranges::binary_search(original.library.imports, name)) names.push_back(name);
  }
  return names;
}

void compare_runs(const Run& original, const Run& slim, double tolerance, const Check& model,
                  std::vector<Check>& checks) {
  for (const GraphRun& expected : original.graphs) {
    Check& check = checks.emplace_back(model);
    check.signature = expected.signature;
    check.inputs = expected.inputs;
    const auto actual = std::ranges::find(slim.graphs, expected.signature, &GraphRun::signature);
    if (actual == slim.graphs.end()) {
      check.verdict = Verdict::failed;
      check.message = "the slim model has no such signature";
      continue;
    }
    const Difference difference = compare_outputs(expected.outputs, actual->outputs, tolerance);
    check.verdict = difference.identical   ? Verdict::identical
                    : difference.tolerable ? Verdict::within_tolerance
                                           : Verdict::different;
    check.message = difference.description;
    check.largest_difference = difference.largest;
    check.original_nanoseconds = expected.fastest_nanoseconds;
    check.slim_nanoseconds = actual->fastest_nanoseconds;
    if (check.passed() && std::ranges::none_of(expected.outputs, is_informative)) {
      check.message = "no output holds a finite value, so this shows only that it runs; try --input";
    }
  }
}

// A model that draws random numbers differs from itself, which says nothing about the slim library. So does
// one whose sums follow the order in which threads finish, but not every time. False if none was excused.
bool excuse_varying_outputs(const Side& original, const Run& first, const Job& job, double tolerance,
                            std::span<Check> checks) {
  constexpr int most_runs = 4;
  bool varies = false;
  for (int run = 0; run < most_runs && std::ranges::count(checks, Verdict::different, &Check::verdict) != 0;
       ++run) {
    VerifiedLibrary unused;
    const Run again = run_side(original, job, unused);
    for (size_t i = 0; again.ending == Ending::done && i < std::min(checks.size(), again.graphs.size());
         ++i) {
      if (checks[i].verdict != Verdict::different) continue;
      if (compare_outputs(first.graphs[i].outputs, again.graphs[i].outputs, tolerance).tolerable) continue;
      checks[i].verdict = Verdict::not_run;
      checks[i].obstacle = Obstacle::outputs_vary;
      checks[i].message =
          "it runs on both, but cannot be compared: the original's own outputs vary between runs";
      varies = true;
    }
  }
  return varies;
}

// A busy machine can slow one run severalfold, so a bad result is timed once more on both sides.
void time_again_if_slower(const Side& original, const Side& slim, const Job& job, std::span<Check> checks) {
  if (std::ranges::none_of(checks, &Check::is_clearly_slower)) return;
  const auto improve = [&](const Side& side, std::optional<uint64_t> Check::* time) {
    VerifiedLibrary unused;
    for (const GraphRun& graph : run_side(side, job, unused).graphs) {
      const auto check = std::ranges::find(checks, graph.signature, &Check::signature);
      if (check != checks.end() && graph.fastest_nanoseconds)
        (*check).*time = std::min((*check).*time, graph.fastest_nanoseconds);
    }
  };
  improve(slim, &Check::slim_nanoseconds);
  improve(original, &Check::original_nanoseconds);
}

void run_both(const Side& original, const Side& slim, double tolerance, Job& job, Check check,
              Comparison& comparison) {
  const Run expected = run_original(original, job, comparison.original);
  if (!expected.graphs.empty()) check.inputs = expected.graphs.back().inputs;
  if (expected.ending != Ending::done) {
    check.obstacle = obstacle_in(expected);
    check.message = (expected.ending == Ending::failed ? "the original library " : "") + expected.message;
    comparison.checks.push_back(check);
    return;
  }
  const Run actual = run_side(slim, job, comparison.slim);
  const std::vector<std::string> doubtful = doubtful_imports(original, actual);
  if (actual.ending == Ending::failed) {
    check.verdict = Verdict::failed;
    check.message = "the slim library " + actual.message;
  } else if (actual.ending != Ending::done) {
    check.obstacle = Obstacle::slim_side;
    check.message = "on the slim side, " + actual.message;
  } else if (!doubtful.empty()) {
    check.obstacle = Obstacle::slim_side;
    check.message = fmt::format(
        "the slim library imports {}, which the original does not, and which is in no C library; "
        "Android will not load it if that is undefined",
        join_some(doubtful, 5));
  } else {
    compare_runs(expected, actual, tolerance, check, comparison.checks);
    const std::span<Check> added = std::span(comparison.checks).last(expected.graphs.size());
    if (excuse_varying_outputs(original, expected, job, tolerance, added) && job.threads > 1) {
      comparison.checks.resize(comparison.checks.size() - added.size());
      comparison.warnings.push_back(
          fmt::format("the original's own outputs vary on {} threads, so {} was compared on one", job.threads,
                      check.model));
      job.threads = 1;
      return run_both(original, slim, tolerance, job, check, comparison);
    }
    if (original.library.abi == slim.library.abi) time_again_if_slower(original, slim, job, added);
    return;
  }
  comparison.checks.push_back(check);
}

// The app may load a model at any level, and each makes other ops.
std::vector<OptimizationLevel> levels_for(const Model& model, const Runner& runner,
                                          const VerifyRequest& request) {
  if (!model.optimised_at_load || runner.levels.empty()) return {{}};
  std::vector<OptimizationLevel> levels = runner.levels;
  const auto is_unnamed = [&](const auto& level) {
    return std::ranges::count(request.optimizations, level.name) == 0;
  };
  if (!std::ranges::all_of(levels, is_unnamed)) std::erase_if(levels, is_unnamed);
  return levels;
}

void run_model(const Side& original, const Side& slim, const VerifyRequest& request, Check check,
               Comparison& comparison) {
  std::optional<std::string> obstacle = why_not_drivable(original.library, "original");
  if (!obstacle) obstacle = why_not_drivable(slim.library, "slim");
  if (!original.model.readable || !slim.model.readable) obstacle = "the model cannot be read";
  for (const Side* side : {&slim, &original}) {
    if (!side->model_file.obstacle.empty()) obstacle = side->model_file.obstacle;
  }
  if (obstacle) {
    check.obstacle = Obstacle::beyond_tare;
    check.message = *obstacle;
    comparison.checks.push_back(check);
    return;
  }

  Job job = request.job;
  job.runtime = runtime_of(slim.library);
  const Runner& runner = *job.runtime->runner;
  job.dynamic_size = dynamic_sizes[0];
  job.signatures =
      exports(original.library, runner.signature_export) && exports(slim.library, runner.signature_export);
  const size_t first_check = comparison.checks.size();
  for (const auto& [name, level] : levels_for(slim.model, runner, request)) {
    job.level = name.empty() ? std::nullopt : std::optional(level);
    check.optimization = name;
    run_both(original, slim, request.tolerance, job, check, comparison);
    if (comparison.checks[first_check].verdict == Verdict::not_run) return;
  }
  if (std::ranges::count(request.optimizations, "xnnpack") != 0 && runner.has_xnnpack(original.library) &&
      runner.has_xnnpack(slim.library)) {
    job.level.reset();
    job.settings.emplace_back("tare.xnnpack", "1");
    check.optimization = "xnnpack";
    run_both(original, slim, request.tolerance, job, check, comparison);
  }
}

}  // namespace

Obstacle obstacle_in(const Run& original) {
  if (original.ending == Ending::no_emulator) return Obstacle::no_emulator;
  if (original.ending == Ending::not_run) return Obstacle::beyond_tare;
  const bool had_inputs = !original.graphs.empty() && !original.graphs.back().inputs.empty();
  return had_inputs ? Obstacle::original_refuses_inputs : Obstacle::original_refuses_model;
}

void check_model(const Side& original, const Side& slim, const VerifyRequest& request,
                 Comparison& comparison) {
  Check check{.model = original.model.path};
  if (&slim.model != &original.model) check.slim_model = slim.model.path;
  if (slim.model.format != nullptr && slim.model.format->converts_to != nullptr && slim.library.runtime &&
      slim.library.runtime->features.contains(feature::minimal)) {
    check.verdict = Verdict::failed;
    check.message = fmt::format(
        "the slim library is a minimal build, which loads only .{} models; give the converted model with "
        "--slim-model",
        slim.model.format->converts_to->extensions.front());
    comparison.checks.push_back(check);
    return;
  }
  std::vector<MissingOp> missing = missing_ops(slim);
  if (std::ranges::any_of(missing, &MissingOp::certain)) {
    std::erase_if(missing, [](const MissingOp& each) { return !each.certain; });
    check.verdict = Verdict::missing_ops;
    check.message = "the slim library lacks " + describe(missing);
    for (const MissingOp& each : missing) check.missing_ops.push_back(each.op);
    comparison.checks.push_back(check);
    return;
  }

  // What the machine code leaves in doubt, such as a custom op, only a run can settle.
  run_model(original, slim, request, check, comparison);
  Check& last = comparison.checks.back();
  if (last.verdict != Verdict::not_run || missing.empty()) return;
  if (last.inputs.empty()) last.message += "; the slim library may lack " + describe(missing);
  // A runtime may miss such an op only once it has inputs, and no other inputs would help.
  const auto is_added_by_app = [](const MissingOp& each) {
    return each.gap == Gap::custom_op || each.gap == Gap::guest_op;
  };
  if (last.is_refused_by_original() && std::ranges::any_of(missing, is_added_by_app))
    last.obstacle = Obstacle::original_refuses_model;
}

}  // namespace tare
