// The first byte picks a CPU, and the rest is its code.
#include <array>

#include "analyzer/cpu/scanner.h"
#include "tests/fuzz/fuzz.h"

void tare::fuzz(Bytes input) {
  constexpr std::array scanners{scan_arm64, scan_x86_64, scan_arm, scan_x86};
  const auto choice = load<uint8_t>(input, 0);
  const CodeRange code{input.subspan(1), 0x10000, (choice & 4) != 0, 0x80000};
  std::vector<Reference> references;
  scanners[choice % 4](code, references);
  for (const Reference& reference : references) require(reference.from - code.address < code.bytes.size());
}
