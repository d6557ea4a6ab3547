#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "advisor/rules/advice.h"

namespace tare {

struct ReviewOptions {
  std::optional<int> min_sdk;                   // of the app, where no app's manifest says
  std::map<std::string, uint64_t> play_limits;  // by name, in place of those in play_limits.tsv
};

// From words such as "module=200MB". Throws Error for another name, or no size.
std::map<std::string, uint64_t> parse_play_limits(const std::vector<std::string>& settings);

// advise(), and the findings about the packages as a whole: all that `tare audit` reports.
Advice review(const Inventory& inventory, const ReviewOptions& options, Workers& workers);

}  // namespace tare
