#include "advisor/needs/coverage.h"

#include <algorithm>

#include "advisor/rules/rules.h"
#include "analyzer/ml/op_lists/op_list.h"
#include "analyzer/support/text.h"
#include "runtimes/onnxruntime/models/types.h"
#include "runtimes/onnxruntime/runtime.h"
#include "runtimes/onnxruntime/write_config.h"
#include "runtimes/tflite/runtime.h"
#include "tests/unit/catch.h"
#include "tests/unit/runtimes/model_builders.h"

namespace tare::test {
namespace {

enum OnnxType { float32 = 1, int64 = 7, boolean = 9, float16 = 10, float64 = 11, int4 = 22 };

Library tflite_library(const std::vector<std::string>& ops) {
  Library library{
      .path = "libtflite.so", .abi = "arm64-v8a", .runtime = Instance{.definition = &tflite_runtime}};
  for (const std::string& op : ops) library.runtime->registrations.push_back({{"builtin", op}, 1, 3});
  return library;
}

Registration kernel(const std::string& op, int first, std::optional<int> last,
                    const std::string& type = "float", const std::string& provider = "CPUExecutionProvider") {
  Registration registration{parse_onnx_op(op), first, last, provider, {{"T", {}}}};
  if (!type.empty()) registration.types["T"] = {"tensor(" + type + ")"};
  return registration;
}

Library onnx_library(std::vector<Registration> kernels, Features features = {}) {
  return {.path = "libonnxruntime.so",
          .abi = "arm64-v8a",
          .runtime = Instance{.definition = &onnxruntime_runtime,
                              .version = "1.21.0",
                              .registrations = std::move(kernels),
                              .features = std::move(features)}};
}

Inventory app(std::vector<Library> libraries, const std::vector<std::string>& files) {
  Inventory inventory{.inputs = {{.kind = InputKind::apk}}, .libraries = std::move(libraries)};
  for (Library& library : inventory.libraries) library.app = 0;
  for (const std::string& file : files) {
    inventory.models.push_back(read_model(file, "model" + std::to_string(inventory.models.size())));
  }
  return inventory;
}

Coverage first_coverage(const Inventory& inventory) {
  return cover(inventory, inventory.libraries.front());
}

// "E:missing-op W:unused-ops", for the first library.
std::string findings_of(const Inventory& inventory) {
  std::vector<LibraryAdvice> advice;
  advice.reserve(inventory.libraries.size());
  for (const Library& library : inventory.libraries)
    advice.push_back({library.runtime ? cover(inventory, library) : Coverage()});
  std::vector<std::string> rules;
  for (const Finding& finding : run_rules({inventory, advice})) {
    if (finding.path == inventory.libraries.front().path)
      rules.push_back(std::string{"NWE"[static_cast<int>(finding.severity)], ':'} + finding.rule);
  }
  return join(rules, " ");
}

// Without its comments.
std::string config_of(const std::vector<std::string>& files) {
  const Inventory inventory = app({}, files);
  const std::string text = onnxruntime_config(find_needs(inventory, onnxruntime_runtime));
  auto lines = split(text, '\n');
  std::erase_if(lines, [](std::string_view line) { return line.empty() || line.starts_with('#'); });
  return join(lines, "\n");
}

TEST_CASE("several models give the union, and the rest is unused") {
  const Inventory inventory = app({tflite_library({"ADD", "CONV_2D", "MUL"})},
                                  {tflite_file({{add}}, {{0}}), tflite_file({{add}, {conv_2d}}, {{0, 1}})});
  const Coverage coverage = first_coverage(inventory);
  CHECK(coverage.kept_by_ops == std::vector{true, true, false});
  CHECK(coverage.ops[0].needed_by == std::vector<std::string>{"model0", "model1"});
  CHECK(coverage.ops[2].status == OpStatus::unused);
  CHECK(findings_of(inventory) == "W:unused-ops");
}

TEST_CASE("an op or version that the library lacks is an error, as is a Flex op, and a custom op a warning") {
  const std::string file =
      tflite_file({{add, 4}, {conv_2d}, {custom, 1, "Mine"}, {custom, 1, "FlexErf"}}, {{0, 1, 2, 3}});
  Inventory inventory = app({tflite_library({"ADD"})}, {file});
  CHECK(findings_of(inventory) == "E:missing-op E:missing-op-version E:missing-flex-library W:custom-op");
  CHECK(first_coverage(inventory).missing[0].reason == "needs version 4; the library has 1 to 3");

  inventory.libraries.push_back({.abi = "arm64-v8a", .exports = {"TF_AcquireFlexDelegate"}, .app = 0});
  inventory.libraries[0].runtime->complete = false;
  CHECK(findings_of(inventory) == "W:possibly-missing-op W:custom-op N:kernels-unread");
}

TEST_CASE("a model that another library of the package can run is no error") {
  Inventory inventory = app({tflite_library({"ADD"}), tflite_library({"ADD", "CONV_2D"})},
                            {tflite_file({{add}, {conv_2d}}, {{0, 1}})});
  inventory.libraries[1].path = "libother.so";
  CHECK(findings_of(inventory) == "W:possibly-missing-op");
  inventory.libraries[1].abi = "x86_64";
  CHECK(findings_of(inventory) == "E:missing-op");
}

TEST_CASE("an unreadable model leaves unneeded ops unknown, until the user stands in for it") {
  Inventory inventory = app({tflite_library({"ADD", "MUL"})}, {});
  CHECK(findings_of(inventory) == "N:ops-unknown");
  inventory.models = {read_model(tflite_file({{add}}, {{0}})), read_model("secret", "assets/other.onnx")};
  CHECK(first_coverage(inventory).known);

  inventory.models.push_back(read_model("secret", "assets/net.tflite.enc"));
  const Coverage coverage = first_coverage(inventory);
  CHECK(coverage.ops[0].status == OpStatus::used);
  CHECK(coverage.ops[1].status == OpStatus::unknown);
  CHECK(coverage.kept_by_ops == std::vector{true, true});

  inventory.models.push_back(GENERATE(read_model(tflite_file({{add}}, {{0}}), "clear/net.tflite"),
                                      read_op_list("ops.txt", as_bytes("add"))));
  inventory.models.back().is_given = true;
  CHECK(first_coverage(inventory).kept_by_ops == std::vector{true, false});
  CHECK(first_coverage(inventory).signs.empty() == !inventory.models.back().is_op_list());
}

TEST_CASE("a kernel that another library imports is kept") {
  const std::vector<std::string> symbols = {"_ZN6tflite3ops7builtin14Register_ADD_NEv",
                                            "_ZN6tflite3ops7builtin24Register_CONVOLUTION_REFEv"};
  Inventory inventory = app({tflite_library({"ADD", "ADD_N", "CONV_2D"}),
                             {.path = "libapp.so", .abi = "arm64-v8a", .imports = symbols}},
                            {tflite_file({}, {{}})});
  inventory.libraries[0].exports = symbols;
  const Coverage coverage = first_coverage(inventory);
  CHECK(coverage.kept_by_ops == std::vector{false, true, true});
  CHECK(coverage.ops[1].kept_because == "libapp.so imports its kernel");
}

TEST_CASE("an ONNX kernel is matched on the op's last change, and on type") {
  const Library library =
      onnx_library({kernel("Sigmoid", 6, 12), kernel("Sigmoid", 13, {}), kernel("Sin", 7, {})}, {});
  const auto missing = [&](const std::string& file) {
    return first_coverage(app({library}, {file})).missing;
  };
  CHECK(missing(onnx_chain({"Sigmoid", "Sin"}, 17)).empty());
  const std::vector<MissingOp> for_float16 = missing(onnx_chain({"Sigmoid"}, 17, float16));
  REQUIRE(for_float16.size() == 1);
  CHECK(for_float16[0].op.name == "Cast");
  CHECK(missing(onnx_chain({"Sigmoid"}, 17, float64)).at(0).gap == Gap::type);
  CHECK(missing(onnx_chain({"Sin"}, 22)).at(0).gap == Gap::version);
  CHECK(missing(ort_file({{"", "Sigmoid", 13, {float16}, {float16}}})).at(0).gap == Gap::type);
  CHECK(first_coverage(app({library}, {onnx_chain({"Sigmoid"}, 17)})).kept_by_ops ==
        std::vector{false, true, false});
}

TEST_CASE("a kernel whose types could not be read fits any type, and stays") {
  const Coverage coverage =
      first_coverage(app({onnx_library({kernel("Abs", 13, {}, ""), kernel("Abs", 13, {})})},
                         {ort_file({{"", "Abs", 13, {int64}, {int64}}})}));
  CHECK(coverage.missing.empty());
  CHECK(coverage.kept_by_types == std::vector{true, false});
}

TEST_CASE("an op that the runtime expands is missing only if its parts are") {
  const std::string file = onnx_chain({"Constant", "HardSwish"}, 14);
  const Coverage coverage =
      first_coverage(app({onnx_library({kernel("HardSigmoid", 6, {}), kernel("Mul", 14, {})})}, {file}));
  CHECK(coverage.missing.empty());
  CHECK(coverage.ops[0].kept_because.value().find("HardSwish") != std::string::npos);
  CHECK(first_coverage(app({onnx_library({kernel("Mul", 14, {})})}, {file})).missing.at(0).certain);
}

TEST_CASE("a node that the optimiser may remove is no error") {
  const auto cast_to = [](int type) {
    return onnx_file(onnx_node("Cast", {"x"}, "y", field(5, field(1, "to") + number_field(3, type))) +
                         onnx_input("x", float32),
                     13);
  };
  const auto is_certain = [](const std::string& file) {
    return first_coverage(app({onnx_library({})}, {file})).missing.at(0).certain;
  };
  CHECK_FALSE(is_certain(onnx_chain({"Shape"}, 13)));
  CHECK_FALSE(is_certain(cast_to(float32)));
  CHECK(is_certain(cast_to(int64)));
}

TEST_CASE("a reduced build that lacks a sure fusion gets an error") {
  const Library library =
      onnx_library({kernel("Conv", 11, {}), kernel("Relu", 14, {}), kernel("Reshape", 14, {}),
                    kernel("Split", 13, {}), kernel("Transpose", 13, {})});
  CHECK(findings_of(app({library}, {onnx_chain({"Conv", "Relu"}, 14)})) == "E:missing-optimizer-op");
  CHECK(findings_of(app({library}, {onnx_chain({"Relu", "Conv"}, 14)})) == "W:missing-optimizer-op");
}

TEST_CASE("a minimal build loads neither .onnx nor the old .ort format") {
  const Library library = onnx_library({kernel("Abs", 13, {})}, {feature::minimal});
  CHECK(findings_of(app({library}, {onnx_chain({"Abs"}, 13)})) == "E:unloadable-model");
  CHECK(findings_of(app({library}, {ort_file({{"", "Abs", 13, {float32}}}, {}, "4")})) ==
        "E:unloadable-model");
  CHECK(findings_of(app({library}, {ort_file({{"", "Abs", 13, {float32}}})})).empty());
}

TEST_CASE("an accelerator's kernels stay, and do not hide a gap on the CPU") {
  const Library library = onnx_library(
      {kernel("Abs", 13, {}), kernel("Abs", 13, {}, "float", "WebGpuExecutionProvider"),
       kernel("MatMul", 13, {}, "float", "XnnpackExecutionProvider"), kernel("Transpose", 13, {})});
  const Inventory inventory = app({library}, {ort_file({{"", "MatMul", 13, {float32}}})});
  CHECK(first_coverage(inventory).kept_by_ops == std::vector{false, true, true, true});
  CHECK(findings_of(inventory) == "E:missing-op W:unused-ops");
}

TEST_CASE("a config gives an op one type limit, the union over all opsets and models") {
  CHECK(config_of({ort_file({{"", "Relu", 13, {float32}}}), ort_file({{"", "Relu", 14, {float64}}})}) ==
        R"(ai.onnx;13;Relu{"inputs": {"0": ["double", "float"]}})"
        "\n"
        R"(ai.onnx;14;Relu{"inputs": {"0": ["double", "float"]}})");
}

TEST_CASE("a config limits the arguments that upstream tracks, and only to types that it can name") {
  CHECK(config_of({ort_file({{"", "Where", 16, {boolean, int64, int64}}})}) ==
        R"(ai.onnx;16;Where{"inputs": {"1": ["int64_t"]}})");
  CHECK(config_of({ort_file({{"", "OneHot", 11, {float32, int64, float64}}})}) ==
        R"(ai.onnx;11;OneHot{"custom": [["float", "double", "int64_t"]]})");
  CHECK(config_of({ort_file({{"", "Transpose", 21, {int4}}, {"", "Transpose", 21, {float32}}})}) ==
        "ai.onnx;21;Transpose");
  CHECK(config_of({ort_file({{"", "Abs", 13, {float32}}}), onnx_chain({"Abs"}, 13)}) ==
        "ai.onnx;13;Abs,Identity");
}

TEST_CASE("a config holds what the optimiser can make of the model's ops, and no more") {
  CHECK(config_of({onnx_chain({"Relu"}, 17)}) == "ai.onnx;14;Relu\nai.onnx;16;Identity");
  CHECK(config_of({onnx_chain({"Gemm", "Relu"}, 17)}) ==
        "ai.onnx;13;Gemm\nai.onnx;14;Relu\nai.onnx;16;Identity\ncom.microsoft;1;FusedGemm");
  CHECK(config_of({onnx_chain({"Sin"}, 13, float16)}) == "ai.onnx;7;Sin\nai.onnx;13;Cast,Identity");
}

TEST_CASE("an op's name cannot add a line to a config") {
  CHECK(config_of({ort_file({{"app", "X\n!globally_allowed_types;bool", 1}, {"", "Not", 1}})}) ==
        "ai.onnx;1;Not");
}

}  // namespace
}  // namespace tare::test
