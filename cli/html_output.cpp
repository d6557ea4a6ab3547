#include "cli/html_output.h"

#include "advisor/recipe/recipe.h"
#include "analyzer/output/file_kind.h"
#include "analyzer/output/output.h"
#include "analyzer/support/error.h"
#include "analyzer/support/text.h"

namespace tare {

void add_html_option(Command& command, std::string& path) {
  command.option("--html", path, "Also write the report to this file, as one page that works offline");
}

void check_html_path(const std::string& path, const AnalysisRequest& request,
                     const std::vector<std::string>& other_inputs) {
  if (path.empty()) return;
  for (const auto* files : {&request.inputs, &request.models, &request.op_lists})
    refuse_to_overwrite(path, *files);
  refuse_to_replace(path, other_inputs);
  refuse_other_kind(path, html_kind);
}

std::string page_title(const std::vector<std::string>& inputs) {
  std::vector<std::string> names;
  for (std::string_view input : inputs) {
    while (input.size() > 1 && input.ends_with('/')) input.remove_suffix(1);
    names.emplace_back(base_name(input));
  }
  return join_some(names, 2);
}

Page audit_page(const Inventory& inventory, const Advice& advice, const SharedOptions& options,
                Workers& workers) {
  Page page{.command = "audit",
            .title = page_title(options.request.inputs),
            .map = map_contents(inventory, advice, {}, workers)};
  if (inventory.models.empty()) return page;
  try {
    const RecipeOptions recipe = with_shared_options({}, options);
    if (!signs_against_recipe(inventory, recipe).empty())
      throw Error(
          "the app may run models that tare has not seen: pass each with --model, and add --all-models");
    page.recipe_files = make_recipe(inventory, advice, recipe).files;
  } catch (const Error& error) {
    page.recipe_refusal = error.what();
  }
  return page;
}

void write_html(const std::string& path, Page page) {
  write_file(path, html_report(std::move(page)));
}

}  // namespace tare
