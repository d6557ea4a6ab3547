#include "advisor/recipe/recipe_json.h"

#include <filesystem>
#include <nlohmann/json.hpp>

#include "analyzer/ml/runtime.h"
#include "analyzer/support/error.h"

// An absent value is null.
template <typename Value>
struct nlohmann::adl_serializer<std::optional<Value>> {
  static void to_json(json& target, const std::optional<Value>& value) {
    target = value ? json(*value) : json();
  }
  static void from_json(const json& source, std::optional<Value>& value) {
    value = source.is_null() ? std::nullopt : std::optional(source.get<Value>());
  }
};

namespace tare {

// The keys are the members' names: renaming one changes the stored format.
// NOLINTBEGIN: the library's macros
NLOHMANN_JSON_SERIALIZE_ENUM(Basis, {{Basis::rough, "rough"},
                                     {Basis::predicted, "predicted"},
                                     {Basis::measured, "measured"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Forecast, lever, bytes_after, download_bytes_after, basis)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OpId, domain, name)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NodeTypes, version, inputs, outputs, constraints)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ModelOp, op, versions, types, nodes, all_types_known)
// NOLINTEND

inline void to_json(nlohmann::json& json, const Features& features) {
  json = features.names;
}

inline void from_json(const nlohmann::json& json, Features& features) {
  for (const nlohmann::json& name : json) features.names.insert(name.get<std::string>());
}

inline void to_json(nlohmann::json& json, const Model& model) {
  json = {{"path", model.path},
          {"format", model.format_name()},
          {"runtime", model.runtime != nullptr ? model.runtime->name : ""},
          {"bytes", model.bytes},
          {"ops", model.ops},
          {"optimised_at_load", model.optimised_at_load},
          {"opsets", model.opsets},
          {"types", model.types},
          {"format_version", model.format_version}};
}

inline void from_json(const nlohmann::json& json, Model& model) {
  const std::string format = json.at("format");
  const std::string runtime = json.at("runtime");
  model.format = format == op_list_format.name ? &op_list_format : find_model_format(format);
  model.runtime = runtime.empty() ? nullptr : &runtime_named(runtime);
  model.location.file = json.at("path").get_to(model.path);
  json.at("bytes").get_to(model.bytes);
  json.at("ops").get_to(model.ops);
  json.at("optimised_at_load").get_to(model.optimised_at_load);
  json.at("opsets").get_to(model.opsets);
  json.at("types").get_to(model.types);
  json.at("format_version").get_to(model.format_version);
}

// NOLINTBEGIN
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Original, path, library, abi, android, bytes, download_bytes, expected,
                                   exports)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ReplacementModel, path, original_bytes, bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RuntimeRecipe, name, version, version_is_assumed, source_marker, android,
                                   min_sdk, abis, libraries, levers, features, originals, models, ops,
                                   converted_models, notes)
// NOLINTEND

namespace {

constexpr int schema_version = 1;

void require_inner_path(const std::filesystem::path& path) {
  const std::filesystem::path normal = path.lexically_normal();
  if (normal.empty() || normal.is_absolute() || *normal.begin() == "..")
    throw Error("the path '{}' leads outside the recipe", path.string());
}

}  // namespace

std::string recipe_to_json(const Recipe& recipe) {
  const nlohmann::json root{
      {"schema_version", schema_version}, {"profile", recipe.profile}, {"runtimes", recipe.runtimes}};
  return root.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

Recipe recipe_from_json(std::string_view text) {
  Recipe recipe;
  try {
    const auto root = nlohmann::json::parse(text);
    if (const int version = root.at("schema_version"); version != schema_version)
      throw Error("it has schema version {}, and this tare reads {}", version, schema_version);
    root.at("profile").get_to(recipe.profile);
    root.at("runtimes").get_to(recipe.runtimes);
  } catch (const nlohmann::json::exception& error) {
    throw Error("it is not a recipe: {}", error.what());
  }
  if (recipe.runtimes.empty()) throw Error("it names no runtime");
  for (const RuntimeRecipe& runtime : recipe.runtimes) {
    require_inner_path(runtime.name);
    for (const std::string& library : runtime.libraries) require_inner_path(library);
    for (const ReplacementModel& model : runtime.converted_models) require_inner_path(model.path);
  }
  return recipe;
}

}  // namespace tare
