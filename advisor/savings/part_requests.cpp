#include "advisor/savings/part_requests.h"

#include <fmt/core.h>

#include <algorithm>

#include "advisor/needs/need_rules.h"
#include "advisor/needs/neighbours.h"
#include "advisor/savings/saving_rules.h"
#include "analyzer/ml/clues.h"
#include "analyzer/package/entry_facts.h"
#include "analyzer/support/sorted_set.h"
#include "analyzer/support/text.h"
#include "analyzer/support/upstream_table.h"

namespace tare {
namespace {

// "Options.setUseNNAPI", or "new Delegate".
std::string method_title(std::string_view method) {
  const size_t dot = method.rfind('.');
  const std::string_view owner = method.substr(0, dot).substr(method.find_last_of(".$", dot - 1) + 1);
  return method.ends_with("<init>") ? fmt::format("new {}", owner)
                                    : fmt::format("{}{}", owner, method.substr(dot));
}

void add_java_callers(const Inventory& inventory, const Library& library, std::string_view method,
                      std::vector<std::string>& signs) {
  for (const Entry& entry : inventory.entries) {
    const JavaCode* code = fact_of(entry, &EntryFacts::java);
    if (code == nullptr || (entry.app && library.app && entry.app != library.app)) continue;
    if (const auto call = code->outside_calls.find(method); call != code->outside_calls.end())
      signs.push_back(fmt::format("{} calls {}", call->second, method_title(method)));
  }
}

// The runtime's own binding names every part, whatever the app does.
std::vector<const Library*> native_users(const Inventory& inventory, const Library& library) {
  std::vector<const Library*> users = neighbours_of(inventory, library);
  std::erase_if(users, [&](const Library* other) {
    const auto marks_binding = [&](const std::string& name) {
      return name.starts_with(need_rules(*library.runtime).binding_export);
    };
    return std::ranges::any_of(other->exports, marks_binding) ||
           std::ranges::none_of(library.exports,
                                [&](const std::string& name) { return imports(*other, name); });
  });
  return users;
}

// A linker may have merged it into the end of a longer string.
bool has_string(const Library& library, std::string_view text) {
  return library.image && has_text(*library.image, {std::string(text) + '\0'});
}

}  // namespace

std::vector<std::string> find_part_requests(const Inventory& inventory, const Library& library,
                                            std::string_view part) {
  if (!saving_rules(library).can_be_pruned) return {};
  const std::vector<const Library*> users = native_users(inventory, library);
  std::vector<std::string> signs;
  for (const auto& row : table_rows(file_of(*library.runtime->definition, "data/part_requests.tsv"))) {
    if (row[0] != part) continue;
    const std::string_view kind = row[1];
    const std::string_view name = row[2];
    if (kind == "java") add_java_callers(inventory, library, name, signs);
    for (const Library* user : users) {
      if (kind == "import" && imports(*user, name))
        signs.push_back(fmt::format("{} imports {}", base_name(user->path), name));
      if (kind == "text" && has_string(*user, name))
        signs.push_back(fmt::format("{} names \"{}\"", base_name(user->path), name));
    }
  }
  return sorted_set(std::move(signs));
}

}  // namespace tare
