#include "reports/prune/prune_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "analyzer/support/text.h"
#include "reports/format/json.h"
#include "reports/format/names.h"
#include "reports/repack/repack_report.h"
#include "reports/verify/verify_report.h"
#include "slimmer/verify/java.h"

namespace tare {
namespace {

std::string removed_types_text(const PruneNote& note) {
  std::set<std::string> types;
  std::vector<std::string> ops;
  for (const auto& [op, its_types] : note.removed_types) {
    ops.push_back(op == every_op ? "every op" : display_name(op));
    types.insert(its_types.begin(), its_types.end());
  }
  return fmt::format("some or all of {}, from {}", join_some({types.begin(), types.end()}, 6),
                     join_some(ops, 4));
}

Text verified_text(const PruneRequest& request, const PruneOutcome& library) {
  if (!library.changed) return {"unchanged", Tone::faint};
  if (library.runtime.empty()) return {"read back, not run", Tone::warning};
  if (!request.verifies) return {"skipped", Tone::warning};
  std::vector<std::string> parts;
  if (!library.verified_models.empty()) {
    const char* likeness = library.outputs == Verdict::identical          ? "identical"
                           : library.outputs == Verdict::within_tolerance ? "within tolerance"
                                                                          : "differs without XNNPACK";
    parts.push_back(fmt::format("{} on {}", likeness, count_of(library.verified_models.size(), "model")));
  }
  if (library.looked_up_ops)
    parts.push_back(library.looked_up_ops == 0U ? "loads"
                                                : count_of(*library.looked_up_ops, "op") + " looked up");
  return {join(parts, "; "), library.verified_models.empty() || library.outputs == Verdict::different
                                 ? Tone::warning
                                 : Tone::good};
}

void write_not_run(const PruneResult& result, Document& document) {
  std::map<std::string, std::set<std::string>> abis_by_reason;
  for (const PruneOutcome& library : result.libraries) {
    for (const std::string& reason : library.not_run) abis_by_reason[reason].insert(library.abi);
  }
  for (const auto& [reason, abis] : abis_by_reason)
    document.emplace_back(Line{{{fmt::format("Not run on {}: ", join(abis, ", ")), Tone::warning}, reason}});
}

// One line for each runtime: its other ABIs have nothing to add to what was said of x86_64.
void write_jni(const PruneResult& result, Document& document) {
  std::map<std::string, const PruneOutcome*> by_runtime;
  for (const PruneOutcome& library : result.libraries) {
    if (library.jni && (!by_runtime.contains(library.runtime) || library.abi == jvm_abi))
      by_runtime[library.runtime] = &library;
  }
  for (const auto& [runtime, library] : by_runtime) {
    if (const size_t count = library->jni->verified_models.size(); count != 0) {
      document.emplace_back(
          Line{{{"Through JNI: ", Tone::good},
                fmt::format("{} also passed from a JVM, with {}'s own classes, on {}.",
                            count_of(count, "model"), runtime_named(runtime).title, library->abi)}});
    }
    for (const std::string& reason : library->jni->not_run)
      document.emplace_back(Line{{{"Not run through JNI: ", Tone::warning}, reason + "."}});
  }
}

// Only a device's times say anything of a phone.
void write_latencies(const PruneResult& result, Document& document) {
  if (!result.verification) return;
  for (const Comparison& comparison : result.verification->comparisons) {
    std::set<std::string> told;
    for (const Check& check : comparison.checks) {
      if (comparison.slim.device.empty() || !check.slim_nanoseconds || !told.insert(check.model).second)
        continue;
      document.emplace_back(
          Line{{{fmt::format("On {}, {}: ", comparison.slim.device, comparison.slim.abi), Tone::good},
                fmt::format("{} took {} before, and takes {} now.", base_name(check.model),
                            duration_text(check.original_nanoseconds).words,
                            duration_text(check.slim_nanoseconds).words)}});
    }
  }
}

// The first whose libraries changed: arm64-v8a, unless --abi left that out.
size_t leading_device(const PruneResult& result) {
  const std::vector<DeviceSizes>& devices = result.before.devices;
  const auto found = std::ranges::find_if(devices, [&](const DeviceSizes& device) {
    return std::ranges::any_of(
        result.libraries, [&](const PruneOutcome& each) { return each.changed && each.abi == device.abi; });
  });
  return found == devices.end() ? 0 : found - devices.begin();
}

// A package with no code of its own to install stands for itself.
DeviceSizes device_in(const PackageSizes& sizes, size_t index) {
  return index < sizes.devices.size() ? sizes.devices[index]
                                      : DeviceSizes{"", sizes.bytes, sizes.download_bytes};
}

Table sizes_table(const PruneResult& result) {
  Table table{{{std::string(name_of(result.kind))}, {"before", true}, {"after", true}, {"change", true}}};
  const auto add = [&](const std::string& title, uint64_t before, uint64_t after) {
    const double change =
        100.0 * (static_cast<double>(after) / static_cast<double>(std::max<uint64_t>(before, 1)) - 1);
    table.rows.push_back({title, size_text(before), size_text(after), fmt::format("{:+.0f}%", change)});
  };
  const DeviceSizes before = device_in(result.before, leading_device(result));
  const DeviceSizes after = device_in(result.after, leading_device(result));
  const std::string place = result.before.devices.size() > 1 ? " on " + before.abi : "";
  add("file", result.before.bytes, result.after.bytes);
  add("installed" + place, before.installed_bytes, after.installed_bytes);
  add("download" + (result.kind == InputKind::apk ? "" : place), before.download_bytes, after.download_bytes);
  return table;
}

// What went besides whole ops. Each is said once, with its ABIs unless it holds for all.
void write_deeper_cuts(const PruneResult& result, Document& document) {
  std::map<std::pair<std::string, std::string>, std::set<std::string>> abis_by_line;
  std::set<std::string> all_abis;
  for (const PruneOutcome& library : result.libraries) {
    all_abis.insert(library.abi);
    const PruneNote& note = library.note;
    if (!note.dropped_parts.empty())
      abis_by_line[{"Dropped", join(note.dropped_parts, ", ")}].insert(library.abi);
    if (!note.removed_types.empty())
      abis_by_line[{"Types removed", removed_types_text(note)}].insert(library.abi);
  }
  for (const auto& [line, abis] : abis_by_line) {
    document.emplace_back(
        Line{{{line.first + (abis == all_abis ? "" : " on " + join(abis, ", ")) + ": ", Tone::faint},
              line.second + "."}});
  }
}

Json device_json(const DeviceSizes& before, const DeviceSizes& after) {
  return {{"abi", text_or_null(before.abi)},
          {"old_installed_bytes", before.installed_bytes},
          {"new_installed_bytes", after.installed_bytes},
          {"old_download_bytes", before.download_bytes},
          {"new_download_bytes", after.download_bytes}};
}

}  // namespace

Document prune_document(const PruneRequest& request, const PruneResult& result) {
  const bool changed = std::ranges::any_of(result.libraries, &PruneOutcome::changed);
  Document document = {
      Line{{"Wrote ", code(request.output),
            changed ? "." : ", with nothing pruned: there is no unused op left to remove."}}};
  if (const auto note = result.package ? signing_note(*result.package) : std::nullopt)
    document.emplace_back(Line{{*note}});
  if (changed) document.insert(document.end(), {sizes_table(result), Heading{}});
  Table table{.columns = {{"library"}, {"ops kept", true}, {"download", true}, {"pruned", true}}};
  if (request.shrinks) table.columns.insert(table.columns.end(), {{"size", true}, {"pruned", true}});
  table.columns.push_back({"verified"});
  for (const PruneOutcome& library : result.libraries) {
    const size_t kept = library.note.kept_ops.size();
    std::vector<Text> row = {
        code(library.path),
        library.runtime.empty() ? "" : fmt::format("{} of {}", kept, kept + library.note.removed_ops.size()),
        size_text(library.old_download_bytes), size_text(library.new_download_bytes)};
    if (request.shrinks) row.insert(row.end(), {size_text(library.old_bytes), size_text(library.new_bytes)});
    row.push_back(verified_text(request, library));
    table.rows.push_back(std::move(row));
  }
  document.emplace_back(std::move(table));
  write_not_run(result, document);
  if (!changed) return document;
  write_latencies(result, document);
  write_jni(result, document);
  write_deeper_cuts(result, document);
  const auto cached = std::ranges::count_if(result.libraries, &PruneOutcome::is_cached);
  if (cached != 0) {
    document.emplace_back(
        Line{{{fmt::format("{} from the cache; --no-cache does it all anew.",
                           result.is_cached ? "Nothing has changed, so this came"
                                            : fmt::format("The runs of {} of these came", cached)),
               Tone::faint}}});
  }
  if (std::ranges::any_of(result.libraries, &PruneOutcome::is_moved)) {
    document.emplace_back(Line{{"The code has moved: keep this output, since ", code("tare retrace"),
                                " needs it to explain a crash."}});
  }
  const auto is_32_bit = [](const PruneOutcome& library) {
    return library.changed && !library.runtime.empty() && library.abi.find("64") == std::string::npos;
  };
  if (request.shrinks && std::ranges::any_of(result.libraries, is_32_bit)) {
    document.emplace_back(
        Line{{{"32-bit code is blanked where it lies, which lowers the download but hardly the file.",
               Tone::faint}}});
  }
  if (std::ranges::all_of(result.libraries, &std::string::empty, &PruneOutcome::runtime)) return document;
  document.emplace_back(Line{{{"Only these models' ops remain. ", Tone::strong},
                              "A model that the app downloads later must be passed with --model, or it may "
                              "be refused with \"op not found\"."}});
  return document;
}

std::string prune_json(const PruneRequest& request, const PruneResult& result) {
  const auto library_json = [](const PruneOutcome& library) {
    return Json{{"path", library.path},
                {"abi", library.abi},
                {"runtime", library.runtime.empty() ? Json() : Json(library.runtime)},
                {"changed", library.changed},
                {"moved", library.is_moved},
                {"old_bytes", library.old_bytes},
                {"new_bytes", library.new_bytes},
                {"old_download_bytes", library.old_download_bytes},
                {"new_download_bytes", library.new_download_bytes},
                {"pruned", library.note.tare_version.empty() ? Json() : prune_note_json(library.note)},
                {"verified_models", library.verified_models},
                {"outputs", library.verified_models.empty() ? Json() : Json(name_of(library.outputs))},
                {"jni", library.jni ? Json{{"verified_models", library.jni->verified_models},
                                           {"not_run", library.jni->not_run}}
                                    : Json()},
                {"cached", library.is_cached},
                {"looked_up_ops", library.looked_up_ops ? Json(*library.looked_up_ops) : Json()},
                {"not_run", library.not_run}};
  };
  const bool is_written = result.refusals.empty();
  const auto if_written = [&](uint64_t bytes) { return is_written ? Json(bytes) : Json(); };
  Json devices = Json::array();
  for (size_t i = 0; is_written && i < result.before.devices.size(); ++i)
    devices.push_back(device_json(result.before.devices[i], device_in(result.after, i)));
  return json_text(
      {{"schema_version", schema_version},
       {"path", request.output},
       {"kind", result.kind},
       {"written", is_written},
       {"old_bytes", result.before.bytes},
       {"new_bytes", if_written(result.after.bytes)},
       {"old_installed_bytes", if_written(device_in(result.before, leading_device(result)).installed_bytes)},
       {"new_installed_bytes", if_written(device_in(result.after, leading_device(result)).installed_bytes)},
       {"old_download_bytes", if_written(result.before.download_bytes)},
       {"new_download_bytes", if_written(result.after.download_bytes)},
       {"devices", devices},
       {"cached", is_written && result.is_cached},
       {"signed", is_written && result.package && result.package->is_signed},
       {"libraries", is_written ? json_array(result.libraries, library_json) : Json::array()},
       {"verification", result.verification ? Json::parse(verify_json(*result.verification)) : Json()},
       {"refusals", result.refusals},
       {"warnings", result.warnings}});
}

}  // namespace tare
