#include "analyzer/emulator/memory.h"

#include <algorithm>
#include <cstring>

namespace tare {
namespace {

// The library is loaded at 0, and the rest lies above any real one's end.
constexpr uint64_t heap_start = 0x8000'0000;
constexpr uint64_t heap_end = 0xc000'0000;
constexpr uint64_t stack_top = 0xd000'0000;
constexpr uint64_t thread_area_start = 0xdfff'0000;
constexpr uint64_t imports_start = 0xe000'0000;
constexpr uint64_t imports_end = 0xf000'0000;
constexpr uint64_t import_spacing = 256;

constexpr uint64_t forgotten_stack_bytes = 32 << 10;
constexpr uint64_t largest_block = 1 << 20;
constexpr uint64_t longest_text = 4096;
constexpr size_t most_pages = 16384;

}  // namespace

Memory::Memory(const Image& image) : image_(image) {}

void Memory::load_page(uint64_t start, Page& page) const {
  // Imported variables, such as the stack canary, read as zero.
  if (start >= thread_area_start && start < imports_end) page.known.fill(0xff);
  for (const Segment& segment : image_.segments) {
    const uint64_t from = std::max(start, segment.address);
    if (from - start >= page_size || from - segment.address >= segment.memory_size) continue;
    const uint64_t size =
        std::min(page_size - (from - start), segment.memory_size - (from - segment.address));
    const Bytes bytes = image_.bytes_at(from);
    std::copy_n(bytes.begin(), std::min<uint64_t>(size, bytes.size()), page.bits.begin() + (from - start));
    std::fill_n(page.known.begin() + (from - start), size, 0xff);
  }
  auto relocation = std::ranges::lower_bound(image_.relocations, start, {}, &Relocation::address);
  for (; relocation != image_.relocations.end(); ++relocation) {
    if (relocation->address - start > page_size - pointer_size()) break;
    const uint64_t target = relocation->target.value_or(imports_start + relocation->symbol * import_spacing);
    std::memcpy(&page.bits[relocation->address - start], &target, pointer_size());
  }
}

Memory::Page& Memory::find_page(uint64_t number) {
  auto found = pages_.find(number);
  if (found == pages_.end()) {
    // Code that strays this far gets memory that forgets every write.
    if (pages_.size() >= most_pages) return overflow_ = Page{};
    found = pages_.emplace(number, std::make_unique<Page>()).first;
    load_page(number * page_size, *found->second);
  }
  recent_page(number) = {number, found->second.get()};
  return *found->second;
}

Value Memory::read_bytewise(uint64_t address, unsigned width) {
  Value value;
  for (unsigned i = 0; i < width; ++i) {
    const Page& page = page_of(address + i);
    value.bits |= uint64_t{page.bits[(address + i) % page_size]} << (8 * i);
    value.known |= uint64_t{page.known[(address + i) % page_size]} << (8 * i);
  }
  return value.narrowed(width);
}

void Memory::write_bytewise(uint64_t address, unsigned width, Value value) {
  for (unsigned i = 0; i < width; ++i) {
    Page& page = page_of(address + i);
    page.bits[(address + i) % page_size] = value.bits >> (8 * i);
    page.known[(address + i) % page_size] = value.known >> (8 * i);
  }
}

void Memory::copy(uint64_t to, uint64_t from, uint64_t size) {
  if (size > largest_block) return;
  const bool backwards = to - from < size;
  for (uint64_t done = 0; done < size; done += 8) {
    const unsigned width = std::min<uint64_t>(8, size - done);
    const uint64_t offset = backwards ? size - done - width : done;
    write(to + offset, width, read(from + offset, width));
  }
}

void Memory::fill(uint64_t to, uint64_t size, Value byte) {
  constexpr uint64_t every_byte = 0x0101'0101'0101'0101;
  const Value word{byte.bits % 256 * every_byte, byte.known % 256 * every_byte};
  for (uint64_t done = 0; size <= largest_block && done < size; done += 8)
    write(to + done, std::min<uint64_t>(8, size - done), word);
}

std::optional<std::string> Memory::text_at(uint64_t address, uint64_t size) {
  if (size > longest_text) return std::nullopt;
  std::string text;
  for (uint64_t i = 0; i < size; ++i) {
    const Value byte = read(address + i, 1);
    if (!byte.is_known()) return std::nullopt;
    text += static_cast<char>(byte.bits);
  }
  return text;
}

std::optional<std::string> Memory::c_string_at(uint64_t address) {
  uint64_t size = 0;
  while (size <= longest_text && read(address + size, 1).bits != 0) ++size;
  return read(address + size, 1).is_known() ? text_at(address, size) : std::nullopt;
}

uint64_t Memory::allocate(uint64_t size) {
  const uint64_t address =
      blocks_.empty() ? heap_start : (blocks_.back().address + blocks_.back().size + 32) / 16 * 16;
  if (size > largest_block || address + size > heap_end) return 0;
  blocks_.push_back({address, size});
  return address;
}

const Memory::Block* Memory::block_containing(uint64_t address) const {
  if (address < heap_start || address >= heap_end) return nullptr;
  const auto after = std::ranges::upper_bound(blocks_, address, {}, &Block::address);
  if (after == blocks_.begin() || address - std::prev(after)->address >= std::prev(after)->size)
    return nullptr;
  return &*std::prev(after);
}

uint64_t Memory::fresh_stack() {
  for (uint64_t address = stack_top - forgotten_stack_bytes; address < stack_top; address += page_size) {
    if (const auto found = pages_.find(address / page_size); found != pages_.end()) *found->second = Page{};
  }
  return stack_top - 256;
}

uint64_t Memory::thread_area() const {
  return (thread_area_start + imports_start) / 2;
}

const Symbol* Memory::import_at(uint64_t address) const {
  const uint64_t index = (address - imports_start) / import_spacing;
  return address >= imports_start && index < image_.dynamic_symbols.size() ? &image_.dynamic_symbols[index]
                                                                           : nullptr;
}

bool Memory::is_on_stack(uint64_t address) const {
  return address >= heap_end && address < stack_top;
}

std::vector<uint64_t> Memory::changed_variables() const {
  std::vector<uint64_t> words;
  for (const auto& [number, page] : pages_) {
    const uint64_t start = number * page_size;
    if (std::ranges::none_of(image_.segments, [&](const Segment& each) {
          return each.writable && start + page_size > each.address && start < each.address + each.memory_size;
        }))
      continue;
    Page loaded;
    load_page(start, loaded);
    if (loaded.bits == page->bits && loaded.known == page->known) continue;
    for (uint64_t at = 0; at < page_size; at += 8) {
      const Value before = loaded.word_at(at), after = page->word_at(at);
      if (before.bits != after.bits || before.known != after.known) words.push_back(start + at);
    }
  }
  std::ranges::sort(words);
  return words;
}

void Memory::reset() {
  pages_.clear();
  recent_.fill({});
  blocks_.clear();
}

}  // namespace tare
