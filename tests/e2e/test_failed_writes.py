"""Whatever stops a command, its inputs and earlier output stay as they were, and nothing is left behind."""

import os
import re
import resource
import select
import shutil
import signal
import subprocess
import time
import zipfile
from pathlib import Path

import pytest
from conftest import Tare

LIBRARY = "libtensorflowlite_jni.so"
# Each ends with its output.
WRITERS = {
    "audit-html": ["audit", "face.tflite", "--html"],
    "size-html": ["size", "app.apk", "--html"],
    "diff-html": ["diff", "face.tflite", "face.tflite", "--html"],
    "recipe": ["recipe", "face.tflite", "-o"],
    "repack": ["repack", "app.apk", "--replace", "slim", "-o"],
    "prune": ["prune", "app.apk", "--no-verify", "-o"],
}
every_writer = pytest.mark.parametrize("command", WRITERS.values(), ids=WRITERS)
# Each starts qemu or apksigner.
PARENTS = {
    "verify": ["verify", "app.apk", "slim"],
    "prune": ["prune", "app.apk", "-o", "out/result"],
    "repack": ["repack", "app.apk", "--replace", "slim", "-o", "out/result", "--keystore", "face.tflite"],
    "recipe": ["recipe", "vad.onnx", "--host-library", "ort.so", "-o", "out/new/result"],
}


def code_of(command):
    """The exit code for an output that cannot be written."""
    return 1 if command[0] == "recipe" else 2


def state_of(folder):
    return {path: path.is_file() and hash(path.read_bytes()) for path in folder.rglob("*")}


@pytest.fixture
def work(corpus, tmp_path):
    library = corpus("tflite-2.14.0.aar", f"jni/arm64-v8a/{LIBRARY}")
    shutil.copy(corpus("face_detection_short_range.tflite"), tmp_path / "face.tflite")
    with zipfile.ZipFile(tmp_path / "app.apk", "w") as archive:
        archive.writestr("AndroidManifest.xml", "<manifest/>")
        archive.write(tmp_path / "face.tflite", "assets/face.tflite")
        archive.write(library, f"lib/arm64-v8a/{LIBRARY}")
    for folder in ("slim/arm64-v8a", "out", "tmp"):
        (tmp_path / folder).mkdir(parents=True)
    shutil.copy(library, tmp_path / "slim" / "arm64-v8a")
    return tmp_path


@pytest.fixture(autouse=True)
def own_temporary_folder(work, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(work / "tmp"))


@pytest.fixture
def on_small_disk(tare, tool):
    """on_small_disk(folder, size) is a tare for which `folder` is that small. It lists what is left there."""
    unshare = [tool("unshare"), "--mount", *(["--map-root-user"] if os.geteuid() else [])]
    if subprocess.call([*unshare, "mount", "-t", "tmpfs", "none", "/tmp"], stderr=subprocess.DEVNULL) != 0:
        pytest.skip("this user cannot mount a file system")

    def make(folder, size):
        script = f'mount -t tmpfs -o size={size} none "$0" && "$@"; code=$?; ls -A "$0"; exit $code'
        return Tare(tare.program, [*unshare, "sh", "-c", script, folder])

    return make


@every_writer
def test_a_full_disk(on_small_disk, work, command):
    result = on_small_disk("out", "8k")(*command, "out/new/result", cwd=work, code=code_of(command))
    assert re.search(r"out/new/result\S*: No space left on device", result.stderr)
    assert result.stdout == ""


@pytest.mark.parametrize("size", ["8k", "100k"], ids=["for the runner", "for its results"])
def test_a_full_temporary_folder_is_no_verdict(on_small_disk, offline, corpus, work, size):
    library = corpus("tflite-2.14.0.aar", f"jni/x86_64/{LIBRARY}")
    tare = on_small_disk("tmp", size)
    tare.prefix = [*offline, *tare.prefix]
    result = tare("verify", library, library, "--model", "face.tflite", cwd=work, code=2)
    assert re.search(r"/tmp/tare-\S*: No space left on device", result.stderr)
    assert result.stdout == ""


def test_a_temporary_folder_that_is_relative_or_absent(offline_tare, corpus, work, monkeypatch):
    library = corpus("tflite-2.14.0.aar", f"jni/x86_64/{LIBRARY}")
    command = ["verify", library, library, "--model", "face.tflite", "--runs", 1]
    monkeypatch.setenv("TMPDIR", "tmp")
    assert offline_tare.json(*command, cwd=work)["passed"]
    assert not list((work / "tmp").iterdir())
    monkeypatch.setenv("TMPDIR", "absent")
    assert "absent: No such file or directory; TMPDIR" in offline_tare(*command, cwd=work, code=2).stderr


@every_writer
def test_a_write_that_fails_partway_keeps_the_earlier_output(tare, work, command):
    tare(*command, "out/result", "--min-sdk", 30, cwd=work)
    before = state_of(work)
    full = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))  # noqa: E731
    message = tare(*command, "out/result", cwd=work, preexec_fn=full, code=code_of(command)).stderr
    assert re.search(r"(out/result|/tmp/tare-)\S*: File too large", message)
    assert state_of(work) == before


@every_writer
def test_a_read_only_folder(unprivileged_tare, work, command):
    (work / "out").chmod(0o555)
    before = state_of(work)
    result = unprivileged_tare(*command, "out/result", cwd=work, code=code_of(command))
    assert "out/result: Permission denied" in result.stderr
    assert state_of(work) == before


def test_an_earlier_output_that_was_made_read_only(unprivileged_tare, work):
    command = [*WRITERS["recipe"], "out/result"]
    unprivileged_tare(*command, cwd=work)
    (work / "out" / "result" / "tflite").chmod(0o555)
    before = state_of(work)
    result = unprivileged_tare(*command, "--min-sdk", 30, cwd=work, code=1)
    assert "out/result/tflite: Permission denied" in result.stderr
    assert state_of(work) == before


def test_a_folder_that_cannot_be_listed_is_named(unprivileged_tare, work):
    (work / "slim").chmod(0o000)
    result = unprivileged_tare(*WRITERS["repack"], "out/result", cwd=work, code=2)
    assert result.stderr == "tare: slim: Permission denied\n"


@every_writer
@pytest.mark.parametrize("spelling", ["same", "symbolic", "hard"])
def test_an_output_that_is_the_input(tare, work, command, spelling):
    (work / "same").symlink_to(".")
    (work / "symbolic").symlink_to(command[1])
    (work / "hard").hardlink_to(work / command[1])
    before = state_of(work)
    output = f"same/{command[1]}" if spelling == "same" else spelling
    assert "overwrite the input" in tare(*command, output, cwd=work, code=code_of(command)).stderr
    assert state_of(work) == before


@pytest.mark.parametrize(
    "command",
    [
        "audit face.tflite --budget total=1GB --baseline {} --html",
        "audit face.tflite --budget-file {} --html",
        "diff app.apk app.apk --budget-file {} --html",
        "diff app.apk app.apk --debug-file {} --html",
        "size app.apk --debug-file {} --html",
        "prune app.apk --input x={} -o",
        "prune app.apk --keystore face.tflite --keystore-password-file {} -o",
        "repack app.apk --replace slim --keystore face.tflite --key-password-file {} -o",
    ],
)
def test_an_output_that_is_the_file_of_an_option(tare, work, command):
    name = "mine.npy" if "--input" in command else "mine"
    header = b"{'descr': '|u1', 'shape': (1,)}"
    array = b"\x93NUMPY\1\0" + len(header).to_bytes(2, "little") + header + b"\0"
    (work / name).write_bytes(array if "--input" in command else b"version = 1\nfail-on = never\n")
    before = state_of(work)
    result = tare(*command.format(name).split(), name, cwd=work, code=2)
    assert f"overwrite the input {name}" in result.stderr
    assert state_of(work) == before


@pytest.mark.parametrize("folder", ["../../../../", "{work}/", "$(touch made)/`touch made`;"])
def test_an_entry_name_writes_nothing_outside_the_output(offline_tare, corpus, work, folder):
    folder = folder.format(work=work)
    with zipfile.ZipFile(work / "odd.apk", "w") as archive:
        archive.write(work / "face.tflite", "assets/face.tflite")
        archive.writestr(f"{folder}made.tflite", (work / "face.tflite").read_bytes())
        library = corpus("tflite-2.14.0.aar", f"jni/x86_64/{LIBRARY}").read_bytes()
        archive.writestr(f"{folder}lib/x86_64/{LIBRARY}", library)
    # So deep that the entries' .. still end inside the folder that is watched.
    here = work / "out" / "a" / "b" / "c" / "d"
    here.mkdir(parents=True)
    before = state_of(work)
    options = {"cwd": here, "env": {**os.environ, "TMPDIR": str(here)}}
    offline_tare("verify", work / "odd.apk", work / "odd.apk", "--runs", 1, **options)
    offline_tare("prune", work / "odd.apk", "--no-verify", "-o", "result/a.apk", **options)
    offline_tare("recipe", work / "odd.apk", "-o", "result/recipe", **options)
    offline_tare("build", "result/recipe", "--source", work / "slim", "--dry-run", code=1, **options)
    shutil.rmtree(here / "result")
    assert state_of(work) == before


@pytest.mark.parametrize(
    "command", [["--help"], ["ops", "face.tflite"], ["recipe", "face.tflite", "-o", "r"]]
)
def test_a_report_that_cannot_be_written(tare, work, command):
    options = {"cwd": work, "stderr": subprocess.PIPE, "text": True}
    with Path("/dev/full").open("w") as full:
        result = subprocess.run([tare.program, *command], stdout=full, check=False, **options)
    assert result.returncode == 2
    assert "No space left on device" in result.stderr

    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run([tare.program, *command], stdout=writer, check=False, **options)
    assert (result.returncode, result.stderr) == (-signal.SIGPIPE, "")


@pytest.mark.parametrize("redirection", ["2>&-", "2>/dev/full"])
def test_warnings_that_cannot_be_written_fail_nothing(tare, corpus, work, redirection):
    muted = Tare(tare.program, ["sh", "-c", f'"$@" {redirection}', "sh"])
    report = muted.json(
        "repack", corpus("tflite-2.14.0.aar"), "--replace", "slim", "-o", "out/a.aar", cwd=work
    )
    assert report["warnings"]


def test_a_closed_pipe_for_messages_leaves_nothing(tare, work):
    before = state_of(work)
    reader, writer = os.pipe()
    os.close(reader)
    assert subprocess.call([tare.program, *PARENTS["prune"]], cwd=work, stderr=writer) == -signal.SIGPIPE
    assert state_of(work) == before


@pytest.mark.parametrize(
    ("name", "number", "traps"),
    [
        *((name, signal.SIGINT, "") for name in PARENTS),
        ("verify", signal.SIGTERM, ""),
        ("verify", signal.SIGHUP, ""),
        ("verify", signal.SIGQUIT, ""),
        ("verify", signal.SIGINT, "trap '' INT TERM"),
    ],
)
def test_an_interrupt_stops_the_child_too(tare, corpus, work, tmp_path_factory, name, number, traps):
    if name == "recipe":
        (work / "vad.onnx").symlink_to(corpus("silero_vad_v5.onnx"))
        (work / "ort.so").symlink_to(corpus("sherpa-onnx-1.10.35.aar", "jni/arm64-v8a/libonnxruntime.so"))
    stand_ins = tmp_path_factory.mktemp("bin")
    os.mkfifo(stand_ins / "alive")
    for program in ("qemu-aarch64", "apksigner"):
        # The pipe stays open for as long as this or its own child lives.
        script = f"#!/bin/sh\n{traps}\nexec >{stand_ins}/alive\nsh -c 'echo started; exec sleep 60'\nexit\n"
        (stand_ins / program).write_text(script)
        (stand_ins / program).chmod(0o755)
    before = state_of(work)
    environment = {**os.environ, "PATH": f"{stand_ins}:{os.environ['PATH']}", "TARE_KEYSTORE_PASSWORD": "x"}

    def as_in_a_terminal():
        signal.signal(number, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    alive = os.open(stand_ins / "alive", os.O_RDONLY | os.O_NONBLOCK)
    options = {"cwd": work, "env": environment, "preexec_fn": as_in_a_terminal, "stdout": subprocess.PIPE}
    with subprocess.Popen([tare.program, *PARENTS[name]], **options) as process:
        assert select.select([alive], [], [], 120)[0]
        assert os.read(alive, 100) == b"started\n"
        process.send_signal(number)
        assert process.communicate(timeout=30)[0] == b""
    assert process.returncode == -number
    # A second child, for the other side, may have started too.
    while select.select([alive], [], [], 5)[0] and os.read(alive, 100):
        pass
    assert os.read(alive, 100) == b""
    assert state_of(work) == before


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupt_leaves_nothing(tare, work, number):
    before = state_of(work)
    command = [tare.program, "recipe", "app.apk", "-o", "out/result"]
    default = lambda: signal.signal(number, signal.SIG_DFL)  # noqa: E731
    # It is stopped as soon as its unfinished output is seen, which on a busy machine may be too late.
    for _ in range(5):
        with subprocess.Popen(command, cwd=work, preexec_fn=default) as process:  # noqa: PLW1509
            while not any((work / "out").iterdir()) and process.poll() is None:
                time.sleep(0.0005)
            process.send_signal(number)
        if not (work / "out" / "result").exists():
            break
        shutil.rmtree(work / "out" / "result")
    assert process.returncode == -number
    assert state_of(work) == before
