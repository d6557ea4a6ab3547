// The parts that runtime.cpp puts together for TensorFlow.
#pragma once

#include "analyzer/ml/runtime.h"

namespace tare {

extern const Runtime tensorflow_runtime;

namespace feature {
inline constexpr Feature framework{"framework"};              // the registry, with hardly any kernels
inline constexpr Feature shared_registry{"shared registry"};  // which is in another library
}  // namespace feature

bool has_tensorflow_registry(const Image& image);
bool is_tensorflow_export(std::string_view name);
std::string_view why_tensorflow_is_not_pruned(const Instance& runtime, const Image& image);
void read_tensorflow_kernels(const Program& program, Instance& runtime, Workers& workers);

// An ops_to_register.h.
std::optional<Model> read_registration_header(std::string_view text);

extern const ModelFormat graphdef_format;
extern const ModelFormat saved_model_format;

extern const Vocabulary tensorflow_vocabulary;
extern const NeedRules tensorflow_needs;
extern const SavingRules tensorflow_savings;
extern const RuleSet tensorflow_rules;
extern const RecipeWriter tensorflow_recipe;
extern const Runner tensorflow_runner;
extern const BenchmarkTool tensorflow_benchmark;

}  // namespace tare
