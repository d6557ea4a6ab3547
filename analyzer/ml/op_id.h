#pragma once

#include <compare>
#include <string>

namespace tare {

// An op, in its runtime's own spelling.
struct OpId {
  std::string domain;
  std::string name;

  auto operator<=>(const OpId&) const = default;
};

// The name as a person writes it: "CONV_2D", "custom:Mfcc", "Conv", "com.microsoft:FusedConv".
std::string display_name(const OpId& op);

}  // namespace tare
