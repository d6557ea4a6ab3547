#include "slimmer/verify/check_model.h"

#include <algorithm>
#include <map>

#include "advisor/needs/coverage.h"
#include "analyzer/support/error.h"
#include "analyzer/support/text.h"
#include "slimmer/verify/companions.h"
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
  if (is_drivable(library)) return std::nullopt;
  const Runner* runner = runtime_of(library)->runner;
  const std::string_view api = runner != nullptr ? runner->api_title : "C API";
  const bool has_other_jni =
      api.find("JNI") == std::string_view::npos &&
      std::ranges::any_of(library.exports, [](const auto& name) { return name.starts_with("Java_"); });
  return fmt::format(
      "the {} library exports {}no {}, which tare needs to run a model; only its ops were checked", role,
      has_other_jni ? "JNI but " : "", api);
}

// Through JNI, on the inputs of an earlier run.
struct JavaRoute {
  const JavaDriver& driver;
  const Run& earlier;
};

// One side of one check.
struct Trial {
  Side side;
  const JavaRoute* java = nullptr;

  Run run(Job job) const {
    job.model = side.model_file.path;
    for (const auto& [name, size] : side.model.external_files) job.weight_files.push_back(name);
    job.settings.insert(job.settings.end(), side.settings.begin(), side.settings.end());
    if (const auto add_settings = job.runtime->runner->add_settings) add_settings(side.model, job);
    return java ? launch_java(java->driver, side.file, job, java->earlier)
                : launch(for_model(side.file, side.library, side.model), job);
  }
};

// From a Run, or from another VerifiedLibrary.
void note_machine(const auto& run, VerifiedLibrary& verified) {
  verified.emulated |= run.emulated;
  if (verified.device.empty()) verified.device = run.device;
  if (verified.unknown_imports.empty())
    verified.unknown_imports = {run.unknown_imports.begin(), run.unknown_imports.end()};
}

// Leaves the size that worked in `job`. If none does, the first refusal is the one reported.
Run run_original(const Trial& original, Job& job) {
  Run first = original.run(job);
  if (!first.may_fit_other_size) return first;
  for (const int size : dynamic_sizes) {
    Job other = job;
    other.dynamic_size = size;
    if (size == job.dynamic_size) continue;
    Run run = original.run(other);
    if (run.ending != Ending::done) continue;
    job = other;
    return run;
  }
  first.message += "; the model has open axes: give their sizes with --shape";
  return first;
}

// The slim library does not wait for the original, unless they are timed. It runs again if that needs another
// size.
std::pair<Run, Run> run_sides(const Trial& original, const Trial& slim, Job& job, Workers& workers) {
  Job early = job;
  early.records_inputs = false;
  Run expected;
  std::optional<Run> actual;
  workers.for_each(job.timed_runs == 0 ? 2 : 1, [&](size_t side) {
    if (side == 0) expected = run_original(original, job);
    if (side == 1) actual = slim.run(early);
  });
  if (expected.ending != Ending::done) return {expected, {}};
  return {expected, actual && early.dynamic_size == job.dynamic_size ? *actual : slim.run(job)};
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
bool excuse_varying_outputs(const Trial& original, const Run& first, const Job& job, double tolerance,
                            std::span<Check> checks) {
  constexpr int most_runs = 4;
  bool varies = false;
  for (int run = 0; run < most_runs && std::ranges::count(checks, Verdict::different, &Check::verdict) != 0;
       ++run) {
    const Run again = original.run(job);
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
void time_again_if_slower(const Trial& original, const Trial& slim, const Job& job, std::span<Check> checks) {
  if (std::ranges::none_of(checks, &Check::is_clearly_slower)) return;
  const auto improve = [&](const Trial& side, std::optional<uint64_t> Check::* time) {
    for (const GraphRun& graph : side.run(job).graphs) {
      const auto check = std::ranges::find(checks, graph.signature, &Check::signature);
      if (check != checks.end() && graph.fastest_nanoseconds)
        (*check).*time = std::min((*check).*time, graph.fastest_nanoseconds);
    }
  };
  improve(slim, &Check::slim_nanoseconds);
  improve(original, &Check::original_nanoseconds);
}

// Returns the original's run.
Run run_both(const Trial& original, const Trial& slim, const RunPlan& plan, Job& job, Check check,
             Comparison& comparison) {
  const double tolerance = plan.request.tolerance;
  if (plan.request.on_progress)
    plan.request.on_progress(fmt::format("{} on {}{}", check.model, slim.side.library.path, check.variant()));
  const auto [expected, actual] = run_sides(original, slim, job, plan.workers);
  note_machine(expected, comparison.original);
  note_machine(actual, comparison.slim);
  if (!expected.graphs.empty()) check.inputs = expected.graphs.back().inputs;
  if (expected.ending != Ending::done) {
    check.obstacle = obstacle_in(expected);
    check.message = (expected.ending == Ending::failed ? "the original library " : "") + expected.message;
    comparison.checks.push_back(check);
    return expected;
  }
  const std::vector<std::string> doubtful = doubtful_imports(original.side, actual);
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
      return run_both(original, slim, plan, job, check, comparison);
    }
    if (original.side.library.abi == slim.side.library.abi) time_again_if_slower(original, slim, job, added);
    return expected;
  }
  comparison.checks.push_back(check);
  return expected;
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

// A run of a model after its first.
struct Variant {
  std::string_view optimization;
  std::optional<int> level;
  Trial original;
  Trial slim;
};

std::vector<Variant> later_variants(const Side& original, const Side& slim, const VerifyRequest& request,
                                    const JavaRoute* java) {
  const Runner& runner = *runtime_of(slim.library)->runner;
  std::vector<Variant> variants;
  const std::vector<OptimizationLevel> levels = levels_for(slim.model, runner, request);
  for (const auto& [name, level] : std::span(levels).subspan(1))
    variants.push_back({name, level, {original}, {slim}});
  const bool is_lost = request.compares_with_lost_xnnpack;
  if (std::ranges::count(request.optimizations, "xnnpack") != 0 && runner.has_xnnpack != nullptr &&
      runner.has_xnnpack(original.library) && (is_lost || runner.has_xnnpack(slim.library))) {
    Variant& variant = variants.emplace_back(Variant{"xnnpack", {}, {original}, {slim}});
    variant.original.side.settings.emplace_back("tare.xnnpack", "1");
    if (!is_lost) variant.slim.side.settings = variant.original.side.settings;
  }
  if (java != nullptr) {
    Variant& variant = variants.emplace_back(Variant{"", {}, {original, java}, {slim, java}});
    // The slim library keeps the default options, and must fall back by itself.
    if (is_lost) variant.original.side.settings.emplace_back("tare.no-xnnpack", "1");
  }
  return variants;
}

void run_model(const Side& original, const Side& slim, const RunPlan& plan, Check check,
               Comparison& comparison) {
  std::optional<std::string> obstacle = why_not_drivable(original.library, "original");
  if (!obstacle) obstacle = why_not_drivable(slim.library, "slim");
  const Runtime* host = runtime_of(slim.library)->host;
  if (!obstacle && host != nullptr && original.file.partner.empty())
    obstacle =
        fmt::format("it runs only beside {0}; name that library, or its AAR, with --with", host->title);
  const bool needs_java = !obstacle && runtime_of(slim.library)->runner->runs_only_from_java;
  if (needs_java && plan.java == nullptr) obstacle = plan.java_obstacle;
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

  Job job = plan.request.job;
  job.runtime = runtime_of(slim.library);
  const Runner& runner = *job.runtime->runner;
  job.dynamic_size = dynamic_sizes[0];
  job.signatures = host != nullptr || (exports(original.library, runner.signature_export) &&
                                       exports(slim.library, runner.signature_export));
  // The first run settles the open axes and the number of threads.
  const auto [name, level] = levels_for(slim.model, runner, plan.request).front();
  job.level = name.empty() ? std::nullopt : std::optional(level);
  job.records_inputs = plan.java != nullptr;
  check.optimization = name;
  const size_t first_check = comparison.checks.size();
  if (needs_java) {
    const Run none;
    const JavaRoute route{*plan.java, none};
    run_both({original, &route}, {slim, &route}, plan, job, check, comparison);
    return;
  }
  const Run first = run_both({original}, {slim}, plan, job, check, comparison);
  if (comparison.checks[first_check].verdict == Verdict::not_run) return;

  std::optional<JavaRoute> java;
  if (plan.java != nullptr && for_model(slim.file, slim.library, slim.model).partner.empty())
    java.emplace(JavaRoute{*plan.java, first});
  const std::vector<Variant> variants = later_variants(original, slim, plan.request, java ? &*java : nullptr);
  plan.add_parts(variants.size(), comparison, [&](size_t i, Comparison& part) {
    Job its_job = job;
    its_job.level = variants[i].level;
    its_job.records_inputs = false;
    Check its_check = check;
    its_check.optimization = variants[i].optimization;
    its_check.is_through_jni = variants[i].original.java != nullptr;
    run_both(variants[i].original, variants[i].slim, plan, its_job, its_check, part);
  });
}

}  // namespace

Obstacle obstacle_in(const Run& original) {
  if (original.ending == Ending::no_emulator) return Obstacle::no_emulator;
  if (original.ending == Ending::not_run) return Obstacle::beyond_tare;
  const bool had_inputs = !original.graphs.empty() && !original.graphs.back().inputs.empty();
  return had_inputs ? Obstacle::original_refuses_inputs : Obstacle::original_refuses_model;
}

void RunPlan::add_parts(size_t count, Comparison& whole,
                        const std::function<void(size_t, Comparison&)>& make) const {
  std::vector<Comparison> parts(count);
  Workers alone(1);
  (request.job.timed_runs == 0 ? workers : alone).for_each(count, [&](size_t i) { make(i, parts[i]); });
  for (const Comparison& part : parts) {
    whole.checks.insert(whole.checks.end(), part.checks.begin(), part.checks.end());
    for (const std::string& warning : part.warnings) {
      if (std::ranges::count(whole.warnings, warning) == 0) whole.warnings.push_back(warning);
    }
    note_machine(part.original, whole.original);
    note_machine(part.slim, whole.slim);
  }
}

void check_model(const Side& original, const Side& slim, const RunPlan& plan, Comparison& comparison) {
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
  if (!slim.file.partner.empty())
    std::erase_if(missing, [](const MissingOp& each) { return each.gap == Gap::guest_op; });
  if (std::ranges::any_of(missing, &MissingOp::certain)) {
    std::erase_if(missing, [](const MissingOp& each) { return !each.certain; });
    check.verdict = Verdict::missing_ops;
    check.message = "the slim library lacks " + describe(missing);
    for (const MissingOp& each : missing) check.missing_ops.push_back(each.op);
    comparison.checks.push_back(check);
    return;
  }

  // What the machine code leaves in doubt, such as a custom op, only a run can settle.
  run_model(original, slim, plan, check, comparison);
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
