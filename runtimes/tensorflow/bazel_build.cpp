#include "runtimes/tensorflow/bazel_build.h"

#include <fmt/core.h>
#include <algorithm>

#include "analyzer/support/text.h"
#include "runtimes/tensorflow/ops.h"
#include "runtimes/tensorflow/write_header.h"

namespace tare {
namespace {

// A mobile build has only these types unless it is told otherwise.
bool needs_more_types(const Needs& needs) {
  const std::set<std::string> usual{"float", "float32", "int32", "bool"};
  return std::ranges::any_of(needs.models, [&](const Model* model) {
    return std::ranges::any_of(model->ops, [&](const ModelOp& op) {
      return needs.find(op.op) != nullptr && (!op.all_types_known || !std::ranges::includes(usual, op.types));
    });
  });
}

std::vector<std::string> bazel_flags(const Draft& draft) {
  std::vector<std::string> flags{"--compilation_mode=opt", "--config=monolithic",
                                 "--copt=-DSELECTIVE_REGISTRATION",
                                 "--copt=-DSUPPORT_SELECTIVE_REGISTRATION"};
  if (draft.recipe.android && needs_more_types(draft.needs))
    flags.emplace_back("--copt=-D__ANDROID_TYPES_FULL__");
  // A target's own -O2 comes after --copt, but before --per_file_copt.
  if (draft.pulls("os")) flags.emplace_back("--per_file_copt=.*@-Os");
  if (draft.pulls("gc"))
    flags.insert(flags.end(),
                 {"--copt=-ffunction-sections", "--copt=-fdata-sections", "--linkopt=-Wl,--gc-sections"});
  flags.emplace_back("--linkopt=-s");
  if (draft.recipe.android) flags.push_back(fmt::format("--linkopt={}", page_size_flag));
  return flags;
}

void note_foreign_ops(Draft& draft) {
  std::vector<std::string> foreign;
  for (const Need& need : draft.needs.ops)
    if (!need.needed_by.empty() && !is_upstream_tensorflow_op(need.op.name) &&
        need.op.name != "TfLiteSubgraphExecute")
      foreign.push_back(need.op.name);
  if (foreign.empty()) return;
  draft.recipe.notes.push_back(
      fmt::format("Not among the ops of TensorFlow's own that tare knows: {}. For one of TensorFlow Text's, "
                  "or of your own, add its Bazel target to the library's deps in the checkout, or the "
                  "build's check will find it missing.",
                  join_some(foreign, 8)));
}

}  // namespace

bool is_tensorflow_api(std::string_view symbol) {
  return symbol.starts_with("Java_") || symbol.starts_with("TF_");
}

void write_bazel_build(Draft& draft,
                       const std::function<std::string(const std::string& library)>& target_of) {
  note_foreign_ops(draft);
  draft.files["ops_to_register.h"] = registration_header(draft);
  for (const std::string& flag : bazel_flags(draft))
    draft.fields.lists["bazel_flags"].push_back(shell_word(flag));
  for (const std::string& library : draft.recipe.libraries)
    draft.fields.lists["targets"].push_back(target_of(library));
  draft.fields.texts["bazel_build_tool"] = trim(recipe_template("tensorflow/benchmark_build.bash.in"));
  draft.fields.texts["bazel_steps"] = trim(render("tensorflow/bazel.bash.in", draft.fields));
}

}  // namespace tare
