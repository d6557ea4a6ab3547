"""`tare build`, through its real scripts, CMake and compiler, on a stand-in for TensorFlow's source."""

import json
import os
import platform
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

STAND_IN = Path(__file__).parent / "stand_in"
LIBRARY = "libtensorflowlite_c.so"
HOST_ABI = {"aarch64": "arm64-v8a"}.get(platform.machine(), platform.machine())
ADD, MUL, RELU, TANH = 0, 18, 19, 28
FLOAT32, INT8 = 1, 3
ABSENT, REFUSED = -1, -2


class Bench:
    """A checkout, a build tree and the two commands."""

    def __init__(self, tare, folder):
        self.tare = tare
        self.folder = folder
        self.source = folder / "a checkout"
        self.recipe = folder / "recipe"
        self.output = folder / "slim"
        shutil.copytree(STAND_IN / "tensorflow", self.source)

    def write_recipe(self, ops, *arguments):
        (self.folder / "ops.txt").write_text(ops)
        self.tare("recipe", *arguments, "--ops", self.folder / "ops.txt", "--runtime", "tflite", "--api", "c",
                  "--drop", "xnnpack,nnapi", "-o", self.recipe)  # fmt: skip

    def arguments(self):
        trees = self.folder / "trees"
        return ["build", self.recipe, "--source", self.source, "-o", self.output, "--build-dir", trees]

    def build(self, *arguments, **options):
        result = self.tare(*self.arguments(), "--format", "json", *arguments, **options)
        return json.loads(result.stdout)

    def log(self):
        return (self.folder / "trees" / "build.log").read_text()

    def edit(self, path, old, new):
        text = path.read_text()
        assert old in text
        path.write_text(text.replace(old, new))


@pytest.fixture
def bench(tare, tool, tmp_path):
    tool("cmake"), tool("ninja"), tool("c++")
    return Bench(tare, tmp_path)


def outcomes(report, index=0):
    return {check["name"]: check["outcome"] for check in report["libraries"][index]["checks"]}


def invoke(library, op, element_type):
    code = (
        "import ctypes, sys; print(ctypes.CDLL(sys.argv[1]).TfLiteInterpreterInvoke(*map(int, sys.argv[2:])))"
    )
    return int(
        subprocess.check_output([sys.executable, "-c", code, library, str(op), str(element_type), "0"])
    )


def snapshot(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


def test_builds_only_what_the_ops_need_and_reuses_its_tree(bench):
    before = snapshot(bench.source)
    bench.write_recipe("ADD,MUL")
    bench.build("--host")
    library = bench.output / HOST_ABI / LIBRARY
    assert [invoke(library, op, FLOAT32) for op in (ADD, MUL, TANH)] == [1, 0, ABSENT]
    assert "tanh.cc" not in bench.log()

    bench.write_recipe("TANH")
    bench.build("--host")
    assert [invoke(library, op, FLOAT32) for op in (ADD, TANH)] == [ABSENT, 7]
    assert "tanh.cc" in bench.log()
    assert "c_api.cc" not in bench.log()
    assert snapshot(bench.source) == before

    alone = bench.folder / "alone"
    script = [bench.recipe / "tflite" / "build.sh", "--source", bench.source, "--host", "--output", alone]
    subprocess.run([*script, "--build-dir", bench.folder / "trees"], check=True, capture_output=True)
    assert (alone / HOST_ABI / LIBRARY).read_bytes() == library.read_bytes()


def test_a_type_that_was_left_out_is_refused_not_misread(bench):
    bench.write_recipe("ADD")
    size = bench.build("--host")["libraries"][0]["bytes"]
    library = bench.output / HOST_ABI / LIBRARY
    assert invoke(library, ADD, INT8) == 100

    report = bench.build("--host", "--", "-DTARE_TYPES=Float32;Int32")
    assert (
        report["libraries"][0]["bytes"] < size - 23_000
    )  # the int8 branch has a table of 40,000; a page is 16 KB
    assert [invoke(library, ADD, element_type) for element_type in (FLOAT32, INT8)] == [1, REFUSED]


def test_a_source_that_only_the_linker_misses_is_compiled_after_all(bench):
    bench.write_recipe("RELU")
    assert outcomes(bench.build("--host"))["unused-ops"] == "passed"
    assert invoke(bench.output / HOST_ABI / LIBRARY, RELU, FLOAT32) == 0


def test_android_abis_get_their_flags_and_are_set_against_the_original(bench, tool):
    readelf = tool("llvm-readelf-19", "llvm-readelf")
    ndk = ["--ndk", STAND_IN / "ndk"]
    bench.write_recipe("ADD", "--without", "ops,lto", "--abi", "arm64-v8a", "--abi", "x86_64")
    bench.build(*ndk)
    app = bench.folder / "app"
    bench.output.rename(app)

    bench.write_recipe("ADD", app, "--min-sdk", "24")
    report = bench.build(env={**os.environ, "ANDROID_NDK_HOME": str(ndk[1])})
    assert [library["abi"] for library in report["libraries"]] == ["arm64-v8a", "x86_64"]
    for index, library in enumerate(report["libraries"]):
        assert set(outcomes(report, index).values()) == {"passed"}
        assert library["bytes"] < library["original"]["bytes"] - 90_000  # TANH has a table of 100,000
        assert library["expected"]["bytes"] < library["original"]["bytes"]
        assert "ANDROID_RELA" in subprocess.check_output(
            [readelf, "-d", bench.output / library["path"]], text=True
        )

    # What a build that ignored the recipe's flags would give.
    shutil.rmtree(bench.output)
    ignored = [
        "-DTARE_SELECT_OPS=OFF",
        "-DTARE_COMPILE_FLAGS=-O0",
        "-DTARE_ANDROID_LINK_FLAGS=-Wl,-zmax-page-size=4096",
    ]
    bench.edit(bench.recipe / "tflite" / f"{LIBRARY}.lds", "TfLiteTypeGetName;", "")
    report = bench.build(*ndk, "--abi", "x86_64", "--", *ignored, code=1)
    failed = {name for name, outcome in outcomes(report).items() if outcome == "failed"}
    assert failed == {"unused-ops", "exports", "page-size", "saving"}
    assert not bench.output.exists()


def test_the_page_size_check_is_the_audits(bench):
    """Segments that are aligned to 16 KB, with RELRO and variables in one page all the same."""
    bench.write_recipe("ADD", "--without", "lto", "--abi", "x86_64")
    flags = "-DTARE_ANDROID_LINK_FLAGS=-Wl,-zmax-page-size=16384"
    command = ["--ndk", STAND_IN / "ndk", "--", "-DTARE_LINK_FLAGS="]
    script = bench.folder / "close.lds"
    script.write_text("SECTIONS { .data ALIGN(4096) : { *(.data .data.*) LONG(1) } } INSERT BEFORE .bss;")
    (library,) = bench.build(*command, f"{flags},-T,{script}", code=1)["libraries"]
    (failed,) = (check for check in library["checks"] if check["outcome"] == "failed")
    assert (failed["name"], "RELRO" in failed["detail"]) == ("page-size", True)
    assert outcomes(bench.build(*command, flags))["page-size"] == "passed"


def test_a_missing_op_or_symbol_fails_the_check(bench):
    bench.write_recipe("ADD,MUL")
    bench.edit(
        bench.recipe / "tflite" / "selected_ops.cc", "resolver->AddBuiltin(BuiltinOperator_MUL", "// ("
    )
    bench.edit(bench.recipe / "tflite" / "CMakeLists.txt", "LINKER:--no-undefined", "")
    with (bench.source / "tensorflow/lite/core/c/c_api.cc").open("a") as source:
        source.write('extern "C" void nowhere();\nextern "C" void TfLiteBroken() { nowhere(); }\n')
    checks = {check["name"]: check for check in bench.build("--host", code=1)["libraries"][0]["checks"]}
    assert "missing: MUL" in checks["needed-ops"]["detail"]
    assert checks["undefined"]["detail"] == "nothing defines: nowhere"


def test_an_interrupted_build_leaves_no_output_and_goes_on_later(bench):
    bench.write_recipe("ADD")
    hold, held = bench.folder / "hold", bench.folder / "held"
    launcher = bench.folder / "launcher"
    launcher.write_text(
        "#!/bin/sh\n"
        f'case "$*" in *c_api.cc*) [ ! -e "{hold}" ] || {{ echo $$ >"{held}"; exec sleep 60; }};; esac\n'
        'exec "$@"\n'
    )
    launcher.chmod(0o755)
    hold.touch()
    options = ["--host", "--launcher", launcher]
    command = [bench.tare.program, *bench.arguments(), *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not (held.exists() and "Building" in bench.log()):
            time.sleep(0.05)
        process.send_signal(signal.SIGTERM)
        process.communicate(timeout=30)
    assert process.returncode == -signal.SIGTERM
    assert not Path("/proc", held.read_text().strip()).exists()
    assert not bench.output.exists()
    assert not list(bench.folder.glob(".tare-*"))
    done = next(line.split()[-1] for line in bench.log().splitlines() if "Building" in line)

    hold.unlink()
    bench.build(*options)
    assert done not in bench.log()


def test_a_folder_that_cannot_be_written_is_named(bench, unprivileged_tare):
    bench.tare = unprivileged_tare
    bench.write_recipe("ADD")
    trees = bench.folder / "trees"
    trees.mkdir(0o555)
    assert bench.build("--host", code=1)["errors"] == [f"{trees}/build.log: Permission denied"]

    bench.output = trees / "slim"
    assert bench.build("--host", code=1)["errors"] == [f"{bench.output}: Permission denied"]
    assert {path.name for path in bench.folder.iterdir()} == {"a checkout", "ops.txt", "recipe", "trees"}


def test_a_failure_that_is_no_compilers_is_quoted(bench):
    bench.write_recipe("ADD")
    step = 'echo "== $abi: configuring"'
    bench.edit(bench.recipe / "tflite" / "build.sh", step, f"{step}; cat no-such-file")
    assert "no-such-file" in bench.build("--host", code=1)["errors"][0]


def test_a_full_disk_keeps_the_earlier_output(bench):
    bench.write_recipe("ADD")
    bench.build("--host")
    before = snapshot(bench.output)
    full = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))  # noqa: E731
    assert "File size limit" in bench.build("--host", preexec_fn=full, code=1)["errors"][0]
    assert snapshot(bench.output) == before
    assert not list(bench.folder.glob(".tare-*"))


@pytest.mark.parametrize(
    ("output", "words"),
    [
        ("recipe", "overwrite the input"),
        ("recipe/slim", "inside the input"),
        ("a checkout", "inside the checkout"),
        ("trees", "inside the output"),
    ],
)
def test_an_output_in_the_wrong_place_is_refused_at_once(bench, output, words):
    bench.write_recipe("ADD")
    before = set(bench.folder.rglob("*"))
    bench.output = bench.folder / output
    assert words in bench.build("--host", code=1)["errors"][0]
    assert set(bench.folder.rglob("*")) == before


def test_refusals_come_first_and_name_the_cause(bench):
    bench.write_recipe("ADD", "--runtime-version", "2.16.1")
    no_ndk = {name: value for name, value in os.environ.items() if name != "ANDROID_NDK_HOME"}
    errors = bench.build("--launcher", "no-such-launcher", env=no_ndk, code=1)["errors"]
    assert "the Android NDK" in errors[0]
    assert "no-such-launcher" in errors[1]
    assert "2.14.1, and the app uses 2.16.1" in bench.build("--host", code=1)["errors"][0]
    commands = bench.build("--host", "--any-version", "--dry-run", "--", "-DEXTRA=1")["commands"]
    assert commands[0].startswith("cmake ")
    assert commands[0].endswith("-DEXTRA=1")
    assert not (bench.folder / "trees").exists()

    shutil.rmtree(bench.source / "tensorflow")
    assert "not a checkout of TensorFlow Lite" in bench.build("--host", code=1)["errors"][0]
    (bench.recipe / "recipe.json").write_text('{"schema_version": 2}')
    assert "schema version 2" in bench.tare(*bench.arguments(), code=2).stderr


def test_a_checkout_that_lacks_the_op_version_is_refused(bench):
    bench.write_recipe("ADD")  # every version that TensorFlow 2.14 has
    bench.edit(bench.source / "tensorflow/lite/core/kernels/register.cc", "*/ 5", "*/ 2")
    assert "Register_ADD lacks version 5" in " ".join(bench.build("--host", code=1)["errors"])


def test_the_jni_flavour_has_what_only_upstreams_bazel_build_compiles(bench, tool):
    tool("javac")
    (bench.folder / "ops.txt").write_text("ADD")
    bench.tare("recipe", "--ops", bench.folder / "ops.txt", "--runtime", "tflite", "-o", bench.recipe)
    bench.build("--host")
    library = bench.output / HOST_ABI / "libtensorflowlite_jni.so"
    symbols = subprocess.check_output([tool("nm"), "-D", "--defined-only", library], text=True)
    assert "Java_org_tensorflow_lite_NativeInterpreterWrapper_run" in symbols
    assert "TfLiteBackendBufferCreate" in symbols
