#pragma once

#include <map>
#include <span>

#include "analyzer/program/removable.h"
#include "runtimes/tflite/resolver.h"

namespace tare {

// How each op is taken out of the file. All its additions go together, since a later one overrides an
// earlier.
std::map<OpId, Removable> find_tflite_cuts(const Program& program, std::span<const Addition> additions);

}  // namespace tare
