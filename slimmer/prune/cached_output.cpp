#include "slimmer/prune/cached_output.h"

#include <algorithm>

#include "analyzer/support/error.h"
#include "slimmer/prune/stored_form.h"
#include "slimmer/verify/java.h"

namespace tare {
namespace {

// Nothing if a file cannot be read, or can be read only once.
std::optional<std::string> question_of(PruneRequest request) {
  std::vector<std::string> paths = request.classpath;
  for (const auto* more :
       {&request.spares, &request.analysis.inputs, &request.analysis.models, &request.analysis.op_lists})
    paths.insert(paths.end(), more->begin(), more->end());
  request.output.clear();
  request.cache.clear();
  if (request.key) {  // the output is signed anew each time
    paths.push_back(request.key->keystore);
    request.key->keystore_password.clear();
    request.key->key_password.clear();
  }
  try {
    std::ranges::transform(paths, paths.begin(), fingerprint_of);
  } catch (const std::exception&) {
    return std::nullopt;
  }
  return "output" + stored_form(request, paths);
}

}  // namespace

bool are_unchanged(const Fingerprints& files) {
  try {
    return std::ranges::all_of(files,
                               [](const auto& file) { return fingerprint_of(file.first) == file.second; });
  } catch (const std::exception&) {
    return false;
  }
}

Cache open_cache(const PruneRequest& request) {
  if (!request.verifies || request.cache.empty() || request.job.device != nullptr) return {{}, {}};
  return {request.cache, describe_machine(request.job.sysroots) + describe_java()};
}

CachedOutput::CachedOutput(const Cache& cache, const PruneRequest& request)
    : cache_(cache), request_(request) {
  if (cache.is_on()) question_ = question_of(request);
}

std::optional<PrunedOutput> CachedOutput::find() const {
  const std::optional<Blob> answer = question_ ? cache_.find(*question_) : std::nullopt;
  if (!answer) return std::nullopt;
  StoredReader reader(*answer);
  PrunedOutput output{reader.next<PruneResult>(), reader.next<Blob>(), reader.next<Fingerprints>()};
  if (!are_unchanged(output.other_files)) return std::nullopt;
  output.result.is_cached = true;
  for (PruneOutcome& library : output.result.libraries) library.is_cached = library.changed;
  return output;
}

void CachedOutput::store(const PrunedOutput& output) const {
  if (output.is_cacheable && question_ && question_ == question_of(request_) &&
      are_unchanged(output.other_files))
    cache_.store(*question_, stored_form(output.result, output.unsigned_file, output.other_files));
}

}  // namespace tare
