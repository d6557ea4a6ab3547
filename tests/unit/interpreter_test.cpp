#include "analyzer/emulator/interpreter.h"

#include "analyzer/support/mapped_file.h"
#include "tests/unit/catch.h"
#include "tests/unit/guest/programs.h"
#include "tests/unit/guests.h"

namespace tare {
namespace {

std::optional<Value> run(const Image& image, const char* name, std::vector<Value> arguments) {
  const Symbol* symbol = image.find_export(name);
  REQUIRE(symbol != nullptr);
  return Interpreter(image).run({.function = symbol->pointer(), .arguments = std::move(arguments)});
}

}  // namespace

TEST_CASE("the interpreter computes what the CPU does") {
  const std::pair<const char*, uint64_t (*)(uint32_t, uint32_t)> programs[] = {
      {"guest_arithmetic", guest_arithmetic},   {"guest_bit_fields", guest_bit_fields},
      {"guest_comparisons", guest_comparisons}, {"guest_switch", guest_switch},
      {"guest_structs", guest_structs},         {"guest_virtual_calls", guest_virtual_calls},
      {"guest_load_factor", guest_load_factor}};
  const uint32_t numbers[] = {0, 3, 64, 997, 0x7fffffff, 0x80000000, 0xfffffffd};
  const auto path = GENERATE(from_range(guest_libraries()));
  const Image image = read_image(map_file(path));
  for (const auto& [name, native] : programs) {
    for (const uint32_t a : numbers) {
      for (const uint32_t b : numbers) {
        CAPTURE(path.filename(), name, a, b);
        const auto result = run(image, name, {Value::of(a), Value::of(b)});
        REQUIRE(result);
        REQUIRE(result->is_known());
        REQUIRE(result->bits == Value::of(native(a, b)).narrowed(image.pointer_size).bits);
      }
    }
  }
}

TEST_CASE("what is left of a Thumb `it` does not govern another function") {
  const std::vector<uint8_t> code = {0x02, 0xbf, 0x70, 0x47,   // ittt eq; bxeq lr
                                     0x07, 0x20, 0x70, 0x47};  // movs r0, #7; bx lr
  Image image{.file = {nullptr, code}, .cpu = Cpu::arm, .pointer_size = 4};
  image.segments = {{.file_size = 8, .address = 0x1000, .memory_size = 8, .executable = true}};
  Interpreter interpreter(image);
  interpreter.run({.function = 0x1001});
  CHECK(interpreter.run({.function = 0x1005}).value_or(Value{}).number() == 7);
}

TEST_CASE("what depends on an unknown value is unknown, and the rest goes on") {
  const auto path = GENERATE(from_range(guest_libraries()));
  CAPTURE(path.filename());
  const Image image = read_image(map_file(path));

  const auto tainted = run(image, "guest_arithmetic", {Value::of(1), Value{}});
  CHECK((!tainted || !tainted->is_known()));

  const auto despite_detour = run(image, "guest_detour", {Value::of(41), Value{}});
  REQUIRE(despite_detour);
  CHECK(despite_detour->narrowed(4).number() == 42);

  CHECK_FALSE(run(image, "guest_endless", {Value::of(0)}));
}

}  // namespace tare
