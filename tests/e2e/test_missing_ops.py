"""A library that cannot load a model fails every command, and an op list keeps what its author meant."""

import subprocess
import sys
import zipfile

import pytest
from packing import apk
from test_verify import ABS, NEG, onnx_model, tflite_model

ORT = "lib/x86_64/libonnxruntime.so"
TFLITE = "lib/x86_64/libtensorflowlite_jni.so"
CONV_RELU = """(float[1,1,4,4] x) => (float[1,1,4,4] y) <float[1,1,1,1] w = {2}>
    { c = Conv(x, w) y = Relu(c) }"""


def errors(report):
    return {finding["rule"] for finding in report["findings"] if finding["severity"] == "error"}


def kept_ops(report):
    return {op["name"] for op in report["libraries"][0]["pruned"]["kept_ops"]}


@pytest.fixture(scope="module")
def ort(corpus):
    return corpus("onnxruntime-1.29.0.aar", "jni/x86_64/libonnxruntime.so")


@pytest.fixture(scope="module")
def tflite(corpus):
    return corpus("tflite-2.16.1.aar", "jni/x86_64/libtensorflowlite_jni.so")


def test_leftover_webgpu_kernels_do_not_excuse_a_missing_op(tare, ort, tmp_path):
    sigmoid = onnx_model(tmp_path / "sigmoid.onnx", "(float[2] x) => (float[2] y) { y = Sigmoid(x) }")
    add = onnx_model(tmp_path / "add.onnx", "(float[2] x) => (float[2] y) { y = Add(x, x) }")
    pruned = tmp_path / "slim/x86_64/libonnxruntime.so"
    tare("prune", ort, "--model", sigmoid, "-o", pruned, "--no-verify")
    assert not errors(tare.json("audit", pruned, "--model", sigmoid))
    assert errors(tare.json("audit", pruned, "--model", add, code=1)) == {"missing-op"}
    again = tare("prune", pruned, "--model", add, "-o", tmp_path / "again.so", "--no-verify", code=1)
    assert "Add" in again.stderr
    app = tmp_path / "app.apk"
    app.write_bytes(apk({ORT: ort.read_bytes(), "assets/add.onnx": add.read_bytes()}, zipfile.ZIP_STORED))
    repacked = tare("repack", app, "--replace", tmp_path / "slim", "-o", tmp_path / "out.apk", code=1)
    assert "Add" in repacked.stderr


def test_an_sdks_private_copy_does_not_excuse_a_missing_op(tare, tflite, tmp_path):
    neg = tflite_model(tmp_path / "neg.tflite", {"run": NEG})
    absolute = tflite_model(tmp_path / "abs.tflite", {"run": ABS})
    tare("prune", tflite, "--model", neg, "-o", tmp_path / "pruned.so", "--no-verify")
    libraries = {
        TFLITE: (tmp_path / "pruned.so").read_bytes(),
        "lib/x86_64/libbarhopper_v3.so": tflite.read_bytes(),
    }
    app = tmp_path / "app.apk"
    app.write_bytes(apk(libraries | {"assets/mlkit_barcode_models/a.tflite": absolute.read_bytes()}))
    assert not errors(tare.json("audit", app))
    app.write_bytes(apk(libraries | {"assets/a.tflite": absolute.read_bytes()}))
    assert errors(tare.json("audit", app, code=1)) == {"missing-op"}


def test_a_config_keeps_the_optimisers_ops_unless_it_is_from_optimised_models(
    offline_tare, offline, corpus, tmp_path
):
    ort = corpus("onnxruntime-1.29.0-linux.so")
    model = onnx_model(tmp_path / "net.onnx", CONV_RELU)
    # What the runtime really makes of the model.
    optimise = """import onnx, onnxruntime as ort, sys
options = ort.SessionOptions()
options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
options.optimized_model_filepath = sys.argv[2]
ort.InferenceSession(sys.argv[1], options)
print(*(node.op_type for node in onnx.load(sys.argv[2]).graph.node))"""
    command = [*offline, sys.executable, "-c", optimise, model, tmp_path / "optimised.onnx"]
    assert subprocess.check_output(command, text=True).split() == ["FusedConv"]

    def prune_for(header):
        (tmp_path / "ops.config").write_text(f"{header}ai.onnx;17;Conv,Relu\n")
        flags = ["--ops", tmp_path / "ops.config", "-o", tmp_path / "pruned.so", "--no-verify"]
        return kept_ops(offline_tare.json("prune", ort, *flags))

    assert "FusedConv" in prune_for("")
    assert "FusedConv" in prune_for("# Generated from ONNX model/s:\n# - net.onnx\n")
    assert "has every op" in offline_tare("audit", tmp_path / "pruned.so", "--model", model).stdout
    offline_tare("verify", ort, tmp_path / "pruned.so", "--model", model, "--runs", 1)

    assert "FusedConv" not in prune_for("# Generated from model/s:\n# - net.ort\n")
    report = offline_tare.json("audit", tmp_path / "pruned.so", "--model", model, code=1)
    assert errors(report) == {"missing-optimizer-op"}
    offline_tare("verify", ort, tmp_path / "pruned.so", "--model", model, "--runs", 1, code=1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"FULLY_CONNECTED":2,"LOGISTIC":2,"MEAN":1}', "without their counts"),
        ("tflite:MEAN", "did you mean MEAN?"),
        ("ops:MEAN", "did you mean MEAN?"),
        ("com.microsoft:FusedConv", "the inputs hold only tflite"),
        ("ai.onnx;17;Conv", "the inputs hold only tflite"),
        ("custom:TFLite_Detection_Postprocess", "did you mean custom:TFLite_Detection_PostProcess?"),
        ("custom:TFLite_Detection_PostProces", "did you mean custom:TFLite_Detection_PostProcess?"),
        ("custom:MEAN", "did you mean MEAN?"),
    ],
)
def test_a_list_that_would_not_do_what_it_says_is_refused(tare, tflite, corpus, tmp_path, text, cause):
    (tmp_path / "ops.txt").write_text(text)
    model = corpus("face_detection_short_range.tflite")
    flags = ["--model", model, "--ops", tmp_path / "ops.txt", "-o", tmp_path / "out.so"]
    assert cause in tare("prune", tflite, *flags, code=2).stderr
    assert not (tmp_path / "out.so").exists()


def test_a_list_of_real_and_own_ops_is_taken(tare, tflite, tmp_path):
    (tmp_path / "ops.txt").write_text("MEAN, custom:TFLite_Detection_PostProcess, custom:Ripple")
    report = tare.json(
        "prune", tflite, "--ops", tmp_path / "ops.txt", "-o", tmp_path / "out.so", "--no-verify"
    )
    assert kept_ops(report) == {"MEAN", "TFLite_Detection_PostProcess"}
