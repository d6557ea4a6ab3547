#include "advisor/savings/live_exports.h"
#include "advisor/savings/savings.h"
#include "advisor/size/labelling.h"

namespace tare {

Labelling label_ops(LibraryView& view) {
  const Library& library = view.library;
  if (!library.program)
    return label_whole(view.image, {library.runtime ? "[kernels not mapped]" : "[no ML runtime]"});
  Labelling labelling(view.image);
  const std::vector<OpCoverage> ops = cover(view.inventory, library).ops;
  for (const OpCoverage& op : ops) labelling.add({display_name(op.op)});
  const uint32_t core = labelling.add({"[runtime core]"});
  const uint32_t shared = labelling.add({"[shared by several ops]"});
  const std::vector<uint32_t> owners =
      KernelPrices(library, live_exports(view.inventory, library)).op_of_each_atom(ops);
  for (uint32_t atom = 0; atom < owners.size(); ++atom) {
    const uint32_t owner = owners[atom];
    labelling.mark(library.program->atoms[atom].section, library.program->atoms[atom].start,
                   owner == KernelPrices::core     ? core
                   : owner == KernelPrices::shared ? shared
                                                   : owner);
  }
  return labelling;
}

}  // namespace tare
