// The new package is written in a temporary folder, audited against the original, signed, and only then put
// in place. So a package that would not run, or whose signing failed, never appears under the output's name.
#include "slimmer/repack/repack.h"

#include <algorithm>

#include "analyzer/analyze.h"
#include "analyzer/package/layout.h"
#include "analyzer/support/error.h"
#include "analyzer/support/mapped_file.h"
#include "analyzer/support/output.h"
#include "slimmer/repack/compare_packages.h"
#include "slimmer/repack/replacements.h"
#include "slimmer/repack/write_zip.h"

namespace tare {
namespace {

namespace fs = std::filesystem;

ZipArchive open_package(const std::string& path) {
  const Blob file = map_file(path);
  if (!starts_like_zip(file.bytes) && !ends_like_zip(file.bytes))
    throw Error("{}: not an APK, AAB or AAR", path);
  try {
    ZipArchive archive = read_zip(file);
    for (const ZipEntry& entry : archive.entries) {
      if (!entry.damage.empty()) throw Error("{}: {}", entry.name, entry.damage);
      if ((entry.flags & zip::encrypted_flag) != 0) throw Error("{} is encrypted", entry.name);
      if (entry.method != zip::stored && entry.method != zip::deflated) {
        throw Error("{} uses a compression method that Android cannot read", entry.name);
      }
    }
    return archive;
  } catch (const Error& error) {
    throw Error("{}: {}", path, error.what());
  }
}

std::vector<ZipCopy> plan_entries(const ZipArchive& archive, const RepackRequest& request,
                                  RepackResult& result) {
  const auto replacements = match_replacements(archive, request.replacements, result.warnings);
  std::vector<std::string> inputs = {request.package};
  if (request.key) inputs.push_back(request.key->keystore);
  for (const auto& [name, file] : replacements) inputs.push_back(file);
  refuse_to_overwrite(request.output, inputs);

  result.signature_dropped = std::ranges::count(archive.overhead, "signing-block", &Overhead::kind) != 0;
  std::vector<ZipCopy> copies;
  for (const ZipEntry& entry : archive.entries) {
    if (is_signature_entry(archive, result.kind, entry.name)) {
      result.signature_dropped = true;
      continue;
    }
    ZipCopy& copy = copies.emplace_back(ZipCopy{&entry});
    if (const auto found = replacements.find(entry.name); found != replacements.end()) {
      copy.new_content = map_file(found->second);
      result.replaced.push_back({entry.name, entry.bytes, copy.new_content->bytes.size()});
    }
  }
  return copies;
}

void check_package(const RepackRequest& request, const fs::path& repacked, Workers& workers,
                   RepackResult& result) {
  const auto inventory_of = [&](const std::string& path) {
    return analyze({.inputs = {path}, .download_sizes = false, .limits = request.limits}, workers);
  };
  const RepackFaults faults = compare_packages(inventory_of(request.package), inventory_of(repacked));
  result.warnings.insert(result.warnings.end(), faults.doubtful.begin(), faults.doubtful.end());
  for (const std::string& fault : faults.fatal) {
    if (request.force) {
      result.warnings.push_back(fault);
    } else {
      result.failures.push_back(fault + " (--force writes the package anyway)");
    }
  }
}

void check_alignment(const Blob& signed_apk, RepackResult& result) {
  const ZipArchive archive = read_zip(signed_apk);
  for (const ZipEntry& entry : archive.entries) {
    if (entry.data_offset % alignment_of(archive, entry) != 0) {
      result.failures.push_back(fmt::format("this apksigner left {} unaligned: use a newer one", entry.name));
    }
  }
}

}  // namespace

RepackResult repack(const RepackRequest& request, Workers& workers) {
  const ZipArchive archive = open_package(request.package);
  RepackResult result{.kind = package_kind(archive), .old_bytes = archive.file.bytes.size()};
  const fs::path signer = request.key ? find_signer(result.kind, *request.key) : fs::path();
  const std::vector<ZipCopy> copies = plan_entries(archive, request, result);

  const TemporaryDirectory scratch;
  const fs::path unsigned_package = scratch.path() / ("unsigned." + result.kind);
  write_zip(archive, copies, unsigned_package);
  check_package(request, unsigned_package, workers, result);
  if (!result.failures.empty()) return result;

  const fs::path finished = request.key ? scratch.path() / ("signed." + result.kind) : unsigned_package;
  if (request.key) {
    if (auto complaint = sign_package(signer, *request.key, unsigned_package, finished)) {
      result.failures.push_back(std::move(*complaint));
      return result;
    }
    result.is_signed = true;
  }
  const Blob package = map_file(finished);
  if (result.is_signed && result.kind == "apk") check_alignment(package, result);
  if (!result.failures.empty()) return result;
  write_file(request.output, package.bytes);
  result.new_bytes = package.bytes.size();
  return result;
}

}  // namespace tare
