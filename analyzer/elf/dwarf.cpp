// A unit's first entry has its name and code ranges. Its variables may be anywhere among the millions of
// entries after that, which are stepped over one by one and never stored.
#include "analyzer/elf/dwarf.h"

#include <llvm/DebugInfo/DWARF/DWARFCompileUnit.h>
#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/DebugInfo/DWARF/DWARFFormValue.h>
#include <llvm/Support/MemoryBuffer.h>

#include <algorithm>
#include <array>
#include <map>
#include <mutex>
#include <set>

#include "analyzer/elf/decompress.h"
#include "analyzer/elf/symbols.h"
#include "analyzer/support/error.h"

namespace tare {
namespace {

namespace dw = llvm::dwarf;

constexpr std::array<const char*, 8> needed_sections = {"debug_info",     "debug_abbrev",      "debug_str",
                                                        "debug_line_str", "debug_str_offsets", "debug_addr",
                                                        "debug_ranges",   "debug_rnglists"};

// Keeps the first message in sorted order, which does not depend on the threads.
class DamageLog {
 public:
  void add(llvm::Error error) {
    std::string message = llvm::toString(std::move(error));
    message.resize(std::min(message.size(), message.find('\n')));
    const std::scoped_lock lock(mutex_);
    if (first_.empty() || message < first_) first_ = std::move(message);
  }
  const std::string& first() const { return first_; }

 private:
  std::mutex mutex_;
  std::string first_;
};

// A linker gives a dropped function the address 0 or -1, or only its offset in its section.
bool is_loaded(const Image& image, uint64_t address, bool as_code) {
  const Segment* segment = image.segment_at(address);
  return address >= 64 && segment != nullptr && (segment->executable || !as_code);
}

std::optional<uint64_t> fixed_address(const llvm::DWARFUnit& unit, Bytes expression) try {
  Reader reader(expression);
  const auto operation = reader.read<uint8_t>();
  std::optional<uint64_t> address;
  if (operation == dw::DW_OP_addr) {
    address = unit.getAddressByteSize() == 8 ? reader.read<uint64_t>() : reader.read<uint32_t>();
  } else if (operation == dw::DW_OP_addrx || operation == dw::DW_OP_GNU_addr_index) {
    if (const auto item = unit.getAddrOffsetSectionItem(reader.read_uleb128())) address = item->Address;
  }
  // Variables that the compiler merged into one block.
  if (address && !reader.at_end()) {
    if (reader.read<uint8_t>() != dw::DW_OP_plus_uconst) return std::nullopt;
    *address += reader.read_uleb128();
  }
  return reader.at_end() ? address : std::nullopt;
} catch (const Error&) {
  return std::nullopt;
}

std::vector<uint64_t> find_variables(const Image& image, llvm::DWARFUnit& unit) {
  std::vector<uint64_t> addresses;
  const llvm::DWARFDataExtractor data = unit.getDebugInfoExtractor();
  const uint64_t end = unit.getNextUnitOffset();
  llvm::DWARFDebugInfoEntry entry;
  for (uint64_t offset = unit.getUnitDIE().getOffset(); offset < end;) {
    // LLVM takes a number that it cannot read for an empty entry, and stays where it was.
    if (!entry.extractFast(unit, &offset, data, end, 0) || offset <= entry.getOffset()) break;
    const llvm::DWARFAbbreviationDeclaration* form = entry.getAbbreviationDeclarationPtr();
    if (form == nullptr || form->getTag() != dw::DW_TAG_variable) continue;
    const auto location = form->getAttributeValue(entry.getOffset(), dw::DW_AT_location, unit);
    const auto block = location ? location->getAsBlock() : std::nullopt;
    if (!block || block->empty() || block->data() == nullptr) continue;
    const auto address = fixed_address(unit, {block->data(), block->size()});
    if (address && is_loaded(image, *address, false)) addresses.push_back(*address);
  }
  return addresses;
}

CompileUnit describe(const Image& image, llvm::DWARFUnit& source, Bytes line_tables, DamageLog& log) {
  const llvm::DWARFDie entry = source.getUnitDIE();
  CompileUnit unit{dw::toString(entry.find(dw::DW_AT_name), "")};
  // With split DWARF, the unit's own name stayed behind in that file.
  if (unit.name.empty())
    unit.name = dw::toString(entry.find({dw::DW_AT_dwo_name, dw::DW_AT_GNU_dwo_name}), "");
  if (unit.name.empty()) unit.name = "[unnamed unit]";
  unit.info = {source.getOffset(), source.getNextUnitOffset() - source.getOffset()};
  const uint64_t lines = dw::toSectionOffset(entry.find(dw::DW_AT_stmt_list), line_tables.size());
  if (lines < line_tables.size() && line_tables.size() - lines >= 4) {
    const auto length = load<uint32_t>(line_tables, lines);
    if (length <= line_tables.size() - lines - 4) unit.lines = {lines, uint64_t{length} + 4};
  }
  auto ranges = entry.getAddressRanges();
  if (!ranges) {
    log.add(ranges.takeError());
    return unit;
  }
  for (const llvm::DWARFAddressRange& range : *ranges) {
    if (range.HighPC > range.LowPC && is_loaded(image, range.LowPC, true))
      unit.code.push_back({range.LowPC, range.HighPC - range.LowPC});
  }
  return unit;
}

void tell_namesakes_apart(std::vector<CompileUnit>& units, const std::vector<llvm::DWARFUnit*>& sources) {
  const auto folder_of = [&](size_t i) {
    return dw::toString(sources[i]->getUnitDIE().find(dw::DW_AT_comp_dir), "");
  };
  std::map<std::string, std::set<std::string>> folders;
  for (size_t i = 0; i < units.size(); ++i) folders[units[i].name].insert(folder_of(i));
  for (size_t i = 0; i < units.size(); ++i) {
    std::string& name = units[i].name;
    if (folders[name].size() > 1 && !name.starts_with('/') && !name.starts_with('['))
      name = fmt::format("{}/{}", folder_of(i), name);
  }
}

}  // namespace

bool has_dwarf(const Image& image) {
  return std::ranges::any_of(image.sections, [](const Section& section) {
    return section.name == ".debug_info" || section.name == ".zdebug_info";
  });
}

Dwarf read_dwarf(const Image& image, Workers& workers) {
  if (is_big_endian(image)) return {.damage = "it is big-endian"};
  std::array<Blob, needed_sections.size()> contents;
  try {
    workers.for_each(contents.size(),
                     [&](size_t i) { contents[i] = read_debug_section(image, needed_sections[i]); });
  } catch (const Error& error) {
    return {.damage = error.what()};
  }
  llvm::StringMap<std::unique_ptr<llvm::MemoryBuffer>> sections;
  for (size_t i = 0; i < contents.size(); ++i) {
    if (!contents[i].bytes.empty())
      sections[needed_sections[i]] = llvm::MemoryBuffer::getMemBuffer(as_text(contents[i].bytes), "", false);
  }
  const auto lines = std::ranges::find(image.sections, ".debug_line", &Section::name);
  const Bytes line_tables =
      lines == image.sections.end() || lines->is_compressed ? Bytes() : image.bytes_of(*lines);

  DamageLog log;
  const auto report = [&](llvm::Error error) { log.add(std::move(error)); };
  const auto context = llvm::DWARFContext::create(sections, image.pointer_size, true, report, report);
  Dwarf dwarf;
  std::vector<llvm::DWARFUnit*> sources;
  for (const auto& unit : context->compile_units()) {
    if (!unit->getUnitDIE()) continue;
    sources.push_back(unit.get());
    dwarf.units.push_back(describe(image, *unit, line_tables, log));
  }
  tell_namesakes_apart(dwarf.units, sources);
  workers.for_each(sources.size(),
                   [&](size_t i) { dwarf.units[i].variables = find_variables(image, *sources[i]); });
  dwarf.damage =
      dwarf.units.empty() && log.first().empty() ? ".debug_info holds no compile unit" : log.first();
  return dwarf;
}

}  // namespace tare
