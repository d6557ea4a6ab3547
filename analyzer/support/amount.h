// Figures as people type them. Each function throws Error for one that is not, or that has two readings.
#pragma once

#include <cstdint>
#include <string_view>

namespace tare {

// "30 MB", "1.5MiB", "250k", "1,500,000". KB, MB and GB are decimal, as in the reports.
uint64_t parse_size(std::string_view text);

// "2.5%" gives 2.5.
double parse_percent(std::string_view text);

}  // namespace tare
