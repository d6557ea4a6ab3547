// The parts that runtime.cpp puts together for ND4J.
#pragma once

#include "analyzer/ml/runtime.h"

namespace tare {

extern const Runtime nd4j_runtime;

namespace feature {
inline constexpr Feature armcompute{"armcompute"};
}  // namespace feature

void read_nd4j_kernels(const Program& program, Instance& runtime, Workers& workers);

// What ND4J prints in verbose mode, among any other text.
std::optional<Model> read_nd4j_log(std::string_view text);

extern const ModelFormat dl4j_format;
extern const ModelFormat samediff_format;

extern const Vocabulary nd4j_vocabulary;
extern const NeedRules nd4j_needs;
extern const SavingRules nd4j_savings;
extern const RuleSet nd4j_rules;
extern const RecipeWriter nd4j_recipe;
extern const Runner nd4j_runner;

}  // namespace tare
