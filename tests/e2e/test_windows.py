"""The program for Windows, under Wine, beside the one for Linux. bench/windows builds it first."""

import shutil

import pytest
from conftest import ROOT, Tare
from packing import apk

FACE = "face_detection_short_range.tflite"


@pytest.fixture(scope="module")
def windows(tool):
    program = ROOT / "build/windows/tare.exe"
    if not program.is_file():
        pytest.skip("there is no program for Windows: run scripts/cross windows")
    return Tare(program, ["env", "WINEDEBUG=-all", "LC_ALL=C.UTF-8", tool("wine")])


@pytest.fixture(params=[("tflite-2.16.1.aar", FACE), ("onnxruntime-1.29.0.aar", "silero_vad_v5.onnx")])
def package(request, corpus, tmp_path):
    """The arguments for a whole AAR and its model, which lie in tmp_path."""
    runtime, model = request.param
    for name in request.param:
        shutil.copy(corpus(name), tmp_path)
    return [runtime, "--model", model]


def test_the_audit_is_the_same(tare, windows, package, tmp_path):
    words = ["audit", *package, "--fail-on", "never"]
    assert windows.json(*words, cwd=tmp_path) == tare.json(*words, cwd=tmp_path)


def test_the_pruned_package_is_the_same(tare, windows, package, tmp_path):
    for program, output in ((tare, "linux.aar"), (windows, "windows.aar")):
        program("prune", *package, "--no-verify", "-o", output, cwd=tmp_path)
    assert (tmp_path / "windows.aar").read_bytes() == (tmp_path / "linux.aar").read_bytes()


def test_the_recipe_is_the_same(tare, windows, package, tmp_path):
    def written(program):
        program("recipe", *package, "-o", "recipe", cwd=tmp_path)
        files = {path: path.read_bytes() for path in (tmp_path / "recipe").rglob("*") if path.is_file()}
        shutil.rmtree(tmp_path / "recipe")
        return files

    assert written(windows) == written(tare)


def test_long_and_foreign_paths(windows, corpus, tmp_path):
    folder = tmp_path.joinpath(*["模型 β" + "x" * 60] * 5)
    folder.mkdir(parents=True)
    library = corpus("tflite-2.16.1.aar", "jni/x86_64/libtensorflowlite_jni.so").read_bytes()
    (folder / "my app.apk").write_bytes(
        apk({"lib/x86_64/liba.so": library, "assets/m": corpus(FACE).read_bytes()})
    )
    relative = str(folder.relative_to(tmp_path)).replace("/", "\\")
    app = f"{relative}\\my app.apk"
    text = windows("audit", app, "--html", f"{relative}\\é.html", cwd=tmp_path).stdout
    assert f'tare prune "{folder.relative_to(tmp_path)}/my app.apk"' in text
    assert "\x1b" not in text
    assert "CONV_2D" in (folder / "é.html").read_text()
    assert "--device" in windows("prune", app, "-o", f"{relative}\\out.apk", cwd=tmp_path, code=1).stderr
    windows("prune", app, "-o", f"{relative}\\out.apk", "--no-verify", cwd=tmp_path)
    assert sorted(path.name for path in folder.iterdir()) == ["my app.apk", "out.apk", "é.html"]
