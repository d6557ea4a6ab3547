#include "analyzer/elf/decompress.h"

#include <libdeflate.h>
#include <llvm/BinaryFormat/ELF.h>
#include <lzma.h>
#include <zstd.h>

#include <memory>

#include "analyzer/support/error.h"

namespace tare {
namespace {

namespace elf = llvm::ELF;

// Deflate cannot pass this ratio, and debug information comes nowhere near it in the other formats.
uint64_t most_unpacked(Bytes packed) {
  return 1032 * (packed.size() + 1024);
}

Blob decompress(uint32_t method, Bytes packed, uint64_t size) {
  if (method != elf::ELFCOMPRESS_ZLIB && method != elf::ELFCOMPRESS_ZSTD)
    throw Error("it is compressed by an unknown method, {}", method);
  if (size > most_unpacked(packed)) throw Error("its {} bytes claim to unpack to {}", packed.size(), size);
  std::vector<uint8_t> bytes(size);
  bool is_whole = false;
  if (method == elf::ELFCOMPRESS_ZSTD) {
    const std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> state(allocated(ZSTD_createDCtx()),
                                                                   ZSTD_freeDCtx);
    is_whole = ZSTD_decompressDCtx(state.get(), bytes.data(), size, packed.data(), packed.size()) == size;
  } else {
    const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> state(
        allocated(libdeflate_alloc_decompressor()), libdeflate_free_decompressor);
    is_whole = libdeflate_zlib_decompress(state.get(), packed.data(), packed.size(), bytes.data(), size,
                                          nullptr) == LIBDEFLATE_SUCCESS;
  }
  if (!is_whole) throw Error("its compressed data is damaged");
  return make_blob(std::move(bytes));
}

template <typename Header>
Blob decompress_after(Bytes bytes) {
  const auto header = load<Header>(bytes, 0);
  return decompress(header.ch_type, bytes.subspan(sizeof header), header.ch_size);
}

// GNU's older form: "ZLIB", and the size with its highest byte first.
Blob decompress_gnu(Bytes bytes) {
  Reader reader(bytes);
  if (as_text(reader.read_bytes(4)) != "ZLIB") throw Error("it does not start with ZLIB");
  uint64_t size = 0;
  for (const uint8_t byte : reader.read_bytes(8)) size = size << 8 | byte;
  return decompress(elf::ELFCOMPRESS_ZLIB, bytes.subspan(reader.position()), size);
}

}  // namespace

Blob read_debug_section(const Image& image, std::string_view name) {
  for (const Section& section : image.sections) {
    if (!section.name.ends_with(name) || section.file_size == 0) continue;
    const std::string_view prefix =
        std::string_view(section.name).substr(0, section.name.size() - name.size());
    const Bytes bytes = image.bytes_of(section);
    try {
      if (prefix == ".z") return decompress_gnu(bytes);
      if (prefix != ".") continue;
      if (!section.is_compressed) return {image.file.owner, bytes};
      return image.pointer_size == 8 ? decompress_after<elf::Elf64_Chdr>(bytes)
                                     : decompress_after<elf::Elf32_Chdr>(bytes);
    } catch (const Error& error) {
      throw Error("{}: {}", section.name, error.what());
    }
  }
  return {};
}

Blob decompress_xz(Bytes packed) {
  for (uint64_t room = 8 * packed.size() + 4096; room <= most_unpacked(packed); room *= 4) {
    std::vector<uint8_t> bytes(room);
    uint64_t most_memory = 256 << 20;
    size_t read = 0;
    size_t written = 0;
    const lzma_ret result = lzma_stream_buffer_decode(&most_memory, 0, nullptr, packed.data(), &read,
                                                      packed.size(), bytes.data(), &written, bytes.size());
    if (result == LZMA_BUF_ERROR) continue;
    if (result == LZMA_MEM_ERROR) throw std::bad_alloc();
    if (result != LZMA_OK) break;
    bytes.resize(written);
    return make_blob(std::move(bytes));
  }
  throw Error("its XZ data is damaged");
}

}  // namespace tare
