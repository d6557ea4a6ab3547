#include "analyzer/output/digest.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/BLAKE3.h>

namespace tare {

std::string digest_of(Bytes bytes) {
  return llvm::toHex(llvm::BLAKE3::hash({bytes.data(), bytes.size()}), true);
}

}  // namespace tare
