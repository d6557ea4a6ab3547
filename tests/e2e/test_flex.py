"""The Flex delegate's findings and recipe, with the real TensorFlow Lite and a small stand-in for Flex."""

import json
import random
import subprocess
import zipfile

import pytest
from tensorflow_files import FLOAT, INT32, INT64, android_flags, build_library, flex_model

ABI = "x86_64"
FLEX = "libtensorflowlite_flex_jni.so"
# The second subgraph is another signature's.
TRAINING = flex_model([("Tanh", {"T": FLOAT})], [("Add", {"T": INT32})])


@pytest.fixture(scope="module")
def clang(tool):
    return tool("clang++-19", "clang++")


@pytest.fixture(scope="module")
def flex(clang, tmp_path_factory):
    return build_library(clang, tmp_path_factory.mktemp("flex") / FLEX, "2.14.0", "-DFLEX", abi=ABI)


@pytest.fixture
def app(corpus, tmp_path):
    def pack(model, *libraries):
        with zipfile.ZipFile(tmp_path / "app.apk", "w") as apk:
            apk.write(corpus("appium-settings-2.4.0.apk", "AndroidManifest.xml"), "AndroidManifest.xml")
            apk.writestr("assets/train.tflite", model)
            for library in (corpus("tflite-2.14.0.aar", f"jni/{ABI}/libtensorflowlite_jni.so"), *libraries):
                apk.write(library, f"lib/{ABI}/{library.name}")
        return tmp_path / "app.apk"

    return pack


def findings(tare, apk):
    return {each["rule"]: each for each in tare.json("audit", apk, "--fail-on", "never")["findings"]}


def test_flex_ops_with_only_the_base_library_are_an_error_with_a_recipe(tare, tool, app, tmp_path):
    apk = app(TRAINING)
    finding = findings(tare, apk)["missing-flex-library"]
    assert finding["severity"] == "error"
    assert "FlexAdd, FlexTanh" in finding["message"]
    assert "tensorflow-lite-select-tf-ops:2.14.0" in finding["snippet"]

    tare("recipe", apk, "-o", tmp_path / "recipe")
    _, runtime = json.loads((tmp_path / "recipe/recipe.json").read_text())["runtimes"]
    assert (runtime["name"], runtime["version"], runtime["abis"]) == ("flex", "2.14.0", [ABI])
    assert f"//tensorflow/lite/java:{FLEX}" in (tmp_path / "recipe/flex/build.sh").read_text()
    subprocess.run([tool("shellcheck"), *(tmp_path / "recipe").glob("*/*.sh")], check=True)


def test_the_flex_library_is_slimmed_to_the_ops_and_types_of_every_signature(tare, flex, tmp_path):
    (tmp_path / "train.tflite").write_bytes(TRAINING)
    arguments = [flex, "--model", tmp_path / "train.tflite"]
    (library,) = tare.json("audit", *arguments)["libraries"]
    assert library["runtime"]["name"] == "flex"
    used = [(op["domain"], op["name"]) for op in library["ops"] if op["status"] == "used"]
    assert used == [("flex", "Add"), ("flex", "Tanh")]
    assert library["savings"]["bytes"] == pytest.approx(3 * 40_000, abs=3000)

    tare("recipe", *arguments, "-o", tmp_path / "recipe")
    header = tmp_path / "recipe/flex/ops_to_register.h"
    assert '"AddOp<int>"' in header.read_text()
    assert "AddOp<float>" not in header.read_text()
    (again,) = tare.json("audit", flex, "--ops", header, "--fail-on", "never")["libraries"]
    assert [(op["domain"], op["name"]) for op in again["ops"] if op["status"] == "used"] == used


def test_an_op_that_flex_lacks_and_another_version_are_named(tare, clang, app, tmp_path):
    old = build_library(clang, tmp_path / FLEX, "2.9.0", "-DFLEX", abi=ABI)
    found = findings(tare, app(flex_model([("Erf", {}), ("Add", {"T": INT64})]), old))
    assert "flex:Erf" in found["missing-op"]["message"]
    assert "T=int64" in found["missing-op-type"]["message"]
    assert "2.9.0" in found["flex-version-mismatch"]["message"]
    assert "missing-flex-library" not in found


def test_a_flex_library_that_no_model_needs_is_waste(tare, corpus, app, flex):
    found = findings(tare, app(corpus("face_detection_short_range.tflite").read_bytes(), flex))
    assert found["unused-flex-library"]["saved_bytes"] == flex.stat().st_size
    assert "flex-version-mismatch" not in found


@pytest.mark.parametrize("attaches", [False, True])
def test_native_code_must_attach_the_delegate(tare, clang, app, flex, tmp_path, attaches):
    calls = ["TfLiteInterpreterCreate", *(["TfLiteInterpreterOptionsAddDelegate"] if attaches else [])]
    source = "".join(f'extern "C" void {name}(); void use{name}() {{ {name}(); }}\n' for name in calls)
    (tmp_path / "app.cpp").write_text(source)
    subprocess.run(
        [
            clang,
            *android_flags(clang, tmp_path, ABI),
            "-shared",
            "-fPIC",
            "-nostdlib",
            "-fuse-ld=lld",
            tmp_path / "app.cpp",
            "-o",
            tmp_path / "libnative-lib.so",
        ],
        check=True,
    )
    finding = findings(tare, app(TRAINING, flex, tmp_path / "libnative-lib.so")).get("flex-not-attached")
    assert (finding is None) == attaches
    if not attaches:
        assert finding["path"].endswith("libnative-lib.so")
        assert "getNativeHandle" in finding["snippet"]
        assert "TfLiteInterpreterOptionsAddDelegate(options" in finding["snippet"]


def test_dropping_the_flex_library_is_conditional_if_there_may_be_more_models(tare, corpus, app, flex):
    apk = app(corpus("face_detection_short_range.tflite").read_bytes(), flex)
    assert not findings(tare, apk)["unused-flex-library"]["conditional"]
    with zipfile.ZipFile(apk, "a") as archive:
        archive.writestr("assets/second.bin", random.Random(1).randbytes(2_000_000))
    assert findings(tare, apk)["unused-flex-library"]["conditional"]
