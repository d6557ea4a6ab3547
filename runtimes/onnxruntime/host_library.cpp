#include "runtimes/onnxruntime/host_library.h"

#include "analyzer/analyze.h"
#include "analyzer/output/output.h"
#include "analyzer/support/error.h"
#include "analyzer/support/mapped_file.h"
#include "runtimes/onnxruntime/runtime.h"
#include "slimmer/verify/subjects.h"

namespace tare {

OrtHost find_ort_host(const std::filesystem::path& library, const std::vector<std::string>& sysroots,
                      Workers& workers) {
  const Inventory found =
      analyze({.inputs = {library.string()}, .download_sizes = false, .map_kernels = false}, workers);
  if (found.inputs.front().kind != InputKind::library || !exports(found.libraries.front(), "OrtGetApiBase")) {
    throw Error("{}: not a library with ONNX Runtime's C API", library.string());
  }
  return {{library, found.libraries.front().abi, found.libraries.front().android}, sysroots};
}

ConvertedModel convert_onnx(const OrtHost& host, Bytes model, const OrtConversion& conversion) {
  const TemporaryDirectory scratch;
  write_file(scratch.path() / "model.onnx", model);
  return convert_onnx(host, scratch.path() / "model.onnx", conversion);
}

ConvertedModel convert_onnx(const OrtHost& host, const std::filesystem::path& model,
                            const OrtConversion& conversion) {
  const TemporaryDirectory scratch;
  Job job{.runtime = &onnxruntime_runtime,
          .model = model,
          .sysroots = host.sysroots,
          .timeout = std::chrono::minutes(30),
          .level = conversion.level,
          .save_to = scratch.path() / "converted"};
  job.settings = {{"session.load_model_format", "ONNX"},
                  {"session.save_model_format", "ORT"},
                  {"session.qdqisint8allowed", conversion.for_arm ? "1" : "0"},
                  // This x86 layout would tie the model to this CPU's vector width.
                  {"optimization.disable_specified_optimizers", "NchwcTransformer"}};
  if (conversion.runtime_style) job.settings.emplace_back("optimization.minimal_build_optimizations", "save");

  const Run run = launch(host.library, job);
  if (run.ending != Ending::done) throw Error("{}: {}", host.library.path.string(), run.message);
  return {map_file(job.save_to), run.version};  // the mapping outlives the folder
}

}  // namespace tare
