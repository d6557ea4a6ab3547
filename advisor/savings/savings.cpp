#include "advisor/savings/savings.h"

#include <algorithm>
#include <numeric>

#include "analyzer/package/download_size.h"

namespace tare {
namespace {

Liveness mark_without_kernels(const Library& library, std::span<const uint32_t> exports) {
  std::vector<Cut> cuts = drop_exports_but(*library.program, exports);
  for (const Registration& each : library.runtime->registrations) each.removable.append_omitted_edges(cuts);
  return mark(*library.program, cuts, Goal::predict_rebuild);
}

// The offset in a segment that the linker padded the file to put on a page boundary: its start or, as GNU ld
// does for the writable one, the end of its read-only part.
std::optional<uint64_t> page_anchor(const Image& image, const Segment& segment) {
  constexpr uint64_t smallest_page = 4096;
  if (segment.offset == 0 || segment.alignment < smallest_page) return std::nullopt;
  const uint64_t relro_size = image.relro_end - segment.address;
  const uint64_t anchor = segment.offset + (relro_size < segment.file_size ? relro_size : 0);
  return anchor % segment.alignment == 0 ? std::optional(anchor) : std::nullopt;
}

// Padding changes with what precedes it, so a library's size moves in whole pages. `removed` is per section.
uint64_t shrinkage(const Image& image, const std::vector<uint64_t>& removed) {
  uint64_t shift = 0;  // how much earlier the bytes so far now lie
  size_t section = 0;
  const auto pass_sections_before = [&](uint64_t offset) {
    for (; section < removed.size() && image.sections[section].offset < offset; ++section)
      shift += removed[section];
  };
  uint64_t previous_end = 0;
  for (const Segment& segment : image.segments) {
    const uint64_t padding = segment.offset - std::min(segment.offset, previous_end);
    previous_end = segment.offset + segment.file_size;
    if (const auto anchor = page_anchor(image, segment)) {
      pass_sections_before(*anchor);
      shift = (shift + padding % segment.alignment) / segment.alignment * segment.alignment;
    }
  }
  pass_sections_before(UINT64_MAX);
  return shift;
}

std::vector<std::pair<uint64_t, uint64_t>> removed_offsets(const Program& program, const Removal& removal) {
  std::vector<std::pair<uint64_t, uint64_t>> ranges;
  for (uint32_t atom = 0; atom < program.atoms.size(); ++atom) {
    if (!removal.is_removed[atom] || program.file_size_of(atom) == 0) continue;
    const uint64_t start = program.section_of(atom).offset + program.atoms[atom].start;
    if (ranges.empty() || ranges.back().second != start) ranges.emplace_back(start, start);
    ranges.back().second += program.file_size_of(atom);
  }
  return ranges;
}

}  // namespace

KernelPrices::KernelPrices(const Library& library, std::span<const uint32_t> exports)
    : program_(*library.program),
      registrations_(library.runtime->registrations),
      core_(mark_without_kernels(library, exports)) {
  std::vector<size_t> all(registrations_.size());
  std::iota(all.begin(), all.end(), 0);
  kernel_atoms_ = reached_by(all);
}

std::vector<uint32_t> KernelPrices::reached_by(std::span<const size_t> registrations) {
  std::vector<uint32_t> targets;
  for (const size_t index : registrations) {
    for (const Edge& edge : registrations_[index].removable.edges) targets.push_back(edge.to);
  }
  return core_.beyond(targets);
}

Removal KernelPrices::remove_all_but(const std::vector<bool>& kept) {
  Removal removal{std::vector<bool>(program_.atoms.size())};
  std::vector<uint64_t> removed(program_.image->sections.size());
  std::vector<size_t> kept_indices;
  for (size_t index = 0; index < kept.size(); ++index) {
    const Registration& registration = registrations_[index];
    if (kept[index]) {
      kept_indices.push_back(index);
    } else if (!registration.removable.edges.empty()) {
      removed[program_.atoms[registration.removable.edges.front().from].section] +=
          registration.removable.site_bytes;
    }
  }
  for (const uint32_t atom : kernel_atoms_) removal.is_removed[atom] = true;
  for (const uint32_t atom : reached_by(kept_indices)) removal.is_removed[atom] = false;
  for (const uint32_t atom : kernel_atoms_) {
    if (removal.is_removed[atom]) removed[program_.atoms[atom].section] += program_.file_size_of(atom);
  }
  removal.bytes = std::min<uint64_t>(shrinkage(*program_.image, removed), program_.image->file.bytes.size());
  return removal;
}

std::vector<uint32_t> KernelPrices::op_of_each_atom(const std::vector<OpCoverage>& ops) {
  std::vector<uint32_t> owners(program_.atoms.size(), core);
  for (uint32_t op = 0; op < ops.size(); ++op) {
    for (const uint32_t atom : reached_by(ops[op].registrations))
      owners[atom] = owners[atom] == core ? op : shared;
  }
  return owners;
}

std::vector<OpCost> KernelPrices::costs(const std::vector<OpCoverage>& ops) {
  const std::vector<uint32_t> owners = op_of_each_atom(ops);
  std::vector<OpCost> costs;
  for (const OpCoverage& op : ops) {
    OpCost& cost = costs.emplace_back();
    for (const size_t index : op.registrations)
      cost.exclusive_bytes += registrations_[index].removable.site_bytes;
    for (const uint32_t atom : reached_by(op.registrations)) {
      (owners[atom] == shared ? cost.shared_bytes : cost.exclusive_bytes) += program_.file_size_of(atom);
    }
  }
  return costs;
}

// Compresses whichever is less: the bytes that stay, or those that go.
uint64_t download_after(const Library& library, const Removal& removal, const Removal& earlier,
                        uint64_t earlier_download, Workers& workers) {
  constexpr uint64_t most_to_compress = 3 << 20, least_for_chunks = 1 << 20;
  const Program& program = *library.program;
  const uint64_t staying = program.image->file.bytes.size() - removal.bytes;
  const uint64_t going = removal.bytes - earlier.bytes;
  if (going == 0) return earlier_download;
  if (staying > most_to_compress && going > least_for_chunks && earlier.bytes < going &&
      !library.fast_chunk_sizes.empty()) {
    const Download whole{*library.download_bytes, library.fast_chunk_sizes};
    return std::min(earlier_download,
                    whole.bytes - download_saving(program.image->file.bytes, whole,
                                                  removed_offsets(program, removal), workers));
  }
  const bool measures_staying = staying < going;
  std::vector<uint8_t> bytes;
  bytes.reserve(std::min(staying, going));
  for (uint32_t atom = 0; atom < program.atoms.size(); ++atom) {
    const bool was_there = earlier.is_removed.empty() || !earlier.is_removed[atom];
    if (!was_there || removal.is_removed[atom] == measures_staying) continue;
    const Bytes part = program.bytes_of(atom);
    bytes.insert(bytes.end(), part.begin(), part.end());
  }
  const uint64_t size = code_download_size(bytes, workers);
  return measures_staying ? std::min(size, earlier_download)
                          : earlier_download - std::min(size, earlier_download);
}

}  // namespace tare
