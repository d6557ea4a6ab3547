#include "reports/audit/checks_report.h"

#include <fmt/core.h>

#include <algorithm>

#include "analyzer/support/text.h"
#include "reports/format/json.h"

namespace tare {
namespace {

std::string title_of(const BudgetResult& result) {
  return result.budget.text + (result.name != result.budget.name ? " (" + result.name + ")" : "");
}

Text amount_text(int64_t bytes, bool is_growth) {
  return is_growth ? change_text(bytes) : size_text(bytes);
}

std::vector<Text> breach_pieces(const BudgetResult& result) {
  return {code(title_of(result)),
          fmt::format(": {} {}, which is {} over.", result.budget.is_growth ? "it grew by" : "it is",
                      human_size(*result.bytes), count_of(*result.bytes - *result.limit_bytes, "byte"))};
}

Json budget_json(const BudgetResult& result) {
  const Budget& budget = result.budget;
  const auto cause_json = [&](const BudgetResult::Cause& cause) {
    return Json{{"path", cause.path}, {"bytes", cause.bytes}, {"growth", result.causes_are_growth}};
  };
  return {{"budget", title_of(result)},
          {"scope", budget.scope == Scope::total ? "total"
                    : budget.scope == Scope::abi ? "abi"
                                                 : "path"},
          {"name", text_or_null(result.name)},
          {"measure", name_of(budget.measure)},
          {"growth", budget.is_growth},
          {"limit_bytes", or_null(result.limit_bytes)},
          {"bytes", or_null(result.bytes)},
          {"passed", result.bytes ? Json(!result.is_breached()) : Json()},
          {"causes", json_array(result.causes, cause_json)}};
}

void write_breach(const BudgetResult& result, Document& document) {
  Line line{breach_pieces(result)};
  line.pieces.insert(line.pieces.begin(), {"Over budget: ", Tone::bad});
  document.emplace_back(std::move(line));
  for (const BudgetResult::Cause& cause : result.causes) {
    document.emplace_back(Line{
        {code(cause.path), result.causes_are_growth ? " grew by " : " takes ", size_text(cause.bytes)}, 2});
  }
}

Table budget_table(const std::vector<BudgetResult>& results) {
  Table table{{{"result"}, {"actual", true}, {"limit", true}, {"budget"}}};
  for (const BudgetResult& result : results) {
    const bool is_growth = result.budget.is_growth;
    if (result.bytes) {
      table.rows.push_back({result.is_breached() ? Text("over", Tone::bad) : Text("within", Tone::good),
                            amount_text(*result.bytes, is_growth),
                            amount_text(*result.limit_bytes, is_growth), code(title_of(result))});
    } else {
      table.rows.push_back({{"not checked", Tone::warning}, "", "", code(title_of(result))});
    }
  }
  return table;
}

}  // namespace

std::string describe_breach(const BudgetResult& result) {
  std::string text;
  for (const Text& piece : breach_pieces(result)) text += piece.words;
  std::vector<std::string> causes;
  causes.reserve(result.causes.size());
  for (const BudgetResult::Cause& cause : result.causes)
    causes.push_back(cause.path + " " + amount_text(cause.bytes, result.causes_are_growth).words);
  if (causes.empty()) return text;
  return text + (result.causes_are_growth ? " Grew: " : " Largest: ") + join(causes, ", ");
}

Document with_checks(Document document, const Checks& checks) {
  Document breaches;
  for (const BudgetResult& result : checks.budgets) {
    if (result.is_breached()) write_breach(result, breaches);
  }
  if (!breaches.empty()) breaches.emplace_back(Heading{});
  document.insert(document.begin(), breaches.begin(), breaches.end());
  if (!checks.budgets.empty()) {
    document.emplace_back(Heading{"Budgets"});
    document.emplace_back(budget_table(checks.budgets));
  }
  if (!checks.suppressed.empty()) {
    std::set<std::string> rules;
    for (const Finding& finding : checks.suppressed) rules.insert(finding.rule);
    document.emplace_back(Heading{});
    document.emplace_back(Line{
        {{fmt::format("Suppressed {}: {}", count_of(checks.suppressed.size(), "finding"), join(rules, ", ")),
          Tone::faint}}});
  }
  return document;
}

void add_checks_json(Json& report, const Checks& checks) {
  report["budgets"] = json_array(checks.budgets, budget_json);
  report["suppressed_findings"] = json_array(checks.suppressed, brief_finding_json);
}

}  // namespace tare
