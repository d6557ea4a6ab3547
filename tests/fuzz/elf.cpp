// Headers, symbols, relocations and unwind tables, and the atoms and objects that are cut from them.
#include "analyzer/elf/move_note.h"
#include "analyzer/elf/places.h"
#include "analyzer/emulator/switches.h"
#include "analyzer/program/mark.h"
#include "tests/fuzz/fuzz.h"

void tare::fuzz(Bytes input) {
  const Image image = read_image({nullptr, input});
  Workers workers(1);
  Program program = read_program(image, workers);
  uint64_t total = 0;
  for (uint32_t atom = 0; atom < program.atoms.size(); ++atom) total += program.bytes_of(atom).size();
  require(total == input.size());
  if (can_scan(image.cpu)) {
    find_objects(program, {}, workers);
    // With nothing cut, nothing may go.
    const Liveness liveness = mark(program, {}, Goal::rewrite);
    for (uint32_t object = 0; object < program.objects.size(); ++object) require(liveness.contains(object));
    std::vector<uint64_t> functions;
    for (const UnwindRecord& record :
         std::span(image.unwind_records).first(std::min<size_t>(image.unwind_records.size(), 8)))
      functions.push_back(record.address);
    for (const std::optional<Flow>& flow : read_flows(program, functions)) {
      if (flow) require(flow->lost_without({}).empty());
      if (flow)
        drop_cases(program, *flow,
                   {.value_count = 8, .is_wanted = [](uint32_t value) { return value == 1; }});
    }
  }
  read_move_note(image);
  for (const Place& place : find_places(image))
    require(place.size <= image.sections[place.section].memory_size - place.start);
}
