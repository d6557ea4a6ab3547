#include "analyzer/ml/model_clues.h"
#include "analyzer/package/opaque_file.h"
#include "analyzer/package/packed_file.h"
#include "tests/fuzz/fuzz.h"

void tare::fuzz(Bytes input) {
  for (const char* type : {"dex", "js", "hermes-bytecode"}) {
    for (const ModelClue& clue : find_model_clues("code", type, input)) require(!file_name_in(clue).empty());
  }
  is_opaque("model.bin", input);
  constexpr uint64_t budget = 1 << 20;
  uint64_t unpacked = 0;
  unpack_each("models.gz", input, budget, {}, [&](const std::string& /*name*/, const Blob& content) {
    unpacked += content.bytes.size();
    require(unpacked <= budget);
  });
}
