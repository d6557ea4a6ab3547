#pragma once

#include <vector>

#include "advisor/needs/coverage.h"
#include "advisor/needs/needs.h"

namespace tare {

// MissingOp::reason for an op that the library has in no form.
inline constexpr std::string_view absent_reason = "not in the library";

// The ops of these models that `library` cannot run, the certain ones first.
std::vector<MissingOp> find_missing_ops(const Inventory& inventory, const Library& library,
                                        const Needs& needs);

// Why `runtime` cannot load this model whatever its ops; nothing if it can.
std::optional<std::string> why_unloadable(const Model& model, const Instance& runtime);

// Whether the model is another library's, so that nothing that this one lacks matters to it.
bool is_foreign(const Inventory& inventory, const Library& library, const Model& model);

// A neighbour with the same runtime that has, or may have, all that the model needs; null if there is none.
const Library* other_library_for(const Inventory& inventory, const Library& library, const Model& model);

}  // namespace tare
