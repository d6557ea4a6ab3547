// The first byte picks a CPU, and the rest is its code.
#include "analyzer/cpu/target.h"
#include "tests/fuzz/fuzz.h"

void tare::fuzz(Bytes input) {
  const auto choice = load<uint8_t>(input, 0);
  const CodeRange code{input.subspan(1), 0x10000, (choice & 4) != 0, 0x80000};
  std::vector<Reference> references;
  target_of(static_cast<Cpu>(choice % 4)).scan(code, references);
  for (const Reference& reference : references) require(reference.site - code.address < code.bytes.size());
}
