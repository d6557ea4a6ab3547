#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "analyzer/support/bytes.h"
#include "analyzer/support/workers.h"
#include "slimmer/verify/launch.h"

namespace tare {

// A full ONNX Runtime that this machine can run: a Linux build, or an Android one through the shim.
struct OrtHost {
  LibraryFile library;
  std::vector<std::string> sysroots;
};

// Throws Error, naming the file, unless it is a library with ONNX Runtime's C API.
OrtHost find_ort_host(const std::filesystem::path& library, const std::vector<std::string>& sysroots,
                      Workers& workers);

constexpr int all_optimizations = 99;  // ORT_ENABLE_ALL

struct OrtConversion {
  int level = all_optimizations;
  bool for_arm = false;  // allows the int8 fusions that are slow on x86
  // Saves fusions for an extended minimal build to replay, instead of making them.
  bool runtime_style = false;
};

struct ConvertedModel {
  Blob file;
  std::string host_version;  // "1.21.0"
};

// Has the host load the model, in a child process, and save what its optimiser made of it as .ort. Throws
// Error with the cause. Only the second form finds weights that lie in files beside the model.
ConvertedModel convert_onnx(const OrtHost& host, Bytes model, const OrtConversion& conversion);
ConvertedModel convert_onnx(const OrtHost& host, const std::filesystem::path& model,
                            const OrtConversion& conversion);

}  // namespace tare
