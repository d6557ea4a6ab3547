#include "analyzer/support/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "analyzer/support/error.h"

namespace tare {
namespace {

[[noreturn]] void fail(const std::filesystem::path& path) {
  if (errno == ENOMEM) throw std::bad_alloc();
  throw Error("{}: {}", path.string(), std::generic_category().message(errno));
}

Blob read_to_end(int descriptor, const std::filesystem::path& path) {
  std::vector<uint8_t> bytes;
  std::array<uint8_t, 1 << 16> buffer{};
  for (;;) {
    const ssize_t count = ::read(descriptor, buffer.data(), buffer.size());
    if (count < 0) fail(path);
    if (count == 0) return make_blob(std::move(bytes));
    bytes.insert(bytes.end(), buffer.begin(), buffer.begin() + count);
  }
}

}  // namespace

Blob map_file(const std::filesystem::path& path) {
  int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) fail(path);
  const std::unique_ptr<int, void (*)(int*)> closer(&descriptor, [](int* open) { ::close(*open); });

  struct stat status{};
  if (::fstat(descriptor, &status) != 0) fail(path);
  if (S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode)) throw Error("{}: is a device", path.string());
  if (!S_ISREG(status.st_mode) || status.st_size == 0) return read_to_end(descriptor, path);

  const auto size = static_cast<size_t>(status.st_size);
  void* address = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (address == MAP_FAILED) fail(path);
  return {std::shared_ptr<void>(address, [size](void* mapping) { ::munmap(mapping, size); }),
          {static_cast<const uint8_t*>(address), size}};
}

}  // namespace tare
