"""`tare verify` on real runtimes, and on a mock library for the faults that real ones do not have."""

import contextlib
import os
import shutil
import subprocess
import time
import zipfile
from pathlib import Path

import pytest

np = pytest.importorskip("numpy")
onnx = pytest.importorskip("onnx")
flatbuffers = pytest.importorskip("flatbuffers")

MOCK = Path(__file__).with_name("fixtures") / "mock_tflite.c"
FACE = "face_detection_short_range.tflite"
ABIS = ["x86_64", "arm64-v8a"]
NEG, ABS, EQUAL, NOT_EQUAL = 59, 101, 71, 72
FLOAT32, STRING, BOOL = 0, 5, 6


@pytest.fixture
def verify(request):
    tare = request.getfixturevalue("tare" if "mock" in request.fixturenames else "offline_tare")

    def run(*arguments, code=0):
        report = tare.json("verify", *arguments, "--runs", "2", code=code)
        assert report["passed"] == (code == 0)
        return report

    return run


def checks(report):
    return [check for comparison in report["comparisons"] for check in comparison["checks"]]


def results(report):
    return [check["result"] for check in checks(report)]


@pytest.fixture(params=ABIS)
def abi(request, tool):
    if request.param == "arm64-v8a":
        tool("qemu-aarch64", "qemu-aarch64-static")
    return request.param


@pytest.fixture
def tflite(corpus):
    return corpus("tflite-2.16.1.aar", "jni/x86_64/libtensorflowlite_jni.so")


@pytest.fixture
def ort(corpus):
    return corpus("onnxruntime-1.29.0-linux.so")


@pytest.fixture
def mock(tool, tmp_path):
    def build(name, *flags, abi="x86_64"):
        target = {"x86_64": "x86_64", "arm64-v8a": "aarch64"}[abi]
        compiler = [tool("clang-19", "clang"), f"--target={target}-linux-android30", "-fno-emulated-tls"]
        compiler += ["-O1", "-shared", "-fPIC", "-nostdlib", "-fuse-ld=lld"]
        libc = tmp_path / "stubs" / "libc.so"
        libc.parent.mkdir(exist_ok=True)
        subprocess.run([*compiler, "-xc", os.devnull, "-Wl,-soname,libc.so", "-o", libc], check=True)
        subprocess.run([*compiler, MOCK, libc, *flags, "-o", tmp_path / name], check=True)
        return tmp_path / name

    return build


def tflite_model(path, signatures, input_type=FLOAT32, output_type=FLOAT32):
    """One subgraph for each signature, which applies its op to the inputs x (and y, for strings)."""
    builder = flatbuffers.Builder()

    def table(**slots):
        builder.StartObject(8)
        for name, (kind, value) in slots.items():
            getattr(builder, f"Prepend{kind}Slot")(int(name[1:]), value, 0)
        return builder.EndObject()

    def vector(kind, items):
        builder.StartVector(4, len(items), 4)
        for item in reversed(items):
            getattr(builder, f"Prepend{kind}")(item)
        return "UOffsetTRelative", builder.EndVector()

    def tables(items):
        return vector("UOffsetTRelative", items)

    def text(words):
        return "UOffsetTRelative", builder.CreateString(words)

    names = ["x", "y", "out"] if input_type == STRING else ["x", "out"]
    *inputs, output = range(len(names))
    codes, graphs, definitions = [], [], []
    for index, (key, op) in enumerate(signatures.items()):
        codes.append(table(_0=("Int8", op), _3=("Int32", op)))
        types = [output_type if name == "out" else input_type for name in names]
        tensors = [
            table(_0=vector("Int32", [64]), _1=("Int8", kind), _7=vector("Int32", [-1])) for kind in types
        ]
        ends = {"_1": vector("Int32", inputs), "_2": vector("Int32", [output])}
        operator = table(_0=("Uint32", index), **ends)
        graphs.append(table(_0=tables(tensors), _3=tables([operator]), **ends))
        maps = [table(_0=text(name), _1=("Uint32", i)) for i, name in enumerate(names)]
        definitions.append(
            table(_0=tables(maps[:-1]), _1=tables(maps[-1:]), _2=text(key), _4=("Uint32", index))
        )
    root = table(
        _0=("Uint32", 3), _1=tables(codes), _2=tables(graphs), _4=tables([table()]), _7=tables(definitions)
    )
    builder.Finish(root, b"TFL3")
    path.write_bytes(builder.Output())
    return path


def onnx_model(path, graph):
    header = '<ir_version: 8, opset_import: ["" : 17]>'
    onnx.save(onnx.parser.parse_model(f"{header} graph {graph}"), path)
    return path


def test_android_tflite_passes_against_itself(verify, corpus, abi):
    aar = corpus("tflite-2.16.1.aar")
    report = verify(aar, aar, "--abi", abi, "--model", corpus(FACE))
    (check,) = checks(report)
    assert check["result"] == "identical"
    assert check["inputs"] == [{"name": "input", "type": "float32", "shape": [1, 128, 128, 3]}]
    assert check["slim_nanoseconds"] > 0
    slim = report["comparisons"][0]["slim"]
    assert slim["emulated"] == (abi != "x86_64")
    assert slim["bytes"] == zipfile.ZipFile(aar).getinfo(slim["path"]).file_size


def test_android_onnxruntime_passes_against_itself(verify, corpus, abi):
    library = corpus("onnxruntime-1.29.0.aar", f"jni/{abi}/libonnxruntime.so")
    model = ["--model", corpus("silero_vad_v5.onnx"), "--shape", "input=1,512", "--input", "sr=16000"]
    assert results(verify(library, library, *model, "--optimization", "all")) == ["identical"]


def test_android_build_agrees_with_the_linux_build(verify, corpus, ort):
    android = corpus("sherpa-onnx-1.10.35.aar", "jni/x86_64/libonnxruntime.so")
    report = verify(
        ort,
        android,
        "--model",
        corpus("ch_ppocr_mobile_v2.0_cls_infer.onnx"),
        "--shape",
        "x=1,3,48,192",
        "--optimization",
        "all",
    )
    assert checks(report)[0]["largest_difference"] < 1e-4


def test_exception_inside_an_android_library_is_caught_there(verify, corpus, tmp_path):
    library = corpus("onnxruntime-1.29.0.aar", "jni/x86_64/libonnxruntime.so")
    model = onnx_model(tmp_path / "m.onnx", "(float[4] x, int64[1] s) => (float[n] y) { y = Reshape(x, s) }")
    (check,) = checks(verify(library, library, "--model", model, "--input", "s=3", code=1))
    assert check["result"] == "not-run"
    assert "cannot be reshaped" in check["message"]


def test_missing_op_is_named_though_the_library_cannot_load(verify, shared):
    truth = shared("truth/onnxruntime-1.21.0")
    libraries = truth / "minimal-all-ops.so", truth / "minimal-naive-list.so"
    (check,) = checks(verify(*libraries, "--model", truth / "silero_vad_v5.ort", code=1))
    assert check["result"] == "missing-ops"
    assert {"name": "FusedConv", "domain": "com.microsoft"} in check["missing_ops"]


def test_every_signature_runs_on_the_given_inputs(verify, tflite, tmp_path):
    original = tflite_model(tmp_path / "a.tflite", {"first": NEG, "second": NEG})
    slim = tflite_model(tmp_path / "b.tflite", {"first": NEG, "second": ABS})
    arguments = [tflite, tflite, "--model", original, "--slim-model", slim]
    report = verify(*arguments, code=1)
    assert [(c["signature"], c["result"]) for c in checks(report)] == [
        ("first", "identical"),
        ("second", "different"),
    ]

    np.save(tmp_path / "x.npy", np.array([-1, -2, 0.25], np.float32))
    second = checks(verify(*arguments, "--input", f"x={tmp_path / 'x.npy'}", code=1))[1]
    assert (second["largest_difference"], second["inputs"][0]["shape"]) == (0.5, [3])
    assert results(verify(*arguments, "--input", "x=-1.5")) == ["identical"] * 2


def test_tflite_strings_reach_the_model(verify, tflite, tmp_path):
    equal = tflite_model(tmp_path / "a.tflite", {"run": EQUAL}, STRING, BOOL)
    unequal = tflite_model(tmp_path / "b.tflite", {"run": NOT_EQUAL}, STRING, BOOL)
    assert results(verify(tflite, tflite, "--model", equal, "--input", "x=hello")) == ["identical"]
    assert results(verify(tflite, tflite, "--model", equal, "--slim-model", unequal, code=1)) == ["different"]


def test_onnx_runs_at_every_level_and_open_axes_are_sized(verify, ort, tmp_path):
    graph = "(float[b, n] x) => (float[1, 48] y) { s = Constant<value_ints=[1, 48]>() y = Reshape(x, s) }"
    report = verify(ort, ort, "--model", onnx_model(tmp_path / "m.onnx", graph))
    assert [check["optimization"] for check in checks(report)] == ["all", "extended", "basic", "disabled"]
    assert {tuple(check["inputs"][0]["shape"]) for check in checks(report)} == {(1, 48)}


def test_xnnpack_adds_to_the_levels_even_where_the_library_lacks_it(verify, ort, tmp_path):
    model = onnx_model(tmp_path / "m.onnx", "(float[4] x) => (float[4] y) { y = Neg(x) }")
    report = verify(ort, ort, "--model", model, "--optimization", "xnnpack")
    assert [check["optimization"] for check in checks(report)] == ["all", "extended", "basic", "disabled"]


def test_half_floats_strings_and_sequences(verify, ort, tmp_path):
    signature = "(float16[2] x, string[2] t) => (seq(float16[2]) y, string[2] u)"
    constant = onnx.numpy_helper.from_array(np.full(2, 0.1, np.float16), "c")
    original = onnx_model(tmp_path / "a.onnx", signature + "{ y = SequenceConstruct(x, x) u = Identity(t) }")
    slim = onnx_model(tmp_path / "b.onnx", signature + "{ y = SequenceConstruct(x, c) u = Identity(t) }")
    model = onnx.load(slim)
    model.graph.initializer.append(constant)
    onnx.save(model, slim)
    arguments = [ort, ort, "--model", original, "--slim-model", slim, "--optimization", "all"]
    assert results(verify(*arguments, "--input", "x=0.1")) == ["identical"]
    (check,) = checks(verify(*arguments, "--input", "x=1", code=1))
    assert check["largest_difference"] == 1 - float(np.float16(0.1))


def test_model_that_the_original_cannot_run_is_no_pass(verify, tflite, corpus):
    (check,) = checks(verify(tflite, tflite, "--model", corpus("selfie_segmentation.tflite"), code=1))
    assert check["result"] == "not-run"
    assert "Convolution2DTransposeBias" in check["message"]


def test_random_outputs_are_not_held_against_the_slim_library(verify, ort, tmp_path):
    model = onnx_model(tmp_path / "m.onnx", "(float[8] x) => (float[8] y) { y = RandomUniformLike(x) }")
    (check,) = checks(verify(ort, ort, "--model", model, code=1))
    assert (check["result"], "vary between runs" in check["message"]) == ("not-run", True)


def test_outputs_that_vary_only_with_threads_are_compared_on_one(verify, mock, corpus):
    noise = "-DFAULT=if (threads > 1) output[0] += __builtin_readcyclecounter() % 99991;"
    original = mock("original.so", noise)
    report = verify(original, mock("slim.so", noise, "-s"), "--model", corpus(FACE), "--threads", 2)
    assert results(report) == ["identical"]
    assert "vary on 2 threads" in report["comparisons"][0]["warnings"][0]
    wrong = mock("wrong.so", noise + " output[0] += 1")
    assert results(verify(original, wrong, "--model", corpus(FACE), "--threads", 2, code=1)) == ["different"]


def test_minimal_build_is_not_given_an_onnx_model(verify, shared, ort, corpus):
    minimal = shared("truth/onnxruntime-1.21.0/minimal-silero-ops.so")
    (check,) = checks(verify(ort, minimal, "--model", corpus("silero_vad_v5.onnx"), code=1))
    assert (check["result"], "--slim-model" in check["message"]) == ("failed", True)


def test_unchanged_libraries_of_a_repacked_app_are_left_out(verify, mock, corpus, tmp_path):
    untouched = mock("arm.so", abi="arm64-v8a")
    for name, flags in (("app.apk", []), ("slim.apk", ["-s"])):
        with zipfile.ZipFile(tmp_path / name, "w") as apk:
            apk.write(corpus(FACE), "assets/face")
            apk.write(mock("x86.so", *flags), "lib/x86_64/libml.so")
            apk.write(untouched, "lib/arm64-v8a/libml.so")
    report = verify(tmp_path / "app.apk", tmp_path / "slim.apk")
    assert [comparison["slim"]["abi"] for comparison in report["comparisons"]] == ["x86_64"]
    assert "lib/arm64-v8a/libml.so is unchanged, and was not run" in report["warnings"]


def test_abi_that_cannot_run_here_is_no_pass(tare, corpus, tmp_path):
    aar = corpus("tflite-2.16.1.aar")
    without_qemu = {"PATH": str(tmp_path)}
    report = tare.json(
        "verify", aar, aar, "--abi", "armeabi-v7a", "--model", corpus(FACE), code=1, env=without_qemu
    )
    assert results(report) == ["not-run"]
    assert "install qemu-user and libc6-armel-cross" in checks(report)[0]["message"]


@pytest.mark.parametrize("packing", ["android", "relr", "android+relr,--use-android-relr-tags"])
def test_packed_relocations_and_thread_locals_load(verify, mock, corpus, abi, packing):
    packed = mock("packed.so", f"-Wl,--pack-dyn-relocs={packing},--hash-style=gnu", abi=abi)
    assert results(verify(mock("plain.so", abi=abi), packed, "--model", corpus(FACE))) == ["identical"]


@pytest.mark.parametrize(
    ("fault", "result", "words"),
    [
        ("output[0] += 1e-6f", "within-tolerance", "y differs"),
        ("output[0] += 0.5f", "different", "by up to 0.5"),
        ('output[0] = __builtin_nanf("")', "different", "nan"),
        ("*(volatile int*)8 = 0", "failed", "crashed while running"),
        ("for (;;) usleep(1000)", "failed", "hung while running"),
        ("return 1", "failed", "failed while running"),
        ("AChoreographer_getInstance()", "not-run", "used AChoreographer_getInstance"),
        ("if (factor == 7) AChoreographer_getInstance()", "not-run", "imports AChoreographer_getInstance"),
        ("sysconf(0x55)", "not-run", "sysconf(0x55)"),
    ],
)
def test_faults_of_the_slim_library(verify, mock, corpus, fault, result, words):
    libraries = mock("original.so"), mock("slim.so", f"-DFAULT={fault}")
    timeout = ["--timeout", "2"] if "hung" in words else []
    (check,) = checks(
        verify(*libraries, "--model", corpus(FACE), *timeout, code=int(result != "within-tolerance"))
    )
    assert check["result"] == result
    assert words in check["message"]


def test_a_hung_model_does_not_outlive_a_killed_tare(tare, offline, mock, corpus, tmp_path):
    slim = mock("slim.so", "-DFAULT=for (;;) usleep(1000)")

    def is_running():
        """The runner names the library, as tare does, but after the runtime."""
        commands = []
        for path in Path("/proc").glob("[0-9]*/cmdline"):
            with contextlib.suppress(OSError):
                commands.append(path.read_bytes())
        return any(f"tflite\0{slim}".encode() in command for command in commands)

    def becomes(state):
        deadline = time.monotonic() + 30
        while is_running() != state and time.monotonic() < deadline:
            time.sleep(0.05)
        return is_running() == state

    command = [*offline, tare.program, "verify", mock("original.so"), slim, "--model", corpus(FACE)]
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(tmp_path)}) as process:
        has_started = becomes(True)
        time.sleep(1)
        process.kill()
    assert has_started
    assert becomes(False)


def test_slower_library_passes_with_a_warning(tare, mock, corpus):
    libraries = mock("original.so"), mock("slim.so", "-DFAULT=usleep(60000)")
    text = tare("verify", *libraries, "--model", corpus(FACE)).stdout
    assert text.startswith("Passed")
    assert "times slower" in text


@pytest.mark.parametrize(("name", "code"), [("Java_Net_run", 1), ("TfLiteRarelyUsed", 0)])
def test_a_lost_jni_function_fails_and_a_c_function_that_nothing_imports_does_not(
    verify, mock, corpus, name, code
):
    original = mock("original.so", f"-Wl,--defsym={name}=TfLiteInterpreterDelete")
    (comparison,) = verify(original, mock("slim.so"), "--model", corpus(FACE), code=code)["comparisons"]
    assert name in (comparison["checks"][-1]["message"] if code else comparison["warnings"][-1])


def test_library_with_only_jni_is_not_run(verify, mock, corpus):
    jni = "Java_org_tensorflow_lite_NativeInterpreterWrapper_createInterpreter"
    library = mock("jni.so", f"-DTfLiteInterpreterCreate={jni}")
    (check,) = checks(verify(library, library, "--model", corpus(FACE), code=1))
    assert check["result"] == "not-run"
    assert "JNI" in check["message"]


def test_app_is_paired_with_a_build_folder_by_a_tare_that_stands_alone(tare, mock, corpus, tmp_path):
    with zipfile.ZipFile(tmp_path / "app.apk", "w") as apk:
        apk.write(corpus(FACE), "assets/face")
        for abi in ABIS:
            apk.write(mock("full.so", abi=abi), f"lib/{abi}/libml.so")
    (tmp_path / "slim" / "x86_64").mkdir(parents=True)
    shutil.copy(mock("slim.so"), tmp_path / "slim" / "x86_64" / "libml.so")
    installed = type(tare)(shutil.copy(tare.program, tmp_path))
    report = installed.json("verify", "app.apk", "slim", cwd=tmp_path)
    assert [(check["model"], check["result"]) for check in checks(report)] == [("assets/face", "identical")]
    assert any("arm64-v8a/libml.so has no slim counterpart" in warning for warning in report["warnings"])


def test_converted_model_in_a_build_folder_stands_in(verify, ort, corpus, tmp_path):
    (tmp_path / "slim" / "models").mkdir(parents=True)
    (tmp_path / "slim" / "libonnxruntime.so").symlink_to(ort)
    model = onnx_model(tmp_path / "m.onnx", "(float[1, 5] input) => (float[1, 5] y) { y = Identity(input) }")
    shutil.copy(corpus("test_types_float.ort"), tmp_path / "slim" / "models" / "m.ort")
    (check,) = checks(verify(ort, tmp_path / "slim", "--model", model))
    assert (check["slim_model"], check["result"]) == ("models/m.ort", "identical")


def test_sysroot_supplies_what_the_host_lacks(verify, tool, corpus, tmp_path):
    libraries = tmp_path / "root" / "usr" / "lib"
    libraries.mkdir(parents=True)
    compiler = [tool("clang-19", "clang"), "-shared", "-fPIC"]
    for name in ("ld-linux-x86-64.so.2", "libc.so.6", "libm.so.6"):
        found = subprocess.check_output([compiler[0], f"-print-file-name={name}"], text=True)
        shutil.copy(found.strip(), libraries)
    subprocess.run([*compiler, "-xc", os.devnull, "-o", libraries / "libonlythere.so"], check=True)
    library = tmp_path / "linux.so"
    flags = ["-DLINUX", f"-L{libraries}", "-Wl,--no-as-needed", "-lonlythere"]
    subprocess.run([*compiler, MOCK, *flags, "-o", library], check=True)
    arguments = [library, library, "--model", corpus(FACE)]
    (check,) = checks(verify(*arguments, code=1))
    assert (check["result"], "libonlythere.so" in check["message"]) == ("not-run", True)
    assert results(verify(*arguments, "--sysroot", tmp_path / "root")) == ["identical"]


def test_linux_arm64_library_runs_under_qemu(verify, mock, tool, corpus, tmp_path):
    tool("qemu-aarch64", "qemu-aarch64-static")
    linux = tmp_path / "linux.so"
    flags = ["--target=aarch64-linux-gnu", "-shared", "-fPIC", "-nostdlib", "-fuse-ld=lld", "-DLINUX"]
    subprocess.run([tool("clang-19", "clang"), *flags, MOCK, "-o", linux], check=True)
    report = verify(mock("android.so"), linux, "--model", corpus(FACE))
    assert (results(report), report["comparisons"][0]["slim"]["emulated"]) == (["identical"], True)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--input", "z=1"], "no model has an input z"),
        (["--input", "x"], "NAME="),
        (["--input", "x=cut.npy"], "cut.npy: truncated"),
        (["--shape", "x=1,-3"], "not a shape"),
        (["--tolerance", "lots"], "--tolerance"),
        (["-j", "999999"], "--jobs"),
        (["--sysroot", "."], "not a system's root"),
    ],
)
def test_bad_usage(tare, mock, corpus, tmp_path, options, words):
    np.save(tmp_path / "x.npy", np.zeros(4, np.float32))
    (tmp_path / "cut.npy").write_bytes((tmp_path / "x.npy").read_bytes()[:-1])
    library = mock("a.so")
    result = tare("verify", library, library, "--model", corpus(FACE), *options, code=2, cwd=tmp_path)
    assert words in result.stderr.splitlines()[-1]


def test_nothing_to_compare_is_bad_usage(tare, mock, corpus):
    library = mock("a.so")
    assert "--model" in tare("verify", library, library, code=2).stderr
    assert (
        "not being compared"
        in tare("verify", library, library, "--model", corpus("test_types_float.ort"), code=2).stderr
    )
    assert "library to verify" in tare("verify", corpus("hermes-0.11.0.aar"), library, code=2).stderr
