#include "advisor/budgets/path_pattern.h"
#include "advisor/budgets/pattern_slips.h"
#include "advisor/budgets/policy.h"
#include "tests/fuzz/fuzz.h"

void tare::fuzz(Bytes input) {
  const Policy policy = read_budget_file(input);
  const Snapshot release{
      .path = "app.apk", .kind = InputKind::apk, .files = {{"libs/a.aar!/jni/arm64-v8a/liba.so"}}};
  for (const Budget& budget : policy.budgets) {
    PathPattern(budget.name).matches(release.files.front().path);
    allowing_errors([&] { refuse_pattern_slips(budget.name, release); });
    deeper_pattern(budget.name, release);
  }
  for (const Suppression& each : policy.suppressions) PathPattern(each.pattern).matches(each.pattern);
}
