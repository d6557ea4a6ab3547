"""Models that a runtime refuses though it has their kernels, and the ML libraries that tare only names."""

import random
import struct
import zipfile

import flatbuffers
import numpy as np
import onnx
import pytest
import tflite
from onnx import TensorProto, helper, numpy_helper
from packing import apk
from runnable_models import FLOAT, flex_model
from tensorflow_files import field, graph, node

SHERPA = "sherpa-onnx-1.10.35.aar"
FLEX = ("tflite-select-tf-ops-2.14.0.aar", "libtensorflowlite_flex_jni.so")


@pytest.fixture
def app(corpus, tmp_path):
    def write(libraries, assets, abi="x86_64", **facts):
        files = {
            f"lib/{abi}/{name}": corpus(package, f"jni/{abi}/{name}").read_bytes()
            for package, name in libraries
        }
        files |= {name if "/" in name else f"assets/{name}": content for name, content in assets.items()}
        (tmp_path / "a.apk").write_bytes(apk(files, zipfile.ZIP_STORED, min_sdk=26, **facts))
        return tmp_path / "a.apk"

    return write


def severities(tare, path, rule):
    report = tare.json("audit", path, "--fail-on", "never")
    found = [each["severity"] for each in report["findings"] if each["rule"] == rule]
    assert not found or report["overview"]["health"] != "good"
    return found


def onnx_model(nodes, weights=(), shape=(4, 4), domains=()):
    ports = [[helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)] for name in "xy"]
    opsets = [helper.make_opsetid("", 13), *(helper.make_opsetid(each, 1) for each in domains)]
    return helper.make_model(
        helper.make_graph(nodes, "g", *ports, weights), opset_imports=opsets, ir_version=8
    )


def test_external_weights_that_are_absent_or_short(tare, app, tmp_path):
    model = onnx_model(
        [helper.make_node("MatMul", "xw", "y")], [numpy_helper.from_array(np.eye(4, dtype="f"), "w")]
    )
    onnx.save(model, tmp_path / "m.onnx", save_as_external_data=True, location="m.data", size_threshold=0)
    graph_file, weights = (tmp_path / "m.onnx").read_bytes(), (tmp_path / "m.data").read_bytes()

    def judge(more, **facts):
        return severities(tare, app([], {"m.onnx": graph_file} | more, **facts), "missing-weights")

    assert judge({"m.data": weights}) == judge({"m.data.xz": b""}) == []
    assert judge({"m.data": weights[:-1]}) == judge({}) == ["error"]
    assert judge({}, inside='<uses-permission android:name="android.permission.INTERNET"/>') == ["warning"]


def add_model(by_offset):
    builder, weights, offset = flatbuffers.Builder(), struct.pack("<4f", 0, 1, 2, 3), 2048

    def vector(items, prepend=builder.PrependUOffsetTRelative):
        builder.StartVector(4, len(items), 4)
        for item in reversed(items):
            prepend(item)
        return builder.EndVector()

    def table(kind, **fields):
        getattr(tflite, f"{kind}Start")(builder)
        for name, value in fields.items():
            getattr(tflite, f"{kind}Add{name}")(builder, value)
        return builder.EndObject()

    def numbers(*items):
        return vector(items, builder.PrependInt32)

    stored = {"Offset": offset, "Size": 16} if by_offset else {"Data": builder.CreateByteVector(weights)}
    buffers = vector([table("Buffer"), table("Buffer", **stored)])
    tensors = vector([table("Tensor", Shape=numbers(1, 4), Buffer=each) for each in (0, 1, 0)])
    operators = vector([table("Operator", Inputs=numbers(0, 1), Outputs=numbers(2))])
    subgraphs = vector(
        [table("SubGraph", Tensors=tensors, Inputs=numbers(0), Outputs=numbers(2), Operators=operators)]
    )
    codes = vector([table("OperatorCode")])
    builder.Finish(
        table("Model", Version=3, OperatorCodes=codes, Subgraphs=subgraphs, Buffers=buffers), b"TFL3"
    )
    return bytes(builder.Output()).ljust(offset, b"\0") + weights


def test_weights_by_offset(offline_tare, app):
    runtime = [("tflite-2.16.1.aar", "libtensorflowlite_jni.so")]
    path = app(runtime, {"m.tflite": add_model(by_offset=False)})
    assert severities(offline_tare, path, "weights-by-offset") == []
    offline_tare("verify", path, path)
    path = app(runtime, {"m.tflite": add_model(by_offset=True)})
    assert severities(offline_tare, path, "weights-by-offset") == ["warning"]
    assert "lacks data" in offline_tare("verify", path, path, code=1).stdout


def test_weights_by_offset_on_a_runtime_from_before_them(tare, app):
    path = app([("tflite-2.4.0.aar", "libtensorflowlite_jni.so")], {"m.tflite": add_model(by_offset=True)})
    assert severities(tare, path, "weights-by-offset") == ["error"]


@pytest.mark.parametrize(("abi", "code"), [("x86_64", 0), ("arm64-v8a", 1), ("x86", 1)])
def test_a_model_that_was_optimised_for_x86(offline_tare, app, abi, code):
    blocked = "com.microsoft.nchwc"
    nodes = [helper.make_node("ReorderInput", "x", "t", domain=blocked)]
    nodes += [helper.make_node("ReorderOutput", "t", "y", domain=blocked, channels=16)]
    model = onnx_model(nodes, shape=(1, 16, 2, 2), domains=[blocked]).SerializeToString()
    path = app([(SHERPA, "libonnxruntime.so")], {"m.onnx": model}, abi)
    assert severities(offline_tare, path, "optimized-for-x86") == ["error"] * code
    offline_tare("verify", path, path, code=code)


@pytest.mark.parametrize(("attribute", "code"), [("_private", 0), ("explicit_paddings", 1)])
def test_an_attribute_from_a_later_tensorflow(offline_tare, app, attribute, code):
    relu = node("y", "Relu", "x", T=FLOAT) + field(5, field(1, attribute) + field(2, field(3, 1)))
    model = graph(node("x", "Placeholder", dtype=FLOAT, shape=[1, 4]), relu)
    path = app([("tensorflow-android-1.13.1.aar", "libtensorflow_inference.so")], {"m.pb": model})
    assert severities(offline_tare, path, "unknown-attribute") == ["error"] * code
    assert ("mentions attr" in offline_tare("verify", path, path, code=code).stdout) == bool(code)


def test_flex_beside_only_the_task_library(tare, app):
    libraries = [FLEX, ("task-vision-0.4.4.aar", "libtask_vision_jni.so")]
    model = {"m.tflite": flex_model("Neg")}
    assert severities(tare, app(libraries, model, "armeabi-v7a"), "flex-not-attached") == ["error"]
    libraries.append(("tflite-2.14.0.aar", "libtensorflowlite_jni.so"))
    assert severities(tare, app(libraries, model, "armeabi-v7a"), "flex-not-attached") == []


def test_the_headline_removes_a_flex_library_that_no_model_needs(tare, app):
    libraries = [FLEX, ("tflite-2.14.0.aar", "libtensorflowlite_jni.so")]
    path = app(libraries, {"m.tflite": add_model(by_offset=False)}, "armeabi-v7a")
    first_screen = tare("audit", path).stdout
    assert first_screen.index("Remove the Flex library") < first_screen.index("tare ")
    assert tare.json("audit", path)["overview"]["actions"][0]["id"] == "unused-flex-library"


@pytest.mark.parametrize(("domains", "is_unused"), [((), True), (["ai.onnx.contrib"], False)])
def test_extensions_that_no_model_needs(tare, app, domains, is_unused):
    op = (
        helper.make_node("NegPos", "x", "y", domain=domains[0])
        if domains
        else helper.make_node("Neg", "x", "y")
    )
    libraries = [(SHERPA, "libonnxruntime.so"), ("onnxruntime-extensions.aar", "libortextensions.so")]
    report = tare.json(
        "audit", app(libraries, {"m.onnx": onnx_model([op], domains=domains).SerializeToString()})
    )
    assert [each["name"] for each in report["other_runtimes"]] == ["ONNX Runtime's extensions"]
    assert any(each["rule"] == "unused-extensions-library" for each in report["findings"]) == is_unused


def test_the_gpu_delegate_is_named(tare, corpus):
    text = tare("audit", corpus("tflite-gpu-2.14.0.aar", "jni/arm64-v8a/libtensorflowlite_gpu_jni.so")).stdout
    assert "GPU delegate: its ops are not mapped" in text
    assert "No ML runtime" not in text


@pytest.mark.parametrize(
    ("name", "source", "models"),
    [
        ("ncnn", 'const char* a = "param is too old, please regenerate";', ["net.bin", "net.param"]),
        ("MNN", "int _ZN3MNN11Interpreter12releaseModelEv;", ["net.mnn"]),
        ("llama.cpp and ggml", "int ggml_init;", ["net.gguf"]),
        ("PyTorch Mobile", 'const char* a = "PytorchStreamReader failed ";', ["net.ptl"]),
        ("OpenCV's dnn", "int Java_org_opencv_dnn_Net_forward;", ["net.caffemodel", "net.onnx"]),
    ],
)
def test_a_runtime_whose_ops_are_not_mapped(tare, app, llvm, tmp_path, name, source, models):
    (tmp_path / "a.c").write_text(source)
    library = llvm.link([tmp_path / "a.c"], tmp_path / "liba.so", "-fPIC", abi="x86_64").read_bytes()
    files = dict.fromkeys(models, random.Random(1).randbytes(200_000)) | {"lib/x86_64/liba.so": library}
    if "net.onnx" in files:
        files["net.onnx"] = onnx_model([helper.make_node("Neg", "x", "y")]).SerializeToString()
    report = tare.json("audit", app([], files))
    (stack,) = report["other_runtimes"]
    assert (stack["name"], stack["libraries"][0]["bytes"]) == (name, len(library))
    assert [each["path"] for each in stack["models"]] == [f"assets/{each}" for each in models]
    assert report["overview"]["headline"] == "Partly checked"
    assert "model-without-runtime" not in {each["rule"] for each in report["findings"]}
