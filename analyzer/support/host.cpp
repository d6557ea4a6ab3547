#include "analyzer/support/host.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Process.h>

namespace tare {

std::optional<std::string> environment_variable(const char* name) {
  return llvm::sys::Process::GetEnv(name);
}

std::filesystem::path cache_folder() {
  if (const std::string own = environment_variable("TARE_CACHE").value_or(""); !own.empty()) return own;
  llvm::SmallString<128> folder;
  if (host_system != HostSystem::gnu_linux)
    return llvm::sys::path::cache_directory(folder) ? std::filesystem::path(folder.c_str()) / "tare" : "";
  // Where the scripts keep theirs.
  const std::string home = environment_variable("HOME").value_or("");
  return home.empty() ? "" : std::filesystem::path(home) / ".cache/tare";
}

std::filesystem::path own_program() {
  return llvm::sys::fs::getMainExecutable("tare", nullptr);
}

}  // namespace tare
