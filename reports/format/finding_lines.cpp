#include "reports/format/finding_lines.h"

#include <fmt/core.h>

#include "reports/format/names.h"

namespace tare {

Line finding_line(const Finding& finding, const std::string& place, const std::string& more) {
  constexpr Tone tones[] = {Tone::faint, Tone::warning, Tone::bad};
  return {{{std::string(name_of(finding.severity)), tones[static_cast<size_t>(finding.severity)]},
           fmt::format(" {}{}{}{}", place, place.empty() ? "" : ": ", finding.message, more),
           {fmt::format(" [{}]", finding.rule), Tone::faint}},
          2};
}

Line fix_line(const Finding& finding) {
  return {{{"Fix: ", Tone::faint}, finding.fix}, 4};
}

}  // namespace tare
