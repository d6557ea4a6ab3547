"""`--device`, through a stand-in for adb. No test here has a phone."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT, Tare
from packing import apk

FACE = "face_detection_short_range.tflite"
LIBRARY = "jni/{}/libtensorflowlite_jni.so"


@pytest.fixture
def phone(offline_tare, tmp_path):
    """phone(...) is a tare whose adb reaches a folder. By default, tare's runner for Linux runs there."""
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/adb").symlink_to(Path(__file__).with_name("stand_in") / "adb")
    (tmp_path / "phone").mkdir()

    def connect(devices="one\tdevice", abis="x86_64", runner=None):
        runner = runner or f"exec '{programs(offline_tare)}/x86_64'"
        settings = [f"PATH={tmp_path}/bin:{os.environ['PATH']}", f"ADB_HOME={tmp_path}/phone"]
        settings += [f"ADB_DEVICES={devices}", f"ADB_ABIS={abis}", f"ADB_RUNNER={runner}"]
        return Tare(offline_tare.program, [*offline_tare.prefix, "env", "-u", "ANDROID_SERIAL", *settings])

    yield connect
    assert not list((tmp_path / "phone").iterdir()), "files were left on the device"


def programs(tare):
    folder = tare.program.parent / "slimmer/runner/programs"
    if not folder.is_dir():
        pytest.skip("the program under test is not in a build folder")
    return folder


@pytest.fixture
def tflite(corpus):
    return corpus("tflite-2.16.1.aar", LIBRARY.format("x86_64"))


def results(report):
    return {check["result"] for comparison in report["comparisons"] for check in comparison["checks"]}


def test_verify_runs_both_libraries_there_and_times_them(phone, corpus, tflite, tmp_path):
    model = shutil.copy(corpus(FACE), tmp_path / "it's a $(model) β.tflite")
    other = corpus("tflite-2.14.0.aar", LIBRARY.format("x86_64"))
    report = phone().json("verify", tflite, other, "--model", model, "--device", "--runs", 2)
    assert results(report) <= {"identical", "within-tolerance"}
    assert report["comparisons"][0]["original"]["device"] == "Stand-in (API 28)"
    text = phone()("verify", tflite, tflite, "--model", model, "--device", "one", "--runs", 2).stdout
    assert "Stand-in (API 28)" in text
    assert " ms" in text


def test_prune_proves_its_result_there(phone, corpus, tflite, tmp_path):
    app = tmp_path / "app.apk"
    app.write_bytes(apk({"lib/x86_64/libt.so": tflite.read_bytes(), "assets/m": corpus(FACE).read_bytes()}))
    assert "Stand-in" in phone()("prune", app, "-o", tmp_path / "out.apk", "--device").stdout
    # Nothing but the device can have run it.
    crashing = phone(runner="kill -SEGV $$ #")
    crashing("prune", app, "-o", tmp_path / "never.apk", "--device", code=1)
    assert not (tmp_path / "never.apk").exists()


def test_a_model_that_the_pruned_library_lacks_fails_there(phone, tare, corpus, tflite, tmp_path):
    tare("prune", tflite, "--model", corpus(FACE), "-o", tmp_path / "slim.so", "--no-verify")
    other = corpus("hand_landmark_lite.tflite")
    report = phone().json("verify", tflite, tmp_path / "slim.so", "--model", other, "--device", code=1)
    assert not report["passed"]


@pytest.mark.parametrize(
    ("devices", "serial", "message"),
    [
        ("", [], "no device is connected"),
        ("one\tdevice\ntwo\tdevice", [], "2 devices are connected; name one, as in --device one"),
        ("one\tunauthorized", [], "Allow USB debugging"),
        ("one\toffline", [], "is not ready"),
        ("one\tdevice", ["two"], "no device is called two"),
    ],
)
def test_a_device_that_cannot_be_used_is_explained(phone, corpus, tflite, devices, serial, message):
    words = ["verify", tflite, tflite, "--model", corpus(FACE), "--device", *serial]
    assert message in phone(devices)(*words, code=2).stderr


@pytest.mark.parametrize("abi", ["arm64-v8a", "armeabi-v7a", "x86", "x86_64"])
def test_the_runner_imports_only_what_android_5_has(tare, tool, abi):
    runner = programs(tare) / f"android-{abi}"
    listed = subprocess.check_output([tool("llvm-nm-19"), "-D", "-u", "-j", runner], text=True).split()
    table = ROOT / "analyzer/data/bionic_symbols.tsv"
    rows = [line.split("\t") for line in table.read_text().splitlines() if not line.startswith("#")]
    assert "dlopen" in listed
    assert set(listed) <= {name for row in rows if row[0] == "21" for name in row[-1].split()}


@pytest.mark.parametrize("root", os.environ.get("TARE_ANDROID_ROOTS", "").split(":"))
def test_the_runner_under_a_real_linker(phone, tare, tool, corpus, root, tmp_path):
    """Each root has the /system of a 64-bit device. On ARM it also needs a phone's /proc and /sys."""
    if not root:
        pytest.skip("no files of a real device: set TARE_ANDROID_ROOTS")
    is_arm = Path(root, "system/bin/linker64").read_bytes()[18] == 183
    abi, qemu = (
        ("arm64-v8a", "qemu-aarch64 -cpu cortex-a76") if is_arm else ("x86_64", "qemu-x86_64 -cpu max")
    )
    tool(qemu.split()[0])
    runner = f'exec {qemu} -L {root} -E LD_LIBRARY_PATH="$LD_LIBRARY_PATH:{root}/system/lib64" "$0.pushed"'
    original = corpus("tflite-2.16.1.aar", LIBRARY.format(abi))
    model = ["--model", corpus(FACE)]
    tare("prune", original, *model, "-o", tmp_path / "slim.so", "--no-verify")
    words = ["verify", original, tmp_path / "slim.so", *model, "--device", "--runs", 1]
    report = phone(abis=abi, runner=runner).json(*words)
    assert results(report) == {"identical"}
    assert report["comparisons"][0]["original"]["device"]
