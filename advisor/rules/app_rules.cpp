#include "advisor/rules/app_rules.h"

#include <fmt/core.h>

#include <algorithm>

#include "analyzer/package/download_size.h"
#include "analyzer/package/file_type.h"
#include "analyzer/program/program.h"
#include "analyzer/support/text.h"

namespace tare {

std::string_view AppFile::name() const {
  return std::string_view(entry->path).substr(module->prefix.size());
}

bool AppLibrary::is_loaded() const {
  const bool suits_folder =
      entry->abi == library->abi || (entry->abi == "armeabi" && image().cpu == Cpu::arm);
  return suits_folder && entry->type != linux_binary && image().is_loadable && !image().segments.empty();
}

bool AppLibrary::is_shared_cxx_runtime() const {
  return image().soname == "libc++_shared.so" || image().soname == "libgnustl_shared.so";
}

std::vector<Finding> for_each_library(const AppRuleInput& input,
                                      const std::function<std::optional<Finding>(const AppLibrary&)>& rule) {
  std::vector<std::optional<Finding>> results(input.libraries.size());
  input.workers.for_each(results.size(), [&](size_t i) { results[i] = rule(input.libraries[i]); });
  std::vector<Finding> findings;
  for (size_t i = 0; i < results.size(); ++i) {
    if (!results[i]) continue;
    results[i]->path = input.libraries[i].entry->path;
    results[i]->abi = input.libraries[i].library->abi;
    findings.push_back(std::move(*results[i]));
  }
  return findings;
}

Claim whole_file(const Inventory& inventory, size_t entry) {
  const Entry& file = inventory.entries[entry];
  return {entry, Claim::Part::file, file.bytes,
          std::min(file.download_bytes.value_or(file.stored_bytes), file.stored_bytes)};
}

std::shared_ptr<const Program> program_of(const AppLibrary& each, Workers& workers) {
  return each.library->program ? each.library->program
                               : std::make_shared<const Program>(read_program(each.image(), workers));
}

Claim claim_on_atoms(const AppLibrary& each, const Program& program, const std::vector<uint32_t>& atoms,
                     Workers& workers) {
  std::vector<uint8_t> bytes;
  for (const uint32_t atom : atoms) {
    const Bytes part = program.bytes_of(atom);
    if (program.section_of(atom).memory_size != 0) bytes.insert(bytes.end(), part.begin(), part.end());
  }
  return {each.index, Claim::Part::code, bytes.size(), download_of({bytes}, workers)};
}

// Debug information runs to hundreds of megabytes, so evenly spaced windows stand for a large part.
uint64_t download_of(const std::vector<Bytes>& parts, Workers& workers) {
  constexpr uint64_t window = 128 << 10;
  constexpr uint64_t windows = 16;
  uint64_t total = 0;
  for (const Bytes part : parts) {
    if (part.size() <= window * windows) {
      total += std::min<uint64_t>(part.size(), code_download_size(part, workers));
      continue;
    }
    uint64_t sample = 0;
    for (uint64_t i = 0; i < windows; ++i)
      sample += code_download_size(part.subspan((part.size() - window) / (windows - 1) * i, window), workers);
    total += std::min<uint64_t>(part.size(), part.size() * sample / (window * windows));
  }
  return total;
}

Severity severity_of_waste(uint64_t bytes) {
  return bytes >= 100'000 ? Severity::warning : Severity::note;
}

std::string gradle_string(std::string_view text) {
  std::string result = "\"";
  for (const char letter : printable(text)) {
    if (letter == '"' || letter == '\\' || letter == '$') result += '\\';
    result += letter;
  }
  return result + '"';
}

void shorten(std::vector<std::string>& evidence) {
  constexpr size_t most = 20;
  if (evidence.size() <= most + 1) return;
  const std::string rest = fmt::format("and {} more", with_commas(evidence.size() - most));
  evidence.resize(most);
  evidence.push_back(rest);
}

}  // namespace tare
