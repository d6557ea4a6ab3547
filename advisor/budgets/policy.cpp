// A budget that is misread lets a release through unchecked. So the form is read loosely, and any word or
// figure that is in doubt is an error.
#include "advisor/budgets/policy.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "advisor/budgets/path_pattern.h"
#include "advisor/rules/rule_ids.h"
#include "analyzer/ml/op_lists/plain_text.h"
#include "analyzer/support/amount.h"
#include "analyzer/support/error.h"
#include "analyzer/support/spelling.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

constexpr std::string_view file_version = "1";
constexpr std::string_view blanks = " \t";
constexpr std::string_view measure_names[] = {"stored", "unpacked", "download"};

std::string_view unquoted(std::string_view text) {
  text = trim(text);
  const bool is_quoted =
      text.size() >= 2 && text.front() == text.back() && (text[0] == '"' || text[0] == '\'');
  return is_quoted ? text.substr(1, text.size() - 2) : text;
}

// Removes and returns what comes before the first blank or colon.
std::string_view take_first_word(std::string_view& text) {
  const std::string_view word = text.substr(0, text.find_first_of(" \t:"));
  text = trim(text.substr(word.size()));
  if (text.starts_with(':')) text = trim(text.substr(1));
  return word;
}

std::string one_of(std::string_view word, const std::vector<std::string>& choices, std::string_view noun) {
  const auto found = std::ranges::find(choices, folded(word), folded);
  if (found != choices.end()) return *found;
  const std::string close = closest_spelling(word, choices);
  throw Error("\"{}\" is not {}; {}", word, noun,
              close.empty() ? "expected " + join(choices, ", ") : "did you mean " + close + "?");
}

// Reads "download" and "growth" off the end of `words`, and leaves the name that comes before them.
void take_qualifiers(std::string_view& words, Budget& budget) {
  bool has_measure = false;
  while (!words.empty()) {
    const size_t start = words.find_last_of(blanks) + 1;
    std::string word = lower_case(words.substr(start));
    if (budget.scope != Scope::total && start == 0) return;
    if (budget.scope != Scope::path)
      word = one_of(word, {"stored", "unpacked", "download", "growth"}, "a kind of size");
    const auto* measure = std::ranges::find(measure_names, word);
    if (measure != std::end(measure_names)) {
      if (std::exchange(has_measure, true)) throw Error("give only one of stored, unpacked and download");
      budget.measure = static_cast<Measure>(measure - measure_names);
    } else if (word == "growth") {
      budget.is_growth = true;
    } else {
      return;
    }
    words = trim(words.substr(0, start));
  }
}

std::string pattern_of(std::string_view text) {
  if (unquoted(text) == text && text.find_first_of(blanks) != std::string_view::npos)
    throw Error("\"{}\" is several words; put a pattern with spaces in quotes", text);
  // Windows' separator is welcome, but "\." is a regular expression's.
  if (text.find("\\.") != std::string_view::npos)
    throw Error("{}: a pattern is no regular expression; write *.so, with / between folders", text);
  std::string pattern = join(split(unquoted(text), '\\'), "/");
  alternatives_of(pattern);
  return pattern;
}

// one_of() passes over punctuation, and would read "x86*" as one ABI.
std::string abi_named(std::string_view word) {
  if (word.find_first_of("*?![]{},|") != std::string_view::npos)
    throw Error("\"{}\" is not an ABI; name one, or * for each", word);
  return one_of(word, {"arm64-v8a", "armeabi-v7a", "armeabi", "x86", "x86_64", "riscv64"}, "an ABI");
}

void read_subject(std::string_view words, Budget& budget) {
  std::string_view rest = words;
  const std::string first =
      one_of(take_first_word(rest), {"total", "abi", "path", "stored", "unpacked", "download", "growth"},
             "something to limit");
  budget.scope = first == "abi" ? Scope::abi : first == "path" ? Scope::path : Scope::total;
  if (first != "total" && budget.scope == Scope::total) rest = words;
  take_qualifiers(rest, budget);
  if (budget.scope == Scope::total) return;
  if (unquoted(rest).empty())
    throw Error("{} needs {}", first, first == "abi" ? "a name, or *" : "a pattern");
  budget.name =
      budget.scope == Scope::path || unquoted(rest) == "*" ? pattern_of(rest) : abi_named(unquoted(rest));
}

std::string spelling_of(const Budget& budget, std::string_view limit) {
  std::string text =
      budget.scope == Scope::total ? "total" : (budget.scope == Scope::abi ? "abi " : "path ") + budget.name;
  if (budget.measure != Measure::stored) text += " " + std::string(name_of(budget.measure));
  return fmt::format("{}{} = {}", text, budget.is_growth ? " growth" : "", limit);
}

struct Setting {
  size_t line;
  std::string_view text;
  std::string key;  // folded
  std::string_view value;
};

std::vector<Setting> settings_of(std::string_view text) {
  std::vector<Setting> settings;
  size_t number = 0;
  for (std::string_view line : split(text, '\n')) {
    ++number;
    line = trim(line.substr(0, std::min(line.find(" #"), line.find("\t#"))));
    if (line.empty() || line.starts_with('#') || line.starts_with("```")) continue;
    const size_t equals = std::min(line.find_first_of("=:"), line.size() - 1);
    settings.push_back({number, line, folded(line.substr(0, equals)), unquoted(line.substr(equals + 1))});
  }
  return settings;
}

void check_version(const std::vector<Setting>& settings) {
  const auto version = std::ranges::find(settings, "version", &Setting::key);
  if (version == settings.end()) throw Error("a budget file needs the line: version = {}", file_version);
  if (version->value != file_version) {
    throw Error("line {}: it has version {}, and this tare reads version {}", version->line, version->value,
                file_version);
  }
}

}  // namespace

std::vector<std::string> fail_on_levels() {
  return {"error", "warning", "note", "never"};
}

std::string_view name_of(Measure measure) {
  return measure_names[static_cast<size_t>(measure)];
}

Budget parse_budget(std::string_view text) {
  const size_t equals = text.rfind('=');
  if (equals == std::string_view::npos) throw Error("expected a limit such as: total = 30 MB");
  std::string_view subject = trim(text.substr(0, equals));
  if (subject.ends_with('<')) subject = trim(subject.substr(0, subject.size() - 1));
  Budget budget;
  read_subject(subject, budget);

  std::string_view limit = unquoted(text.substr(equals + 1));
  if (limit.starts_with('+')) {
    budget.is_growth = true;
    limit = trim(limit.substr(1));
  }
  if (limit.ends_with('%')) {
    if (!budget.is_growth) throw Error("a percentage limits growth only; write growth before the =");
    budget.percent = parse_percent(limit);
  } else {
    budget.bytes = parse_size(limit);
  }
  budget.text =
      spelling_of(budget, budget.percent ? fmt::format("{}%", *budget.percent) : human_size(budget.bytes));
  return budget;
}

std::vector<Suppression> parse_suppressions(std::string_view text) {
  text = trim(text);
  std::string rules(take_first_word(text));
  while (rules.ends_with(',') && !text.empty()) rules += take_first_word(text);
  std::vector<Suppression> suppressions;
  for (const std::string_view rule : split(rules, ',')) {
    if (!rule.empty()) suppressions.push_back({one_of(rule, rule_ids(), "a rule"), pattern_of(text)});
  }
  if (suppressions.empty()) throw Error("expected a rule's id, such as unused-ops");
  return suppressions;
}

Policy read_budget_file(Bytes bytes) {
  const std::string text = plain_text(bytes);
  const std::vector<Setting> settings = settings_of(text);
  check_version(settings);
  if (settings.size() == 1) throw Error("it sets nothing");
  Policy policy;
  for (const Setting& setting : settings) {
    try {
      if (setting.key == "failon") {
        const std::string level = one_of(setting.value, fail_on_levels(), "a severity");
        if (!policy.fail_on.empty() && policy.fail_on != level)
          throw Error("an earlier line has fail-on = {}", policy.fail_on);
        policy.fail_on = level;
      } else if (setting.key == "suppress") {
        std::ranges::move(parse_suppressions(setting.value), std::back_inserter(policy.suppressions));
      } else if (setting.key != "version") {
        policy.budgets.push_back(parse_budget(setting.text));
      }
    } catch (const Error& error) {
      throw Error("line {}: {}", setting.line, error.what());
    }
  }
  return policy;
}

}  // namespace tare
