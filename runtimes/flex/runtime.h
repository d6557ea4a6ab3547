// The parts that runtime.cpp puts together for Flex delegate.
#pragma once

#include "analyzer/ml/runtime.h"

namespace tare {

extern const Runtime flex_runtime;

extern const Vocabulary flex_vocabulary;
extern const NeedRules flex_needs;
extern const RuleSet flex_rules;
extern const RecipeWriter flex_recipe;
extern const Runner flex_runner;

}  // namespace tare
