#include <fmt/core.h>

#include <algorithm>
#include <climits>

#include "advisor/needs/need_rules.h"
#include "analyzer/support/text.h"
#include "reports/audit/audit_report.h"
#include "reports/format/names.h"

namespace tare {
namespace {

// "1-5, 13+"
std::string version_ranges(const Instance& runtime, const OpCoverage& op) {
  std::vector<std::pair<int, int>> ranges;
  for (const size_t index : op.registrations) {
    const Registration& each = runtime.registrations[index];
    ranges.emplace_back(each.first_version, each.last_version.value_or(INT_MAX));
  }
  std::ranges::sort(ranges);
  std::vector<std::string> parts;
  for (size_t i = 0; i < ranges.size();) {
    auto [first, last] = ranges[i];
    for (; i < ranges.size() && ranges[i].first - 1 <= last; ++i) last = std::max(last, ranges[i].second);
    parts.push_back(last == INT_MAX ? fmt::format("{}+", first)
                    : first == last ? std::to_string(first)
                                    : fmt::format("{}-{}", first, last));
  }
  return join(parts, ", ");
}

void write_model(const Model& model, Document& document) {
  document.emplace_back(Heading{model.path + ": " + model_summary(model)});
  Table table{{{"op"}, {"versions"}, {"types"}}};
  for (const ModelOp& op : model.ops) {
    std::vector<std::string> versions;
    versions.reserve(op.versions.size());
    for (const int version : op.versions) versions.push_back(std::to_string(version));
    table.rows.push_back({code(display_name(op.op)), join(versions, ", "), join(op.types, ", ")});
  }
  if (!table.rows.empty()) document.emplace_back(std::move(table));
}

void write_library(const Library& library, const LibraryAdvice& advice, Document& document) {
  const Instance& runtime = *library.runtime;
  const Coverage& coverage = advice.coverage;
  document.emplace_back(Heading{fmt::format("{}: {}, {}, {} in {}", library.path, runtime_title(runtime),
                                            library.abi, count_of(coverage.ops.size(), "op"),
                                            count_of(runtime.registrations.size(), "kernel"))});
  for (const MissingOp& missing : coverage.missing) {
    document.emplace_back(Line{{{"missing ", missing.certain ? Tone::bad : Tone::warning},
                                code(display_name(missing.op)),
                                ": " + missing.reason},
                               2});
  }
  if (!runtime.delegates.empty())
    document.emplace_back(Line{{"delegates: " + join(runtime.delegates, ", ")}, 2});
  const bool is_fused = !need_rules(runtime).has_op_list;
  Table table{{{is_fused ? "function" : "op"},
               {is_fused ? "ops" : "versions"},
               {"kernels", true},
               {"own bytes", true},
               {"shared", true},
               {"status"},
               {"why"}}};
  for (size_t i = 0; i < advice.op_costs.size(); ++i) {
    const OpCoverage& op = coverage.ops[i];
    table.rows.push_back({code(display_name(op.op)),
                          is_fused ? join(runtime.registrations[op.registrations.front()].fused_ops, ", ")
                                   : version_ranges(runtime, op),
                          std::to_string(op.registrations.size()),
                          size_text(advice.op_costs[i].exclusive_bytes),
                          size_text(advice.op_costs[i].shared_bytes),
                          {std::string(op.use()), op.status == OpStatus::used ? Tone::good : Tone::faint},
                          op.needed_by.empty() ? op.kept_because.value_or("") : join_some(op.needed_by, 1)});
  }
  if (!table.rows.empty()) document.emplace_back(std::move(table));
}

}  // namespace

Document ops_document(const Inventory& inventory, const Advice& advice) {
  Document document;
  for (const Model& model : inventory.models) write_model(model, document);
  for (size_t i = 0; i < inventory.libraries.size(); ++i) {
    if (inventory.libraries[i].runtime) write_library(inventory.libraries[i], advice.libraries[i], document);
  }
  if (document.empty()) document.emplace_back(Line{{"No model or ML runtime was found."}});
  return document;
}

}  // namespace tare
