#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "analyzer/support/text.h"
#include "reports/verify/verify_report.h"

namespace tare {
namespace {

Text verdict_text(const Check& check) {
  std::string words(name_of(check.verdict));
  std::ranges::replace(words, '-', ' ');
  return {words, check.passed() ? Tone::good : Tone::bad};
}

std::string variant_of(const Check& check) {
  if (check.is_through_jni) return check.signature.empty() ? "JNI" : check.signature + ", JNI";
  return check.optimization.empty() ? check.signature : "optimization " + check.optimization;
}

Line headline(const Verification& verification) {
  const std::vector<DeviceComparison>& timings = verification.device_timings;
  if (!std::ranges::all_of(timings, &DeviceComparison::passed))
    return {{{"Failed: ", Tone::bad},
             "a model has no timing in one of the logs. Both must be of the same models, and each must have "
             "run."}};
  if (verification.comparisons.empty()) {
    return {
        {{"Timed: ", Tone::good},
         count_of(timings.size(), "model") + " ran before and after. The logs hold no outputs to compare."}};
  }
  std::map<Verdict, size_t> counts;
  size_t total = 0;
  for (const Comparison& comparison : verification.comparisons) {
    for (const Check& check : comparison.checks) ++counts[check.verdict];
    total += comparison.checks.size();
  }
  const size_t identical = counts[Verdict::identical];
  const size_t close = counts[Verdict::within_tolerance];
  const size_t not_run = counts[Verdict::not_run];
  const size_t failed = total - identical - close - not_run;
  if (failed != 0) {
    return {
        {{"Failed: ", Tone::bad},
         fmt::format("{} of {} failed. Do not ship the slim library.", failed, count_of(total, "check"))}};
  }
  if (not_run != 0) {
    return {{{"Not verified: ", Tone::bad},
             fmt::format("{} of {} could not run.", not_run, count_of(total, "check"))}};
  }
  return {{{"Passed: ", Tone::good},
           close == 0 ? fmt::format("outputs are identical in {}.", count_of(total, "check"))
                      : fmt::format("outputs agree in {}, {} of them within tolerance.",
                                    count_of(total, "check"), close)}};
}

void write_warnings(const std::vector<std::string>& warnings, Document& document) {
  for (const std::string& warning : warnings)
    document.emplace_back(Line{{{"warning: ", Tone::warning}, warning}, 2});
}

// Each is said once for a model, though every optimisation level repeats it.
void write_details(const Comparison& comparison, Document& document) {
  std::vector<std::string> lines;
  const auto add = [&](const std::string& line) {
    if (std::ranges::count(lines, line) == 0) lines.push_back(line);
  };
  for (const Check& check : comparison.checks) {
    const std::string model =
        fmt::format("{}{}{}", base_name(check.model), check.signature.empty() ? "" : ", ", check.signature);
    std::vector<std::string> inputs;
    inputs.reserve(check.inputs.size());
    for (const Tensor& input : check.inputs)
      inputs.push_back(fmt::format("{} {}{}", input.name, input.type, shape_text(input.shape)));
    if (!check.message.empty()) add(model.empty() ? check.message : model + ": " + check.message);
    if (!check.slim_model.empty())
      add(fmt::format("{}: the slim library was given {}", model, check.slim_model));
    if (!inputs.empty()) add(fmt::format("{}: inputs {}", model, join_some(inputs, 6)));
  }
  for (const std::string& line : lines) document.emplace_back(Line{{line}, 2});
}

void write_comparison(const Comparison& comparison, Document& document) {
  const VerifiedLibrary& original = comparison.original;
  const VerifiedLibrary& slim = comparison.slim;
  document.emplace_back(Heading{fmt::format("{} ({})", slim.path, slim.abi)});
  document.emplace_back(Line{
      {fmt::format("size {} to {}; download {} to {}", human_size(original.bytes), human_size(slim.bytes),
                   human_size(original.download_bytes), human_size(slim.download_bytes))},
      2});

  const auto time_column = [](std::string title, const VerifiedLibrary& library) {
    return Column{library.emulated ? title + " (emulated)" : std::move(title), true};
  };
  Table table{{{"model"}, {"run"}, {"result"}, time_column("original", original), time_column("slim", slim)}};
  for (const Check& check : comparison.checks) {
    table.rows.push_back({code(std::string(base_name(check.model))), variant_of(check), verdict_text(check),
                          duration_text(check.original_nanoseconds), duration_text(check.slim_nanoseconds)});
  }
  document.emplace_back(std::move(table));
  if (!slim.device.empty()) document.emplace_back(Line{{{"Ran on " + slim.device + ".", Tone::faint}}, 2});
  write_details(comparison, document);
  if (!slim.unknown_imports.empty()) {
    document.emplace_back(Line{{{"imports that the Android shim lacks, and would have stopped at: " +
                                     join_some(slim.unknown_imports, 8),
                                 Tone::faint}},
                               2});
  }
  write_warnings(comparison.warnings, document);
}

void write_device_timings(const std::vector<DeviceComparison>& timings, Document& document) {
  if (timings.empty()) return;
  document.emplace_back(Heading{"On the device"});
  Table table{{{"model"}, {"figure"}, {"before", true}, {"after", true}, {"change", true}}};
  for (const DeviceComparison& timing : timings) {
    const std::string& model = timing.before.model.empty() ? timing.after.model : timing.before.model;
    const auto add_row = [&](const char* figure, std::optional<uint64_t> DeviceTiming::* field) {
      const std::optional<uint64_t> before = timing.before.*field;
      const std::optional<uint64_t> after = timing.after.*field;
      const bool is_mean = field == &DeviceTiming::mean_nanoseconds;
      if (!is_mean && (!before || !after)) return;
      const auto cell = [&](std::optional<uint64_t> value) {
        if (!value) return Text("no timing", Tone::bad);
        return field == &DeviceTiming::memory_bytes ? size_text(value) : duration_text(value);
      };
      Text change("");
      if (before > 0U && after) {
        constexpr double noise_in_percent = 10;
        const double percent = 100 * (static_cast<double>(*after) / static_cast<double>(*before) - 1);
        change = {fmt::format("{:+.0f}%", percent),
                  is_mean && percent > noise_in_percent ? Tone::warning : Tone::plain};
      }
      table.rows.push_back(
          {is_mean && !model.empty() ? code(model) : "", figure, cell(before), cell(after), change});
    };
    add_row("mean run", &DeviceTiming::mean_nanoseconds);
    add_row("first run", &DeviceTiming::first_nanoseconds);
    add_row("loading", &DeviceTiming::load_nanoseconds);
    add_row("memory", &DeviceTiming::memory_bytes);
  }
  document.emplace_back(std::move(table));
}

}  // namespace

Text duration_text(std::optional<uint64_t> nanoseconds) {
  if (!nanoseconds) return "";
  const double milliseconds = *nanoseconds / 1e6;
  return fmt::format("{:.{}f} ms", milliseconds, milliseconds < 1 ? 3 : milliseconds < 100 ? 1 : 0);
}

std::string_view name_of(Verdict verdict) {
  switch (verdict) {
    case Verdict::identical: return "identical";
    case Verdict::within_tolerance: return "within-tolerance";
    case Verdict::different: return "different";
    case Verdict::missing_ops: return "missing-ops";
    case Verdict::failed: return "failed";
    case Verdict::not_run: break;
  }
  return "not-run";
}

Document verify_document(const Verification& verification) {
  Document document = {headline(verification)};
  write_warnings(verification.warnings, document);
  for (const Comparison& comparison : verification.comparisons) write_comparison(comparison, document);
  write_device_timings(verification.device_timings, document);
  return document;
}

}  // namespace tare
