"""Which optional parts an app seems to ask for, by its Java code and its other libraries."""

import subprocess
import zipfile

import pytest
from packing import aar, apk, zipped
from test_prune import FACE, tflite_of
from test_schema import check
from test_verify import onnx_model

TFLITE = "lib/x86_64/libtensorflowlite_jni.so"
NEW_DELEGATE = "invoke-direct {v0}, Lorg/tensorflow/lite/nnapi/NnApiDelegate;-><init>()V"
USE_XNNPACK = (
    "invoke-virtual/range {v0 .. v1}, Lorg/tensorflow/lite/Interpreter$Options;"
    "->setUseXNNPACK(Z)Lorg/tensorflow/lite/Interpreter$Options;"
)
# One instruction of each length, and each kind of table. Their operands hold the opcodes of calls.
FILLER = """
    const-wide v0, 0x6e706e706e706e70L
    const v0, 0x6e706e70
    const/16 v0, 0x6e70
    add-int/lit8 v0, v0, 0x70
    fill-array-data v0, :array
    packed-switch v0, :packed
    sparse-switch v0, :sparse
    goto :end
    :array
    .array-data 1
        0x70 0x10 0x18
    .end array-data
    :packed
    .packed-switch 0x1818
        :end
    .end packed-switch
    :sparse
    .sparse-switch
        0x18181818 -> :end
    .end sparse-switch
    :end
"""


@pytest.fixture
def dex(tool, tmp_path):
    def assemble(calls):
        for number, (name, call) in enumerate(calls.items()):
            method = f".method static run()V\n.registers 2\n{FILLER}\n{call}\nreturn-void\n.end method\n"
            (tmp_path / f"{number}.smali").write_text(f".class L{name};\n.super Ljava/lang/Object;\n{method}")
        subprocess.run(
            [tool("smali"), "a", "-o", "a.dex", *tmp_path.glob("*.smali")], cwd=tmp_path, check=True
        )
        return (tmp_path / "a.dex").read_bytes()

    return assemble


def requests(report):
    (library,) = [each for each in report["libraries"] if each["runtime"]]
    return {part["name"]: part["requests"] for part in library["prune"]["optional_parts"]}


def test_calls_count_only_from_outside_the_runtimes_package(tare, corpus, dex, tmp_path):
    app = tmp_path / "app.apk"
    files = {TFLITE: tflite_of(corpus).read_bytes(), "assets/face.tflite": corpus(FACE).read_bytes()}
    calls = {"org/tensorflow/lite/NativeInterpreterWrapper": NEW_DELEGATE, "org/example/Fast": USE_XNNPACK}
    drop = ["prune", app, "--drop", "nnapi", "--no-verify", "-o", tmp_path / "out.apk"]
    app.write_bytes(apk(files | {"classes.dex": dex(calls)}))
    report = tare.json("audit", app)
    check("audit", report)
    assert requests(report) == {"xnnpack": ["org.example.Fast calls Options.setUseXNNPACK"], "nnapi": []}
    (line,) = [
        line for line in tare("audit", app).stdout.splitlines() if line.startswith("  --drop nnapi: NNAPI, ")
    ]
    assert line.endswith("KB of download); no sign that the app asks for it")
    assert "seems to ask" not in tare(*drop).stderr

    calls["org/tensorflow/lite/examples/camera/Main"] = NEW_DELEGATE
    app.write_bytes(apk(files | {"classes.dex": dex(calls)}))
    sign = "org.tensorflow.lite.examples.camera.Main calls new NnApiDelegate"
    assert f"the app seems to ask for it: {sign}" in " ".join(tare("audit", app).stdout.split())
    assert not any(
        "--drop" in (each["command"] or "") for each in tare.json("audit", app)["overview"]["actions"]
    )
    assert f"the app seems to ask for nnapi, which --drop takes out: {sign}" in tare(*drop).stderr


def test_an_sdks_class_files_count(tare, corpus, tool, tmp_path):
    source = """package org.example;
        class Sdk { Object make() { return new org.tensorflow.lite.nnapi.NnApiDelegate(); } }"""
    (tmp_path / "Sdk.java").write_text(source)
    classes = corpus("tflite-api-2.14.0.aar", "classes.jar")
    subprocess.run([tool("javac"), "-cp", classes, tmp_path / "Sdk.java"], check=True)
    files = {
        "jni/x86_64/libtensorflowlite_jni.so": tflite_of(corpus).read_bytes(),
        "libs/api.jar": classes.read_bytes(),
    }
    files["libs/runtime.jar"] = corpus("tflite-2.16.1.aar", "classes.jar").read_bytes()
    files["classes.jar"] = zipped({"org/example/Sdk.class": (tmp_path / "Sdk.class").read_bytes()})
    (tmp_path / "sdk.aar").write_bytes(aar(files))
    report = tare.json("audit", tmp_path / "sdk.aar", "--model", corpus(FACE))
    assert requests(report) == {"xnnpack": [], "nnapi": ["org.example.Sdk calls new NnApiDelegate"]}


def test_imports_count_unless_they_are_the_runtimes_own_bindings(tare, corpus, tool, tmp_path):
    model = onnx_model(tmp_path / "m.onnx", "(float[4] x) => (float[4] y) { y = Abs(x) }")
    flags = ["--model", model, "--all-models", "--abi", "arm64-v8a"]
    official = requests(tare.json("audit", corpus("onnxruntime-1.29.0.aar"), *flags))
    assert official == {"webgpu": [], "telemetry": [], "xnnpack": [], "nnapi": []}

    (tmp_path / "user.c").write_text(
        "void OrtSessionOptionsAppendExecutionProvider_Nnapi(const char*);\n"
        'void use(void) { OrtSessionOptionsAppendExecutionProvider_Nnapi("XNNPACK"); }\n'
    )
    link = ["--target=aarch64-linux-android24", "-fPIC", "-shared", "-nostdlib", "-fuse-ld=lld"]
    subprocess.run([tool("clang-19", "clang"), *link, "user.c"], cwd=tmp_path, check=True)
    with zipfile.ZipFile(tmp_path / "sdk.aar", "w") as aar:
        aar.write(tmp_path / "a.out", "jni/arm64-v8a/libuser.so")
        library = "jni/arm64-v8a/libonnxruntime.so"
        aar.write(corpus("sherpa-onnx-1.10.35.aar", library), library)
    assert requests(tare.json("audit", tmp_path / "sdk.aar", *flags)) == {
        "xnnpack": ['libuser.so names "XNNPACK"'],
        "nnapi": ["libuser.so imports OrtSessionOptionsAppendExecutionProvider_Nnapi"],
    }
