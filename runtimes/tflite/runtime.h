// The parts that runtime.cpp puts together for TensorFlow Lite.
#pragma once

#include "analyzer/ml/runtime.h"

namespace tare {

extern const Runtime tflite_runtime;

void read_tflite_kernels(const Program& program, Instance& runtime, Workers& workers);

// The flags that tell benchmark_model what to feed a model.
// The last release under TensorFlow's name on Maven. Unlike 2.14, it passes the Android Gradle plugin 9.
inline constexpr std::string_view usual_tflite_version = "2.16.1";

std::vector<std::string> tflite_benchmark_arguments(const Model& model);

extern const ModelFormat tflite_format;

extern const Vocabulary tflite_vocabulary;
extern const NeedRules tflite_needs;
extern const SavingRules tflite_savings;
extern const RuleSet tflite_rules;
extern const RecipeWriter tflite_recipe;
extern const RecipeWriter litert_recipe;
extern const Runner tflite_runner;
extern const BenchmarkTool tflite_benchmark;

}  // namespace tare
