#include "slimmer/repack/stage_package.h"

#include <algorithm>

#include "analyzer/package/layout.h"
#include "analyzer/support/error.h"
#include "analyzer/support/mapped_file.h"
#include "slimmer/repack/write_zip.h"

namespace tare {
namespace {

namespace fs = std::filesystem;

std::vector<ZipCopy> plan_entries(const ZipArchive& archive, const Replacements& replacements,
                                  RepackResult& result) {
  result.signature_dropped = std::ranges::count(archive.overhead, "signing-block", &Overhead::kind) != 0;
  std::vector<ZipCopy> copies;
  for (const ZipEntry& entry : archive.entries) {
    if (is_signature_entry(archive, result.kind, entry.name)) {
      result.signature_dropped = true;
      continue;
    }
    ZipCopy& copy = copies.emplace_back(ZipCopy{&entry});
    if (const auto found = replacements.find(entry.name); found != replacements.end()) {
      copy.new_content = found->second;
      result.replaced.push_back({entry.name, entry.bytes, found->second.bytes.size()});
    }
  }
  return copies;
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

StagedPackage stage_package(const ZipArchive& archive, const Replacements& replacements,
                            const std::optional<SigningKey>& key, const fs::path& folder) {
  RepackResult result{.kind = package_kind(archive), .old_bytes = archive.file.bytes.size()};
  const fs::path signer = key ? find_signer(result.kind, *key) : fs::path();
  const fs::path unsigned_package = folder / fmt::format("unsigned.{}", name_of(result.kind));
  write_zip(archive, plan_entries(archive, replacements, result), unsigned_package);
  if (!key) return {unsigned_package, result};

  const fs::path signed_package = folder / fmt::format("signed.{}", name_of(result.kind));
  if (auto complaint = sign_package(signer, *key, unsigned_package, signed_package)) {
    result.failures.push_back(std::move(*complaint));
  } else {
    result.is_signed = true;
    if (result.kind == InputKind::apk) check_alignment(map_file(signed_package), result);
  }
  return {signed_package, result};
}

}  // namespace tare
