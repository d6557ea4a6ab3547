#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analyzer/inventory.h"

namespace tare {

// The signs that the app asks a prunable runtime for this optional part, such as "com.example.Camera calls
// SessionOptions.addNnapi". A call may never be made, or may turn the part off; one by reflection, or into
// classes that were renamed, leaves no sign.
std::vector<std::string> find_part_requests(const Inventory& inventory, const Library& library,
                                            std::string_view part);

}  // namespace tare
