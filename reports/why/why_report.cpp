#include "reports/why/why_report.h"

#include <fmt/core.h>

#include "analyzer/support/text.h"
#include "reports/format/json.h"
#include "reports/format/names.h"

namespace tare {
namespace {

constexpr size_t names_in_a_line = 6;

Json item_json(const Item& item) {
  return {{"name", item.name},
          {"inferred", item.inferred},
          {"address", or_null(item.address)},
          {"bytes", item.bytes}};
}

Json explanation_json(const Explanation& each) {
  Json json = {{"library", each.library}, {"kind", each.kind}};
  json.update(item_json(each.subject));
  json["aliases"] = each.aliases;
  json["status"] = each.op ? Json(name_of(each.op->status)) : Json();
  json["needed_by"] = each.op ? each.op->needed_by : std::vector<std::string>();
  json["kept_because"] = each.op ? or_null(each.op->kept_because) : Json();
  json["root"] = text_or_null(each.root);
  json["chain"] = json_array(each.chain, item_json);
  json["retained_bytes"] = each.retained_bytes;
  json["shared_bytes"] = each.shared_bytes;
  json["reached_by_ops"] = each.reached_by_ops;
  json["in_core"] = each.reached_by_ops.empty() && !each.is_in_core ? Json() : Json(each.is_in_core);
  const std::pair<std::string, const Items*> lists[] = {{"roots", &each.roots},
                                                        {"referrers", &each.referrers},
                                                        {"retained", &each.retained},
                                                        {"sharers", &each.sharers}};
  for (const auto& [key, items] : lists) {
    json[key] = json_array(items->first, item_json);
    json[key + "_count"] = items->count;
  }
  return json;
}

void add_items(const Items& items, const char* bytes_title, Document& document) {
  if (items.first.empty()) return;
  Table table{{{bytes_title, true}, {"name"}}};
  for (const Item& item : items.first) table.rows.push_back({size_text(item.bytes), code(item.name)});
  if (items.count > items.first.size())
    table.rows.push_back(
        {"", {fmt::format("and {} more", with_commas(items.count - items.first.size())), Tone::faint}});
  document.emplace_back(std::move(table));
}

std::string status_of(const OpCoverage& op) {
  if (!op.needed_by.empty()) return "It is needed by " + join_some(op.needed_by, names_in_a_line) + ".";
  if (op.kept_because) return "No model names it, but it stays: " + *op.kept_because + ".";
  return op.status == OpStatus::unused ? "No model needs it." : "Whether a model needs it is unknown.";
}

std::string ops_behind(const Explanation& each) {
  const std::string ops = fmt::format("{} ({})", count_of(each.reached_by_ops.size(), "op"),
                                      join_some(each.reached_by_ops, names_in_a_line));
  if (!each.is_in_core) return "Only kernels lead to it, those of " + ops + ".";
  return "It stays with no op registered" +
         (each.reached_by_ops.empty() ? "." : ", and is used by " + ops + " too.");
}

void add_chain(const Explanation& each, Document& document) {
  document.emplace_back(Heading{"What keeps it"});
  if (each.chain.empty()) {
    document.emplace_back(
        Line{{"No chain of references leads to it from an export or an initialiser. The linker may "
              "have kept it with its neighbours, or its address is computed in a way that tare does "
              "not follow."},
             2});
    return;
  }
  Table table{{{"size", true}, {"step"}, {"name"}}};
  for (const Item& item : each.chain) {
    const bool is_last = &item == &each.chain.back();
    Text name = code(item.name);
    name.tone = is_last ? Tone::strong : Tone::plain;
    table.rows.push_back({is_last && each.kind == SubjectKind::import ? Text("") : size_text(item.bytes),
                          {table.rows.empty()   ? each.root
                           : is_last && each.op ? "registers"
                                                : "uses",
                           Tone::faint},
                          std::move(name)});
  }
  document.emplace_back(std::move(table));
  if (each.roots.count > 1) {
    document.emplace_back(Heading{});
    document.emplace_back(
        Line{{fmt::format("This is the shortest chain; {} exports or initialisers lead to it.",
                          with_commas(each.roots.count))},
             2});
  }
}

void add_explanation(const Explanation& each, Document& document) {
  document.emplace_back(Heading{});
  Text name = code(each.subject.name);
  name.tone = Tone::strong;
  document.emplace_back(
      Line{{std::string(name_of(each.kind)) + " ", std::move(name), " in ", code(each.library)}});
  if (each.op) document.emplace_back(Line{{status_of(*each.op)}, 2});
  if (each.is_in_core || !each.reached_by_ops.empty()) document.emplace_back(Line{{ops_behind(each)}, 2});
  if (!each.aliases.empty()) {
    document.emplace_back(Line{
        {"The same bytes are also ", code(join_some(each.aliases, 3)), ", and go only if all of these do."},
        2});
  }
  add_chain(each, document);
  if (!each.op && (each.referrers.count > 1 || (each.referrers.count == 1 && each.chain.size() < 2))) {
    document.emplace_back(Heading{"Used directly by " + with_commas(each.referrers.count)});
    add_items(each.referrers, "size", document);
  }
  if (each.kind == SubjectKind::import) return;
  document.emplace_back(
      Heading{fmt::format("It retains {}, which would leave with it", human_size(each.retained_bytes))});
  add_items(each.retained, "with records", document);
  if (each.shared_bytes == 0) return;
  document.emplace_back(
      Heading{fmt::format("It needs {} more, which would stay for {}", human_size(each.shared_bytes),
                          each.op ? "other ops" : "others")});
  add_items(each.sharers, "in common", document);
}

}  // namespace

Document why_document(const Why& why) {
  Document document;
  for (const Explanation& each : why.explanations) add_explanation(each, document);
  return document;
}

std::string why_json(const Why& why, const WhyRequest& request) {
  return json_text({{"schema_version", schema_version},
                    {"name", request.name},
                    {"matches", json_array(why.explanations, explanation_json)},
                    {"candidates", why.explanations.empty() ? why.candidates : std::vector<std::string>()},
                    {"diagnostics", diagnostics_json(why.diagnostics)}});
}

}  // namespace tare
