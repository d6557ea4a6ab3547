// A saved report, as `tare diff` and budgets read it. It cannot differ from itself.
#include "advisor/diff/diff.h"
#include "reports/diff/read_report.h"
#include "tests/fuzz/fuzz.h"

void tare::fuzz(Bytes input) {
  const Snapshot report = read_report(as_text(input));
  Workers workers(1);
  const Diff diff = compare(report, report, {}, workers);
  require(diff.abis.empty() && diff.new_findings.empty() && diff.resolved_findings.empty());
}
