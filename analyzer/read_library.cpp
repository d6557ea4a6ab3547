#include "analyzer/read_library.h"

#include <algorithm>

#include "analyzer/elf/prune_note.h"
#include "analyzer/ml/other_runtimes.h"
#include "analyzer/ml/runtime.h"
#include "analyzer/program/program.h"
#include "analyzer/support/error.h"
#include "analyzer/support/sorted_set.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

bool is_for_android(const Image& image) {
  // Android's libraries have no version in their names.
  return image.has_android_note || std::ranges::count(image.needed, "libc.so") != 0 ||
         std::ranges::count(image.needed, "liblog.so") != 0;
}

bool needs_desktop_libraries(const Image& image) {
  return std::ranges::any_of(image.needed, [](std::string_view name) {
    return name.starts_with("libc.so.") || name.starts_with("libm.so.") || name.starts_with("libc.musl") ||
           name.starts_with("libstdc++.so.") || name.starts_with("ld-linux");
  });
}

std::vector<std::string> names_where(const Image& image, bool Symbol::* property) {
  std::vector<std::string> names;
  for (const Symbol& symbol : image.dynamic_symbols) {
    if (symbol.*property) names.emplace_back(symbol.name);
  }
  return sorted_set(std::move(names));
}

void prepare_for_cuts(Program& program, const std::vector<Registration>& kernels, Workers& workers) {
  if (std::ranges::all_of(kernels, [](const Registration& each) { return each.removable.cuts.empty(); })) {
    program.references = std::vector<Reference>();  // only cuts need their sites, and they are large
    return;
  }
  std::vector<AddressRange> structures;
  for (const Registration& kernel : kernels)
    std::ranges::copy(kernel.removable.structures, std::back_inserter(structures));
  find_objects(program, sorted_set(std::move(structures)), workers);
}

// Returns why the kernels are not all known, if so.
std::string map_kernels(Library& library, Workers& workers) {
  Instance& runtime = *library.runtime;
  if (!can_scan(library.image->cpu)) {
    runtime.complete = false;
    return fmt::format("kernels are not mapped in {} code, so its ops and savings are unknown", library.abi);
  }
  if (!library.image->is_loadable) {
    runtime.complete = false;
    return "it is too damaged to load, so its ops and savings are unknown";
  }
  Program program = read_program(*library.image, workers);
  runtime.definition->read_kernels(program, runtime, workers);
  prepare_for_cuts(program, runtime.registrations, workers);
  library.program = std::make_shared<const Program>(std::move(program));
  std::ranges::stable_sort(runtime.registrations, {},
                           [](const Registration& each) { return identity(each); });
  if (runtime.ran_out_of_steps) {
    return fmt::format(
        "some registering code runs past the limit of {} steps (--max-steps raises it), so it may have more "
        "ops than are listed",
        with_commas(runtime.step_limit));
  }
  // Pruning may leave none, as where an add-on has every op of the models. That looks like code that was not
  // understood.
  const auto has_none_left = [&] {
    const std::optional<PruneNote> note = read_prune_note(*library.image);
    return note && note->kept_ops.empty() && !note->removed_ops.empty();
  };
  if (runtime.registrations.empty() && !runtime.features.contains(feature::no_kernels) && !has_none_left()) {
    runtime.complete = false;
    return "no kernel registration was found in it, so its ops and savings are unknown";
  }
  return runtime.complete
             ? ""
             : "some registering code could not be read, so it may have more ops than are listed";
}

// A delegate's library is linked with parts of the runtime, but has neither its API nor any kernel.
bool holds_only_parts(const Library& library) {
  const Instance& runtime = *library.runtime;
  return library.program && runtime.registrations.empty() && !runtime.ran_out_of_steps &&
         !runtime.features.has_api();
}

void find_runtime(Library& library, const AnalysisRequest& request, Workers& workers,
                  std::vector<Diagnostic>& diagnostics) {
  const Runtime* chosen = nullptr;
  for (const Runtime* definition : known_runtimes()) {
    std::optional<Instance> runtime = definition->recognise(*library.image);
    if (!runtime) continue;
    if (chosen != nullptr) {
      if (std::ranges::count(chosen->built_from, definition) != 0) continue;
      library.runtime->embedded = true;
      diagnostics.push_back(
          {library.path, fmt::format("it also holds {}, whose kernels are not reported", definition->name)});
      continue;
    }
    runtime->definition = definition;
    // The strings of what was pruned may have stayed.
    PruneNote note = read_prune_note(*library.image).value_or(PruneNote());
    for (const std::string& part : note.dropped_parts) runtime->features.erase({part});
    runtime->step_limit = request.limits.steps;
    library.runtime = std::move(runtime);
    const std::string gap = request.map_kernels ? map_kernels(library, workers) : "";
    if (holds_only_parts(library)) {
      library.runtime.reset();
      library.program.reset();
      continue;
    }
    std::erase_if(library.runtime->element_types,
                  [&](const std::string& type) { return note.removed_types[every_op].contains(type); });
    chosen = definition;
    if (!library.runtime->version && !request.assumed_version.empty())
      library.runtime->version = request.assumed_version;
    if (!gap.empty()) diagnostics.push_back({library.path, gap});
  }
}

}  // namespace

bool is_elf(Bytes bytes) {
  return as_text(bytes).starts_with("\177ELF");
}

Library read_library(const std::string& path, const Blob& file, const AnalysisRequest& request,
                     Workers& workers, std::vector<Diagnostic>& diagnostics) {
  const auto image = std::make_shared<const Image>(read_image(file));
  Library library{.path = path,
                  .location = {path},
                  .abi = image->abi,
                  .android = is_for_android(*image),
                  .is_for_desktop = !is_for_android(*image) && needs_desktop_libraries(*image),
                  .bytes = file.bytes.size(),
                  .exports = names_where(*image, &Symbol::exported),
                  .imports = names_where(*image, &Symbol::imported),
                  .image = image};
  if (!request.wants_abi(image->abi)) return library;
  for (const std::string& damage : image->damage) diagnostics.push_back({path, damage});
  if (request.sizes_only) return library;
  find_runtime(library, request, workers, diagnostics);
  if (!library.runtime || library.runtime->embedded)
    library.other_runtimes = find_other_runtimes(path, *image, library.runtime.has_value());
  return library;
}

}  // namespace tare
