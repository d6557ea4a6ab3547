#include <algorithm>

#include "analyzer/program/passes.h"
#include "analyzer/support/per_thread.h"

namespace tare {
namespace {

constexpr uint64_t batch_bytes = 512 << 10;

std::vector<AddressRange> known_functions(const Image& image, const Target& target, const Section& section) {
  std::vector<AddressRange> functions;
  if (section.role == SectionRole::stubs) return functions;
  const auto add = [&](uint64_t address, uint64_t size) {
    const uint64_t start = address - section.address;
    if (size != 0 && start < section.file_size) {
      functions.push_back({address, address + std::min(size, section.file_size - start)});
    }
  };
  for (const UnwindRecord& record : image.unwind_records) {
    // Linkers write one record for the whole PLT, whose stubs leave one by one.
    if (!target.has_arm_unwind_tables && !target.starts_stub_table(image.bytes_at(record.address)))
      add(record.address, record.size);
  }
  for (const auto* table : {&image.symbols, &image.dynamic_symbols}) {
    for (const Symbol& symbol : *table) {
      if (symbol.located) add(symbol.address, symbol.size);
    }
  }
  std::ranges::stable_sort(functions, {}, &AddressRange::start);
  std::vector<AddressRange> merged;
  for (const AddressRange& function : functions) {
    if (merged.empty() || function.start >= merged.back().end) {
      merged.push_back(function);
    } else {
      merged.back().end = std::max(merged.back().end, function.end);
    }
  }
  return merged;
}

// In a pruned library, a run of traps must not pass for the end of the function before it.
void add_blanked_runs(const Image& image, const Target& target, const Section& section,
                      std::vector<AddressRange>& functions) {
  std::vector<AddressRange> all;
  uint64_t next = section.address;
  const auto search_to = [&](uint64_t end) {
    for (next = (next + 3) / 4 * 4; next < end; next += 4) {
      const uint64_t length =
          blanked_length(target, image.bytes_of(section).subspan(next - section.address, end - next));
      if (length != 0) all.push_back({next, next + length});
      next += length;
    }
  };
  for (const AddressRange& function : functions) {
    search_to(function.start);
    all.push_back(function);
    next = function.end;
  }
  search_to(section.address + section.file_size);
  functions = std::move(all);
}

// Each function is a range, and so is each stretch between two: a function's start is the one place where an
// x86 instruction is known to begin.
void add_ranges(const Image& image, const Section& section, const std::vector<AddressRange>& functions,
                std::vector<CodeRange>& ranges) {
  uint64_t next = section.address;
  const auto add_range = [&](uint64_t end, bool is_one_function) {
    if (end == next) return;
    ranges.push_back({image.bytes_of(section).subspan(next - section.address, end - next), next,
                      is_one_function, image.offset_table});
    next = end;
  };
  const auto add_up_to = [&](uint64_t end, bool is_one_function) {
    // Records that bound no function still say where one starts.
    auto record = std::ranges::upper_bound(image.unwind_records, next, {}, &UnwindRecord::address);
    for (; !is_one_function && record != image.unwind_records.end() && record->address < end; ++record)
      add_range(record->address, false);
    add_range(end, is_one_function);
  };
  for (const AddressRange& function : functions) {
    add_up_to(function.start, false);
    add_up_to(function.end, true);
  }
  add_up_to(section.address + section.file_size, false);
}

// A few batches at a time, since all their references together can take hundreds of megabytes.
void scan_ranges(const Target& target, std::span<const CodeRange> ranges, std::vector<Reference>& references,
                 Workers& workers) {
  constexpr size_t batches_at_a_time = 32;
  std::vector<std::span<const CodeRange>> batches;
  for (size_t first = 0, end = 0; first < ranges.size(); first = end) {
    for (uint64_t bytes = 0; end < ranges.size() && bytes < batch_bytes; ++end)
      bytes += ranges[end].bytes.size();
    batches.push_back(ranges.subspan(first, end - first));
  }
  std::vector<std::vector<Reference>> found(batches_at_a_time);
  for (size_t done = 0; done < batches.size(); done += batches_at_a_time) {
    const size_t count = std::min(batches_at_a_time, batches.size() - done);
    workers.for_each(count, [&](size_t i) {
      // So that the copy that is kept has no spare room.
      auto& own = per_thread([] { return std::vector<Reference>(); });
      own.clear();
      for (const CodeRange& range : batches[done + i]) target.scan(range, own);
      found[i] = own;
    });
    // Room that is never used costs no memory, and spares a copy when later passes add theirs.
    size_t total = references.size();
    for (size_t i = 0; i < count; ++i) total += found[i].size();
    if (total > references.capacity()) references.reserve(2 * total * batches.size() / (done + count));
    for (size_t i = 0; i < count; ++i) references.insert(references.end(), found[i].begin(), found[i].end());
  }
}

}  // namespace

uint64_t blanked_length(const Target& target, Bytes code) {
  constexpr uint64_t longest_filler = 64;
  uint64_t length = 0;
  while (length + 4 <= code.size() && load<uint32_t>(code, length) == target.trap) length += 4;
  return length > longest_filler && target.scan != nullptr ? length : 0;
}

void scan_code(Program& program, Workers& workers) {
  const Image& image = *program.image;
  const Target& target = *program.target;
  std::vector<CodeRange> ranges;
  for (const uint32_t index : program.loaded_sections) {
    const Section& section = image.sections[index];
    if (!section.holds_code() || section.address + section.file_size < section.address) continue;
    std::vector<AddressRange> functions = known_functions(image, target, section);
    if (section.name == ".text") add_blanked_runs(image, target, section, functions);
    program.functions.insert(program.functions.end(), functions.begin(), functions.end());
    add_ranges(image, section, functions, ranges);
  }
  std::ranges::stable_sort(program.functions, {}, &AddressRange::start);
  if (target.scan != nullptr) scan_ranges(target, ranges, program.references, workers);
}

}  // namespace tare
