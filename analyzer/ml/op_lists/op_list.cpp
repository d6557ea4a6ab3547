// An --ops file is typed by a person, and a name dropped from it drops a kernel from the app. So it is read
// loosely as to form, and strictly as to content: every name must be an op of one runtime.
#include "analyzer/ml/op_lists/op_list.h"

#include <algorithm>
#include <tuple>

#include "analyzer/ml/find_models.h"
#include "analyzer/ml/model.h"
#include "analyzer/ml/op_lists/list_lines.h"
#include "analyzer/ml/op_lists/op_names.h"
#include "analyzer/ml/op_lists/plain_text.h"
#include "analyzer/ml/op_table.h"
#include "analyzer/package/file_type.h"
#include "analyzer/support/error.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

// A name in a runtime's own spelling counts for more: one has "ADD", and another "Add".
size_t fit(const Runtime& runtime, const std::vector<ListLine>& names) {
  size_t score = 0;
  for (const ListLine& name : names) {
    if (const auto op = resolve_op_name(runtime, name.text)) score += name.text.ends_with(op->name) ? 3 : 2;
  }
  return score;
}

bool takes_all(const Runtime& runtime, const std::vector<ListLine>& names) {
  return std::ranges::all_of(
      names, [&](const ListLine& name) { return resolve_op_name(runtime, name.text).has_value(); });
}

// Those that suit the names best. Runtimes spell many ops alike, so a rare one counts only if it is likely.
std::vector<const Runtime*> runtimes_for(const std::vector<ListLine>& names,
                                         const std::set<const Runtime*>& likely) {
  std::vector<const Runtime*> best;
  std::tuple<bool, bool, size_t> best_score;
  for (const Runtime* runtime : runtimes_with_names()) {
    const bool is_likely = likely.contains(runtime);
    if (!is_likely && !runtime->vocabulary->is_common) continue;
    const bool is_whole = takes_all(*runtime, names);
    const std::tuple score(is_whole, is_whole && is_likely, fit(*runtime, names));
    if (score > best_score) best.clear();
    if (score >= best_score) best.push_back(runtime);
    best_score = std::max(score, best_score);
  }
  // Names that are all marked as a guest's say the same to its host, whose list counts for the guest too.
  const std::set<const Runtime*> tied(best.begin(), best.end());
  std::erase_if(best, [&](const Runtime* guest) {
    return tied.contains(guest->host) && std::ranges::all_of(names, [&](const ListLine& name) {
             return resolve_op_name(*guest, name.text) == resolve_op_name(*guest->host, name.text);
           });
  });
  return best;
}

// The end of the message about names that suit none of the runtimes in view.
std::string rare_runtime_hint(const std::vector<ListLine>& names) {
  std::vector<std::string_view> runtimes;
  for (const Runtime* runtime : runtimes_with_names()) {
    if (takes_all(*runtime, names)) runtimes.push_back(runtime->name);
  }
  return runtimes.empty() ? ""
                          : fmt::format(" (every name is known with --runtime {})", join(runtimes, " or "));
}

void read_names(const std::vector<ListLine>& names, const std::set<const Runtime*>& likely, Model& model,
                OpTable& ops) {
  if (names.size() == 1 && lower_case(names[0].text) == "none") return;
  const std::vector<const Runtime*> runtimes = runtimes_for(names, likely);
  if (runtimes.size() == 1) model.runtime = runtimes.front();
  for (const ListLine& name : names) {
    const auto op = resolve_op_name(*runtimes.front(), name.text);
    if (!op)
      throw Error("line {}: {}{}", name.number, unknown_op_message(runtimes, name.text),
                  rare_runtime_hint(names));
    // A list that fits both runtimes is resolved when it is known which one asks.
    ops[model.runtime == nullptr ? OpId{"", name.text} : *op].all_types_known = false;
  }
  model.optimised_at_load = true;
}

constexpr std::string_view no_op_message =
    "it lists no op; if the app really needs none, write the word none";

Model read_any_form(std::string_view text, const std::set<const Runtime*>& likely) {
  for (const Runtime* runtime : known_runtimes()) {
    std::optional<Model> model =
        runtime->read_op_list != nullptr ? runtime->read_op_list(text) : std::nullopt;
    if (!model) continue;
    if (model->ops.empty() && model->types.empty()) throw Error("{}", no_op_message);
    // Two runtimes may share a form.
    const auto meant = std::ranges::find_if(known_runtimes(), [&](const Runtime* other) {
      return other->read_op_list == runtime->read_op_list && likely.contains(other);
    });
    model->runtime = meant != known_runtimes().end() ? *meant : runtime;
    return std::move(*model);
  }
  const std::vector<ListLine> names = list_names(text, ",;\t");
  if (names.empty()) throw Error("{}", no_op_message);
  Model model;
  OpTable ops;
  read_names(names, likely, model, ops);
  model.ops = std::move(ops).sorted();
  return model;
}

}  // namespace

Model read_op_list(const std::string& path, Bytes bytes, const std::set<const Runtime*>& likely) {
  if (const auto stray = describe_stray_file(bytes); stray && !bytes.empty()) throw Error("it is {}", *stray);
  std::vector<Diagnostic> ignored;
  for (const Model& model : find_models(path, bytes, ignored)) {
    if (model.readable) throw Error("this is a model, not a list of ops: pass it with --model");
  }
  Model model = read_any_form(plain_text(bytes), likely);
  model.path = path;
  model.location = {path};
  model.format = &op_list_format;
  model.is_given = true;
  model.bytes = bytes.size();
  return model;
}

}  // namespace tare
