#pragma once

#include "analyzer/ml/op_lists/op_names.h"

namespace tare {

// "Erf" for "flex:Erf", "FlexErf" and "custom:FlexErf"; empty for a name with no such mark.
std::string_view marked_flex_name(const WrittenName& written);

std::optional<OpId> resolve_flex(const WrittenName& written);

}  // namespace tare
