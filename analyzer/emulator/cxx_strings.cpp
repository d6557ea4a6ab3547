#include "analyzer/emulator/cxx_strings.h"

namespace tare {

uint64_t size_of_string(const Memory& memory, StringLayout layout) {
  const uint64_t word = memory.pointer_size();
  return layout == StringLayout::libcxx ? 3 * word : layout == StringLayout::libstdcxx ? 2 * word + 16 : word;
}

std::optional<std::string> read_string(Memory& memory, StringLayout layout, uint64_t address) {
  const uint64_t word = memory.pointer_size();
  std::optional<uint64_t> text = memory.pointer_at(address);
  std::optional<uint64_t> size = memory.pointer_at(address + word);
  if (layout == StringLayout::copy_on_write) {
    size = text ? memory.pointer_at(*text - 3 * word) : std::nullopt;
  } else if (layout == StringLayout::libcxx) {
    const auto first_byte = memory.read(address, 1).number();
    if (!first_byte) return std::nullopt;
    const bool is_long = *first_byte % 2 != 0;
    if (!is_long && *first_byte / 2 > 3 * word - 2) return std::nullopt;
    text = is_long ? memory.pointer_at(address + 2 * word) : address + 1;
    if (!is_long) size = *first_byte / 2;
  }
  if (!text || !size || *text == 0 || memory.read(*text + *size, 1).number() != 0) return std::nullopt;
  return memory.text_at(*text, *size);
}

void write_string(Memory& memory, StringLayout layout, uint64_t address, std::string_view text) {
  const uint64_t word = memory.pointer_size();
  const auto write_words = [&](uint64_t at, std::initializer_list<uint64_t> words) {
    for (const uint64_t value : words) memory.write(at, word, Value::of(value)), at += word;
  };
  const uint64_t capacity = (text.size() + 32) / 16 * 16;
  const uint64_t block = memory.allocate(3 * word + capacity);
  const uint64_t characters = block + 3 * word;
  for (size_t i = 0; i <= text.size(); ++i) {
    memory.write(characters + i, 1, Value::of(i < text.size() ? text[i] : 0));
  }
  switch (layout) {
    case StringLayout::libcxx: return write_words(address, {capacity | 1, text.size(), characters});
    case StringLayout::libstdcxx: return write_words(address, {characters, text.size(), capacity - 1});
    case StringLayout::copy_on_write:
      write_words(block, {text.size(), capacity - 1, 0});
      return write_words(address, {characters});
  }
}

}  // namespace tare
