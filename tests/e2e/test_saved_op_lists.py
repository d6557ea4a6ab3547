"""Op lists and logs as people save them give what the clean file gives."""

import pytest
from packing import apk

PREFIXES = {
    "threadtime": "12-25 14:00:00.123  1234  1250 I MyApp   : ",
    "year-and-uid": "2026-12-25 14:00:00.123 u0_a12  1234  1250 D ops: ",
    "time": "12-25 14:00:00.123 I/MyApp   ( 1234): ",
    "brief": "I/System.out( 1234): ",
    "old-studio": "2026-12-25 14:00:00.123 1234-1250/com.example.app I/System.out: ",
    "studio": "2026-12-25 14:00:00.123  1234-1250  System.out              com.example.app          I  ",
    "github-actions": "2026-12-25T14:00:00.1234567Z ",
    "coloured": "\x1b[38;5;40m12-25 14:00:00.123  1234  1250 I MyApp   : \x1b[0m",
}
FORMS = {
    "names": (["CONV_2D, ADD", "custom:Mfcc"], {"CONV_2D", "ADD", "Mfcc"}),
    "onnxruntime": (["ai.onnx;13;Add,Relu", "com.microsoft;1;Gelu"], {"Add", "Relu", "Gelu"}),
    "nd4j": (["Executing op: [matmul]", "Executing op: [softmax]"], {"matmul", "softmax"}),
    "executorch": (["aten::add.out", "aten::mul.Scalar_out"], {"aten::add.out", "aten::mul.Scalar_out"}),
    "header": (['|| isequal(op, "MatMul")', "#define SHOULD_REGISTER_OP(op) Should(op)"], {"MatMul"}),
}
HEADER = '#define SHOULD_REGISTER_OP(op) isequal(op, "{}")'


def ops_in(tare, corpus, path, *flags, **options):
    report = tare.json("ops", corpus("test_types_float.ort"), "--ops", path, *flags, **options)
    return {op["name"] for op in report["op_lists"][0]["ops"]}


@pytest.mark.parametrize("prefix", PREFIXES.values(), ids=PREFIXES)
@pytest.mark.parametrize("form", FORMS)
def test_log_prefixes(tare, corpus, tmp_path, form, prefix):
    lines, expected = FORMS[form]
    (tmp_path / "log").write_text(
        "--------- beginning of main\n" + "".join(f"{prefix}{line}\n" for line in lines)
    )
    assert ops_in(tare, corpus, tmp_path / "log") == expected


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("form", FORMS)
def test_encodings_and_blanks(tare, corpus, tmp_path, form, encoding):
    lines, expected = FORMS[form]
    (tmp_path / "ops").write_text("".join(f"\n  {line} \t\n" for line in lines), encoding, newline="\r\n")
    assert ops_in(tare, corpus, tmp_path / "ops") == expected


@pytest.mark.parametrize(
    ("text", "runtime", "expected"),
    [
        ("EXECUTING OP: [MATMUL]\nexecuting op:  [ Softmax ]", "nd4j", "matmul softmax"),
        ("Executing op: [my_own_op]", "nd4j", "my_own_op"),
        ("MatMul, custom:matmull", "nd4j", "matmul matmull"),
        (
            "ATEN::ADD.OUT aten::mul.scalar_out aten::copy_",
            "executorch",
            "aten::add.out aten::mul.Scalar_out aten::copy_",
        ),
        (
            "my::op.out, custom:aten::ad.out, custom::a.out",
            "executorch",
            "my::op.out aten::ad.out custom::a.out",
        ),
        ("ADD, flex:erf, flexaddv2, flex:MyOwn, custom:FlexErff", "tflite", "ADD Erf AddV2 MyOwn Erff"),
        ("Erf, flex:MyOwn", "flex", "Erf MyOwn"),
        ("_recv, send", "tensorflow", "_Recv Send"),
        (HEADER.format("matmul"), "tensorflow", "MatMul"),
        (HEADER.format("Gelu"), "tensorflow", "Gelu"),
        (HEADER.format("AddV9"), "tensorflow", "AddV9"),
    ],
)
def test_another_case_and_ops_of_ones_own(tare, corpus, tmp_path, text, runtime, expected):
    (tmp_path / "ops").write_text(text)
    assert ops_in(tare, corpus, tmp_path / "ops", "--runtime", runtime) == set(expected.split())


def test_a_list_may_come_from_a_pipe(tare, corpus):
    assert ops_in(tare, corpus, "/dev/stdin", input="CONV_2D\n") == {"CONV_2D"}


def test_a_long_log_with_windows_line_ends(tare, corpus, tmp_path):
    (tmp_path / "log").write_text(
        f"{PREFIXES['threadtime']}Executing op: [matmul]\n" * 400_000, newline="\r\n"
    )
    assert ops_in(tare, corpus, tmp_path / "log", timeout=30) == {"matmul"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("ADD, FlexErff", "did you mean Erf?"),
        ("ADD, flex:TensorListRserve", "did you mean TensorListReserve?"),
        (HEADER.format("MatMlu"), "did you mean MatMul?"),
        ("Executing op: [softmux]", "did you mean softmax?"),
        ("Executing op: [EQUALS]", "may mean eq_scalar or equals"),
        (
            "aten::add.out\naten::convolutin.out",
            "line 2: unknown op 'aten::convolutin.out'; did you mean aten::convolution.out?",
        ),
        ("LLAMA::SDPA.OUT", "letter case"),
        ("CONV_2D ADD", "put a comma"),
        ("custom:Mfcc ADD", "put a comma"),
        ("ai.onnx;13;Add Relu", "put a comma"),
        ("ops: Add, Mul", "unknown op 'ops: Add'"),
        ("AddV2, MatMul", "--runtime tensorflow or flex"),
        (
            "I/ops: ADD\nI/ops: FULLY_CONECTED\n",
            "line 2: unknown op 'FULLY_CONECTED'; did you mean FULLY_CONNECTED?",
        ),
        ("I/ops: ADD\nI/Choreographer: Skipped 30 frames\n", "line 2: unknown op"),
        ("--------- beginning of main\n", "lists no op"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n", "Git LFS pointer"),
        ("<!DOCTYPE html>\n<html></html>", "HTML page"),
    ],
)
def test_a_doubtful_list_is_never_a_smaller_one(tare, corpus, tmp_path, text, cause):
    (tmp_path / "ops").write_text(text)
    assert cause in tare("ops", corpus("test_types_float.ort"), "--ops", tmp_path / "ops", code=2).stderr


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        (b"<!DOCTYPE html>" + b" " * 5000, "HTML page"),
        (b'<?xml version="1.0"?>\n<!-- Sign in -->\n<HTML>', "HTML page"),
        ("<!DOCTYPE html>".encode("utf-16"), "HTML page"),
    ],
    ids=["lfs", "html", "xhtml", "utf-16"],
)
@pytest.mark.parametrize("name", ["m.tflite", "m.onnx", "m.pb", "saved_model.pb"])
def test_a_stand_in_for_a_model_is_named(tare, tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    assert cause in tare("ops", tmp_path / name, code=2).stderr
    (tmp_path / "a.apk").write_bytes(apk({f"assets/{name}": content}))
    (diagnostic,) = tare.json("audit", tmp_path / "a.apk", "--fail-on", "never")["diagnostics"]
    assert cause in diagnostic["message"]
