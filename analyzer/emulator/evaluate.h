#pragma once

#include "analyzer/cpu/steps.h"
#include "analyzer/emulator/value.h"

namespace tare {

// Carries out a step that touches only `values`, which is indexed by Slot.
void evaluate(const Step& step, Value* values);

}  // namespace tare
