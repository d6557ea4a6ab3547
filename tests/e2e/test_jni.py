"""`prune` and `verify` drive a library from a JVM, through the classes of its AAR."""

import os
import shutil
import zipfile

import pytest
from test_prune import AAR, FACE, elf, tflite_of
from test_schema import check
from test_verify import ABS, NEG, checks, onnx_model, tflite_model


@pytest.fixture
def api(corpus, tool):
    tool("javac")
    return ["--classpath", corpus("tflite-api-2.14.0.aar")]


def in_java(report):
    return [(each["signature"], each["result"]) for each in checks(report) if each["api"] == "jni"]


def test_each_signature_runs_through_the_aars_classes(offline_tare, corpus, api, tmp_path):
    model = tflite_model(tmp_path / "m: é.tflite", {"negate": NEG, "absolute": ABS})
    flags = ["--model", model, "--abi", "x86_64", "--shape", "x=6", "-o", tmp_path / "out.aar"]
    report = offline_tare.json("prune", corpus(AAR), *flags, *api)
    check("prune", report)
    assert report["libraries"][0]["jni"] == {"verified_models": [str(model)], "not_run": []}
    assert sorted(in_java(report["verification"])) == [("absolute", "identical"), ("negate", "identical")]


def test_the_report_says_why_jni_was_not_driven(offline_tare, corpus, api, tmp_path):
    model = tflite_model(tmp_path / "m.tflite", {"main": ABS})
    command = ["prune", corpus(AAR), "--model", model, "--abi", "x86_64", "-o", tmp_path / "out.aar"]
    text = " ".join(offline_tare(*command).stdout.split())
    assert "Not run through JNI: it takes the Java classes of tensorflow-lite-api; name its AAR" in text
    (tmp_path / "unshare").symlink_to(shutil.which("unshare"))
    no_jdk = os.environ | {"JAVA_HOME": str(tmp_path), "PATH": str(tmp_path)}
    assert "Not run through JNI: there is no JDK" in offline_tare(*command, *api, env=no_jdk).stdout
    assert "not a JAR or an AAR" in offline_tare(*command, "--classpath", model, code=2).stderr


def test_a_fault_that_only_java_reaches_is_found(offline_tare, corpus, api, tmp_path):
    original, broken = tflite_of(corpus), tmp_path / tflite_of(corpus).name
    file, content = elf(original), bytearray(original.read_bytes())
    name = "Java_org_tensorflow_lite_TensorImpl_readMultiDimensionalArray"
    (symbol,) = file.get_section_by_name(".dynsym").get_symbol_by_name(name)
    (offset,) = file.address_offsets(symbol["st_value"])
    content[offset : offset + 2] = b"\x0f\x0b"
    broken.write_bytes(content)
    flags = ["--model", tflite_model(tmp_path / "m.tflite", {"main": ABS}), "--runs", 0]
    java = [*api, "--classpath", corpus(AAR)]
    offline_tare("verify", original, broken, *flags)
    assert in_java(offline_tare.json("verify", original, original, *flags, *java)) == [("main", "identical")]
    assert in_java(offline_tare.json("verify", original, broken, *flags, *java, code=1)) == [(None, "failed")]


def test_without_xnnpack_java_falls_back_and_outputs_are_not_called_identical(
    offline_tare, corpus, api, tmp_path
):
    flags = ["--model", corpus(FACE), "--abi", "x86_64", "--drop", "xnnpack", "-o", tmp_path / "out.aar"]
    options = {"env": os.environ | {"TARE_PRUNE_CACHE": str(tmp_path / "cache")}}
    report = offline_tare.json("prune", corpus(AAR), *flags, *api, **options)
    results = {(each["api"], each["optimization"]): each["result"] for each in checks(report["verification"])}
    assert results == {
        ("c", None): "identical",
        ("c", "xnnpack"): "within-tolerance",
        ("jni", None): "identical",
    }
    assert report["libraries"][0]["outputs"] == "within-tolerance"
    text = offline_tare("prune", corpus(AAR), *flags, *api, **options).stdout
    assert "within tolerance on 1 model" in text
    assert "identical" not in text
    assert "Dropped: xnnpack." in text


def test_onnx_runtime_is_driven_through_its_separate_binding(offline_tare, corpus, tool, tmp_path):
    tool("javac")
    with (
        zipfile.ZipFile(corpus("onnxruntime-1.29.0.aar")) as whole,
        zipfile.ZipFile(tmp_path / "in.aar", "w") as part,
    ):
        for name in whole.namelist():
            if not name.startswith("jni/") or name.startswith("jni/x86_64/"):
                part.writestr(name, whole.read(name))
    graph = "(float[2,n] x, string[2] s) => (float[2,n] y, string[2] t) { y = Abs(x) t = Identity(s) }"
    model = onnx_model(tmp_path / "m.onnx", graph)
    report = offline_tare.json("prune", tmp_path / "in.aar", "--model", model, "-o", tmp_path / "out.aar")
    assert report["libraries"][0]["jni"] == {"verified_models": [str(model)], "not_run": []}
    assert in_java(report["verification"]) == [(None, "identical")]
