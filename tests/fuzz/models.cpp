#include "analyzer/ml/find_models.h"
#include "analyzer/ml/model_bytes.h"
#include "analyzer/package/zip.h"
#include "tests/fuzz/fuzz.h"

// Formats with no magic are tried harder under their own extension.
void tare::fuzz(Bytes input) {
  std::vector<Diagnostic> diagnostics;
  const std::optional<ZipArchive> archive =
      starts_like_zip(input) ? std::optional(read_zip({nullptr, input})) : std::nullopt;
  try {
    if (archive) find_archived_model("a.zip", *archive, diagnostics);
    for (const char* name : {"a", "a.onnx", "a.pb"}) {
      diagnostics.clear();
      for (const Model& model : find_models(name, input, diagnostics)) {
        require(model.readable || !diagnostics.empty());
        if (!model.breakdown) continue;
        uint64_t counted = model.breakdown->debug_text.bytes;
        for (const Weight& weight : model.breakdown->weights)
          counted += weight.external_file.empty() ? weight.bytes : 0;
        require(counted <= input.size());
      }
    }
  } catch (const Error&) {
    require(false);  // one bad model must not stop a report
  }
}
