// Any file, through all that `tare audit` does, and then through pruning if it is a runtime that allows that.
#include <fstream>

#include "advisor/overview/overview.h"
#include "advisor/rules/review.h"
#include "advisor/savings/prune_offer.h"
#include "analyzer/analyze.h"
#include "analyzer/support/scratch.h"
#include "reports/audit/audit_report.h"
#include "reports/diff/read_report.h"
#include "slimmer/prune/library_pruner.h"
#include "tests/fuzz/fuzz.h"

void tare::fuzz(Bytes input) {
  static const TemporaryDirectory folder;
  const std::string file = folder.path() / "input", ops = folder.path() / "ops.txt";
  std::ofstream(file, std::ios::binary) << as_text(input);
  std::ofstream(ops) << "ADD";
  Workers workers(1);
  const Inventory inventory =
      analyze({.inputs = {file}, .op_lists = {ops}, .runtime = "tflite", .download_sizes = false}, workers);
  try {
    const Advice advice = review(inventory, {}, workers);
    const Overview overview =
        overview_of(inventory, advice,
                    find_routes(inventory, advice, {.can_be_run = [](const Library&) { return true; }}));
    read_report(audit_json(inventory, advice, false, &overview));
    audit_document(inventory, advice, overview, false);
  } catch (const Error&) {
    require(false);  // what could be read must get its report
  }
  for (const Library& library : inventory.libraries) {
    if (!is_prunable_runtime(library)) continue;
    const Coverage coverage = cover(inventory, library);
    if (prune_obstacle(library, coverage)) continue;
    check_pruned(library,
                 prune_kernels(library,
                               plan_pruning(inventory, library, find_needs(inventory, library), coverage,
                                            {feature::xnnpack, feature::nnapi}),
                               {.min_sdk = 30}),
                 workers);
  }
}
