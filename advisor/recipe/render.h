// A narrow front for the Mustache library.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace tare {

// What a template may refer to: {{text}}, {{#flag}}...{{/flag}} and {{#list}}{{.}}{{/list}}. Nothing is
// escaped: the caller makes each value safe for the language that it lands in.
struct Fields {
  std::map<std::string, std::string> texts;
  std::map<std::string, bool> flags;
  std::map<std::string, std::vector<std::string>> lists;
};

// A template, as it is: "common/NAME" from templates/ here, or "RUNTIME/NAME" from that runtime's.
std::string_view recipe_template(std::string_view path);

std::string render(std::string_view path, const Fields& fields);

}  // namespace tare
