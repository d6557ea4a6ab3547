// The new package is written and signed in a temporary folder, audited against the original, and only then
// put in place. So a package that would not run, or whose signing failed, never appears under the output's
// name.
#include "slimmer/repack/repack.h"

#include "analyzer/analyze.h"
#include "analyzer/output/output.h"
#include "analyzer/support/mapped_file.h"
#include "slimmer/repack/compare_packages.h"
#include "slimmer/repack/replacements.h"
#include "slimmer/repack/stage_package.h"

namespace tare {
namespace {

Replacements read_replacements(const ZipArchive& archive, const RepackRequest& request,
                               std::vector<std::string>& warnings) {
  std::vector<std::string> inputs = {request.package};
  if (request.key) inputs.push_back(request.key->keystore);
  Replacements replacements;
  for (const auto& [name, file] : match_replacements(archive, request.replacements, warnings)) {
    inputs.push_back(file.string());
    replacements[name] = map_file(file);
  }
  refuse_to_overwrite(request.output, inputs);
  return replacements;
}

void check_package(const RepackRequest& request, const ZipArchive& original, const std::string& repacked,
                   Workers& workers, RepackResult& result) {
  const auto inventory_of = [&](const std::string& path) {
    return analyze({.inputs = {path}, .download_sizes = false, .limits = request.limits}, workers);
  };
  const RepackFaults faults =
      compare_packages({original, inventory_of(request.package), inventory_of(repacked), request.limits,
                        request.accepts_converted});
  result.warnings.insert(result.warnings.end(), faults.doubtful.begin(), faults.doubtful.end());
  for (const std::string& fault : faults.fatal) {
    if (request.force) {
      result.warnings.push_back(fault);
    } else {
      result.failures.push_back(fault + " (--force writes the package anyway)");
    }
  }
}

}  // namespace

RepackResult repack(const RepackRequest& request, Workers& workers) {
  const ZipArchive archive = open_package(request.package);
  std::vector<std::string> warnings;
  const Replacements replacements = read_replacements(archive, request, warnings);
  const TemporaryDirectory scratch;
  auto [file, result] = stage_package(archive, replacements, request.key, scratch.path());
  result.warnings = warnings;
  if (result.failures.empty()) check_package(request, archive, file.string(), workers, result);
  if (!result.failures.empty()) return result;
  const Blob package = map_file(file);
  write_file(request.output, package.bytes);
  result.new_bytes = package.bytes.size();
  return result;
}

}  // namespace tare
