#include "analyzer/output/output.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/raw_ostream.h>

#include <algorithm>
#include <system_error>

#include "analyzer/output/file_kind.h"
#include "analyzer/support/error.h"
#include "analyzer/support/mapped_file.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

namespace fs = std::filesystem;

void check(const std::error_code& error, const fs::path& path) {
  if (error) throw Error("{}: {}", path.string(), error.message());
}

// Absolute, with links followed and no trailing slash.
fs::path resolved(const fs::path& path) {
  if (path.empty()) throw Error("a path is empty");
  std::error_code error;
  const fs::path result = fs::weakly_canonical(fs::absolute(path), error);
  check(error, path);
  return result.has_filename() ? result : result.parent_path();
}

bool is_within(const fs::path& inner, const fs::path& outer) {
  return std::ranges::mismatch(outer, inner).in1 == outer.end();
}

// In the nearest folder above the destination that exists, so that renaming never crosses a file system.
ScratchPath name_near(const fs::path& destination) {
  fs::path folder = destination.parent_path();
  while (!fs::exists(folder)) folder = folder.parent_path();
  return {folder, ".tare-"};
}

// `name` is for the message: that of a scratch file means nothing to the user.
void write_in_place(const fs::path& path, Bytes bytes, const fs::path& name) {
  int descriptor = 0;
  check(llvm::sys::fs::openFileForWrite(path.string(), descriptor), name);
  llvm::raw_fd_ostream stream(descriptor, /*shouldClose=*/true, /*unbuffered=*/true);
  stream << as_text(bytes);
  stream.close();
  const std::error_code error = stream.error();
  stream.clear_error();
  check(error, name);
}

void make_executable(const fs::path& path) {
  fs::permissions(path, fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec,
                  fs::perm_options::add);
}

std::error_code move_into_place(const fs::path& from, const fs::path& to) {
  std::error_code error;
  fs::create_directories(to.parent_path(), error);
  if (error) return error;
  // On Windows, LLVM cannot move a folder, and the standard library cannot replace a file that is open.
  if (!fs::is_directory(from, error)) return llvm::sys::fs::rename(from.string(), to.string());
  fs::rename(from, to, error);
  return error;
}

void refuse_unwritable(const fs::path& path) {
  check(llvm::sys::fs::access(path.string(), llvm::sys::fs::AccessMode::Write), path);
}

// Such a folder could be moved aside, but then not removed.
void refuse_read_only(const fs::path& folder) {
  refuse_unwritable(folder);
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (entry.is_directory() && !entry.is_symlink()) refuse_read_only(entry);
  }
}

bool records(const FolderRecord& record, const std::string& name, const std::string& hash) {
  const auto found = record.find(name);
  return found != record.end() && found->second == hash;
}

std::string_view description_of(FolderKind kind) {
  return kind == FolderKind::recipe ? "a recipe" : "built libraries";
}

}  // namespace

bool lies_within(const fs::path& inner, const fs::path& outer) {
  return is_within(resolved(inner), resolved(outer));
}

void refuse_to_replace(const fs::path& output, const std::vector<std::string>& inputs) {
  if (output.empty()) return;
  const fs::path target = resolved(output);
  for (const std::string& input : inputs) {
    std::error_code error;
    const fs::path source = fs::canonical(input, error);
    if (error) continue;  // a pipe, say: nothing to lose
    if (is_within(source, target) || fs::equivalent(source, target, error))
      throw Error("{}: writing it would overwrite the input {}", output.string(), input);
  }
}

void refuse_to_overwrite(const fs::path& output, const std::vector<std::string>& inputs) {
  refuse_to_replace(output, inputs);
  const fs::path target = resolved(output);
  for (const std::string& input : inputs) {
    std::error_code error;
    const fs::path source = fs::canonical(input, error);
    if (!error && is_within(target, source))
      throw Error("{}: lies inside the input {}", output.string(), input);
  }
}

void refuse_other_kind(const fs::path& output, std::string_view kind) {
  std::error_code absent;
  if (!fs::is_regular_file(output, absent)) return;
  const Blob old = map_file(output);
  const std::string old_kind = file_kind(output.filename().string(), old.bytes);
  if (old.bytes.empty() || old_kind == kind) return;
  throw Error("{}: is {}, and the output is {}; name another file, or remove this one", output.string(),
              old_kind, kind);
}

void write_file(const fs::path& path, Bytes bytes, bool executable) {
  std::error_code absent;
  const fs::file_status old = fs::status(path, absent);
  if (fs::is_other(old)) return write_in_place(path, bytes, path);
  if (fs::is_directory(old)) throw Error("{}: is a folder, and the output is a file", path.string());
  if (fs::exists(old) && !is_scratch(path)) {
    refuse_other_kind(path, file_kind(path.filename().string(), bytes));
    refuse_unwritable(path);
  }
  const fs::path destination = resolved(path);
  // An interrupt waits for this file: writing would make it again after its removal.
  const auto lock = lock_scratch();
  const ScratchPath staging = name_near(destination);
  write_in_place(staging.path(), bytes, path);
  std::error_code unsupported;  // as on FAT
  if (fs::exists(old)) fs::permissions(staging.path(), old.permissions() & fs::perms::all, unsupported);
  if (executable) make_executable(staging.path());
  check(move_into_place(staging.path(), destination), path);
}

void write_file(const fs::path& path, std::string_view text, bool executable) {
  write_file(path, as_bytes(text), executable);
}

OutputDirectory::OutputDirectory(const fs::path& destination, const std::vector<std::string>& inputs,
                                 FolderKind kind, bool replaces_edits)
    : name_(destination),
      destination_(resolved(destination)),
      kind_(kind),
      replaces_edits_(replaces_edits),
      staging_(name_near(destination_)) {
  refuse_to_overwrite(destination, inputs);
  refuse_to_lose_files(nullptr);
  const auto lock = lock_scratch();
  std::error_code error;
  fs::create_directory(path(), error);
  check(error, name_);
}

// `successor` is what would take the folder's place, once that is known.
void OutputDirectory::refuse_to_lose_files(const FolderRecord* successor) const {
  const std::string name = name_.string();
  if (!fs::exists(destination_)) return;
  if (!fs::is_directory(destination_)) throw Error("{}: is a file, and the output is a folder", name);
  if (destination_ == fs::current_path())
    throw Error("{}: is the current folder; name a new one for the output", name);
  if (fs::is_empty(destination_)) return refuse_unwritable(destination_);
  if (!fs::exists(destination_ / folder_record_name))
    throw Error("{}: holds files that tare did not write; name a new folder", name);
  refuse_read_only(destination_);

  const FolderRecord written = parse_record(as_text(map_file(destination_ / folder_record_name).bytes));
  const FolderKind old_kind = written.contains("recipe.json") ? FolderKind::recipe : FolderKind::libraries;
  if (old_kind != kind_) {
    throw Error("{}: holds {}, and the output is {}; name another folder", name, description_of(old_kind),
                description_of(kind_));
  }
  std::vector<std::string> edited;
  std::vector<std::string> doubtful;
  for (const auto& [file, hash] : survey_folder(destination_)) {
    if (!written.contains(file))
      throw Error("{}: holds {}, which tare did not write; move that out, or name a new folder", name, file);
    if (records(written, file, hash) || (successor != nullptr && records(*successor, file, hash))) continue;
    (records(written, file, "") ? doubtful : edited).push_back(file);
  }
  constexpr size_t most_named = 5;
  if (kind_ == FolderKind::libraries) {
    if (edited.empty()) return;
    throw Error("{}: {} changed after tare wrote it; remove the folder, or name a new one", name,
                join_some(edited, most_named));
  }
  if (replaces_edits_ || successor == nullptr) return;
  if (!edited.empty()) {
    throw Error("{}: your edits to {} would be lost; name a new folder, or pass --force to discard them",
                name, join_some(edited, most_named));
  }
  if (!doubtful.empty()) {
    throw Error(
        "{}: an older tare wrote it, so any edits to {} cannot be told and would be lost; name a new folder, "
        "or pass --force to replace them",
        name, join_some(doubtful, most_named));
  }
}

void OutputDirectory::write(const fs::path& relative, Bytes bytes, bool executable) const {
  const fs::path file = (path() / relative).lexically_normal();
  if (!is_within(file, path())) throw Error("{}: leads outside the output folder", relative.string());
  const auto lock = lock_scratch();
  std::error_code error;
  fs::create_directories(file.parent_path(), error);
  check(error, name_ / relative);
  write_in_place(file, bytes, name_ / relative);
  if (executable) make_executable(file);
}

void OutputDirectory::commit() {
  const auto lock = lock_scratch();
  const FolderRecord record = survey_folder(path());
  write(folder_record_name, as_bytes(record_text(record)));
  refuse_to_lose_files(&record);  // again: a long job may lie between construction and now
  const ScratchPath previous = name_near(destination_);
  std::error_code error;
  if (fs::exists(destination_)) fs::rename(destination_, previous.path(), error);
  check(error, name_);
  error = move_into_place(path(), destination_);
  std::error_code ignored;
  if (error) fs::rename(previous.path(), destination_, ignored);
  check(error, name_);
}

}  // namespace tare
