#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "advisor/needs/other_stacks.h"
#include "advisor/rules/app_rules.h"
#include "advisor/rules/op_rules.h"

namespace tare {
namespace {

// A model that was named on the command line is in no package, and so costs nothing.
void claim_packaged_files(const Inventory& inventory, std::vector<Finding>& findings) {
  std::multimap<std::string_view, Finding*> unclaimed;
  for (Finding& finding : findings) unclaimed.emplace(finding.path, &finding);
  for (size_t i = 0; i < inventory.entries.size() && !unclaimed.empty(); ++i) {
    const Entry& entry = inventory.entries[i];
    if (inventory.inputs[entry.input].kind == InputKind::model) continue;
    if (const auto found = unclaimed.extract(entry.path)) found.mapped()->claims = {whole_file(inventory, i)};
  }
}

}  // namespace

// The runtime may come from elsewhere, so removing the model is conditional.
std::vector<Finding> models_without_runtime(const Inventory& inventory) {
  // Models given alone are no app, and lack nothing.
  if (std::ranges::all_of(inventory.inputs,
                          [](const Input& input) { return input.kind == InputKind::model; }))
    return {};
  const std::set<std::string_view> of_other_stacks = models_of_other_stacks(inventory);
  std::vector<Finding> findings;
  for (const Model& model : inventory.models) {
    const auto loads_it = [&](const Library& library) { return library.holds(*model.runtime); };
    if (model.runtime == nullptr || of_other_stacks.contains(model.path) ||
        std::ranges::any_of(inventory.libraries, loads_it))
      continue;
    findings.push_back({.rule = "model-without-runtime",
                        .path = model.path,
                        .message = fmt::format("No {} library was found, so this model was not checked",
                                               model.runtime->name),
                        .fix = "Nothing, if the runtime comes from elsewhere, such as Google Play services. "
                               "Otherwise add it, or remove the model.",
                        .evidence = {fmt::format("native libraries read: {}, none of them that runtime",
                                                 inventory.libraries.size())},
                        .is_conditional = true});
  }
  claim_packaged_files(inventory, findings);
  return findings;
}

std::vector<Finding> unmapped_runtimes(const Inventory& inventory) {
  std::vector<Finding> findings;
  for (const OtherStack& stack : find_other_stacks(inventory)) {
    if (stack.runtime->is_add_on) continue;
    const Library* largest = *std::ranges::max_element(stack.libraries, {}, [&](const Library* each) {
      return each->abi == stack.libraries.front()->abi ? each->bytes : 0;
    });
    findings.push_back(
        {.rule = "unmapped-runtime",
         .path = largest->path,
         .message = fmt::format(
             "It holds {}, whose ops are not mapped, so its models were not checked and no saving is claimed",
             stack.runtime->name),
         .fix = "Its own build may have an option to leave ops out. tare size -d components shows what is in "
                "it."});
  }
  return findings;
}

}  // namespace tare
