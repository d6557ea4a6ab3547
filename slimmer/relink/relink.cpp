#include "slimmer/relink/relink.h"

#include "analyzer/support/error.h"
#include "slimmer/relink/passes.h"

namespace tare {

Relinked relink(const Program& program, std::span<const Cut> cuts, const RelinkOptions& options) {
  using enum RelinkOptions::Layout;
  if (const auto obstacle = rewrite_obstacle(program)) throw Error("{}", *obstacle);
  Link link{
      program, *program.image, cuts, options, mark(program, cuts, Goal::rewrite), ElfEditor(*program.image)};

  blank_dead_objects(link);
  skip_calls(link);
  overwrite_code(link);
  redirect_cases(link);
  redirect_slots(link);
  drop_initialisers(link);
  drop_exports(link);

  // Each layout that cannot be had gives way to the next simpler one.
  std::string obstacle;
  const auto succeeds = [&](auto pass) {
    try {
      pass();
      return true;
    } catch (const Error& error) {
      if (obstacle.empty()) obstacle = error.what();
      return false;
    }
  };
  std::shared_ptr<const CodeMove> move;
  if (options.layout != code || !succeeds([&] { move = write_with_moved_code(link); })) {
    blank_exception_tables(link);
    rewrite_unwind_tables(link);
    if (options.layout == keep || !succeeds([&] { write_with_packed_tables(link); }))
      rewrite_relocations(link);
  }
  return {std::move(link.file), link.blanked_bytes, std::move(move), obstacle};
}

}  // namespace tare
