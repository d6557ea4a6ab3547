"""What would break an app is an error or a refusal, and never only a warning or a note."""

import json
import zipfile
from pathlib import Path

import pytest
from conftest import Tare
from packing import apk

FACE = "face_detection_short_range.tflite"
LIBRARY = "libtensorflowlite_jni.so"


def recipe_of(tare: Tare, folder: Path, *arguments: object) -> dict:
    tare("recipe", *arguments, "-o", folder / "recipe")
    return json.loads((folder / "recipe/recipe.json").read_text())["runtimes"][0]


def app_with(corpus, path: Path, library: bytes, abi: str = "x86_64", **facts: int) -> Path:
    members = {f"lib/{abi}/{LIBRARY}": library, "assets/face.tflite": corpus(FACE).read_bytes()}
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(apk(members, zipfile.ZIP_STORED, **facts))
    return path


@pytest.fixture(scope="module")
def library(corpus) -> bytes:
    return corpus("tflite-2.16.1.aar", f"jni/x86_64/{LIBRARY}").read_bytes()


def test_a_runtime_in_another_abis_folder(tare: Tare, corpus, library: bytes, tmp_path: Path) -> None:
    tare("audit", app_with(corpus, tmp_path / "right.apk", library))
    report = tare.json("audit", app_with(corpus, tmp_path / "wrong.apk", library, "arm64-v8a"), code=1)
    assert [each["rule"] for each in report["findings"] if each["severity"] == "error"] == [
        "wrong-abi-library"
    ]


def test_the_min_sdk_of_an_app_in_a_folder(tare: Tare, corpus, library: bytes, tmp_path: Path) -> None:
    app = app_with(corpus, tmp_path / "dir/app.apk", library, min_sdk=22)
    for place in (app, app.parent):
        assert recipe_of(tare, tmp_path, place, "--min-sdk", 30)["min_sdk"] == 22


def test_an_old_runtime_is_not_swapped_unasked(tare: Tare, corpus, library: bytes, tmp_path: Path) -> None:
    app = app_with(corpus, tmp_path / "app.apk", library.replace(b"2.16.1\0", b"2.4.10\0"))
    assert "--runtime-version" in tare("recipe", app, "-o", tmp_path / "recipe", code=1).stderr
    assert not (tmp_path / "recipe").exists()
    assert recipe_of(tare, tmp_path, app, "--runtime-version", "2.14.0")["version"] == "2.14.0"


def test_old_java_bindings_are_not_dropped_unasked(
    tare: Tare, corpus, library: bytes, tmp_path: Path
) -> None:
    library = library.replace(b"2.16.1\0", b"nobody\0")
    assert recipe_of(tare, tmp_path, app_with(corpus, tmp_path / "new.apk", library))["version_is_assumed"]
    old = app_with(
        corpus, tmp_path / "old.apk", library.replace(b"TensorImpl_create\0", b"Tensor_create\0\0\0\0\0")
    )
    assert "Java bindings are older" in tare("recipe", old, "-o", tmp_path / "no", code=1).stderr
    for version, stay in (("2.7.0", True), ("2.14.0", False)):
        (original,) = recipe_of(tare, tmp_path, old, "--runtime-version", version)["originals"]
        assert ("Java_org_tensorflow_lite_Tensor_create" in original["exports"]) == stay
