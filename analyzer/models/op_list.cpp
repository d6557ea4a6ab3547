// An --ops file is typed by a person, and a name dropped from it drops a kernel from the app. So it is read
// loosely as to form, and strictly as to content: every name must be an op of one runtime.
#include "analyzer/models/op_list.h"

#include <algorithm>
#include <tuple>

#include "analyzer/models/find_models.h"
#include "analyzer/models/list_lines.h"
#include "analyzer/models/op_list_forms.h"
#include "analyzer/models/op_names.h"
#include "analyzer/models/op_table.h"
#include "analyzer/models/plain_text.h"
#include "analyzer/package/file_type.h"
#include "analyzer/support/error.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

// A name in a runtime's own spelling counts for more: "ADD" is TensorFlow Lite's, "Add" is ONNX's.
size_t fit(std::string_view runtime, const std::vector<ListLine>& names) {
  size_t score = 0;
  for (const ListLine& name : names) {
    if (const auto op = resolve_op_name(runtime, name.text)) score += name.text.ends_with(op->name) ? 3 : 2;
  }
  return score;
}

bool takes_all(std::string_view runtime, const std::vector<ListLine>& names) {
  return std::ranges::all_of(
      names, [&](const ListLine& name) { return resolve_op_name(runtime, name.text).has_value(); });
}

// Those that suit the names best. Runtimes spell many ops alike, so a rare one counts only if it is likely.
std::vector<std::string_view> runtimes_for(const std::vector<ListLine>& names,
                                           const std::set<std::string>& likely) {
  std::vector<std::string_view> best;
  std::tuple<bool, bool, size_t> best_score;
  for (const Vocabulary& vocabulary : vocabularies()) {
    const bool is_likely = likely.contains(std::string(vocabulary.runtime));
    if (!is_likely && !vocabulary.is_common) continue;
    const bool is_whole = takes_all(vocabulary.runtime, names);
    const std::tuple score(is_whole, is_whole && is_likely, fit(vocabulary.runtime, names));
    if (score > best_score) best.clear();
    if (score >= best_score) best.push_back(vocabulary.runtime);
    best_score = std::max(score, best_score);
  }
  // Names that are all marked as Flex ops say the same to TensorFlow Lite, whose list counts for Flex too.
  const auto is_marked = [](const ListLine& name) {
    return resolve_op_name("tflite", name.text) == resolve_op_name("flex", name.text);
  };
  if (std::ranges::count(best, "tflite") != 0 && std::ranges::all_of(names, is_marked))
    std::erase(best, "flex");
  return best;
}

// The end of the message about names that suit none of the runtimes in view.
std::string rare_runtime_hint(const std::vector<ListLine>& names) {
  std::vector<std::string_view> runtimes;
  for (const Vocabulary& vocabulary : vocabularies()) {
    if (takes_all(vocabulary.runtime, names)) runtimes.push_back(vocabulary.runtime);
  }
  return runtimes.empty() ? ""
                          : fmt::format(" (every name is known with --runtime {})", join(runtimes, " or "));
}

void read_names(const std::vector<ListLine>& names, const std::set<std::string>& likely, Model& model,
                OpTable& ops) {
  if (names.size() == 1 && lower_case(names[0].text) == "none") return;
  const std::vector<std::string_view> runtimes = runtimes_for(names, likely);
  if (runtimes.size() == 1) model.runtime = runtimes.front();
  for (const ListLine& name : names) {
    const auto op = resolve_op_name(runtimes.front(), name.text);
    if (!op)
      throw Error("line {}: {}{}", name.number, unknown_op_message(runtimes, name.text),
                  rare_runtime_hint(names));
    // A list that fits both runtimes is resolved when it is known which one asks.
    ops[model.runtime.empty() ? OpId{"", name.text} : *op].all_types_known = false;
  }
  model.optimised_at_load = true;
}

constexpr std::optional<Model> (*forms[])(std::string_view text) = {
    read_registration_header, read_nd4j_log, read_onnxruntime_config,
    read_executorch_op_list,  // last: other forms hold C++ names
};

constexpr std::string_view no_op_message =
    "it lists no op; if the app really needs none, write the word none";

Model read_any_form(std::string_view text, const std::set<std::string>& likely) {
  for (const auto read : forms) {
    std::optional<Model> model = read(text);
    if (model && model->ops.empty() && model->types.empty()) throw Error("{}", no_op_message);
    // An ops_to_register.h looks the same for both.
    if (model && model->runtime == "tensorflow" && likely.contains("flex") && !likely.contains("tensorflow"))
      model->runtime = "flex";
    if (model) return std::move(*model);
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

Model read_op_list(const std::string& path, Bytes bytes, const std::set<std::string>& likely) {
  if (const auto stray = describe_stray_file(bytes); stray && !bytes.empty()) throw Error("it is {}", *stray);
  std::vector<Diagnostic> ignored;
  for (const Model& model : find_models(path, bytes, ignored)) {
    if (model.readable) throw Error("this is a model, not a list of ops: pass it with --model");
  }
  Model model = read_any_form(plain_text(bytes), likely);
  model.path = path;
  model.format = "ops";
  model.is_given = true;
  model.bytes = bytes.size();
  return model;
}

}  // namespace tare
