// The parts that runtime.cpp puts together for ONNX Runtime.
#pragma once

#include "analyzer/ml/runtime.h"

namespace tare {

extern const Runtime onnxruntime_runtime;

void read_onnxruntime_kernels(const Program& program, Instance& runtime, Workers& workers);

// The config of a reduced build: lines of "domain;opset;Op,Op".
std::optional<Model> read_onnxruntime_config(std::string_view text);

extern const ModelFormat onnx_format;
extern const ModelFormat ort_format;

extern const Vocabulary onnxruntime_vocabulary;
extern const NeedRules onnxruntime_needs;
extern const SavingRules onnxruntime_savings;
extern const RuleSet onnxruntime_rules;
extern const RecipeWriter onnxruntime_recipe;
extern const Runner onnxruntime_runner;
extern const BenchmarkTool onnxruntime_benchmark;

}  // namespace tare
