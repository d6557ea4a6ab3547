#include "analyzer/support/amount.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include "analyzer/support/error.h"
#include "analyzer/support/spelling.h"
#include "analyzer/support/text.h"

namespace tare {
namespace {

constexpr double largest_figure = 1e15;  // below 2^53, so that every whole number is exact

constexpr std::pair<std::string_view, double> units[] = {
    {"", 1},     {"b", 1},   {"byte", 1}, {"bytes", 1},     {"k", 1e3},       {"kb", 1e3},      {"m", 1e6},
    {"mb", 1e6}, {"g", 1e9}, {"gb", 1e9}, {"kib", 1 << 10}, {"mib", 1 << 20}, {"gib", 1 << 30},
};

// Whether `separator` parts the digits into thousands.
bool is_grouped(std::string_view number, char separator) {
  const std::vector<std::string_view> groups = split(number, separator);
  const auto is_three_digits = [](std::string_view group) {
    return group.size() == 3 && group.find_first_not_of("0123456789") == std::string_view::npos;
  };
  return groups.size() > 1 && !groups[0].empty() && groups[0].size() <= 3 && groups[0][0] != '0' &&
         std::all_of(groups.begin() + 1, groups.end(), is_three_digits);
}

// There is no fraction of a byte, so in a count of them "1,500" and "1.500" are both thousands.
double parse_number(std::string_view text, bool is_whole) {
  std::string number(trim(text));
  for (const char separator : std::string_view(is_whole ? ",. _'" : " _'")) {
    if (is_grouped(number, separator)) std::erase(number, separator);
  }
  if (is_grouped(number, ','))
    throw Error("{} may be thousands or a fraction; write it with a point, or with no comma", number);
  std::ranges::replace(number, ',', '.');
  double value = 0;
  const char* last = number.data() + number.size();
  const auto [end, error] = std::from_chars(number.data(), last, value, std::chars_format::fixed);
  if (error != std::errc() || end != last || !(value >= 0 && value <= largest_figure))
    throw Error("\"{}\" is not a figure from 0 up", trim(text));
  if (is_whole && value != std::floor(value))
    throw Error("{} bytes is not whole; add a unit, such as MB", number);
  return value;
}

}  // namespace

uint64_t parse_size(std::string_view text) {
  const size_t unit_start = text.find_last_of("0123456789") + 1;
  const auto* unit = std::ranges::find(units, lower_case(trim(text.substr(unit_start))),
                                       &std::pair<std::string_view, double>::first);
  if (unit_start == 0 || unit == std::end(units))
    throw Error("\"{}\" is not a size; the units are B, KB, MB, GB, KiB, MiB and GiB", text);
  const double bytes = parse_number(text.substr(0, unit_start), unit->second == 1) * unit->second;
  return std::llround(std::min(bytes, largest_figure));
}

double parse_percent(std::string_view text) {
  return parse_number(text.substr(0, text.rfind('%')), false);
}

}  // namespace tare
