#include "slimmer/relink/passes.h"

namespace tare {
namespace {

void fill_with_traps(const Link& link, const Object& code, std::span<uint8_t> bytes) {
  const Target& target = *link.program.target;
  for (size_t at = 0; target.trap != 0 && at < bytes.size(); ++at)
    bytes[at] = target.trap >> 8 * ((code.start + at) % 4);
  if (code.end % 4 == 0 && !link.liveness.is_dead(code.end)) bytes.back() = target.last_trap_byte;
}

}  // namespace

void blank_dead_objects(Link& link) {
  for (uint32_t index = 0; index < link.program.objects.size(); ++index) {
    const Object& object = link.program.objects[index];
    if (link.liveness.contains(index) || !object.is_blanked_when_dead()) continue;
    const std::span<uint8_t> bytes = link.file.at_address(object.start, object.end - object.start);
    link.zero(bytes);
    if (object.kind == Object::Kind::code) fill_with_traps(link, object, bytes);
  }
  for (const auto& [range] : link.cuts_of<DropCode>()) {
    if (range.start == range.end || link.liveness.is_dead(range.start)) continue;
    const std::span<uint8_t> bytes = link.file.at_address(range.start, range.end - range.start);
    link.zero(bytes);
    fill_with_traps(link, {range.start, range.end, Object::Kind::code}, bytes);
  }
}

}  // namespace tare
