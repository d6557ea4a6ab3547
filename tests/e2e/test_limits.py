"""Past a limit, tare says which flag raises it. Below them, its work grows with the input and no faster."""

import os
import resource
import subprocess
import zipfile
from pathlib import Path

import pytest
from packing import apk, zipped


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
