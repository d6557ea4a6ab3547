#include "advisor/why/atom_names.h"

#include <fmt/core.h>

#include <algorithm>

#include "analyzer/elf/demangle.h"

namespace tare {
namespace {

std::optional<uint64_t> pointer_at(const Image& image, uint64_t address) {
  const Relocation* relocation = image.relocation_at(address);
  return relocation == nullptr ? std::nullopt : relocation->target;
}

// Type information has the type's mangled name in its second word.
std::string type_described_at(const Image& image, std::optional<uint64_t> address) {
  const auto name = address ? pointer_at(image, *address + image.pointer_size) : std::nullopt;
  const std::string_view mangled = name ? c_string_at(image.bytes_at(*name), 0) : "";
  if (mangled.size() < 2 || image.relocation_at(*address) == nullptr) return "";
  constexpr std::string_view introduction = "typeinfo name for ";
  const std::string text = demangle("_ZTS" + std::string(mangled));
  return text.starts_with(introduction) ? text.substr(introduction.size()) : "";
}

}  // namespace

const Place* AtomNames::place_of(uint32_t atom) const {
  const Atom& piece = program_.atoms[atom];
  const auto after =
      std::ranges::upper_bound(places_, std::pair(piece.section, piece.start), {},
                               [](const Place& each) { return std::pair(each.section, each.start); });
  if (after == places_.begin()) return nullptr;
  const Place& place = *std::prev(after);
  return place.section == piece.section && piece.start - place.start < std::max<uint64_t>(place.size, 1)
             ? &place
             : nullptr;
}

std::vector<uint32_t> AtomNames::atoms_of(const Place& place) const {
  std::vector<uint32_t> atoms;
  uint32_t atom = program_.atom_at(program_.image->sections[place.section].address + place.start);
  if (atom == no_atom || program_.atoms[atom].section != place.section) return atoms;
  do {
    atoms.push_back(atom++);
  } while (atom < program_.first_atom[place.section + 1] &&
           program_.atoms[atom].start < place.start + place.size);
  return atoms;
}

uint32_t AtomNames::head_of(uint32_t atom) const {
  if (program_.atoms[atom].owner != no_atom) atom = program_.atoms[atom].owner;
  const Place* place = place_of(atom);
  while (place != nullptr && program_.atoms[atom].start > place->start) --atom;
  return atom;
}

bool AtomNames::is_plumbing(uint32_t atom) const {
  const Section& section = program_.section_of(atom);
  return section.role == SectionRole::stubs || section.role == SectionRole::initialisers ||
         section.name.starts_with(".got");
}

std::string AtomNames::describe_data(uint32_t atom) const {
  const Image& image = *program_.image;
  const uint64_t address = program_.address_of(atom);
  if (image.relocation_at(address) == nullptr) {
    const std::string type = type_described_at(image, pointer_at(image, address + image.pointer_size));
    if (!type.empty()) return "vtable for " + type;
  }
  constexpr size_t shortest_text = 4, longest_text = 60;
  const std::string_view text = c_string_at(program_.bytes_of(atom), 0);
  const auto is_plain = [](char c) { return (c >= ' ' && c <= '~') || c == '\n' || c == '\t'; };
  if (text.size() >= shortest_text && image.relocation_at(address) == nullptr &&
      std::ranges::all_of(text, is_plain))
    return fmt::format("\"{}{}\"", text.substr(0, longest_text), text.size() > longest_text ? "..." : "");
  return fmt::format("data at {:#x}", address);
}

Item AtomNames::item_of(uint32_t atom) const {
  const uint64_t address = program_.address_of(atom);
  if (const Place* place = place_of(atom)) {
    return {demangle(place->name), false, program_.section_of(atom).address + place->start,
            place->size != 0 ? place->size : program_.atoms[atom].size};
  }
  const std::string name = is_plumbing(atom)
                               ? fmt::format("{} at {:#x}", program_.section_of(atom).name, address)
                           : program_.is_code(atom) ? fmt::format("function at {:#x}", address)
                                                    : describe_data(atom);
  return {name, true, address, program_.atoms[atom].size};
}

Items AtomNames::largest(const std::map<uint32_t, uint64_t>& bytes, unsigned most_rows) const {
  std::map<uint32_t, uint64_t> by_symbol;
  for (const auto& [atom, size] : bytes) by_symbol[head_of(atom)] += size;
  std::vector<std::pair<uint32_t, uint64_t>> order(by_symbol.begin(), by_symbol.end());
  std::ranges::stable_sort(order, std::greater(), &std::pair<uint32_t, uint64_t>::second);
  Items items{.count = order.size()};
  if (most_rows != 0 && order.size() > most_rows) order.resize(most_rows);
  for (const auto& [atom, size] : order) items.first.emplace_back(item_of(atom)).bytes = size;
  return items;
}

Items AtomNames::largest(std::span<const uint32_t> atoms, unsigned most_rows) const {
  std::map<uint32_t, uint64_t> bytes;
  for (const uint32_t atom : atoms) {
    if (program_.file_size_of(atom) != 0) bytes[atom] = program_.file_size_of(atom);
  }
  return largest(bytes, most_rows);
}

}  // namespace tare
