// The first byte picks a CPU, and the rest is its code, which is entered at several places.
#include "analyzer/emulator/interpreter.h"

#include "tests/fuzz/fuzz.h"

void tare::fuzz(Bytes input) {
  constexpr uint64_t address = 0x10000, entries = 4;
  const auto choice = load<uint8_t>(input, 0);
  const uint64_t size = input.size() - 1;
  Image image{.file = {nullptr, input.subspan(1)}, .cpu = static_cast<Cpu>(choice % 4)};
  image.pointer_size = image.cpu == Cpu::arm || image.cpu == Cpu::x86 ? 4 : 8;
  image.segments = {{.file_size = size, .address = address, .memory_size = size, .executable = true}};
  const uint64_t thumb = image.cpu == Cpu::arm && (choice & 4) == 0 ? 1 : 0;
  Interpreter interpreter(image);
  for (uint64_t entry = 0; entry < entries; ++entry) {
    interpreter.run({.function = address + size * entry / entries / 4 * 4 + thumb,
                     .arguments = {Value::of(address), Value::of(entry), Value{}},
                     .most_steps = 2000,
                     .explores = entry % 2 != 0});
  }
}
