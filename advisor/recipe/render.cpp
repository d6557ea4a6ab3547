#include "advisor/recipe/render.h"

#include <algorithm>
#include <kainjow/mustache.hpp>

#include "analyzer/ml/runtime.h"
#include "analyzer/support/error.h"
#include "analyzer/support/text.h"

namespace tare {

std::string_view common_template(std::string_view name);  // made by the build, from templates/

namespace {

// A section tag on a line of its own must leave no line behind, or it would end a shell command that goes on
// below it. The library gets that wrong for the sections that it skips, so it is shown no newline at all.
constexpr char line_end = '\x1e';

std::string hide_newlines(std::string_view text) {
  std::string result;
  for (const std::string_view line : split(text, '\n')) {
    const bool is_tag = (line.starts_with("{{#") || line.starts_with("{{^") || line.starts_with("{{/")) &&
                        line.find("}}") == line.size() - 2;
    result.append(line).append(is_tag ? 0 : 1, line_end);
  }
  if (result.ends_with(line_end)) result.pop_back();
  return result;
}

}  // namespace

std::string render(std::string_view path, const Fields& fields) {
  using kainjow::mustache::data;
  data values;
  for (const auto& [name, text] : fields.texts) values.set(name, text);
  for (const auto& [name, flag] : fields.flags) values.set(name, flag);
  for (const auto& [name, items] : fields.lists)
    values.set(name, kainjow::mustache::list(items.begin(), items.end()));

  kainjow::mustache::mustache page{hide_newlines(recipe_template(path))};
  page.set_custom_escape([](const std::string& text) { return text; });
  std::string result = page.render(values);
  if (!page.is_valid()) throw Error("the template {}: {}", path, page.error_message());
  std::ranges::replace(result, line_end, '\n');
  return result;
}

std::string_view recipe_template(std::string_view path) {
  const size_t slash = path.find('/');
  if (path.starts_with("common/")) return common_template(path.substr(slash + 1));
  return file_of(runtime_named(path.substr(0, slash)), "templates" + std::string(path.substr(slash)));
}

}  // namespace tare
