#include <random>

#include "analyzer/ml/find_models.h"
#include "tests/unit/catch.h"
#include "tests/unit/runtimes/model_builders.h"

namespace tare::test {
namespace {

std::vector<Model> models_in(const std::string& file, const std::string& path = "file") {
  std::vector<Diagnostic> diagnostics;
  return find_models(path, as_bytes(file), diagnostics);
}

std::vector<std::string> one_of_each_format() {
  return {tflite_file({{conv_2d}}, {{0}}), ort_file({{"", "Relu", 14, {1}, {1}}}), onnx_chain({"Relu"}, 14)};
}

TEST_CASE("a TFLite model gives the ops, versions and types of every subgraph") {
  const std::vector<TfliteCode> codes = {{conv_2d, 2},           {conv_2d, 5},        {gelu},
                                         {softmax, 1, "", true}, {custom, 1, "Mfcc"}, {custom, 1, "FlexErf"}};
  const Model model = read_model(tflite_file(codes, {{0, 2}, {1, 3, 4, 5}}, 9));
  CHECK(op_names(model) == "CONV_2D GELU SOFTMAX custom:Mfcc flex:Erf");
  CHECK(model.ops[0].versions == std::set{2, 5});
  CHECK(model.ops[0].types == std::set<std::string>{"int8"});
}

TEST_CASE("a builtin code that no node uses is needed, and such a custom code is not") {
  CHECK(op_names(read_model(tflite_file({{conv_2d}, {softmax}, {custom, 1, "Idle"}}, {{0}}))) ==
        "CONV_2D SOFTMAX");
}

TEST_CASE("a builtin newer than the table keeps its code") {
  CHECK(op_names(read_model(tflite_file({{999}}, {{0}}))) == "BUILTIN_999");
}

TEST_CASE("an ONNX model gives the ops of its subgraphs, and of the functions that it calls") {
  const std::string branch = field(5, field(1, "then_branch") + field(6, onnx_node("Sqrt", {"x"}, "s")));
  const auto function = [](const std::string& name, const std::string& op, const std::string& domain) {
    return field(25, field(1, name) + field(7, field(4, op) + field(7, domain)) + field(10, "app"));
  };
  const std::string graph =
      onnx_node("If", {"c"}, "y", branch) + onnx_node("Outer", {"y"}, "z", field(7, "app"));
  const Model model = read_model(onnx_file(graph + onnx_input("x", 11), 16) +
                                 function("Outer", "Inner", "app") + function("Inner", "Tanh", "") +
                                 function("Inner", "Outer", "app") + function("Idle", "Cos", ""));
  CHECK(op_names(model) == "If Sqrt Tanh");
  CHECK(model.ops[1].versions == std::set{16});
  CHECK(model.ops[1].types == std::set<std::string>{"double"});
}

TEST_CASE("ONNX types are carried through casts and shapes") {
  const std::string to_float16 = field(5, field(1, "to") + number_field(3, 10));
  const std::string graph = onnx_node("Cast", {"x"}, "h", to_float16) + onnx_node("Relu", {"h"}, "r") +
                            onnx_node("Shape", {"r"}, "s") + onnx_node("Abs", {"s"}, "y") +
                            onnx_input("x", 1);
  const Model model = read_model(onnx_file(graph, 17));
  REQUIRE(op_names(model) == "Abs Cast Relu Shape");
  CHECK(model.ops[0].types == std::set<std::string>{"int64"});
  CHECK(model.ops[2].types == std::set<std::string>{"float16"});
}

TEST_CASE("an ONNX model whose fields are in another order is still found") {
  CHECK(op_names(read_model(field(8, number_field(2, 13)) + field(7, onnx_node("Abs", {"x"}, "y")))) ==
        "Abs");
}

TEST_CASE("an .ort model needs what its saved optimisations produce, in types that it does not state") {
  const Model model = read_model(ort_file({{"", "Conv", 11, {1, 1}, {1}}}, {"com.microsoft:FusedConv:1"}));
  CHECK(op_names(model) == "Conv com.microsoft:FusedConv");
  CHECK_FALSE(model.ops[0].all_types_known);
}

TEST_CASE("models are found inside another file, at any offset") {
  for (const std::string& file : one_of_each_format()) {
    const std::string twice = std::string(file).append("between").append(file);
    for (size_t offset = 1; offset < 140; ++offset) {
      const auto models = models_in(std::string(offset, 'x').append(twice).append(offset, '\0'));
      REQUIRE(models.size() == 2);
      CHECK((models[0].readable && models[1].readable));
      CHECK(op_names(models[1]) == op_names(read_model(file)));
    }
    CHECK(models_in(std::string(16, 'x') + file).at(0).path == "file@0x10");
    CHECK(models_in(twice).size() == 2);
  }
}

TEST_CASE("what is appended to a model is part of it") {
  for (const std::string& file : one_of_each_format()) {
    const Model model = read_model(file + "PK\3\4labels");
    CHECK(model.readable);
    CHECK(model.bytes == file.size() + 10);
  }
}

TEST_CASE("a magic string or a protobuf alone is no model") {
  CHECK(models_in(std::string(64, '\0') + "TFL3" + std::string(64, '\0') + "ORTM" + std::string(64, '\4'))
            .empty());
  CHECK(models_in(number_field(1, 7) + field(2, "name") + field(7, field(1, field(1, "text")))).empty());
  std::mt19937 random(1);
  std::string noise(1 << 22, '\0');
  for (char& byte : noise) byte = static_cast<char>(random());
  CHECK(models_in(noise).empty());
}

TEST_CASE("a file named like a model is an unreadable one, and its companions are not") {
  for (const char* path :
       {"a/net.tflite", "NET.ONNX", "net.ort.enc", "net.tflite.gz", "net.onnx.part1", "hand.task"}) {
    CHECK_FALSE(read_model("ciphertext", path).readable);
    CHECK_FALSE(read_model("", path).readable);
  }
  for (const char* path :
       {"net.onnx.json", "net.onnx.data", "net.tflite.meta", "._net.tflite", "onnx", "a.ort/b"}) {
    CHECK(models_in("ciphertext", path).empty());
  }
}

TEST_CASE("a truncated model is never read as a smaller one") {
  for (const std::string& file : one_of_each_format()) {
    const Model whole = read_model(file);
    for (size_t size = 0; size < file.size(); ++size) {
      const Model cut = read_model(file.substr(0, size), "net." + std::string(whole.format_name()));
      CHECK((!cut.readable || op_names(cut) == op_names(whole)));
    }
    CHECK_FALSE(read_model(file.substr(0, file.size() * 3 / 4)).readable);
  }
}

TEST_CASE("no damaged byte makes the readers throw") {
  for (const std::string& file : one_of_each_format()) {
    for (size_t at = 0; at < file.size(); ++at) {
      for (const char byte : {'\0', '\x7f', '\xff'}) {
        std::string damaged = file;
        damaged[at] = byte;
        CHECK_FALSE(models_in(damaged, "net.tflite").empty());
      }
    }
  }
}

}  // namespace
}  // namespace tare::test
