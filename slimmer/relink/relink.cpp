#include "slimmer/relink/relink.h"

#include "analyzer/support/error.h"
#include "slimmer/relink/passes.h"

namespace tare {

Relinked relink(const Program& program, std::span<const Cut> cuts, bool drops_pages) {
  if (const auto obstacle = rewrite_obstacle(program)) throw Error("{}", *obstacle);
  Link link{program, *program.image, cuts, mark(program, cuts, Goal::rewrite), ElfEditor(*program.image)};

  blank_dead_objects(link);
  skip_calls(link);
  overwrite_code(link);
  redirect_cases(link);
  redirect_slots(link);
  drop_initialisers(link);
  drop_exports(link);
  rewrite_relocations(link);
  blank_exception_tables(link);
  rewrite_unwind_tables(link);
  const uint64_t dropped_bytes = drops_pages ? drop_dead_pages(link) : 0;

  return {std::move(link.file), link.blanked_bytes, dropped_bytes};
}

}  // namespace tare
