// The readers behind find_models(), one per format. In each, `bytes` starts at the model and may run on past
// its end; the Model's `bytes` says how far it reached, and its path is left empty. Damage throws Error.
//
// A format that is only ever a whole file or archive has a reader that gives nothing for any other file, and
// quickly, since it sees them all. It throws only if the file is surely of its format.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "analyzer/models/model.h"
#include "analyzer/support/bytes.h"
#include "analyzer/support/limits.h"

namespace tare {

// The starts_like_ functions are quick, and true also of a model that is damaged further in.
bool starts_like_tflite(Bytes bytes);
Model read_tflite(Bytes bytes, const Limits& limits);

bool starts_like_ort(Bytes bytes);
Model read_ort(Bytes bytes, const Limits& limits);

bool starts_like_pte(Bytes bytes);
Model read_pte(Bytes bytes, const Limits& limits);

bool starts_like_onnx(Bytes bytes);
// Protobuf does not mark its end, so the model must fill `bytes`: see onnx_extent().
Model read_onnx(Bytes bytes, const Limits& limits);
// Where an ONNX model inside another file ends.
uint64_t onnx_extent(Bytes bytes);

struct ZipArchive;
std::optional<Model> read_dl4j(const ZipArchive& archive, const Limits& limits);
std::optional<Model> read_samediff(std::string_view path, Bytes bytes, const Limits& limits);

std::optional<Model> read_saved_model(std::string_view path, Bytes bytes, const Limits& limits);
std::optional<Model> read_graphdef(std::string_view path, Bytes bytes, const Limits& limits);

// The cause to give for a file that is named like a model and does not start like one.
std::string why_not_a_model(Bytes bytes);

}  // namespace tare
