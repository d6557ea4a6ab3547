"""Past a limit, tare says which flag raises it. Below them, its work grows with the input and no faster."""

import json
import os
import resource
import subprocess
import zipfile
from pathlib import Path

import flatbuffers
import pytest
from packing import apk, field, zipped


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (500 << 20, 500 << 20))
    resource.setrlimit(resource.RLIMIT_CPU, (5, 5))


def nested(depth):
    return zipped({"a.zip": nested(depth - 1)} if depth else {"a": "a"})


@pytest.mark.parametrize(
    ("package", "low", "high"),
    [
        (nested(9), [], ["--max-nesting", "9"]),
        (zipped({"a": bytes(3_000_000)}), ["--max-unpacked", "1MB"], ["--max-unpacked", "4MB"]),
        (zipped({"a.zip": zipped(dict.fromkeys("abc", ""))}), ["--max-entries", "2"], ["--max-entries", "3"]),
    ],
    ids=["nesting", "unpacked", "entries"],
)
def test_a_limit_names_its_flag(tare, tmp_path, package, low, high):
    (tmp_path / "a.zip").write_bytes(package)
    (diagnostic,) = tare.json("audit", tmp_path / "a.zip", "-j", "1", *low, preexec_fn=capped)["diagnostics"]
    assert high[0] in diagnostic["message"]
    assert tare.json("audit", tmp_path / "a.zip", *high)["diagnostics"] == []


def deep_onnx(depth):
    graph = field(1, field(4, "Relu"))
    for _ in range(depth):
        graph = field(1, field(4, "If"), field(5, field(1, "then_branch"), field(6, graph)))
    return field(1, 8) + field(7, graph) + field(8, field(2, 17))


def deep_onnx_in_another_order(depth):
    return field(8, field(2, 17)) + deep_onnx(depth)


def deep_ort(depth):
    """The slots are those of ort.fbs."""
    builder = flatbuffers.Builder()

    def table(offsets):
        builder.StartObject(12)
        for slot, offset in offsets.items():
            builder.PrependUOffsetTRelativeSlot(slot, offset, 0)
        return builder.EndObject()

    def only(offset):
        builder.StartVector(4, 1, 4)
        builder.PrependUOffsetTRelative(offset)
        return builder.EndVector()

    op = builder.CreateString("If")
    graph = table({2: only(table({5: op}))})
    for _ in range(depth):
        graph = table({2: only(table({5: op, 10: only(table({7: graph}))}))})
    builder.Finish(table({0: builder.CreateString("6"), 1: table({7: graph})}), b"ORTM")
    return bytes(builder.Output())


def with_deep_member(members, depth):
    """Brackets in a string do not count."""
    text = json.dumps({"note": '"' + "[" * 2000, **members})
    return f'{text[:-1]}, "deep": {"[" * (depth - 1)}{"]" * (depth - 1)}}}'.encode()


def deep_dl4j(depth, weights=b""):
    layers = {"confs": [{"layer": {"@class": "org.deeplearning4j.nn.conf.layers.DenseLayer"}}]}
    return zipped({"configuration.json": with_deep_member(layers, depth), "coefficients.bin": weights})


def deep_tvm(depth):
    graph = {
        "nodes": [{"op": "tvm_op", "attrs": {"func_name": "fused_add"}, "inputs": []}],
        "node_row_ptr": [0, 1],
        "attrs": {"dltype": ["list_str", ["float32"]], "shape": ["list_shape", [[1]]]},
    }
    return with_deep_member(graph, depth)


def capped_with_a_quarter_of_the_stack():
    capped()
    resource.setrlimit(resource.RLIMIT_STACK, (2 << 20, 2 << 20))


@pytest.mark.parametrize("write", [deep_onnx, deep_onnx_in_another_order, deep_ort, deep_dl4j, deep_tvm])
def test_the_depth_of_a_model_has_a_flag(tare, tmp_path, write):
    def read(depth, *flags, code=0):
        (tmp_path / "net").write_bytes(write(depth))
        limits = capped_with_a_quarter_of_the_stack
        return tare("ops", tmp_path / "net", "-j", "1", *flags, code=code, preexec_fn=limits)

    read(200)
    assert "--max-model-depth" in read(201, code=2).stderr
    read(1000, "--max-model-depth", 1000)
    assert "up to 1,000" in read(5000, "--max-model-depth", 1000, code=2).stderr
    assert "1000" in read(1001, "--max-model-depth", 1001, code=2).stderr


@pytest.mark.parametrize("write", [deep_dl4j, deep_tvm])
def test_deep_json_is_refused_before_it_fills_the_memory(tare, tmp_path, write):
    (tmp_path / "net").write_bytes(write(15_000_000))
    assert "--max-model-depth" in tare("ops", tmp_path / "net", "-j", "1", code=2, preexec_fn=capped).stderr


def test_the_limits_hold_for_a_model_that_is_given_apart(tare, tmp_path):
    (tmp_path / "a.zip").write_bytes(zipped({"a": "a"}))
    (tmp_path / "models.zip").write_bytes(zipped({"net.onnx": deep_onnx(300)}))
    arguments = ["audit", tmp_path / "a.zip", "--model", tmp_path / "models.zip"]
    assert "--max-model-depth" in tare.json(*arguments)["diagnostics"][0]["message"]
    assert tare.json(*arguments, "--max-model-depth", 300)["diagnostics"] == []


def test_an_archive_that_is_a_model_unpacks_within_the_limit(tare, tmp_path):
    (tmp_path / "net.zip").write_bytes(deep_dl4j(2, bytes(3_000_000)))
    assert "--max-unpacked" in tare("ops", tmp_path / "net.zip", "--max-unpacked", "1MB", code=2).stderr
    tare("ops", tmp_path / "net.zip", "--max-unpacked", "4MB")


def test_a_static_archive_has_a_limit_on_its_entries(tare, tmp_path):
    header = (
        b"a.txt/".ljust(16) + b"0".ljust(12) + b"0".ljust(6) * 2 + b"644".ljust(8) + b"2".ljust(10) + b"`\n"
    )
    (tmp_path / "a.a").write_bytes(b"!<arch>\n" + (header + b"a\n") * 3)
    assert "--max-entries" in tare("size", tmp_path / "a.a", "--max-entries", 2, code=2).stderr
    tare("size", tmp_path / "a.a", "--max-entries", 3)


def test_a_bomb_of_bombs_stays_small_and_quick(tare, tmp_path):
    package = zipped({"zeros": bytes(20_000_000)})
    for _ in range(4):
        package = zipped({f"{i}.zip": package for i in range(10)})
    (tmp_path / "a.zip").write_bytes(package)  # 200 GB in all
    report = tare.json("size", tmp_path / "a.zip", "-j", "1", preexec_fn=capped)
    assert "--max-unpacked" in report["diagnostics"][0]["message"]


def test_ten_times_the_entries(tare, tmp_path):
    def cost(count):
        files = {f"res/{i % 50}/{i}.xml": b"%d " % (i // 2) * 250 for i in range(count)}
        (tmp_path / "a.apk").write_bytes(apk(files, zipfile.ZIP_STORED))
        process = subprocess.Popen(
            [tare.program, "audit", "a.apk", "--format", "json"], cwd=tmp_path, stdout=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
        assert status == 0
        return usage.ru_utime + usage.ru_stime

    # The aim is 12. The margin is for a busy machine: work that grows with the square would give 100.
    assert cost(15_000) < 20 * cost(1_500)


@pytest.mark.parametrize(
    "source",
    [
        ("tflite-2.14.0.aar", "jni/arm64-v8a/libtensorflowlite_jni.so"),
        ("tensorflow-android-1.13.1.aar", "jni/arm64-v8a/libtensorflow_inference.so"),
        ("onnxruntime-1.15.1-linux.so",),
    ],
    ids=lambda source: source[0],
)
def test_a_runtime_that_is_read_in_part_names_the_step_limit(tare, corpus, source):
    for steps in (1, 1000):
        report = tare.json("audit", corpus(*source), "-j", "1", "--max-steps", steps, preexec_fn=capped)
        (diagnostic,) = report["diagnostics"]
        assert f"{steps:,} steps (--max-steps" in diagnostic["message"]
    assert tare.json("audit", corpus(*source), "--max-steps", 3_000_000)["diagnostics"] == []


def test_a_slow_resolver_is_read_whole_once_the_step_limit_is_raised(tare, tool, tmp_path):
    library = tmp_path / "libslow.so"
    source = Path(__file__).parent / "fixtures" / "tiny_runtime.cpp"
    flags = ["--target=aarch64-linux-android", "-std=c++20", "-O2", "-fPIC", "-fvisibility=hidden", "-DSLOW"]
    flags += ["-shared", "-nostdlib", "-fuse-ld=lld"]
    subprocess.run([tool("clang++-19", "clang++"), *flags, source, "-o", library], check=True)

    (diagnostic,) = tare.json("audit", library, "-j", "1", preexec_fn=capped)["diagnostics"]
    assert "--max-steps" in diagnostic["message"]
    report = tare.json("audit", library, "--max-steps", 100_000_000)
    assert report["diagnostics"] == []
    assert {op["name"] for op in report["libraries"][0]["ops"]} == {"ADD", "MUL", "CONV_2D", "Ripple"}


def test_the_commands_that_write_a_package_take_the_limits_too(tare, corpus, tmp_path):
    face = corpus("face_detection_short_range.tflite").read_bytes()
    name = "lib/x86_64/libtensorflowlite_jni.so"
    library = corpus("tflite-2.16.1.aar", name.replace("lib/", "jni/"))
    app, slim = tmp_path / "app.apk", tmp_path / "slim/x86_64"
    app.write_bytes(zipped({name: library.read_bytes(), "assets/face.tflite": face}))
    slim.mkdir(parents=True)
    (slim / library.name).write_bytes(library.read_bytes())
    output = ["-o", tmp_path / "out.apk"]
    for command in (
        ["verify", app, app],
        ["repack", app, "--replace", slim.parent, *output],
        ["prune", app, *output],
    ):
        assert "--max-entries" in tare(*command, "--max-entries", 1, code=2).stderr
    assert not (tmp_path / "out.apk").exists()


def test_a_resolver_that_returns_is_whole_though_a_side_path_runs_on(tare, corpus):
    assert tare.json("ops", corpus("tflite-2.14.0.aar"), "--abi", "armeabi-v7a")["diagnostics"] == []
