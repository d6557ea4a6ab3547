// TensorFlow compiles a kernel only if the header lists its class, as the source text that registers it.
// Upstream's generator gets that text from a desktop build of the same version. The app's own library holds
// it too, and is right for the target. Where the library lacks a kernel, the header must keep more instead.
#include "runtimes/tensorflow/write_header.h"

#include <fmt/core.h>

#include <algorithm>

#include "advisor/needs/need_rules.h"
#include "analyzer/support/error.h"
#include "analyzer/support/text.h"
#include "runtimes/tensorflow/needs.h"
#include "runtimes/tensorflow/node.h"
#include "runtimes/tensorflow/runtime.h"

namespace tare {
namespace {

struct Classes {
  std::set<std::string> names;  // one that ends in '*' stands for all that start so
  std::vector<std::string> ops_with_no_kernel;
  std::vector<std::string> ops_with_other_types;
};

// "ConcatOp<*" for "ConcatOp<CPUDevice, float>".
std::string any_instance(const std::string& kernel_class) {
  return kernel_class.substr(0, kernel_class.find('<')) + (kernel_class.ends_with('>') ? "<*" : "");
}

// A desktop release spreads its kernels over two libraries.
Kernels known_kernels(const OpId& op, const Draft& draft) {
  Kernels kernels;
  for (const Library& library : draft.inventory.libraries) {
    if (!library.holds(draft.runtime)) continue;
    if (std::ranges::count(draft.originals, &library) != 0 ||
        library.runtime->features.contains(feature::framework))
      std::ranges::copy(kernels_of(*library.runtime, op), std::back_inserter(kernels));
  }
  return kernels;
}

void add_classes(const Need& need, const Kernels& kernels, bool limits_types, Classes& classes) {
  const bool is_named = !need.needed_by.empty() && !need.op.name.starts_with('_');
  const auto is_for_cpu = [](const Registration* kernel) { return runs_on_cpu(*kernel); };
  if (is_named && std::ranges::none_of(kernels, is_for_cpu))
    classes.ops_with_no_kernel.push_back(need.op.name);

  bool lacks_type = false;
  for (const NodeTypes& node : nodes_of(need)) {
    bool is_served = false;
    for (const Registration* kernel : kernels) {
      if (!limits_types || takes_node(*kernel, node)) classes.names.insert(kernel->kernel_class);
      is_served = is_served || (runs_on_cpu(*kernel) && takes_node(*kernel, node));
    }
    lacks_type = lacks_type || !is_served;
  }
  if (kernels.empty() || !lacks_type) return;
  classes.ops_with_other_types.push_back(need.op.name);
  for (const Registration* kernel : kernels) classes.names.insert(any_instance(kernel->kernel_class));
}

// Each model's own use of an op, since a need that the runtime shares has forgotten its types.
std::vector<Need> needs_and_uses(const Draft& draft) {
  std::vector<Need> needs = draft.needs.ops;
  for (const Model* model : draft.needs.models) {
    for (const ModelOp& op : model->ops) {
      const Need* need = draft.needs.find(op.op);
      if (need != nullptr && need->uses.empty()) needs.push_back({.op = op.op, .uses = {&op}});
    }
  }
  return needs;
}

std::string c_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' || c == '\\' || c == '?' ? 1 : 0, '\\').append(1, c);
  return quoted + "\"";
}

std::string some_of(const std::vector<std::string>& ops) {
  const std::set<std::string> distinct(ops.begin(), ops.end());
  return join_some({distinct.begin(), distinct.end()}, 6);
}

// Why the header cannot list classes; empty if it can.
std::string obstacle(const Draft& draft, const Classes& classes) {
  if (draft.originals.empty()) return "no library was given to read them from";
  if (draft.changes_version) return "the app's library is of another version";
  if (std::ranges::any_of(draft.originals, [](const Library* each) { return !each->runtime->complete; }))
    return "not all of the library's kernels could be read";
  if (!classes.ops_with_no_kernel.empty())
    return "the library has no kernel for " + some_of(classes.ops_with_no_kernel);
  return "";
}

}  // namespace

std::string registration_header(Draft& draft) {
  RuntimeRecipe& recipe = draft.recipe;
  Classes classes{.names = {"NoOp", "RecvOp", "SendOp"}};
  for (const Need& need : needs_and_uses(draft)) {
    if (!is_tensorflow_name(need.op.name))
      throw Error("'{}' is not the name of an op", printable(need.op.name));
    add_classes(need, known_kernels(need.op, draft), draft.pulls("dtypes"), classes);
  }

  Fields fields;
  for (const Need& need : draft.needs.ops) fields.lists["ops"].push_back(need.op.name);
  for (const std::string& name : classes.names) fields.lists["classes"].push_back(c_string(name));
  const std::string why_not = obstacle(draft, classes);
  fields.flags = {{"selects_ops", draft.pulls("ops")}, {"selects_classes", why_not.empty()}};
  if (!draft.pulls("ops") || !why_not.empty()) recipe.levers.erase("dtypes");
  if (!draft.pulls("ops")) return render("tensorflow/ops_to_register.h.in", fields);

  if (!why_not.empty()) {
    const bool needs_classes = is_older(recipe.version, "2.4.0");
    recipe.notes.push_back(fmt::format(
        "The header lists ops but no kernel classes, as {}. {}", why_not,
        needs_classes ? "This version drops a kernel's code only by its class, so the build will save little."
                      : "The build keeps each op for every type."));
  } else if (!classes.ops_with_other_types.empty()) {
    recipe.notes.push_back(
        fmt::format("The library lacks a type of {}, so the header keeps every type of those.",
                    some_of(classes.ops_with_other_types)));
  }
  if (!why_not.empty() || !classes.ops_with_other_types.empty()) draft.withdraw_predictions();
  return render("tensorflow/ops_to_register.h.in", fields);
}

}  // namespace tare
