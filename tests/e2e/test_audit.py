"""The audit as a person sees it."""

import os
import pty
import re
import shlex
import subprocess
import zipfile
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def app(corpus, tmp_path_factory):
    path = tmp_path_factory.mktemp("audit") / "my app.apk"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("AndroidManifest.xml", "<manifest/>")
        archive.write(corpus("face_detection_short_range.tflite"), "assets/face\x1b[31m")
        for abi in ("x86_64", "arm64-v8a"):
            archive.write(
                corpus("tflite-2.14.0.aar", f"jni/{abi}/libtensorflowlite_jni.so"), f"lib/{abi}/libx.so"
            )
    return path


def test_the_verdict_leads_and_all_fits_one_screen(tare, app):
    lines = tare("audit", app.name, cwd=app.parent).stdout.splitlines()
    assert [line.split(".")[0].split(":")[0] for line in lines[:3]] == ["No errors", "Can save", "Next"]
    assert f"of the {app.stat().st_size / 1e6:.2f} MB file" in lines[1]
    assert len(lines) <= 30
    assert max(map(len, lines)) <= 110


def test_the_commands_that_it_offers_run(offline_tare, tool, app, tmp_path):
    tool("qemu-aarch64")
    for command in re.findall(r": tare (.*)", offline_tare("audit", app).stdout):
        offline_tare(*shlex.split(command), cwd=tmp_path)
    assert (tmp_path / "my app-pruned.apk").stat().st_size < 0.7 * app.stat().st_size
    assert (tmp_path / "recipe" / "tflite" / "selected_ops.cc").is_file()


@pytest.mark.parametrize(("no_color", "has_colour"), [("", True), ("1", False)])
def test_colour_is_for_terminals(tare, app, no_color, has_colour):
    assert "\x1b" not in tare("audit", app).stdout
    ours, theirs = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": no_color}
    subprocess.run([tare.program, "audit", app], stdout=theirs, env=environment, check=True)
    assert (b"\x1b[" in os.read(ours, 65536)) == has_colour


def test_with_no_model_nothing_is_unused(tare, corpus):
    library = corpus("tflite-2.14.0.aar", "jni/arm64-v8a/libtensorflowlite_jni.so")
    (report,) = tare.json("audit", library)["libraries"]
    assert {op["status"] for op in report["ops"]} == {"unknown"}
    assert (report["savings"], report["ladder"]) == (None, [])
    assert "Can save" not in tare("audit", library).stdout


def test_a_library_with_no_runtime(tare, corpus):
    report = tare.json("audit", corpus("hermes-0.11.0.aar"))
    assert [library["runtime"] for library in report["libraries"]] == [None] * 4
    assert "No ML runtime" in tare("audit", corpus("hermes-0.11.0.aar")).stdout


def test_entries_sum_to_the_file(tare, corpus):
    report = tare.json("size", corpus("api-demos.apk"), "-d", "entries", "-n", "0")
    assert (
        sum(row["bytes"] for row in report["rows"])
        == report["bytes"]
        == corpus("api-demos.apk").stat().st_size
    )


def test_fail_on_lowers_the_bar(tare, app):
    tare("audit", app, "--fail-on", "warning", code=1)


@pytest.mark.parametrize(
    "arguments", [["adit", "x"], ["audit"], ["size", "x", "-d", "colours"], ["ops", "absent"]]
)
def test_bad_usage_is_one_line(tare, arguments):
    assert len(tare(*arguments, code=2).stderr.splitlines()) == 1


def test_a_full_disk_is_an_error(tare, app):
    with Path("/dev/full").open("w") as full:
        result = subprocess.run(
            [tare.program, "audit", app], stdout=full, stderr=subprocess.PIPE, check=False
        )
    assert result.returncode == 2
    assert b"cannot write" in result.stderr


def test_an_abi_that_is_not_there_is_no_pass(tare, app):
    assert "arm64-v8a, x86_64" in tare("audit", app, "--abi", "arm64", code=2).stderr


def test_two_apps_savings_are_not_added(tare, app):
    alone, both = (tare("audit", *apps).stdout.splitlines()[1] for apps in ([app], [app, app]))
    assert both.split(" on ")[0] == alone.split(" on ")[0]


def test_a_model_with_no_runtime_is_not_called_checked(tare, app, corpus):
    arguments = ("audit", app, "--model", corpus("silero_vad_v5.onnx"))
    assert "model-without-runtime" in [finding["rule"] for finding in tare.json(*arguments)["findings"]]
    assert "every op" not in tare(*arguments).stdout


def test_an_unreadable_runtime_is_not_called_absent(tare, corpus, tmp_path):
    with zipfile.ZipFile(tmp_path / "app.apk", "w") as archive:
        archive.writestr("lib/x86_64/libtensorflowlite_jni.so", b"\x7fELF")
        archive.write(corpus("face_detection_short_range.tflite"), "assets/face.tflite")
    text = tare("audit", tmp_path / "app.apk", code=1).stdout
    assert "[unreadable-library]" in text
    assert "no ML runtime" not in text


def test_a_library_saved_as_text(tare, corpus, tmp_path):
    library = corpus("tflite-2.16.1.aar", "jni/arm64-v8a/libtensorflowlite_jni.so")
    (tmp_path / "lib.so").write_bytes(library.read_bytes().replace(b"\r\n", b"\n"))
    report = tare.json(
        "audit", tmp_path / "lib.so", "--model", corpus("face_detection_short_range.tflite"), code=1
    )
    assert report["findings"][0]["rule"] == "damaged-library"
    assert "line endings" in report["findings"][0]["message"]


def test_one_clear_copy_stands_in_for_one_model(tare, app, corpus, tmp_path):
    (tmp_path / "secret.tflite").write_bytes(corpus("hand_landmark_lite.tflite").read_bytes())
    (tmp_path / "app.apk").write_bytes(app.read_bytes())
    for folder, is_known in (("a", True), ("b", False)):
        with zipfile.ZipFile(tmp_path / "app.apk", "a") as archive:
            archive.writestr(f"assets/{folder}/secret.tflite", os.urandom(4096))
        report = tare.json(
            "audit", tmp_path / "app.apk", "--model", tmp_path / "secret.tflite", "--abi", "x86_64"
        )
        assert (report["libraries"][0]["savings"] is not None) == is_known


@pytest.mark.parametrize(("ir_version", "opset", "loads"), [(9, 19, True), (10, 19, False), (9, 20, False)])
def test_a_model_newer_than_its_runtime(tare, corpus, tmp_path, ir_version, opset, loads):
    helper = pytest.importorskip("onnx.helper")
    x, y = (helper.make_tensor_value_info(name, 1, [1]) for name in "xy")
    graph = helper.make_graph([helper.make_node("Relu", ["x"], ["y"])], "relu", [x], [y])
    model = helper.make_model(graph, ir_version=ir_version, opset_imports=[helper.make_opsetid("", opset)])
    (tmp_path / "relu.onnx").write_bytes(model.SerializeToString())
    library = corpus("onnxruntime-1.15.1-linux.so")
    report = tare.json("audit", library, "--model", tmp_path / "relu.onnx", code=0 if loads else 1)
    assert ("unloadable-model" in [finding["rule"] for finding in report["findings"]]) != loads
