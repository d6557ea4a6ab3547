"""Every command that the audit offers is run, and must give what was promised."""

import json
import shlex
import shutil
import subprocess
import sys
import zipfile

import pytest
from conftest import ROOT, SHARED
from packing import aar, apk, bundle

FACE = "face_detection_short_range.tflite"


def libraries(corpus, name, folder="lib", abis=("x86_64",)):
    with zipfile.ZipFile(corpus(name)) as archive:
        members = [each for each in archive.namelist() if each.endswith(".so") and each.split("/")[1] in abis]
        return {each.replace("jni", folder, 1): archive.read(each) for each in members}


def offered_commands(report):
    offers = [(each["command"], each["command_goes_in"]) for each in report["overview"]["actions"]]
    offers += [(each["snippet"], each["snippet_goes_in"]) for each in report["findings"]]
    routes = [each[name] for each in report["libraries"] for name in ("prune", "rebuild") if each[name]]
    offers += [(route["command"], None) for route in routes if not route["needs_models"]]
    return sorted({text for text, place in offers if text and not place and text.startswith("tare ")})


@pytest.fixture
def follow(offline_tare, tmp_path):
    """follow(inputs...) audits them, runs what that offers, and gives the report."""

    def run(*inputs):
        words = ["audit", *inputs, "--fail-on", "never"]
        report = offline_tare.json(*words, cwd=tmp_path)
        commands = offered_commands(report)
        to_paste = [each["command"] for each in report["overview"]["actions"]]
        to_paste += [each["snippet"] for each in report["findings"]]
        assert not [text for text in to_paste if text and "--no-verify" in text]
        for line in offline_tare(*words, cwd=tmp_path).stdout.splitlines():
            if line.startswith("Next: tare "):
                assert line.removeprefix("Next: ") in commands
        for command in commands:
            offline_tare(*shlex.split(command)[1:], cwd=tmp_path)
        return report

    return run


def actions(report):
    return {each["id"]: each for each in report["overview"]["actions"]}


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_the_figures_agree_everywhere(follow, tare, corpus, tmp_path, method):
    files = libraries(corpus, "tflite-2.16.1.aar", abis=("x86_64", "arm64-v8a"))
    (tmp_path / "my app.apk").write_bytes(apk(files | {"assets/m": corpus(FACE).read_bytes()}, method))
    report = follow("my app.apk")
    promised = actions(report)["prune"]
    real = tare.json("audit", tmp_path / "my app-pruned.apk")["overview"]
    assert promised["bytes_after"] == pytest.approx(real["today"]["bytes"], rel=0.04)
    assert promised["download_bytes_after"] == pytest.approx(real["today"]["download_bytes"], rel=0.04)
    assert "prune" not in [each["id"] for each in real["actions"]]

    (recipe,) = json.loads((tmp_path / "recipe/recipe.json").read_text())["runtimes"]
    stated = {each["path"]: each["expected"]["bytes_after"] for each in recipe["originals"]}
    assert {each["path"]: each["rebuild"]["bytes_after"] for each in report["libraries"]} == stated
    (row,) = (
        line for line in tare("audit", tmp_path / "my app.apk").stdout.splitlines() if "1. Prune" in line
    )
    assert f"{promised['download_bytes_after'] / 1e6:.2f} MB" in row
    assert row.endswith(f"{promised['bytes_after'] / 1e6:.2f} MB")


def test_a_bundle_is_sized_for_one_phone(follow, corpus, tmp_path):
    files = libraries(corpus, "tflite-2.16.1.aar", "base/lib", ("x86_64", "arm64-v8a"))
    (tmp_path / "app.aab").write_bytes(bundle(files | {"base/assets/m": corpus(FACE).read_bytes()}))
    report = follow("app.aab", "--abi", "arm64-v8a")
    today = report["overview"]["today"]
    assert (today["abi"], today["download_bytes"]) == ("arm64-v8a", report["abis"][0]["download_bytes"])


@pytest.mark.parametrize(
    ("runtime", "model", "first", "has_recipe"),
    [
        ("tflite-2.14.0.aar", FACE, "tare prune", True),
        ("tflite-2.4.0.aar", FACE, "tare prune", False),  # too old to rebuild
        ("onnxruntime-1.29.0.aar", "silero_vad_legacy.onnx", "tare prune", True),
        ("task-vision-0.4.4.aar", FACE, "--library", False),
    ],
)
def test_each_runtime(follow, corpus, tmp_path, runtime, model, first, has_recipe):
    shutil.copy(corpus(model), tmp_path)
    abi = "arm64-v8a" if first == "--library" else "x86_64"  # only there has Task Vision an API to drive
    (tmp_path / "sdk.aar").write_bytes(aar(libraries(corpus, runtime, "jni", [abi])))
    report = follow("sdk.aar", "--model", model, "--all-models")
    assert first in report["overview"]["actions"][0]["command"]
    assert any(each["rebuild"] for each in report["libraries"]) == has_recipe


def test_no_step_waives_verification(follow, tare, corpus, tmp_path):
    """Task Vision can be driven on arm64-v8a, and not on x86_64."""
    words = ["--model", corpus(FACE), "--all-models"]
    for name, abis in (("both.aar", ["arm64-v8a", "x86_64"]), ("one.aar", ["x86_64"])):
        (tmp_path / name).write_bytes(aar(libraries(corpus, "task-vision-0.4.4.aar", "jni", abis)))
    assert "--abi arm64-v8a --library" in actions(follow("both.aar", *words))["prune"]["command"]

    step = actions(follow("one.aar", *words))["prune"]
    assert (step["command"], step["conditional"]) == (None, True)
    assert "--no-verify" in step["detail"]
    assert "tare prune one.aar" not in tare("audit", "one.aar", *words, "--all", cwd=tmp_path).stdout


def test_a_step_that_may_not_apply_gives_its_condition(tare, corpus):
    inputs = [corpus("onnxruntime-1.29.0.aar"), "--abi", "arm64-v8a", "--model", corpus("silero_vad_v5.onnx")]
    assert "only if the app never turns" in " ".join(tare("audit", *inputs).stdout.split())


@pytest.mark.parametrize(
    "name", ["api-demos.apk", "appium-settings-8.0.10.apk", "sherpa-onnx-1.10.35.aar", "hermes-0.11.0.aar"]
)
def test_a_package_with_no_model_is_offered_no_route(follow, corpus, name):
    assert not {"prune", "rebuild"} & actions(follow(corpus(name))).keys()


@pytest.mark.parametrize("case", sorted(each.name for each in SHARED.glob("cases/will-not-run/*/")))
def test_each_app_that_will_not_run_and_its_control(follow, shared, corpus, tmp_path, case):
    maker = [sys.executable, shared(f"cases/will-not-run/{case}/make.py"), tmp_path / "apps"]
    if case == "flex-beside-task-library":
        maker.append(corpus("task-vision-0.4.4.aar"))
    subprocess.run(maker, cwd=ROOT, check=True)
    reports = [follow(app) for app in sorted((tmp_path / "apps").glob("*.a[pa][kb]"))]
    assert reports


def test_flex_and_its_base_library_are_offered_with_each_other(tare, corpus, shared):
    flex, base = corpus("tflite-select-tf-ops-2.14.0.aar"), corpus("tflite-2.14.0.aar")
    words = ["--abi", "arm64-v8a", "--model", shared("models/tflite/flex_eight_ops.tflite")]
    commands = [each["prune"]["command"] for each in tare.json("audit", flex, base, *words)["libraries"]]
    assert [shlex.split(command)[-2:] for command in commands] == [
        ["--with", str(base)],
        ["--with", str(flex)],
    ]
    assert tare.json("audit", base, *words)["libraries"][0]["prune"]["command"].endswith("--no-verify")


def test_an_app_whose_jni_library_needs_the_pruned_one(tare, corpus, tmp_path):
    files = libraries(corpus, "onnxruntime-1.29.0.aar") | {
        "assets/m": corpus("silero_vad_v5.onnx").read_bytes()
    }
    assert "lib/x86_64/libonnxruntime4j_jni.so" in files
    (tmp_path / "app.apk").write_bytes(apk(files, zipfile.ZIP_STORED))
    tare("prune", tmp_path / "app.apk", "-o", tmp_path / "pruned.apk", "--no-verify")
    tare("audit", tmp_path / "pruned.apk")


def test_no_command_has_a_placeholder(follow, corpus, tmp_path):
    files = libraries(corpus, "tflite-2.16.1.aar") | {"assets/m": corpus(FACE).read_bytes()}
    (tmp_path / "app.apk").write_bytes(
        apk(files | {"assets/model.enc": corpus("tflite-2.4.0.aar").read_bytes()[999:]})
    )
    pruning = actions(follow("app.apk"))["prune"]
    assert (pruning["command"], pruning["conditional"]) == (None, True)
    assert "--all-models" in pruning["detail"]


def test_pruning_is_the_fix_for_16_kb_pages(follow, tare, corpus, tmp_path):
    files = libraries(corpus, "tflite-2.16.1.aar") | {"assets/m": corpus(FACE).read_bytes()}
    (tmp_path / "app.apk").write_bytes(apk(files, target_sdk=36))
    error = follow("app.apk")["findings"][0]
    assert (error["rule"], error["snippet"]) == ("page-size-16k", "tare prune app.apk -o app-pruned.apk")
    tare("audit", tmp_path / "app-pruned.apk")


def test_a_linker_flag_is_in_no_total(tare, corpus, tmp_path):
    (tmp_path / "app.apk").write_bytes(
        apk(libraries(corpus, "hermes-0.11.0.aar") | libraries(corpus, "tflite-2.16.1.aar"))
    )
    report = tare.json("audit", tmp_path / "app.apk", "--fail-on", "never")
    assert any(each["saved_bytes"] for each in report["findings"] if each["rule"] == "unpacked-relocations")
    assert report["savings"]["bytes"] == 0


def test_a_runtime_that_one_abi_does_not_show_is_not_passed(tare, corpus, tmp_path):
    files = libraries(corpus, "tflite-2.16.1.aar") | {"assets/m": corpus(FACE).read_bytes()}
    other = libraries(corpus, "onnxruntime-extensions.aar", abis=["arm64-v8a"])
    files["lib/arm64-v8a/libtensorflowlite_jni.so"] = min(other.values(), key=len)
    (tmp_path / "app.apk").write_bytes(apk(files))
    assert tare.json("audit", tmp_path / "app.apk", "--fail-on", "never")["overview"]["health"] != "good"
