// Every library is pruned in memory, the output is put together and verified, and only then does it get its
// name. One library that cannot be pruned soundly, or verified, stops them all.
#include "slimmer/prune/prune.h"

#include <algorithm>
#include <set>

#include "advisor/needs/needs.h"
#include "advisor/savings/part_requests.h"
#include "advisor/savings/prune_offer.h"
#include "advisor/savings/saving_rules.h"
#include "analyzer/output/output.h"
#include "analyzer/package/download_size.h"
#include "analyzer/support/error.h"
#include "analyzer/support/mapped_file.h"
#include "analyzer/support/sorted_set.h"
#include "analyzer/support/text.h"
#include "slimmer/prune/cached_output.h"
#include "slimmer/prune/library_pruner.h"
#include "slimmer/prune/verify_pruned.h"
#include "slimmer/repack/compare_packages.h"
#include "slimmer/repack/stage_package.h"
#include "slimmer/verify/runner.h"

namespace tare {
namespace {

namespace fs = std::filesystem;

struct Task {
  const Library* library;
  Needs needs;
  Coverage coverage;
  PrunePlan plan;
  PrunedLibrary pruned;
  std::optional<Library> reread;  // if it changed
  std::string refusal;
};

void check_output(const PruneRequest& request) {
  std::vector<std::string> inputs = request.analysis.inputs;
  for (const auto* more :
       {&request.analysis.models, &request.analysis.op_lists, &request.classpath, &request.spares})
    inputs.insert(inputs.end(), more->begin(), more->end());
  if (request.key) inputs.push_back(request.key->keystore);
  refuse_to_overwrite(request.output, inputs);
  if (fs::is_directory(request.output)) throw Error("{}: a folder; name the file to write", request.output);
}

// The file as it is, if there is no key. A failure is added to the refusals.
Blob signed_file(const PruneRequest& request, PrunedOutput& output) {
  if (!request.key) return output.unsigned_file;
  const TemporaryDirectory scratch;
  const StagedPackage staged = stage_package(read_zip(output.unsigned_file), {}, request.key, scratch.path());
  output.result.package->is_signed = staged.result.is_signed;
  output.result.refusals = staged.result.failures;
  return staged.result.failures.empty() ? map_file(staged.file) : Blob();  // the mapping outlives the folder
}

class Pruning {
 public:
  Pruning(const PruneRequest& request, const Cache& cache, PrunedOutput& output, Workers& workers)
      : request_(request),
        cache_(cache),
        workers_(workers),
        input_(request.analysis.inputs.front()),
        output_(output),
        result_(output.result) {}

  // Returns the file to write, which is of no use if there is a refusal.
  Blob run() {
    read();
    refuse_unknown_names();
    choose_libraries();
    if (result_.refusals.empty()) prune_libraries();
    if (!result_.refusals.empty()) return {};

    const bool changed = std::ranges::any_of(result_.libraries, &PruneOutcome::changed);
    output_.unsigned_file = result_.kind == InputKind::library ? tasks_.front().pruned.file
                            : !changed && !request_.key        ? map_file(input_)
                                                               : pruned_package();
    Blob file = result_.refusals.empty() ? signed_file(request_, output_) : Blob();
    if (request_.verifies && result_.refusals.empty())
      verify_pruned({request_, inventory_, cache_, workers_}, changed_libraries(/*has_runtime=*/true),
                    output_);
    if (result_.refusals.empty()) measure(file);
    return file;
  }

 private:
  void read() {
    AnalysisRequest analysis = request_.analysis;
    analysis.download_sizes = false;
    analysis.keep_model_files = request_.verifies;
    inventory_ = analyze(analysis, workers_);
    result_.kind = inventory_.inputs.front().kind;
    result_.before.bytes = inventory_.inputs.front().bytes;
    if (result_.kind == InputKind::model || result_.kind == InputKind::directory)
      throw Error("{}: a {}; tare prune takes a library, an AAR, an APK or an AAB", input_,
                  name_of(result_.kind));
    if (result_.kind == InputKind::library && request_.key)
      throw Error("{}: a library takes no signature", input_);
    for (const Diagnostic& diagnostic : inventory_.diagnostics) warn(diagnostic.path, diagnostic.message);
  }

  void warn(const std::string& path, const std::string& message) {
    result_.warnings.push_back(path + ": " + message);
  }
  void refuse(const std::string& path, const std::string& message) {
    result_.refusals.push_back(path + ": " + message);
  }

  bool is_named(const Library& library) const {
    return std::ranges::count(request_.libraries, base_name(library.path)) != 0;
  }

  void refuse_unknown_names() const {
    for (const std::string& name : request_.libraries) {
      if (std::ranges::count(inventory_.libraries, name,
                             [](const Library& each) { return base_name(each.path); }) == 0)
        throw Error("{}: it holds no library named {}", input_, name);
    }
  }

  void choose_plain_library(const Library& library) {
    if (!request_.analysis.wants_abi(library.abi)) return;
    if (!library.location.archives.empty())
      refuse(library.path, "it is in an archive within the archive; prune that one");
    if (!request_.shrinks) refuse(library.path, "it holds no runtime, so --no-shrink leaves nothing to do");
    tasks_.push_back({&library});
  }

  // Why a runtime is passed over without stopping the others.
  std::optional<std::string> why_left(const Library& library, const Needs& needs) const {
    if (!is_prunable_runtime(library))
      return fmt::format("tare prunes only {}; see tare recipe", prunable_titles());
    if (const std::string_view reason = why_not_pruned(library); !reason.empty()) return std::string(reason);
    if (!library.location.archives.empty()) return "it is in an archive within the archive; prune that one";
    if (library.runtime->embedded && result_.kind != InputKind::library && !is_named(library))
      return fmt::format(
          "the runtime is only a part of it, and the rest may have models of its own; if it has none, "
          "name it with --library {}",
          shell_word(base_name(library.path)));
    if (!needs.known && needs.unreadable.empty())
      return fmt::format("there is no model {}for it; name the app's models with --model",
                         needs.models.empty() ? "" : "of the app's own ");
    return std::nullopt;
  }

  void warn_of_requested_parts() {
    for (const std::string& part : request_.drop.names) {
      std::vector<std::string> signs;
      for (const Task& task : tasks_) {
        if (task.library->runtime && task.library->runtime->features.contains({part}))
          std::ranges::copy(find_part_requests(inventory_, *task.library, part), std::back_inserter(signs));
      }
      if (signs.empty()) continue;
      warn(input_, fmt::format("the app seems to ask for {}, which --drop takes out: {}. Unless the app "
                               "handles the failure, leave it out of --drop",
                               part, join_some(sorted_set(std::move(signs)), 3)));
    }
  }

  void choose_libraries() {
    std::vector<std::string> left;
    std::vector<Sign> signs_of_left;
    for (const Library& library : inventory_.libraries) {
      if (!request_.libraries.empty() && !is_named(library)) continue;
      if (!library.runtime && is_named(library)) choose_plain_library(library);
      if (!library.runtime) continue;
      const Needs needs = find_needs(inventory_, library);
      const std::vector<Sign> signs = find_signs(inventory_, *library.runtime->definition, &library, needs);
      if (const auto reason = why_left(library, needs)) {
        if (is_prunable_runtime(library) && !library.runtime->embedded) merge_signs(signs_of_left, signs);
        left.push_back(fmt::format("{}: not pruned: {}", library.path, *reason));
        continue;
      }
      merge_signs(result_.signs, signs);
      for (const Model* model : needs.unreadable) {
        refuse(model->path,
               "this model cannot be read, so its ops are unknown; pass a readable copy of the same name "
               "with --model, or its ops with --ops and --all-models");
      }
      Task task{&library, needs, cover(inventory_, library)};
      if (const auto obstacle = prune_obstacle(library, task.coverage)) refuse(library.path, *obstacle);
      if (library.runtime->embedded)
        warn(library.path,
             "the runtime is only a part of it; any model that the rest loads must be named with --model");
      tasks_.push_back(std::move(task));
    }
    warn_of_requested_parts();
    if (!result_.signs.empty()) refuse(input_, "the ops to keep are in doubt");
    if (tasks_.empty()) result_.signs = signs_of_left;
    std::vector<std::string>& list = tasks_.empty() ? result_.refusals : result_.warnings;
    list.insert(list.end(), left.begin(), left.end());
    if (tasks_.empty() && left.empty()) {
      refuse(input_,
             fmt::format("no {} library was found{}", prunable_titles(),
                         request_.analysis.abis.empty() ? "" : " for " + join(request_.analysis.abis, ", ")));
    }
    std::set<std::string> seen;
    std::erase_if(result_.refusals, [&](const std::string& refusal) { return !seen.insert(refusal).second; });
  }

  PruneOutcome prune_library(Task& task) const {
    const Library& library = *task.library;
    if (library.runtime)
      task.plan = plan_pruning(inventory_, library, task.needs, task.coverage, request_.drop);
    if (!task.plan.stuck_parts.empty())
      throw Error("tare cannot take {} out of this build; leave it out of --drop, or see tare recipe",
                  join(task.plan.stuck_parts.names, " or "));
    const RelinkOptions options{request_.shrinks ? RelinkOptions::Layout::code : RelinkOptions::Layout::keep,
                                oldest_loader(inventory_, library, request_.min_sdk), !library.android};
    task.pruned = library.runtime ? prune_kernels(library, task.plan, options)
                                  : strip_and_pack(library, options.min_sdk, workers_);
    const Bytes before = library.image->file.bytes;
    const Bytes after = task.pruned.file.bytes;
    const bool changed = after.data() != before.data();
    if (changed) task.reread = check_pruned(library, task.pruned, workers_);
    if (!changed && !task.plan.stuck_ops.empty() && task.pruned.note.tare_version.empty())
      throw Error(
          "it registers its kernels in a way that tare cannot undo, such as in a loop or inlined; see tare "
          "recipe");
    const auto download = [&](Bytes bytes) {
      return download_size(bytes, request_.analysis.exact, workers_);
    };
    return {library.path,
            library.abi,
            std::string(library.runtime ? library.runtime->definition->name : ""),
            before.size(),
            after.size(),
            download(before),
            download(after),
            task.pruned.note,
            changed,
            task.pruned.move != nullptr};
  }

  void prune_libraries() {
    result_.libraries.resize(tasks_.size());
    workers_.for_each(tasks_.size(), [&](size_t i) {
      try {
        result_.libraries[i] = prune_library(tasks_[i]);
      } catch (const Error& error) {
        tasks_[i].refusal = error.what();
      }
    });
    for (const Task& task : tasks_) {
      std::vector<std::string> stuck;
      stuck.reserve(task.plan.stuck_ops.size());
      for (const OpId& op : task.plan.stuck_ops) stuck.push_back(display_name(op));
      if (!task.refusal.empty()) {
        refuse(task.library->path, task.refusal);
      } else if (!stuck.empty()) {
        warn(task.library->path,
             fmt::format(
                 "no model needs {}, but not all their kernels can be unregistered safely, so those stay",
                 join_some(stuck, 4)));
      }
      if (request_.shrinks && task.reread) warn_of_layout(task);
    }
  }

  void warn_of_layout(const Task& task) {
    const Image& image = *task.reread->image;
    if (image.pointer_size != 8) return;
    if (!task.pruned.obstacle.empty())
      warn(task.library->path,
           "its dead code is blanked, and still takes room, since the rest cannot be moved: " +
               task.pruned.obstacle);
    if (task.library->android && image.segments.front().alignment < 16 << 10)
      warn(task.library->path, "its code lies too close to its variables to be aligned for 16 KB pages");
  }

  std::vector<ChangedLibrary> changed_libraries(bool has_runtime = false) {
    std::vector<ChangedLibrary> changed;
    for (size_t i = 0; i < tasks_.size(); ++i) {
      const Task& task = tasks_[i];
      if (task.reread && (task.library->runtime || !has_runtime))
        changed.push_back({*task.library, *task.reread, task.pruned.is_removed, result_.libraries[i]});
    }
    return changed;
  }

  // It gets repack's checks, on what is known already: only the pruned libraries differ.
  Blob pruned_package() {
    Inventory after = inventory_;
    Replacements replacements;
    for (const ChangedLibrary& library : changed_libraries()) {
      after.libraries[&library.original - inventory_.libraries.data()] = library.pruned;
      if (request_.min_sdk && library.original.android)
        after.inputs[library.original.input].min_sdk =
            oldest_loader(inventory_, library.original, request_.min_sdk);
      replacements[library.original.path] = library.pruned.image->file;
    }
    const ZipArchive archive = open_package(input_);
    const RepackFaults faults = compare_packages({archive, inventory_, after, request_.analysis.limits});
    result_.warnings.insert(result_.warnings.end(), faults.doubtful.begin(), faults.doubtful.end());
    result_.refusals = faults.fatal;
    if (!result_.refusals.empty()) return {};

    const TemporaryDirectory scratch;
    const StagedPackage staged = stage_package(archive, replacements, std::nullopt, scratch.path());
    result_.package = staged.result;
    return map_file(staged.file);
  }

  void measure(const Blob& file) {
    if (result_.kind == InputKind::library) {
      const PruneOutcome& library = result_.libraries.front();
      const auto alone = [&](uint64_t bytes, uint64_t download) {
        return PackageSizes{bytes, download, {{library.abi, bytes, download}}};
      };
      result_.before = alone(library.old_bytes, library.old_download_bytes);
      result_.after = alone(library.new_bytes, library.new_download_bytes);
      return;
    }
    const TemporaryDirectory scratch;
    const fs::path copy = scratch.path() / fs::path(input_).filename();
    write_file(copy, file.bytes);
    result_.before = measure_package(input_, request_.analysis, workers_);
    result_.after = measure_package(copy.string(), request_.analysis, workers_);
  }

  const PruneRequest& request_;
  const Cache& cache_;
  Workers& workers_;
  const std::string& input_;
  PrunedOutput& output_;
  PruneResult& result_;
  Inventory inventory_;
  std::vector<Task> tasks_;
};

}  // namespace

PruneResult prune(const PruneRequest& request, Workers& workers) {
  check_output(request);
  const Cache cache = open_cache(request);
  const CachedOutput cached(cache, request);
  PrunedOutput output = cached.find().value_or(PrunedOutput());
  PruneResult& result = output.result;
  const Blob file =
      result.is_cached ? signed_file(request, output) : Pruning(request, cache, output, workers).run();
  if (result.kind == InputKind::library && result.verification)
    result.verification->comparisons.front().slim.path = request.output;
  if (!result.refusals.empty()) return std::move(result);
  write_file(request.output, file.bytes);
  result.after.bytes = file.bytes.size();
  if (!result.is_cached) cached.store(output);
  return std::move(result);
}

}  // namespace tare
