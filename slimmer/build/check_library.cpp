// Selective builds fail quietly: a flag is ignored and nothing is saved, or a kernel or symbol turns out to
// be missing on the device. So the result is read back like any other library, and set against the recipe.
#include "slimmer/build/check_library.h"

#include <algorithm>
#include <utility>

#include "advisor/loading/load_faults.h"
#include "advisor/recipe/draft.h"
#include "advisor/rules/page_size.h"
#include "analyzer/analyze.h"
#include "analyzer/elf/image.h"
#include "analyzer/support/error.h"
#include "analyzer/support/mapped_file.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

namespace fs = std::filesystem;

BuildCheck verdict(const char* name, const std::vector<std::string>& faults, std::string_view fault_kind,
                   std::string all_well) {
  if (faults.empty()) return {name, Outcome::passed, std::move(all_well)};
  return {name, Outcome::failed, fmt::format("{}: {}", fault_kind, join_some(faults, 8))};
}

std::vector<BuildCheck> check_ops(const RuntimeRecipe& recipe, const Inventory& inventory) {
  const Library& library = inventory.libraries.front();
  if (!runtime_named(recipe.name).recipe->checks_ops) return {};
  // A recipe may build a runtime's bindings as a library of their own.
  if (!library.runtime && base_name(library.path) != recipe.libraries.front() &&
      std::ranges::count(recipe.originals, base_name(library.path), &Original::library) == 0)
    return {};
  if (!library.runtime || library.runtime->definition->name != recipe.name)
    return {{"needed-ops", Outcome::failed, "no " + recipe.name + " was recognised in it"}};
  if (library.program == nullptr && library.runtime->registrations.empty())
    return {{"needed-ops", Outcome::skipped, "tare cannot read the kernels of this ABI"}};
  const Coverage coverage = cover(inventory, library);
  std::vector<std::string> missing;
  for (const MissingOp& op : coverage.missing) {
    // The app's own custom ops are not the library's to have; the rest must be seen, to pass.
    const bool builtin = !op.op.domain.empty() && op.op.domain == library.runtime->definition->default_domain;
    if (op.certain || (builtin && !library.runtime->complete))
      missing.push_back(fmt::format("{} ({})", display_name(op.op), op.reason));
  }
  std::vector<std::string> unused;
  for (const OpCoverage& op : coverage.ops) {
    if (op.status == OpStatus::unused && !std::ranges::binary_search(recipe.ops, op.op))
      unused.push_back(display_name(op.op));
  }
  std::string leftovers = "none is left";
  if (!unused.empty() && unused.size() <= runtime_named(recipe.name).recipe->most_stray_ops)
    leftovers = "upstream's build also keeps " + join_some(std::exchange(unused, {}), 8);
  return {verdict("needed-ops", missing, "missing", "it has " + count_of(coverage.ops.size(), "op")),
          recipe.levers.contains("ops")
              ? verdict("unused-ops", unused, "still there", leftovers)
              : BuildCheck{"unused-ops", Outcome::skipped, "the recipe keeps them"}};
}

// An accelerator registers few kernels or none, so the checks of the ops would not miss it.
std::optional<BuildCheck> check_accelerators(const RuntimeRecipe& recipe, const Library& library) {
  if (!library.runtime) return std::nullopt;
  std::vector<std::string> kept, lost;
  for (const Feature each : {feature::xnnpack, feature::nnapi, feature::gpu, feature::webgpu}) {
    if (!recipe.features.contains(each) || (each.name == feature::nnapi.name && !library.android)) continue;
    (library.runtime->features.contains(each) ? kept : lost).emplace_back(each.name);
  }
  if (kept.empty() && lost.empty()) return std::nullopt;
  return verdict("accelerators", lost, "missing", "it has " + join(kept, ", "));
}

BuildCheck check_exports(const RuntimeRecipe& recipe, const Library& library, const BuiltLibrary& built) {
  const auto namesake = std::ranges::find(recipe.originals, built.name, &Original::library);
  std::vector<std::string> wanted;
  if (namesake != recipe.originals.end()) wanted = built.original.value_or(*namesake).exports;
  const bool from_original = !wanted.empty();
  const RecipeWriter& writer = *runtime_named(recipe.name).recipe;
  if (!from_original && writer.entry_points != nullptr) wanted = writer.entry_points(built.name);
  if (wanted.empty()) return {"exports", Outcome::skipped, "none is known to be needed"};
  if (!library.android) std::erase(wanted, writer.android_only_export);

  std::vector<std::string> missing;
  std::ranges::copy_if(wanted, std::back_inserter(missing), [&](const auto& symbol) {
    return !std::ranges::binary_search(library.exports, symbol);
  });
  return verdict("exports", missing, "missing",
                 from_original ? fmt::format("the original's {} are there", wanted.size())
                               : "the API's entry points are there");
}

std::optional<Image> find_dependency(std::string_view name, const Image& user, const fs::path& sysroot) {
  for (const char* folder :
       {"usr/lib/x86_64-linux-gnu", "usr/lib/aarch64-linux-gnu", "usr/lib/arm-linux-gnueabihf",
        "usr/lib/i386-linux-gnu", "usr/lib64", "usr/lib", "lib64", "lib"}) {
    if (!fs::is_regular_file(sysroot / folder / name)) continue;
    Image image = read_image(map_file(sysroot / folder / name));
    if (image.abi == user.abi) return image;
  }
  return std::nullopt;
}

// Removes what the library's dependencies export. False if one of them is not in the sysroot.
bool resolve(std::set<std::string, std::less<>>& imports, const Image& image, const fs::path& sysroot) {
  std::vector<std::string> names(image.needed.begin(), image.needed.end());
  for (size_t i = 0; i < names.size(); ++i) {
    const std::optional<Image> dependency = find_dependency(names[i], image, sysroot);
    if (!dependency) return false;
    for (const Symbol& symbol : dependency->dynamic_symbols)
      if (!symbol.imported) imports.erase(std::string(symbol.name));
    for (const std::string_view name : dependency->needed)
      if (std::ranges::count(names, name) == 0) names.emplace_back(name);
  }
  return true;
}

BuildCheck check_undefined(const RuntimeRecipe& recipe, const Library& library, const std::string& sysroot) {
  const std::vector<std::string> marks = runtime_named(recipe.name).recipe->symbol_marks;
  // One of a recipe's libraries may be linked against another.
  const bool has_sibling = std::ranges::any_of(library.image->needed, [&](std::string_view name) {
    return std::ranges::count(recipe.libraries, name) != 0;
  });
  if (has_sibling) return {"undefined", Outcome::skipped, "it imports from another library of the recipe"};
  const auto is_runtime_symbol = [&](const std::string& name) {
    return std::ranges::any_of(marks,
                               [&](const std::string& mark) { return name.find(mark) != std::string::npos; });
  };
  const Image& image = *library.image;
  std::set<std::string, std::less<>> imports;
  for (const Symbol& symbol : image.dynamic_symbols)
    if (symbol.imported && !symbol.is_weak) imports.emplace(symbol.name);
  const bool resolved = !library.android && !sysroot.empty() && resolve(imports, image, sysroot);
  // An Android library links libc++ and all its dependencies in, so it imports C functions alone.
  const bool links_all_in = library.android && std::ranges::count(image.needed, "libc++_shared.so") == 0;
  std::vector<std::string> undefined;
  for (const std::string& name : imports)
    if (resolved || is_runtime_symbol(name) || (links_all_in && name.starts_with("_ZN")))
      undefined.push_back(name);
  return verdict("undefined", undefined, "nothing defines",
                 resolved ? "every import is found under " + sysroot : "it imports no part of the runtime");
}

// The app brings any library that it needs, which repack checks.
std::optional<BuildCheck> check_loading(const RuntimeRecipe& recipe, const Library& library) {
  if (!library.android) return std::nullopt;
  std::vector<std::string> causes;
  for (const LoadFault& fault : find_load_faults(library, {{&library}, recipe.min_sdk})) {
    if (fault.kind != LoadFault::Kind::missing_library) causes.push_back("it " + fault.cause);
  }
  return verdict("loading", causes, "Android will not load it",
                 fmt::format("it asks for nothing that API {} lacks", recipe.min_sdk));
}

BuildCheck check_page_size(const Library& library) {
  if (!library.android) return {"page-size", Outcome::skipped, "not an Android library"};
  if (!can_meet_large_pages(*library.image))
    return {"page-size", Outcome::skipped, "no device of this ABI has 16 KB pages"};
  if (const auto fault = large_page_fault(*library.image))
    return {"page-size", Outcome::failed, "not linked for 16 KB pages: " + *fault};
  return {"page-size", Outcome::passed, "aligned to 16 KB"};
}

BuildCheck check_saving(const RuntimeRecipe& recipe, const Library& library, const BuiltLibrary& built) {
  if (!built.original) return {"saving", Outcome::skipped, "no original of this ABI to compare with"};
  auto saving = static_cast<int64_t>(built.original->bytes - built.bytes);
  for (const ReplacementModel& model : recipe.converted_models)
    saving -= static_cast<int64_t>(model.bytes - model.original_bytes);
  std::string terms = recipe.converted_models.empty() ? "" : ", with the converted models counted";
  if (built.original->android != library.android) terms += "; but the original is for another system";
  if (saving <= 0) return {"saving", Outcome::failed, "nothing was saved" + terms};
  return {"saving", Outcome::passed, with_commas(saving) + " bytes" + terms};
}

}  // namespace

bool BuiltLibrary::passed() const {
  return std::ranges::count(checks, Outcome::failed, &BuildCheck::outcome) == 0;
}

BuiltLibrary check_library(const RuntimeRecipe& recipe, const fs::path& path, const std::string& sysroot,
                           Workers& workers) {
  Inventory inventory = analyze({.inputs = {path.string()}, .exact = true}, workers);
  if (inventory.libraries.empty()) throw Error("{}: the build's result is not a library", path.string());
  inventory.models = recipe.models;
  const Library& library = inventory.libraries.front();

  BuiltLibrary built{recipe.name, path.parent_path().filename().string(), path.filename().string(),
                     library.bytes, library.download_bytes};
  for (const Original& original : recipe.originals)
    if (original.abi == built.abi && original.library == built.name) built.original = original;
  if (library.abi != built.abi)
    built.checks.push_back({"abi", Outcome::failed, "the compiler built it for " + library.abi});
  for (const BuildCheck& check : check_ops(recipe, inventory)) built.checks.push_back(check);
  if (auto check = check_accelerators(recipe, library)) built.checks.push_back(std::move(*check));
  if (auto check = check_loading(recipe, library)) built.checks.push_back(std::move(*check));
  built.checks.insert(built.checks.end(),
                      {check_exports(recipe, library, built), check_undefined(recipe, library, sysroot),
                       check_page_size(library), check_saving(recipe, library, built)});
  return built;
}

}  // namespace tare
