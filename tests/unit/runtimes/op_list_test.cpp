#include "analyzer/ml/op_lists/op_list.h"
#include "analyzer/support/error.h"
#include "runtimes/onnxruntime/runtime.h"
#include "runtimes/tflite/runtime.h"
#include "tests/unit/catch.h"
#include "tests/unit/runtimes/model_builders.h"

namespace tare::test {
namespace {

Model list_of(const std::string& text) {
  return read_op_list("ops.txt", as_bytes(text));
}

std::string error_of(const std::string& text) {
  try {
    list_of(text);
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

std::string utf16(std::string_view ascii, bool big_endian) {
  std::string text;
  for (const char c : ascii) text += big_endian ? std::string{'\0', c} : std::string{c, '\0'};
  return text;
}

TEST_CASE("an op list reads the same however it was saved") {
  const std::string plain = "CONV_2D\r\nADD\r\ncustom:My Op\r\n";
  for (const std::string& text : std::vector<std::string>{
           plain, "\xef\xbb\xbf" + plain, "\xff\xfe" + utf16(plain, false), "```\n" + plain + "```",
           "sep=;\n" + plain, "\xfe\xff" + utf16(plain, true), "CONV_2D\rADD\rcustom:My Op",
           "# ours\n conv_2d ; Add,,\tCustom: My Op # and so on",
           "[\"CONV_2D\", 'ADD', \u201ccustom:My Op\u201d]", "Conv2D\u00a0,ADD,ADD,custom:My Op"}) {
    CAPTURE(text);
    CHECK(op_names(list_of(text)) == "ADD CONV_2D custom:My Op");
  }
}

TEST_CASE("the names in a list tell its runtime") {
  CHECK(list_of("ADD, RELU").runtime == &tflite_runtime);
  CHECK(list_of("Add, Relu").runtime == &onnxruntime_runtime);
  CHECK(list_of("add, relu").runtime == nullptr);
  CHECK(op_names(list_of("ADD, FlexErf, flex:Where, BUILTIN_999")) == "ADD BUILTIN_999 flex:Erf flex:Where");
  CHECK(op_names(list_of("conv, FusedConv, app.ops:Mine")) == "Conv app.ops:Mine com.microsoft:FusedConv");
}

TEST_CASE("a misspelt op is an error with a suggestion") {
  CHECK(error_of("ADD\nFULLY_CONECTED") ==
        "line 2: unknown op 'FULLY_CONECTED'; did you mean FULLY_CONNECTED?");
  CHECK(error_of("Add, Sigmiod") == "line 1: unknown op 'Sigmiod'; did you mean Sigmoid?");
  CHECK(error_of("ai.onnx;13;Add,Sigmiod") ==
        "line 1: unknown op 'ai.onnx:Sigmiod'; did you mean ai.onnx:Sigmoid?");
  CHECK(error_of("ai.onx;13;Add") == "line 1: unknown op 'ai.onx:Add'; did you mean ai.onnx:Add?");
  CHECK(error_of("ADD, Convolution2DTransposeBias").ends_with("custom:NAME"));
  CHECK(error_of("CONV_2D, Gemm, MAX_POOL_2D").starts_with("line 1: unknown op 'Gemm'"));
  CHECK(error_of("CUSTOM").starts_with("line 1: unknown op"));
  CHECK(error_of("ADD, 94").ends_with("custom:NAME"));
}

TEST_CASE("an empty list is an error unless it says none") {
  for (const char* text : {"", "# nothing\n,;\n", "!no_ops_specified_means_all_ops_are_required"}) {
    CHECK(error_of(text).starts_with("it lists no op"));
  }
  CHECK(list_of("# a comment\nNone\n").ops.empty());
  CHECK(error_of(tflite_file({{3}}, {{0}})).ends_with("--model"));
  CHECK(error_of(std::string("\x7f"
                             "ELF\0\0",
                             6))
            .starts_with("not a text file"));
}

TEST_CASE("a config gives each op its own opsets, and the union of its types") {
  const Model model = list_of(R"(!globally_allowed_types;float
ai.onnx;13,14;Abs,Relu{"inputs": {"0": ["float"]}}
;14;Relu{"inputs": {"0": ["double", "int8_t"]}}, Add
com.microsoft;1;FusedConv)");
  REQUIRE(op_names(model) == "Abs Add Relu com.microsoft:FusedConv");
  CHECK(model.ops[0].versions == std::set{13, 14});
  CHECK(model.ops[1].versions == std::set{14});
  CHECK(model.ops[2].types == std::set<std::string>{"double", "float", "int8"});
}

TEST_CASE("a malformed config names its line") {
  CHECK(error_of("ai.onnx;13;Abs\nai.onnx;Relu").starts_with("line 2: expected DOMAIN;OPSET"));
  CHECK(error_of(R"(ai.onnx;13;Abs{"inputs": )").starts_with("line 1: the types of Abs"));
}

}  // namespace
}  // namespace tare::test
