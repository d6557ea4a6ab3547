#include "advisor/budgets/checks.h"

#include <algorithm>
#include <iterator>

#include "advisor/budgets/path_pattern.h"
#include "advisor/budgets/pattern_slips.h"
#include "advisor/diff/match_files.h"
#include "analyzer/support/error.h"

namespace tare {
namespace {

constexpr size_t most_causes = 5;

using File = Snapshot::File;

uint64_t measured(const Snapshot::Sizes& sizes, Measure measure) {
  if (measure == Measure::unpacked) return sizes.unpacked;
  return measure == Measure::download ? sizes.download.value_or(sizes.stored) : sizes.stored;
}

// What one budget covers in one release.
struct Covered {
  uint64_t bytes = 0;
  std::set<const File*> files;  // none lies inside another
  bool exists = true;
};

Covered cover_path(const Snapshot& release, const Budget& budget) {
  Covered covered;
  const PathPattern pattern(budget.name);
  const File* last = nullptr;  // an archive's files follow it, and are counted with it
  for (const File& file : release.files) {
    if (last != nullptr && file.depth > last->depth) continue;
    last = pattern.matches(file.path) ? &file : nullptr;
    if (last == nullptr) continue;
    covered.files.insert(&file);
    covered.bytes += measured(file.sizes, budget.measure);
  }
  covered.exists = !covered.files.empty();
  return covered;
}

Covered cover(const Snapshot& release, const Budget& budget, const std::string& abi) {
  if (budget.scope == Scope::path) return cover_path(release, budget);
  // With no native code, every device gets the whole.
  const bool is_whole = budget.scope == Scope::total || release.abis.empty();
  if (!is_whole && !release.abis.contains(abi)) return {.exists = false};
  Covered covered{measured(is_whole ? release.total : release.abis.at(abi), budget.measure)};
  std::set<std::string_view> foreign;
  for (const Snapshot::Binary& library : release.libraries) {
    if (!is_whole && library.abi != abi) foreign.insert(library.path);
  }
  for (const File& file : release.files) {
    if (file.depth == 0 && !foreign.contains(file.path)) covered.files.insert(&file);
  }
  return covered;
}

class Checker {
 public:
  Checker(const Snapshot& release, const Snapshot* baseline, Checks& checks)
      : release_(release), baseline_(baseline), checks_(checks) {
    if (baseline != nullptr) pairs_ = match_files(*baseline, release);
  }

  void check(const Budget& budget, const std::string& name) {
    BudgetResult& result = checks_.budgets.emplace_back(BudgetResult{budget, name});
    if (budget.is_growth && baseline_ == nullptr)
      return checks_.warnings.push_back(
          fmt::format("budget \"{}\" was not checked: it needs --baseline", budget.text));
    const Covered now = cover(release_, budget, name);
    const Covered then = baseline_ != nullptr ? cover(*baseline_, budget, name) : Covered();
    if (budget.scope == Scope::path) look_for_slips(budget);
    // A limit of nothing forbids a thing, so it is meant to match nothing.
    if (!now.exists && (budget.bytes != 0 || budget.percent)) {
      checks_.warnings.push_back(
          fmt::format("budget \"{}\" matches nothing in {}", budget.text, release_.path));
      if (then.bytes == 0) return;
    }
    result.bytes = static_cast<int64_t>(now.bytes - (budget.is_growth ? then.bytes : 0));
    const double share = static_cast<double>(then.bytes) * budget.percent.value_or(0) / 100;
    result.limit_bytes = budget.percent ? static_cast<uint64_t>(std::min(share, 1e18)) : budget.bytes;
    if (result.is_breached()) find_causes(result, then, now);
  }

 private:
  void look_for_slips(const Budget& budget) const try {
    refuse_pattern_slips(budget.name, release_);
    if (const auto deeper = deeper_pattern(budget.name, release_)) {
      checks_.warnings.push_back(fmt::format(
          "budget \"{}\" leaves out the files in deeper folders; {} has them", budget.text, *deeper));
    }
  } catch (const Error& error) {
    throw Error("budget \"{}\": {}", budget.text, error.what());
  }

  void find_causes(BudgetResult& result, const Covered& then, const Covered& now) const {
    const auto size_in = [&](const Covered& covered, const File* file) {
      return covered.files.contains(file) ? static_cast<int64_t>(measured(file->sizes, result.budget.measure))
                                          : 0;
    };
    for (const auto& [before, after] : pairs_) {
      const int64_t growth = size_in(now, after) - size_in(then, before);
      if (growth > 0) result.causes.push_back({after->path, growth});
    }
    result.causes_are_growth = !result.causes.empty() || result.budget.is_growth;
    if (!result.causes_are_growth) {
      for (const File* file : now.files) result.causes.push_back({file->path, size_in(now, file)});
    }
    std::ranges::sort(result.causes, {}, [](const BudgetResult::Cause& cause) {
      return std::pair(-cause.bytes, std::string_view(cause.path));
    });
    result.causes.resize(std::min(result.causes.size(), most_causes));
  }

  const Snapshot& release_;
  const Snapshot* baseline_;
  Checks& checks_;
  std::vector<Pair<File>> pairs_;
};

}  // namespace

void suppress_findings(const Policy& policy, std::vector<Finding>& findings, Checks& checks) {
  for (const Suppression& suppression : policy.suppressions) {
    const PathPattern pattern(suppression.pattern);
    const auto is_meant = [&](const Finding& finding) {
      return finding.rule == suppression.rule && pattern.matches(finding.path);
    };
    std::ranges::copy_if(findings, std::back_inserter(checks.suppressed), is_meant);
    std::erase_if(findings, is_meant);
  }
}

void check_budgets(const Policy& policy, const Snapshot& release, const Snapshot* baseline, Checks& checks) {
  if (policy.budgets.empty()) return;
  for (const Snapshot* side : {&release, baseline}) {
    if (side != nullptr && side->tree)
      throw Error("{}: budgets need the file itself or its `tare audit` report, not `tare size`'s",
                  side->source);
  }
  Checker checker(release, baseline, checks);
  for (const Budget& budget : policy.budgets) {
    if (budget.scope == Scope::abi && budget.name == "*" && !release.abis.empty()) {
      for (const auto& [abi, sizes] : release.abis) checker.check(budget, abi);
    } else {
      checker.check(budget, budget.name);
    }
  }
}

bool fails(const Policy& policy, const std::vector<Finding>& findings, const Checks& checks) {
  const Severity least = policy.fail_on == "note"      ? Severity::note
                         : policy.fail_on == "warning" ? Severity::warning
                                                       : Severity::error;
  const auto is_severe = [&](const Finding& finding) { return finding.severity >= least; };
  return std::ranges::any_of(checks.budgets, &BudgetResult::is_breached) ||
         (policy.fail_on != "never" && std::ranges::any_of(findings, is_severe));
}

}  // namespace tare
