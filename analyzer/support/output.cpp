#include "analyzer/support/output.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <set>
#include <system_error>

#include "analyzer/support/error.h"
#include "analyzer/support/mapped_file.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view file_list_name = ".tare-files";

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
  errno = 0;
  std::ofstream stream(path, std::ios::binary);
  stream << as_text(bytes);
  stream.close();
  if (!stream) check({errno != 0 ? errno : EIO, std::generic_category()}, name);
}

void make_executable(const fs::path& path) {
  fs::permissions(path, fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec,
                  fs::perm_options::add);
}

std::error_code move_into_place(const fs::path& from, const fs::path& to) {
  std::error_code error;
  fs::create_directories(to.parent_path(), error);
  if (!error) fs::rename(from, to, error);
  return error;
}

std::set<std::string> files_under(const fs::path& folder) {
  std::set<std::string> names;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_directory() && !entry.is_symlink()) continue;
    names.insert(printable(entry.path().lexically_relative(folder).string()));
  }
  names.erase(std::string(file_list_name));
  return names;
}

// Such a folder could be moved aside, but then not removed.
void refuse_read_only(const fs::path& folder) {
  if (::access(folder.c_str(), W_OK) != 0) check({errno, std::generic_category()}, folder);
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (entry.is_directory() && !entry.is_symlink()) refuse_read_only(entry);
  }
}

void refuse_foreign_directory(const fs::path& folder) {
  if (!fs::exists(folder)) return;
  if (!fs::is_directory(folder)) throw Error("{}: is a file, and the output is a folder", folder.string());
  if (folder == fs::current_path())
    throw Error("{}: is the current folder; name a new one for the output", folder.string());
  if (!fs::is_empty(folder)) {
    if (!fs::exists(folder / file_list_name))
      throw Error("{}: holds files that tare did not write; name a new folder", folder.string());
    std::set<std::string> foreign = files_under(folder);
    const Blob list = map_file(folder / file_list_name);
    for (const std::string_view name : split(as_text(list.bytes), '\n')) foreign.erase(std::string(name));
    if (!foreign.empty()) {
      throw Error("{}: holds {}, which tare did not write; name a new folder", folder.string(),
                  *foreign.begin());
    }
  }
  refuse_read_only(folder);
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

void write_file(const fs::path& path, Bytes bytes, bool executable) {
  std::error_code absent;
  const fs::file_status old = fs::status(path, absent);
  if (fs::is_other(old)) return write_in_place(path, bytes, path);
  if (fs::is_directory(old)) throw Error("{}: is a folder, and the output is a file", path.string());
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

OutputDirectory::OutputDirectory(const fs::path& destination, const std::vector<std::string>& inputs)
    : name_(destination), destination_(resolved(destination)), staging_(name_near(destination_)) {
  refuse_to_overwrite(destination, inputs);
  refuse_foreign_directory(destination_);
  const auto lock = lock_scratch();
  std::error_code error;
  fs::create_directory(path(), error);
  check(error, name_);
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
  write(file_list_name, as_bytes(join(files_under(path()), "\n") + "\n"));
  refuse_foreign_directory(destination_);  // again: a long job may lie between construction and now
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
