#include "analyzer/package/read_input.h"

#include <algorithm>

#include "analyzer/package/file_type.h"
#include "analyzer/package/packed_file.h"
#include "analyzer/package/read_container.h"
#include "analyzer/package/static_archive.h"
#include "analyzer/package/unpack_budget.h"
#include "analyzer/support/error.h"
#include "analyzer/support/mapped_file.h"

namespace tare {
namespace {

FileFacts read_named_file(const ReadContext& context, const Blob& file, Input& input) {
  input.bytes = file.bytes.size();
  const std::optional<std::string> stray = describe_stray_file(file.bytes);
  // A larger one may embed a model, and `tare size` reads a static archive of any size.
  if (stray && file.bytes.size() < 1024 && !is_static_archive(file.bytes) &&
      !starts_like_packed_file(file.bytes))
    throw Error("it is {}", *stray);
  // Its own entries, if any, are at depth 0.
  Entry entry{.path = input.path, .depth = -1, .bytes = input.bytes, .stored_bytes = input.bytes};
  FileFacts result =
      read_file(context, {entry, "", unpack_budget(input.bytes, context.request.limits)}, file);
  if (result.failure) throw Error("{}", *result.failure);

  const Inventory& inside = result.inside;
  const bool is_broken_model =
      result.kind == InputKind::model && std::ranges::none_of(inside.models, &Model::readable);
  if (result.kind == InputKind::other || is_broken_model) {
    if (stray) throw Error("it is {}", *stray);
    if (!inside.diagnostics.empty()) throw Error("{}", inside.diagnostics.front().message);
    throw Error("it is not a package, an ELF library or a model that tare reads");
  }
  if (result.kind == InputKind::model || result.kind == InputKind::library || result.kind == InputKind::dex) {
    entry.depth = 0;
    result.inside.entries.push_back(entry_with_facts(entry, result));
  }
  return result;
}

}  // namespace

Inventory read_input(const std::string& path, const AnalysisRequest& request, Workers& workers) {
  const ReadContext context{request, workers};
  std::error_code ignored;  // map_file() gives the cause
  const bool is_directory = std::filesystem::is_directory(path, ignored);
  const Blob file = is_directory ? Blob{} : map_file(path);
  try {
    Input input{path};
    FileFacts result =
        is_directory ? read_directory(context, path, input) : read_named_file(context, file, input);
    for (Model& model : result.inside.models) model.is_given = result.kind == InputKind::model;
    result.inside.inputs = {
        {path, result.kind, input.bytes, result.download_bytes, result.sdk.min, result.sdk.target}};
    return std::move(result.inside);
  } catch (const Error& error) {
    throw Error("{}: {}", path, error.what());
  }
}

}  // namespace tare
