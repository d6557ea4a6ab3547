#include "reports/build/build_report.h"
#include "reports/format/json.h"
#include "reports/format/names.h"

namespace tare {
namespace {

Json built_library_json(const BuiltLibrary& library) {
  Json json{{"runtime", library.runtime},
            {"path", library.abi + "/" + library.name},
            {"abi", library.abi},
            {"bytes", library.bytes},
            {"download_bytes", or_null(library.download_bytes)},
            {"original", nullptr},
            {"expected", nullptr},
            {"checks", Json::array()}};
  if (const auto& original = library.original) {
    json["original"] = {{"path", original->path},
                        {"bytes", original->bytes},
                        {"download_bytes", or_null(original->download_bytes)}};
    if (const auto& forecast = original->expected) {
      json["expected"] = {{"bytes", forecast->bytes_after},
                          {"download_bytes", or_null(forecast->download_bytes_after)},
                          {"basis", name_of(forecast->basis)}};
    }
  }
  for (const BuildCheck& check : library.checks)
    json["checks"].push_back(
        {{"name", check.name}, {"outcome", name_of(check.outcome)}, {"detail", check.detail}});
  return json;
}

}  // namespace

std::string build_json(const BuildResult& result) {
  Json json{{"schema_version", schema_version},
            {"succeeded", result.succeeded()},
            {"errors", result.errors},
            {"commands", result.commands},
            {"log", text_or_null(result.log)},
            {"wall_seconds", result.wall_seconds},
            {"cpu_seconds", result.cpu_seconds},
            {"libraries", Json::array()},
            {"models", Json::array()}};
  for (const BuiltLibrary& library : result.libraries)
    json["libraries"].push_back(built_library_json(library));
  for (const ReplacementModel& model : result.models) {
    json["models"].push_back(
        {{"path", "models/" + model.path}, {"bytes", model.bytes}, {"original_bytes", model.original_bytes}});
  }
  return json_text(json);
}

}  // namespace tare
