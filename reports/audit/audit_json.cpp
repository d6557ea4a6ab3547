#include <climits>
#include <map>

#include "advisor/needs/other_stacks.h"
#include "advisor/savings/prune_offer.h"
#include "analyzer/elf/image.h"
#include "reports/audit/audit_report.h"
#include "reports/audit/checks_report.h"
#include "reports/audit/overview_json.h"
#include "reports/audit/package_json.h"
#include "reports/format/json.h"
#include "reports/format/names.h"

namespace tare {
namespace {

Json model_json(const Model& model) {
  const Json ops = json_array(model.ops, [](const ModelOp& op) {
    Json json = op_json(op.op);
    json["versions"] = op.versions;
    json["types"] = op.types;
    return json;
  });
  return {{"path", model.path}, {"format", model.format_name()}, {"bytes", model.bytes},
          {"ops", ops},         {"delegates", model.delegates},  {"part", text_or_null(model.part)}};
}

Json registration_json(const Registration& registration) {
  Json types = Json::object();
  for (const auto& [constraint, names] : registration.types)
    types[constraint] = names.empty() ? Json() : Json(names);
  Json json = {{"first_version", registration.first_version},
               {"last_version", registration.last_version.value_or(INT_MAX)},
               {"provider", text_or_null(registration.provider)},
               {"types", types}};
  if (!registration.kernel_class.empty()) json["kernel_class"] = registration.kernel_class;
  if (registration.is_dormant) json["dormant"] = true;
  return json;
}

Json other_stack_json(const OtherStack& stack) {
  const auto file_json = [](const auto* file) {
    return Json{
        {"path", file->path}, {"bytes", file->bytes}, {"download_bytes", or_null(file->download_bytes)}};
  };
  return {{"name", stack.runtime->name},
          {"add_on", stack.runtime->is_add_on},
          {"libraries", json_array(stack.libraries, file_json)},
          {"models", json_array(stack.model_files, file_json)}};
}

Json provided_ops_json(const Library& library, const LibraryAdvice& advice) {
  Json ops = Json::array();
  for (size_t i = 0; i < advice.coverage.ops.size(); ++i) {
    const OpCoverage& op = advice.coverage.ops[i];
    const bool is_priced = i < advice.op_costs.size();
    Json json = op_json(op.op);
    json["status"] = name_of(op.status);
    json["exclusive_bytes"] = is_priced ? Json(advice.op_costs[i].exclusive_bytes) : Json();
    json["shared_bytes"] = is_priced ? Json(advice.op_costs[i].shared_bytes) : Json();
    json["needed_by"] = op.needed_by;
    json["fused_ops"] = library.runtime->registrations[op.registrations.front()].fused_ops;
    json["kept_because"] = or_null(op.kept_because);
    json["registrations"] = json_array(op.registrations, [&](size_t index) {
      return registration_json(library.runtime->registrations[index]);
    });
    ops.push_back(std::move(json));
  }
  return ops;
}

Json missing_op_json(const MissingOp& missing) {
  Json json = op_json(missing.op);
  json["needed_by"] = missing.needed_by;
  json["reason"] = missing.reason;
  json["certain"] = missing.certain;
  return json;
}

Json runtime_json(const Instance& runtime) {
  return {{"name", runtime.definition->name},    {"title", runtime.definition->title},
          {"version", or_null(runtime.version)}, {"features", runtime.features.names},
          {"delegates", runtime.delegates},      {"embedded", runtime.embedded},
          {"complete", runtime.complete}};
}

Json part_json(const OptionalPart& part) {
  return {{"name", part.name},
          {"component", part.component},
          {"bytes", part.saving.bytes},
          {"download_bytes", or_null(part.saving.download_bytes)},
          {"runs_by_default", part.runs_by_default},
          {"basis", "predicted"},
          {"priced_as", "rebuild"},
          {"requests", part.requests}};
}

void add_savings(Json& json, const Library& library, const LibraryAdvice& advice) {
  json["savings"] = nullptr;
  if (const auto saving = saving_of(library, advice)) {
    json["savings"] = {{"bytes", saving->bytes},
                       {"download_bytes", or_null(saving->download_bytes)},
                       {"basis", name_of(advice.ladder.front().basis)},
                       {"conditional", !advice.coverage.signs.empty()}};
  }
  json["optional_parts"] = json_array(advice.optional_parts, part_json);
  json["ladder"] = json_array(advice.ladder, [](const Forecast& forecast) {
    return Json{{"lever", forecast.lever},
                {"bytes_after", forecast.bytes_after},
                {"download_bytes_after", or_null(forecast.download_bytes_after)},
                {"basis", name_of(forecast.basis)}};
  });
}

Json route_json(const Route& route) {
  return {{"bytes_after", route.after.bytes_after},
          {"download_bytes_after", or_null(route.after.download_bytes_after)},
          {"basis", name_of(route.after.basis)},
          {"command", route.command},
          {"needs_models", route.needs_models},
          {"verifies", route.verifies},
          {"caution", text_or_null(route.caution)}};
}

void add_routes(Json& libraries, const Advice& advice, const Routes& routes) {
  for (size_t i = 0; i < routes.pruned.size(); ++i) {
    if (const std::optional<Route>& route = routes.pruned[i]) {
      libraries[i]["prune"] = route_json(*route);
      libraries[i]["prune"]["optional_parts"] = json_array(advice.libraries[i].prunable_parts, part_json);
    }
    if (const std::optional<Route>& route = routes.rebuilt[i]) libraries[i]["rebuild"] = route_json(*route);
  }
}

Json section_json(const Section& section) {
  return {{"name", section.name}, {"bytes", section.file_size}, {"vm_bytes", section.memory_size}};
}

// Sections of one name, such as the gaps between others, are summed.
Json sections_json(const Image& image) {
  std::vector<Section> sums;
  std::map<std::string_view, size_t> places;
  for (const Section& section : image.sections) {
    const auto [place, is_new] = places.try_emplace(section.name, sums.size());
    if (is_new) sums.push_back({section.name.empty() ? "[unnamed section]" : section.name});
    sums[place->second].file_size += section.file_size;
    sums[place->second].memory_size += section.memory_size;
  }
  std::erase_if(sums, [](const Section& sum) { return sum.file_size == 0 && sum.memory_size == 0; });
  return json_array(sums, section_json);
}

Json library_json(const Library& library, const LibraryAdvice& advice, bool is_audit) {
  Json json = {{"path", library.path}, {"abi", library.abi}, {"bytes", library.bytes}};
  if (is_audit) json["download_bytes"] = or_null(library.download_bytes);
  json["runtime"] = library.runtime ? runtime_json(*library.runtime) : Json();
  json["ops"] = provided_ops_json(library, advice);
  json["missing_ops"] = json_array(advice.coverage.missing, missing_op_json);
  json["signs_of_more_models"] = json_array(advice.coverage.signs, [](const Sign& sign) {
    return Json{{"path", sign.path}, {"evidence", sign.evidence}};
  });
  if (!is_audit) return json;
  add_savings(json, library, advice);
  json["sections"] = sections_json(*library.image);
  json["prune"] = json["rebuild"] = nullptr;
  const auto note = read_prune_note(*library.image);
  json["pruned"] = note ? prune_note_json(*note) : Json();
  return json;
}

Json report_json(const Inventory& inventory, const Advice& advice, bool is_audit) {
  Json json = {{"schema_version", schema_version}};
  json["inputs"] = json_array(inventory.inputs, [&](const Input& input) {
    Json row = {{"path", input.path}, {"kind", input.kind}, {"bytes", input.bytes}};
    if (is_audit) row["download_bytes"] = or_null(input.download_bytes);
    row["min_sdk"] = or_null(input.min_sdk);
    row["target_sdk"] = or_null(input.target_sdk);
    return row;
  });
  if (is_audit) {
    json["entries"] = json_array(inventory.entries, entry_json);
    json["overhead"] = json_array(inventory.overhead, [](const Overhead& overhead) {
      return Json{{"kind", overhead.kind}, {"bytes", overhead.bytes}};
    });
    add_package_json(json, inventory, advice.findings);
  }
  // An unreadable model has no op list to give, and is told of under diagnostics.
  json["models"] = Json::array();
  json["op_lists"] = Json::array();
  for (const Model& model : inventory.models) {
    if (model.readable) json[model.is_op_list() ? "op_lists" : "models"].push_back(model_json(model));
  }
  json["libraries"] = Json::array();
  for (size_t i = 0; i < inventory.libraries.size(); ++i)
    json["libraries"].push_back(library_json(inventory.libraries[i], advice.libraries[i], is_audit));
  if (is_audit) json["other_runtimes"] = json_array(find_other_stacks(inventory), other_stack_json);
  if (is_audit) json["findings"] = json_array(advice.findings, finding_json);
  json["diagnostics"] = diagnostics_json(inventory.diagnostics);
  return json;
}

}  // namespace

std::string audit_json(const Inventory& inventory, const Advice& advice, bool is_exact,
                       const Overview* overview, const Checks* checks) {
  Json json = report_json(inventory, advice, true);
  json["download_method"] = is_exact ? "zlib-9" : "estimate";
  if (overview != nullptr) {
    json["overview"] = overview_json(*overview);
    add_routes(json["libraries"], advice, overview->routes);
  }
  if (checks != nullptr) add_checks_json(json, *checks);
  return json_text(json);
}

std::string ops_json(const Inventory& inventory, const Advice& advice) {
  return json_text(report_json(inventory, advice, false));
}

}  // namespace tare
