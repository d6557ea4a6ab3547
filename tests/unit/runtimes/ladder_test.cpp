#include "advisor/savings/ladder.h"

#include <algorithm>

#include "advisor/recipe/levers.h"
#include "runtimes/onnxruntime/runtime.h"
#include "runtimes/tflite/runtime.h"
#include "tests/unit/catch.h"

namespace tare {
namespace {

std::vector<Forecast> ladder_for(const Library& library, const Needs& needs, uint64_t kernel_bytes,
                                 const std::vector<OptionalPart>& parts = {}) {
  std::vector<Forecast> ladder{{"ops", 3'000'000, 1'000'000}};
  extend_ladder(ladder, library, needs, kernel_bytes, parts);
  return ladder;
}

std::vector<std::string> levers_of(const std::vector<Forecast>& ladder) {
  std::vector<std::string> levers(ladder.size());
  std::ranges::transform(ladder, levers.begin(), &Forecast::lever);
  return levers;
}

TEST_CASE("type limits save only from the kernels, and only when the types are known") {
  const Library library{.runtime = Instance{.definition = &tflite_runtime}};
  const auto ladder = ladder_for(library, {.ops = {{.types = {"float32"}}}}, 100'000);
  REQUIRE(levers_of(ladder) == std::vector<std::string>{"ops", "dtypes", "os", "lto"});
  CHECK(ladder[1].basis == Basis::rough);
  CHECK(ladder[1].bytes_after > 2'900'000);
  CHECK(ladder[1].bytes_after < 3'000'000);
  CHECK(levers_of(ladder_for(library, {.ops = {Need{}}}, 100'000)) ==
        std::vector<std::string>{"ops", "os", "lto"});
}

TEST_CASE("a minimal ONNX Runtime is on the ladder only for .ort models") {
  const Library library{.android = true, .runtime = Instance{.definition = &onnxruntime_runtime}};
  const Model onnx{.format = &onnx_format};
  const Model ort{.format = &ort_format};
  CHECK(std::ranges::count(ladder_for(library, {.models = {&ort}}, 0), "minimal", &Forecast::lever) == 1);
  CHECK(std::ranges::count(ladder_for(library, {.models = {&ort, &onnx}}, 0), "minimal", &Forecast::lever) ==
        0);
}

TEST_CASE("the ladder leaves out only the parts that an app must ask for, and a recipe those that it drops") {
  const Library library{.runtime = Instance{.definition = &tflite_runtime}};
  const std::vector<OptionalPart> parts{{"xnnpack", "XNNPACK", {700'000, 300'000}, true},
                                        {"nnapi", "NNAPI", {80'000, 30'000}}};
  const auto ladder = ladder_for(library, {.ops = {Need{}}}, 100'000, parts);
  REQUIRE(levers_of(ladder) == std::vector<std::string>{"ops", "components", "os", "lto"});
  CHECK(ladder[1].bytes_after == 2'920'000);
  CHECK(ladder[1].download_bytes_after == 970'000);
  CHECK(expected_size(ladder, {"ops", "components"}, {})->bytes_after == 3'000'000);
  CHECK(expected_size(ladder, {"ops"}, {}, parts)->bytes_after == 2'220'000);
  CHECK(expected_size(ladder, {"ops", "os"}, {}, parts)->bytes_after < 2'220'000);
}

TEST_CASE("a lever that is left alone drops out of the expected size") {
  const std::vector<Forecast> ladder{{"ops", 1000}, {"dtypes", 500}, {"os", 400, {}, Basis::rough}};
  CHECK(expected_size(ladder, {"ops", "os"}, {})->bytes_after == 800);
  CHECK(expected_size(ladder, {"ops", "os"}, {})->basis == Basis::rough);
  CHECK(expected_size(ladder, {"ops"}, {})->basis == Basis::predicted);
  CHECK_FALSE(expected_size(ladder, {"os"}, {}));
}

}  // namespace
}  // namespace tare
