"""What `tare prune` takes from an earlier run, and each change after which it must not."""

import json
import os
import shutil
import zipfile

import pytest
from conftest import Tare
from packing import apk
from tensorflow_files import fake_program
from test_prune import tflite_of
from test_repack import keystore, with_password  # noqa: F401
from test_verify import ABS, NEG, checks, np, onnx, onnx_model, tflite_model

LIBRARY = "lib/x86_64/libtensorflowlite_jni.so"


class Project:
    """A folder with an app, a model that it downloads, and a cache of its own."""

    def __init__(self, tare, folder, library):
        self.tare, self.folder, self.cache = tare, folder, folder / "cache"
        self.files = {LIBRARY: library.read_bytes(), "assets/note.txt": "one"}
        self.pack()
        tflite_model(folder / "m.tflite", {"main": ABS})

    def pack(self):
        (self.folder / "app.apk").write_bytes(apk(self.files, zipfile.ZIP_STORED))

    def run(self, *flags, source="app.apk", model="m.tflite", output="out.apk", code=0, **variables):
        environment = os.environ | {"TARE_PRUNE_CACHE": str(self.cache)} | variables
        environment = {name: value for name, value in environment.items() if value is not None}
        command = ["prune", source, "--model", model, "-o", output, "--format", "json", *flags]
        result = self.tare(*command, cwd=self.folder, env=environment, code=code)
        self.report = json.loads(result.stdout)
        return result

    def reused(self, *flags, **options):
        """What came from the cache: the "output", only the "runs", or "nothing"."""
        has_run = "Checking" in self.run(*flags, **options).stderr
        assert has_run != self.report["libraries"][0]["cached"]
        return "output" if self.report["cached"] else "nothing" if has_run else "runs"


@pytest.fixture
def project(offline_tare, corpus, tmp_path):
    return Project(offline_tare, tmp_path, tflite_of(corpus))


def test_an_unchanged_run_gives_the_same_file_and_report(project):
    assert project.reused() == "nothing"
    first = project.report
    os.utime(project.folder / "app.apk")
    assert project.reused(output="again.apk") == "output"
    assert (project.folder / "again.apk").read_bytes() == (project.folder / "out.apk").read_bytes()
    first["libraries"][0]["cached"] = True
    assert project.report == first | {"path": "again.apk", "cached": True}
    assert project.reused("--no-cache") == "nothing"

    project.files["assets/note.txt"] = "two"
    project.pack()
    assert project.reused() == "runs"
    assert zipfile.ZipFile(project.folder / "out.apk").read("assets/note.txt") == b"two"


def test_whatever_could_change_the_verdict_is_run_again(project, offline, corpus):
    folder = project.folder
    np.save(folder / "x.npy", np.ones(4, np.float32))
    given = ["--input", "x=x.npy"]
    assert [project.reused(*given), project.reused(*given)] == ["nothing", "output"]
    np.save(folder / "x.npy", np.zeros(4, np.float32))
    assert project.reused(*given) == "nothing"
    assert project.reused(*given, "--threads", 1) == "nothing"
    assert project.reused(*given, "--drop", "nnapi") == "nothing"

    # The same ops, size and time: only the content tells.
    model = folder / "m.tflite"
    times = model.stat().st_atime_ns, model.stat().st_mtime_ns
    model.write_bytes(model.read_bytes().replace(b"main", b"mein"))
    os.utime(model, ns=times)
    assert project.reused(*given) == "nothing"

    fake_program(folder / "bin", "qemu-x86_64", "exit 1")
    assert project.reused(*given, PATH=f"{folder / 'bin'}:{os.environ['PATH']}") == "nothing"

    project.files[LIBRARY] = tflite_of(corpus, aar="tflite-2.14.0.aar").read_bytes()
    project.pack()
    assert project.reused(*given) == "nothing"

    shutil.copy(project.tare.program, folder / "tare")
    project.tare = Tare(folder / "tare", offline)
    assert project.reused(*given) == "output"
    with (folder / "tare").open("ab") as program:
        program.write(b"another build")
    assert project.reused(*given) == "nothing"


def test_external_weights_count_though_no_flag_names_them(project, corpus):
    folder = project.folder
    model = onnx.load(onnx_model(folder / "net.onnx", "(float[512] x) => (float[512] y) { y = Add(x, w) }"))
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.arange(512, dtype=np.float32), "w"))
    onnx.save(model, folder / "net.onnx", save_as_external_data=True, location="w.bin")
    library = corpus("sherpa-onnx-1.10.35.aar", "jni/x86_64/libonnxruntime.so")
    files = {"source": library, "model": "net.onnx", "output": "out.so"}
    assert [project.reused(**files), project.reused(**files)] == ["nothing", "output"]
    (folder / "w.bin").write_bytes(b"short")
    assert "cannot be verified" in project.run(**files, code=1).stderr


def test_only_passes_are_kept(project):
    assert project.run("--input", "x=words", code=1)
    project.run("--no-verify")
    assert not project.cache.exists()
    assert project.reused() == "nothing"


def test_a_damaged_or_unusable_cache_only_costs_time(project):
    project.run()
    expected = (project.folder / "out.apk").read_bytes()
    small, large = sorted(project.cache.iterdir(), key=lambda entry: entry.stat().st_size)
    content = bytearray(large.read_bytes())
    content[len(content) // 2] ^= 1
    large.write_bytes(content)
    assert project.reused() == "runs"
    assert (project.folder / "out.apk").read_bytes() == expected
    large.write_bytes(small.read_bytes())
    small.write_bytes(b"\x7fELF")
    assert [project.reused(), project.reused()] == ["nothing", "output"]
    assert project.reused(TARE_PRUNE_CACHE=str(project.folder / "app.apk" / "cache")) == "nothing"


def test_a_read_only_cache_is_still_read(project, unprivileged_tare):
    project.tare = unprivileged_tare
    project.run()
    project.cache.chmod(0o555)
    assert project.reused() == "output"
    assert [project.reused("--threads", 1), project.reused("--threads", 1)] == ["nothing", "nothing"]


def test_the_cache_has_its_place_and_stays_under_a_gigabyte(project):
    cache = project.folder / "elsewhere/prune"
    cache.mkdir(parents=True)
    for age, name in enumerate(["recent.tare-cache", "old.tare-cache", "users-own.bin"]):
        with (cache / name).open("wb") as sparse:
            sparse.truncate(600_000_000)
        os.utime(cache / name, (1e9 - age, 1e9 - age))
    project.run(TARE_PRUNE_CACHE=None, TARE_CACHE=str(cache.parent))
    assert {path.name for path in cache.iterdir() if len(path.name) < 64} == {
        "recent.tare-cache",
        "users-own.bin",
    }
    assert project.reused(TARE_PRUNE_CACHE=str(cache)) == "output"


def test_a_cached_package_is_signed_anew(project, keystore):  # noqa: F811
    flags = ["--keystore", keystore, "--min-sdk", 24]
    password = {"TARE_KEYSTORE_PASSWORD": with_password()["TARE_KEYSTORE_PASSWORD"]}
    assert project.reused(*flags, **password) == "nothing"
    assert (project.reused(*flags, **password, output="again.apk"), project.report["signed"]) == (
        "output",
        True,
    )
    assert b"APK Sig Block 42" in (project.folder / "again.apk").read_bytes()
    project.run(*flags, TARE_KEYSTORE_PASSWORD="wrong", output="third.apk", code=1)
    assert not (project.folder / "third.apk").exists()


def test_both_sides_run_at_once_and_are_not_timed(project, tool):
    """Each side's emulator waits for the other's, so one after the other they would hang."""
    meeting = project.folder / "meeting"
    meeting.mkdir()
    script = f"""touch {meeting}/$$; while [ "$(ls {meeting} | wc -l)" -lt 2 ]; do sleep 0.05; done
        exec {tool("qemu-x86_64")} "$@" """
    fake_program(project.folder / "bin", "qemu-x86_64", script)
    tflite_model(project.folder / "m.tflite", {"main": NEG})
    project.run("--old-cpu", "-j", 2, "--timeout", 60, PATH=f"{project.folder / 'bin'}:{os.environ['PATH']}")
    times = {
        (each["original_nanoseconds"], each["slim_nanoseconds"])
        for each in checks(project.report["verification"])
    }
    assert times == {(None, None)}
