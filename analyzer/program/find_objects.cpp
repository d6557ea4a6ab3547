// A prediction may be a little off, but a rewrite may not. So this adds every reference that could be there,
// cuts the library only where bounds are plain, and pins whatever it cannot account for.
#include <algorithm>
#include <numeric>

#include "analyzer/program/passes.h"

namespace tare {
namespace {

bool is_earlier(const Reference& a, const Reference& b) {
  return a.site != b.site ? a.site < b.site : a.target < b.target;
}

Surroundings surroundings_of(const Program& program) {
  Surroundings around{*program.image, AddressSet(*program.image), {UINT64_MAX, 0}};
  for (const uint32_t index : program.loaded_sections) {
    const Section& section = program.image->sections[index];
    if (section.role == SectionRole::records) continue;
    for (uint32_t atom = program.first_atom[index]; atom < program.first_atom[index + 1]; ++atom)
      around.starts.insert(section.address + program.atoms[atom].start);
    if (section.holds_code())
      around.code = {std::min(around.code.start, section.address), section.address + section.file_size};
  }
  return around;
}

// Leaves out what the first scan found.
std::vector<Reference> scan_code_widely(const Program& program, const Surroundings& around,
                                        std::span<const Object> code, Workers& workers) {
  const std::vector<std::span<const Object>> parts = in_batches(code, 2048);
  const uint64_t offset_table = offset_table_of(*program.image);
  std::vector<std::vector<Reference>> batches(parts.size());
  workers.for_each(batches.size(), [&](size_t batch) {
    const std::span objects = parts[batch];
    std::vector<Reference> found;
    for (const Object& object : objects)
      program.target->scan_widely(code_of(*program.image, object, offset_table), around, found);
    if (!std::ranges::is_sorted(found, is_earlier)) std::ranges::sort(found, is_earlier);
    const auto is_same = [](const Reference& a, const Reference& b) { return !is_earlier(a, b); };
    found.erase(std::ranges::unique(found, is_same).begin(), found.end());
    std::ranges::set_difference(found, program.references_from({objects.front().start, objects.back().end}),
                                std::back_inserter(batches[batch]), is_earlier);
  });
  std::vector<Reference> all;
  all.reserve(
      std::transform_reduce(batches.begin(), batches.end(), size_t{0}, std::plus(), std::ranges::size));
  for (const auto& batch : batches) all.insert(all.end(), batch.begin(), batch.end());
  return all;
}

void add_targets(std::span<const Reference> references, AddressSet& targets) {
  for (const Reference& reference : references) {
    if (reference.reach() == 1) targets.insert(reference.target);
  }
}

Targets find_sure_targets(const Program& program, AddressRange code) {
  const Image& image = *program.image;
  AddressSet sure(image);
  AddressSet entries(image);
  for (const Symbol& symbol : image.dynamic_symbols) {
    if (symbol.located) sure.insert(symbol.address);
  }
  for (const Reference& reference : program.references) {
    if (!code.holds(reference.target) || !program.is_code_at(reference.target)) {
      sure.insert(reference.target);
    } else if (reference.is_call() || (!reference.is_jump() && (reference.encoding == Encoding::pointer ||
                                                                !program.target->forms_switch_base(
                                                                    image.bytes_at(reference.site))))) {
      entries.insert(image.code_address(reference.target));
    }
  }
  return {sure, sure, std::move(entries)};
}

std::vector<Object> with_gaps_filled(std::vector<Object> objects) {
  std::ranges::stable_sort(objects, {}, &Object::start);
  std::vector<Object> all;
  all.reserve(objects.size() + 64);
  uint64_t next = 0;
  for (const Object& object : objects) {
    if (object.start < next || object.end <= object.start) continue;  // sections that overlap
    if (object.start > next) all.push_back({next, object.start, Object::Kind::other});
    all.push_back(object);
    next = object.end;
  }
  all.push_back({next, UINT64_MAX, Object::Kind::other});
  return all;
}

}  // namespace

uint64_t offset_table_of(const Image& image) {
  const auto table = std::ranges::find(image.sections, ".got.plt", &Section::name);
  return image.offset_table != 0 || table == image.sections.end() ? image.offset_table : table->address;
}

CodeRange code_of(const Image& image, const Object& object, uint64_t offset_table) {
  const Bytes rest = image.bytes_at(object.start);
  return {rest.first(std::min<uint64_t>(rest.size(), object.end - object.start)), object.start, false,
          offset_table};
}

std::optional<std::string> rewrite_obstacle(const Program& program) {
  const Image& image = *program.image;
  if (std::ranges::count(image.sections, ".text", &Section::name) == 0)
    return "it has no section headers, so its code cannot be told from its data";
  const auto is_patched = [&](const Section& section) {
    return section.holds_code() &&
           !image.relocations_in({section.address, section.address + section.file_size}).empty();
  };
  if (std::ranges::any_of(image.sections, is_patched))
    return "the loader rewrites its code (text relocations)";
  return std::nullopt;
}

void find_objects(Program& program, std::span<const AddressRange> structures, Workers& workers) {
  const Surroundings around = surroundings_of(program);
  std::vector<Object> objects = cut_code_into_objects(program);
  Targets targets = find_sure_targets(program, around.code);
  std::vector<Reference> in_code = scan_code_widely(program, around, objects, workers);
  add_targets(in_code, targets.any);

  std::vector<Reference> in_data;
  read_distance_tables(program, targets, in_data);
  const std::vector<AddressRange> vtables = search_relative_vtables(program, around, targets, in_data);
  add_targets(in_data, targets.any);
  const size_t first_of_unwinder = in_data.size();
  read_unwind_references(program, in_data);
  AddressSet unwinder_slots(*program.image);
  for (const Reference& each : std::span(in_data).subspan(first_of_unwinder)) {
    if (!targets.any.contains(each.target)) unwinder_slots.insert(each.target);
  }

  cut_data_into_objects(program, targets.any, unwinder_slots, structures, objects);
  program.objects = with_gaps_filled(std::move(objects));
  program.object_index = AddressIndex(program.objects);
  // Any number may pass for a distance into something as large as ICU's data.
  std::erase_if(in_data, [&](const Reference& each) {
    const uint32_t index = program.object_at(each.target);
    return index != no_atom && program.objects[index].is_large_text() &&
           each.target != program.objects[index].start;
  });
  add_implied_references(program, around, targets, vtables, in_code, in_data);

  std::ranges::stable_sort(in_data, has_earlier_site);
  merge_into(in_code, in_data);
  merge_into(program.references, in_code);
  program.object_uses = make_adjacency(
      program.objects.size(), edges_between(Parts(program, Goal::rewrite), program.references, workers));
  pin_objects(program, targets.any);
}

}  // namespace tare
