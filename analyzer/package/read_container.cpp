// Each file fills a result of its own, on whichever thread, and results are joined in the directory's order:
// the report is the same for any number of threads. The largest files start first, so that none is left
// running alone.
#include "analyzer/package/read_container.h"

#include <llvm/Support/xxhash.h>

#include <algorithm>
#include <set>
#include <unordered_map>

#include "analyzer/ml/model_names.h"
#include "analyzer/package/directory.h"
#include "analyzer/package/download_size.h"
#include "analyzer/package/file_type.h"
#include "analyzer/package/layout.h"
#include "analyzer/package/opaque_file.h"
#include "analyzer/package/packed_file.h"
#include "analyzer/package/static_archive.h"
#include "analyzer/package/unpack_budget.h"
#include "analyzer/support/error.h"
#include "analyzer/support/mapped_file.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

// A file inside a container: whatever is wrong with it becomes a diagnostic.
FileFacts read_member(const ReadContext& context, const PendingFile& member) {
  const std::string& path = member.entry.path;
  FileFacts result;
  try {
    const Blob file = member.open();
    result = read_file(context, member, file);
    result.hash = llvm::xxh3_64bits({file.bytes.data(), file.bytes.size()});
    const bool was_expected = is_named_like_library(path) || is_named_like_archive(path) ||
                              (member.entry.category == Category::code && is_named_like_dex(path));
    if (result.kind == InputKind::other && !result.failure && was_expected) {
      result.failure = "it is " + describe_stray_file(file.bytes).value_or("not what its name says");
    }
  } catch (const std::bad_alloc&) {
    throw;  // no fault of the file's, and a report without it would mislead
  } catch (const std::exception& error) {
    result.failure = error.what();
  }
  place_in_archive(result.inside, path);
  if (!result.failure) return result;

  const std::optional<Model> model = result.kind == InputKind::library || !result.inside.models.empty()
                                         ? std::nullopt
                                         : suspected_model(path, member.entry.bytes);
  if (model) result.inside.models.push_back(*model);
  if (!model && !result.hash && member.entry.bytes >= smallest_hidden_model)
    result.inside.clues.push_back({ModelClue::Kind::opaque_file, path});
  const std::string_view cost = model ? "it may hide a model" : "only its size is counted";
  result.inside.diagnostics.push_back({path, fmt::format("not read: {}; {}", *result.failure, cost), true});
  return result;
}

// A container without a manifest, such as a set of split APKs, must suit every package in it.
void merge_sdk_levels(FileFacts& container, const FileFacts& member, bool is_manifest) {
  if (container.has_own_manifest) return;
  container.has_own_manifest = is_manifest;
  SdkLevels& sdk = container.sdk;
  if (is_manifest || (member.sdk.min && (!sdk.min || member.sdk.min < sdk.min))) sdk.min = member.sdk.min;
  if (is_manifest || member.sdk.target > sdk.target) sdk.target = member.sdk.target;
}

// Adds the members to `container`, and returns the download size of each.
std::vector<std::optional<uint64_t>> read_members(const ReadContext& context,
                                                  std::vector<PendingFile> members, FileFacts& container) {
  std::vector<std::pair<uint64_t, size_t>> order(members.size());
  for (size_t i = 0; i < members.size(); ++i) order[i] = {members[i].entry.bytes, i};
  std::ranges::stable_sort(order, std::greater(), &std::pair<uint64_t, size_t>::first);
  std::vector<FileFacts> results(members.size());
  context.workers.for_each(order.size(), [&](size_t turn) {
    const size_t i = order[turn].second;
    results[i] = read_member(context, members[i]);
  });

  std::vector<std::optional<uint64_t>> download_sizes(members.size());
  container.inside.entries.reserve(members.size());
  for (size_t i = 0; i < members.size(); ++i) {
    download_sizes[i] = results[i].download_bytes;
    container.inside.entries.push_back(entry_with_facts(std::move(members[i].entry), results[i]));
    merge_sdk_levels(container, results[i], is_main_manifest(members[i].name));
    results[i].inside.overhead.clear();  // a nested archive's is part of its entry's bytes
    append(container.inside, std::move(results[i].inside));
  }
  return download_sizes;
}

// These let a device's download be told from that of an APK with several ABIs.
void add_shares_of_download(const ReadContext& context, const ZipArchive& archive, int depth,
                            const std::vector<size_t>& indices, std::vector<Entry>& entries) {
  std::vector<Entry*> own;
  std::set<std::string_view> abis;
  for (Entry& entry : entries) {
    if (entry.depth != depth) continue;
    own.push_back(&entry);
    if (!entry.abi.empty()) abis.insert(entry.abi);
  }
  if (abis.size() < 2) return;
  context.workers.for_each(own.size(), [&](size_t i) {
    if (own[i]->abi.empty() || !own[i]->download_bytes) return;
    own[i]->share_of_download =
        share_of_download(archive, archive.entries[indices[i]], *own[i]->download_bytes,
                          context.request.exact, context.workers);
  });
}

}  // namespace

FileFacts read_archive(const ReadContext& context, const PendingFile& self, const ZipArchive& archive) {
  const int depth = self.entry.depth + 1;
  check_nesting(depth, context.request.limits);
  check_entry_count(archive.entries.size(), context.request.limits);
  const std::string prefix = depth == 0 ? "" : member_path(self.entry.path, "");
  FileFacts result{.kind = package_kind(archive)};
  result.type = name_of(result.kind);
  result.inside.overhead = archive.overhead;

  const std::vector<std::optional<uint64_t>> shares = share_budget(archive.entries, self.budget);
  std::vector<PendingFile> members;
  std::vector<size_t> indices;
  members.reserve(archive.entries.size());
  std::unordered_map<std::string_view, int> name_counts(archive.entries.size());
  for (size_t i = 0; i < archive.entries.size(); ++i) {
    const ZipEntry& entry = archive.entries[i];
    if (entry.is_directory()) continue;
    if (++name_counts[entry.name] == 2) {
      result.inside.diagnostics.push_back(
          {prefix + entry.name, "several entries have this name; all are counted, but Android refuses that"});
    }
    const auto open = [&archive, &entry, allowed = shares[i].has_value()] {
      if (!allowed) refuse_to_unpack();
      return unpack(archive, entry);
    };
    const Category category = category_in(result.kind, entry.name);
    Entry row{.path = prefix + entry.name,
              .depth = depth,
              .bytes = entry.bytes,
              .stored_bytes = entry.stored_bytes,
              .category = category == Category::unplaced ? self.entry.category : category,
              .abi = abi_in(result.kind, entry.name),
              .crc32 = entry.crc32,
              .is_compressed = entry.method != zip::stored,
              .data_offset = entry.data_offset};
    members.push_back({std::move(row), entry.name, shares[i].value_or(0), open});
    indices.push_back(i);
  }

  std::vector<std::optional<uint64_t>> download_sizes(archive.entries.size());
  const bool wants_exact = context.request.download_sizes && context.request.exact;
  context.workers.for_each(2, [&](size_t task) {
    if (task == 0 && wants_exact)
      result.download_bytes = download_size(archive.file.bytes, true, context.workers);
    if (task == 0) return;
    const std::vector<std::optional<uint64_t>> sizes = read_members(context, std::move(members), result);
    for (size_t i = 0; i < sizes.size(); ++i) download_sizes[indices[i]] = sizes[i];
  });
  if (context.request.download_sizes && !wants_exact) {
    result.download_bytes = estimate_download_size(archive, download_sizes, context.workers);
  }
  if (result.kind == InputKind::apk)
    add_shares_of_download(context, archive, depth, indices, result.inside.entries);
  return result;
}

// Its own bytes are an entry too, so that the entries sum to its size whether or not they count as unpacked.
FileFacts read_objects(const ReadContext& context, const PendingFile& self, const Blob& file) {
  const int depth = self.entry.depth + 1;
  check_nesting(depth, context.request.limits);
  const auto entry_for = [&](std::string_view name, uint64_t bytes) {
    return Entry{
        .path = fmt::format("{}{}", depth == 0 ? "" : member_path(self.entry.path, ""), name),
        .depth = depth,
        .bytes = bytes,
        .stored_bytes = bytes,
        .category = self.entry.category == Category::unplaced ? Category::native : self.entry.category,
        .abi = self.entry.abi};
  };
  std::vector<PendingFile> members;
  uint64_t own_bytes = file.bytes.size();
  const std::vector<ArchiveMember> objects = read_static_archive(file);
  check_entry_count(objects.size(), context.request.limits);
  for (const ArchiveMember& object : objects) {
    members.push_back({entry_for(object.name, object.file.bytes.size()), object.name,
                       self.budget / objects.size(), [&object] { return object.file; }});
    own_bytes -= object.file.bytes.size();
  }
  FileFacts result{.kind = InputKind::static_archive, .type = "a"};
  read_members(context, std::move(members), result);
  result.inside.entries.push_back(
      entry_with_facts(entry_for(static_archive_overhead, own_bytes), {.type = "a"}));
  return result;
}

Inventory read_packed_file(const ReadContext& context, const PendingFile& self, const Blob& file) {
  const int depth = self.entry.depth + 1;
  check_nesting(depth, context.request.limits);
  AnalysisRequest request = context.request;
  request.download_sizes = request.map_kernels = false;
  uint64_t left_for_nested = self.budget / 2;  // the other half is for its own files
  Inventory inside;
  const auto read = [&](const std::string& name, const Blob& content) {
    const uint64_t bytes = content.bytes.size();
    const Entry entry{.path = member_path(self.entry.path, name), .depth = depth, .bytes = bytes};
    const uint64_t budget = std::min(left_for_nested, 50 * bytes);
    if (starts_like_zip(content.bytes) || starts_like_packed_file(content.bytes)) left_for_nested -= budget;
    append(inside,
           read_member({request, context.workers}, {entry, name, budget, [&] { return content; }}).inside);
  };
  unpack_each(base_name(self.entry.path), file.bytes, self.budget / 2, request.limits, read);
  return inside;
}

FileFacts read_directory(const ReadContext& context, const std::filesystem::path& root, Input& input) {
  FileFacts result{.kind = InputKind::directory};
  std::vector<PendingFile> members;
  for (const ListedFile& file : list_directory(root, result.inside.diagnostics)) {
    input.bytes += file.bytes;
    members.push_back({{.path = file.name, .bytes = file.bytes, .stored_bytes = file.bytes},
                       file.name,
                       unpack_budget(file.bytes, context.request.limits),
                       [path = root / file.name] { return map_file(path); }});
  }
  if (members.empty()) throw Error("the directory holds no files");
  for (const Diagnostic& left_out : result.inside.diagnostics) {
    const ModelName name = parse_model_name(left_out.path);
    if (name.format != nullptr || context.request.expects_models)
      result.inside.models.push_back(unreadable_model({left_out.path}, name.format, 0));
  }
  const std::vector<std::optional<uint64_t>> sizes = read_members(context, std::move(members), result);
  if (std::ranges::all_of(sizes, [](const auto& size) { return size.has_value(); })) {
    result.download_bytes = 0;
    for (const std::optional<uint64_t>& size : sizes) *result.download_bytes += size.value_or(0);
  }
  return result;
}

}  // namespace tare
