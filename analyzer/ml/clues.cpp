#include "analyzer/ml/clues.h"

#include <algorithm>

#include "analyzer/ml/runtime.h"
#include "analyzer/support/pattern.h"
#include "analyzer/support/sorted_set.h"

namespace tare {
namespace {

bool starts_with_any(std::string_view name, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
}

// Calls `visit` with the address of each occurrence, until it returns false.
template <typename Visit>
void search_constants(const Image& image, std::string_view text, Visit visit) {
  for (const Section& section : image.sections) {
    // With no section headers or unwind table, constants cannot be told from the code that they sit beside.
    const bool may_hold_constants =
        section.role == SectionRole::code && section.name.starts_with('[') && image.unwind_records.empty();
    if ((section.role != SectionRole::data && !may_hold_constants) || section.variable) continue;
    const Bytes bytes = image.bytes_of(section);
    for (size_t offset = 0; (offset = find_in(as_text(bytes), text, offset)) != std::string_view::npos;
         ++offset) {
      if (!visit(section.address + offset)) return;
    }
  }
}

}  // namespace

bool has_text(const Image& image, std::initializer_list<std::string_view> texts) {
  return std::ranges::any_of(texts, [&](std::string_view text) {
    bool is_missing = true;
    search_constants(image, text, [&](uint64_t) { return is_missing = false; });
    return !is_missing;
  });
}

std::vector<uint64_t> find_text(const Image& image, std::string_view text) {
  std::vector<uint64_t> addresses;
  search_constants(image, text, [&](uint64_t address) { return addresses.push_back(address), true; });
  return addresses;
}

bool has_export_starting(const Image& image, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(image.dynamic_symbols, [&](const Symbol& symbol) {
    return symbol.exported && starts_with_any(symbol.name, prefixes);
  });
}

bool has_foreign_export(const Image& image, bool (*is_own)(std::string_view name)) {
  // A build with no export list shows all that it was linked from, C libraries too. Only JNI tells then.
  const bool exports_everything = std::ranges::any_of(known_runtimes(), [&](const Runtime* runtime) {
    return !runtime->cxx_prefix.empty() && has_export_starting(image, {runtime->cxx_prefix});
  });
  return std::ranges::any_of(image.dynamic_symbols, [&](const Symbol& symbol) {
    const Segment* segment = symbol.exported ? image.segment_at(symbol.address) : nullptr;
    if (segment == nullptr || !segment->executable || is_own(symbol.name)) return false;
    return symbol.name.starts_with("Java_") ||
           (!exports_everything && !starts_with_any(symbol.name, {"_", "JNI_On"}));
  });
}

bool is_version(std::string_view text) {
  for (int part = 0; part < 3; ++part) {
    const size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
    if (digits == 0 || (part < 2 && !text.substr(digits).starts_with('.'))) return false;
    text.remove_prefix(part < 2 ? digits + 1 : digits);
  }
  const auto is_label = [](unsigned char c) {
    return c < 0x80 && (std::isalnum(c) != 0 || c == '-' || c == '+' || c == '.');
  };
  return text.empty() ||
         ((text[0] == '-' || text[0] == '+') && text.size() < 32 && std::ranges::all_of(text, is_label));
}

std::optional<std::string> version_near(const Program& program, std::vector<uint32_t> atoms) {
  constexpr int most_references = 6;
  for (int distance = 0; distance <= most_references; ++distance) {
    std::vector<uint32_t> next;
    for (const uint32_t atom : atoms) {
      if (program.section_of(atom).role == SectionRole::data) {
        const std::string_view text = c_string_at(program.image->bytes_at(program.address_of(atom)), 0);
        if (is_version(text)) return std::string(text);
      }
      next.insert(next.end(), program.uses[atom].begin(), program.uses[atom].end());
    }
    atoms = sorted_set(std::move(next));
  }
  return std::nullopt;
}

std::vector<uint32_t> users_of_text(const Program& program, std::string_view text) {
  std::vector<bool> holds_it(program.atoms.size());
  for (const uint64_t address : find_text(*program.image, text)) {
    if (const uint32_t string = program.atom_at(address); string != no_atom) holds_it[string] = true;
  }
  std::vector<uint32_t> users;
  for (uint32_t atom = 0; atom < program.atoms.size(); ++atom) {
    if (std::ranges::any_of(program.uses[atom], [&](uint32_t used) { return holds_it[used]; }))
      users.push_back(atom);
  }
  return users;
}

std::vector<uint32_t> exports_ending(const Program& program,
                                     std::initializer_list<std::string_view> suffixes) {
  return exported_atoms(program, [&](std::string_view name) {
    return std::ranges::any_of(suffixes, [&](std::string_view suffix) { return name.ends_with(suffix); });
  });
}

}  // namespace tare
