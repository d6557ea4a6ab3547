#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "advisor/needs/neighbours.h"
#include "advisor/rules/app_rules.h"
#include "analyzer/elf/demangle.h"
#include "analyzer/program/mark.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

using Names = std::set<std::string_view>;

// Java, Dart and dlsym find C names with no import to show for it, so only C++ names are ever needless. If
// the library's users are not in the inputs, only those of the standard library are.
constexpr std::string_view any_cxx_name[] = {"_Z"};
constexpr std::string_view standard_names[] = {"_ZNSt", "_ZNKSt", "_ZSt", "_ZN10__cxxabiv1",
                                               "_ZNK10__cxxabiv1"};

// C++ names in a library's constants, which it may pass to dlsym.
Names names_in_strings(const Image& image) {
  Names names;
  for (const Section& section : image.sections) {
    if (section.role != SectionRole::data) continue;
    const Bytes bytes = image.bytes_of(section);
    const std::string_view text = as_text(bytes);
    for (size_t at = text.find("_Z"); at != std::string_view::npos;) {
      const std::string_view name = c_string_at(bytes, at);
      names.insert(name);
      at = text.find("_Z", at + name.size());
    }
  }
  return names;
}

// Whether another library may bind to this export: it asks for it, or has a variable that the loader merges
// with it.
bool is_wanted(const AppRuleInput& input, const AppLibrary& own, const Symbol& symbol,
               const Names& looked_up) {
  const Segment* segment = own.image().segment_at(symbol.address);
  const bool is_variable = segment == nullptr || segment->writable;
  return looked_up.contains(symbol.name) ||
         std::ranges::any_of(input.libraries, [&](const AppLibrary& other) {
           if (other.index == own.index || other.library->abi != own.library->abi) return false;
           return imports(*other.library, symbol.name) ||
                  (is_variable && std::ranges::binary_search(other.library->exports, symbol.name));
         });
}

// The code and data that only the needless exports keep.
Claim unreachable_code(const AppRuleInput& input, const AppLibrary& each, const Names& needless) {
  if (!can_scan(each.image().cpu)) return {};
  const std::shared_ptr<const Program> program = program_of(each, input.workers);
  const std::vector<uint32_t> needed =
      exported_atoms(*program, [&](std::string_view name) { return !needless.contains(name); });
  std::vector<uint32_t> atoms = mark(*program, drop_exports_but(*program, needed), Goal::predict_rebuild)
                                    .beyond(exported_atoms(*program));
  std::ranges::sort(atoms);
  std::erase_if(atoms, [&](uint32_t atom) {
    const std::string& section = program->section_of(atom).name;
    return section == ".dynsym" || section == ".dynstr";  // table_rows() counts these
  });
  return claim_on_atoms(each, *program, atoms, input.workers);
}

// Each export has a row in the symbol, version and hash tables, and its name.
Claim table_rows(const AppRuleInput& input, const AppLibrary& each, const Names& needless) {
  const Image& image = each.image();
  Claim claim{each.index, Claim::Part::exports};
  for (const Section& section : image.sections) {
    uint64_t bytes = 0;
    if (section.name == ".dynstr") {
      for (const std::string_view name : needless) bytes += name.size() + 1;
    } else if (section.name == ".dynsym" || section.name == ".gnu.version" ||
               section.name.ends_with(".hash")) {
      bytes = section.file_size * needless.size() / image.dynamic_symbols.size();
    }
    if (bytes == 0 || section.file_size == 0) continue;
    bytes = std::min(bytes, section.file_size);  // names may share their ends
    claim.bytes += bytes;
    claim.download_bytes += download_of({image.bytes_of(section)}, input.workers) * bytes / section.file_size;
  }
  return claim;
}

// An exact name or a global pattern wins over a local pattern, and what matches nothing stays exported.
std::string version_script(const Names& kept, std::span<const std::string_view> prefixes) {
  std::string script = "{\n  global:\n    _ZTI*;\n    _ZTS*;\n";
  for (const std::string_view name : kept) script += fmt::format("    {};\n", name);
  script += "  local:\n";
  for (const std::string_view prefix : prefixes) script += fmt::format("    {}*;\n", prefix);
  return script + "};";
}

bool is_plain_name(std::string_view name) {
  return std::ranges::all_of(name, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '.' || letter == '$';
  });
}

// A library that could not be read may import anything.
bool knows_all_importers(const AppRuleInput& input, const AppLibrary& each) {
  const auto is_neighbour = [&](const AppFile& file) {
    return file.entry->abi == each.entry->abi && file.entry->path.ends_with(".so");
  };
  return input.app.is_whole() && std::ranges::count_if(input.files, is_neighbour) ==
                                     std::ranges::count_if(input.libraries, is_neighbour);
}

}  // namespace

std::vector<Finding> needless_exports(const AppRuleInput& input) {
  constexpr size_t worth_telling = 100;
  Names looked_up;
  for (const AppLibrary& each : input.libraries) {
    if (input.app.is_whole()) looked_up.merge(names_in_strings(each.image()));
  }
  return for_each_library(input, [&](const AppLibrary& each) -> std::optional<Finding> {
    if (!each.is_loaded() || each.is_shared_cxx_runtime() || each.library->exports.size() < worth_telling)
      return std::nullopt;
    const bool is_whole = knows_all_importers(input, each);
    const std::span<const std::string_view> prefixes =
        is_whole ? std::span<const std::string_view>(any_cxx_name) : standard_names;
    Names needless;
    Names kept;
    for (const Symbol& symbol : each.image().dynamic_symbols) {
      // Exceptions and dynamic_cast compare type information by address.
      const auto matches = [&](std::string_view prefix) { return symbol.name.starts_with(prefix); };
      if (!symbol.exported || std::ranges::none_of(prefixes, matches) || matches("_ZTI") || matches("_ZTS"))
        continue;
      if (!is_plain_name(symbol.name)) return std::nullopt;
      (is_wanted(input, each, symbol, looked_up) ? kept : needless).insert(symbol.name);
    }
    if (needless.size() < worth_telling) return std::nullopt;

    const Claim tables = table_rows(input, each, needless);
    const Claim code = unreachable_code(input, each, needless);
    const Claim both{each.index, Claim::Part::code, tables.bytes + code.bytes,
                     tables.download_bytes + code.download_bytes};
    return Finding{
        .rule = "needless-exports",
        .severity = severity_of_waste(both.bytes),
        .message = is_whole ? fmt::format("It exports {} that nothing in the app imports",
                                          count_of(needless.size(), "C++ symbol"))
                            : fmt::format("It exports {} of the C++ standard library",
                                          count_of(needless.size(), "symbol")),
        .fix =
            "If you build it, save the version script as exports.map, and link with "
            "-Wl,--version-script=exports.map "
            "-Wl,--gc-sections. Keep any name that a downloaded library or Java code looks up.",
        .evidence = {fmt::format("{} of {}, such as {}", with_commas(needless.size()),
                                 count_of(each.library->exports.size(), "export"),
                                 demangle(*std::ranges::min_element(needless, {}, &std::string_view::size))),
                     fmt::format("their names and table rows: {}", human_size(tables.bytes)),
                     fmt::format("code and data that only they keep: {}, predicted", human_size(code.bytes))},
        .snippet = version_script(kept, prefixes),
        .claims = {code.bytes == 0 ? tables : both},
        .is_conditional = true,
        .snippet_place = "exports.map"};
  });
}

}  // namespace tare
