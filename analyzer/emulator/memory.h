#pragma once

#include <array>
#include <cstring>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "analyzer/elf/image.h"
#include "analyzer/emulator/value.h"

namespace tare {

// The interpreter's address space: the library as the loader would leave it, a stack and a heap. Pages are
// private copies made on first use, and whatever has not been written or loaded is unknown.
class Memory {
 public:
  struct Block {
    uint64_t address;
    uint64_t size;
  };

  explicit Memory(const Image& image);

  unsigned pointer_size() const { return image_.pointer_size; }

  [[gnu::always_inline]] Value read(uint64_t address, unsigned width) {
    const uint64_t offset = address % page_size;
    return offset + 8 <= page_size ? page_of(address).word_at(offset).narrowed(width)
                                   : read_bytewise(address, width);
  }
  [[gnu::always_inline]] void write(uint64_t address, unsigned width, Value value) {
    const uint64_t offset = address % page_size;
    if (offset + 8 > page_size) return write_bytewise(address, width, value);
    Page& page = page_of(address);
    page.set_word(offset, width >= 8 ? value : page.word_at(offset).with_low_bytes(width, value));
  }
  void copy(uint64_t to, uint64_t from, uint64_t size);
  void fill(uint64_t to, uint64_t size, Value byte);

  // Each gives nothing unless every bit is known.
  std::optional<uint64_t> pointer_at(uint64_t address) { return read(address, pointer_size()).number(); }
  std::optional<std::string> text_at(uint64_t address, uint64_t size);
  std::optional<std::string> c_string_at(uint64_t address);

  // Blocks are never reused, so a freed one can still be read. Gives 0 for an absurd size.
  uint64_t allocate(uint64_t size);
  const std::vector<Block>& blocks() const { return blocks_; }
  const Block* block_containing(uint64_t address) const;

  // Forgets the stack, and returns the stack pointer to start with.
  uint64_t fresh_stack();
  // A zeroed area to stand in for thread-local storage.
  uint64_t thread_area() const;
  // The import whose made-up address this is, if any.
  const Symbol* import_at(uint64_t address) const;

  bool is_on_stack(uint64_t address) const;
  // The library's variables that differ from their state after loading, by whole words and in order.
  std::vector<uint64_t> changed_variables() const;

  // Back to the state after loading.
  void reset();

 private:
  static constexpr uint64_t page_size = 4096;

  struct Page {
    std::array<uint8_t, page_size> bits{};
    std::array<uint8_t, page_size> known{};

    Value word_at(uint64_t offset) const {
      Value value;
      std::memcpy(&value.bits, &bits[offset], 8);
      std::memcpy(&value.known, &known[offset], 8);
      return value;
    }
    void set_word(uint64_t offset, Value value) {
      std::memcpy(&bits[offset], &value.bits, 8);
      std::memcpy(&known[offset], &value.known, 8);
    }
  };
  struct RecentPage {
    uint64_t number = UINT64_MAX;
    Page* page = nullptr;
  };

  RecentPage& recent_page(uint64_t number) { return recent_[(number ^ number >> 12) % recent_.size()]; }
  Page& page_of(uint64_t address) {
    const RecentPage& recent = recent_page(address / page_size);
    return recent.number == address / page_size ? *recent.page : find_page(address / page_size);
  }
  Page& find_page(uint64_t number);
  Value read_bytewise(uint64_t address, unsigned width);
  void write_bytewise(uint64_t address, unsigned width, Value value);
  void load_page(uint64_t start, Page& page) const;

  const Image& image_;
  std::unordered_map<uint64_t, std::unique_ptr<Page>> pages_;
  std::array<RecentPage, 512> recent_;
  Page overflow_;
  std::vector<Block> blocks_;
};

}  // namespace tare
