// Signs that an app runs models that tare has not seen. With any, no op may be removed until the user has
// passed those models and said that they are all.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "advisor/needs/needs.h"

namespace tare {

struct Sign {
  std::string path;        // of the file that gives it
  std::string evidence;    // follows the path: "it names NAME, which is not in the app"
  std::string model_name;  // of the file to pass with --model; empty if unknown
  std::string file;        // `path` without an offset, if it has one

  auto operator<=>(const Sign&) const = default;
};

// Sorted; none after --all-models. The arguments are as for find_needs(), which gave `needs`.
std::vector<Sign> find_signs(const Inventory& inventory, const Runtime& runtime, const Library* library,
                             const Needs& needs);

// Adds those that are new. A sign that each ABI's copy of a library gives counts once.
void merge_signs(std::vector<Sign>& signs, const std::vector<Sign>& more);

// What to add to a command, as " --model NAME --all-models"; nothing for no signs. A name that
// is unknown reads MODEL.
std::string flags_that_settle(const std::vector<Sign>& signs);

}  // namespace tare
