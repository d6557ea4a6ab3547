#include "analyzer/support/mapped_file.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>

#include <tuple>
#include "analyzer/support/error.h"
#include "analyzer/support/host.h"
#include "analyzer/support/scratch.h"

namespace tare {

Blob map_file(const std::filesystem::path& path) {
  namespace files = llvm::sys::fs;
  const std::string name = path.string();
  const auto check = [&](std::error_code error) {
    if (error == std::errc::not_enough_memory) throw std::bad_alloc();
    if (error) throw Error("{}: {}", name, error.message());
  };
  llvm::Expected<files::file_t> file = files::openNativeFileForRead(name);
  check(llvm::errorToErrorCode(file.takeError()));
  const auto closer = llvm::make_scope_exit([&] { std::ignore = files::closeFile(*file); });
  files::file_status status;
  check(files::status(*file, status));
  if (status.type() == files::file_type::character_file || status.type() == files::file_type::block_file)
    throw Error("{}: is a device", name);

  // Windows cannot remove a file that is mapped. LLVM reads one that it is told may change.
  const bool must_copy = host_system == HostSystem::windows && is_scratch(path);
  constexpr uint64_t unknown_size = UINT64_MAX;
  auto buffer = llvm::MemoryBuffer::getOpenFile(*file, name, unknown_size, must_copy, must_copy);
  check(buffer.getError());
  const Bytes bytes = as_bytes((*buffer)->getBuffer());
  return {std::shared_ptr<llvm::MemoryBuffer>(std::move(*buffer)), bytes};
}

}  // namespace tare
