"""A recipe's benchmark.sh, on a stand-in adb whose device is a folder; and `tare verify` on its logs."""

import os
import subprocess

import pytest
from tensorflow_files import FLOAT, INT32, fake_program, flex_model, node, simple_graph

ADB = r"""remote=/data/local/tmp/tare-benchmark
case $1 in
  get-state) [ -d "$DEVICE" ] ;;
  push) cp "$2" "${3/$remote/$DEVICE/files}" ;;
  shell) if [ "$2" = getprop ]; then printf 'arm64-v8a\r\n'; else sh -c "${2//$remote/$DEVICE/files}"; fi ;;
esac
"""
# In the form that each tool's source prints.
TENSORFLOW = """native : benchmark_model.cc:502 Initialized session in 0.25s
native : benchmark_model.cc:616 Average inference timings in us: Warmup: 9000, no stats: {}, with stats: 7000
"""
TFLITE = """INFO: Graph: [/data/local/tmp/{}]
INFO: Initialized session in 1.5ms.
INFO: Inference timings in us: Init: 1500, First inference: 900, Warmup (avg): 800.5, Inference (avg): {}
INFO: Memory footprint delta from the start of the tool (MB): init=1.5 overall=2
"""
ONNXRUNTIME = """Session creation time cost: 0.5 s
First inference time cost: 12 ms
Total inference time cost: 5.88 s
Average inference time cost{}: 5.88 ms
Peak working set size: 1048576 bytes
"""


@pytest.fixture
def benchmark(tare, tmp_path):
    """Runs a recipe's script, with a tool that prints its arguments and then `says`."""
    fake_program(tmp_path / "bin", "adb", ADB)
    (tmp_path / "device").mkdir()
    environment = {
        **os.environ,
        "PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}",
        "DEVICE": str(tmp_path / "device"),
    }

    def run(model, runtime, *arguments, says="", status=0):
        tare("recipe", model, "-o", tmp_path / "recipe")
        tool = fake_program(tmp_path, "tool", f"ls; printf '<%s>\\n' \"$@\"; echo '{says}'; exit {status}")
        source = [] if "--source" in arguments else ["--tool", tool]
        command = [tmp_path / "recipe" / runtime / "benchmark.sh", *source, *arguments]
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False
        )

    return run


def timings(tare, tmp_path, before, after, code=0):
    (tmp_path / "before.log").write_text(before)
    (tmp_path / "after.log").write_text(after, encoding="utf-16", newline="\r\n")
    return tare.json("verify", tmp_path / "before.log", tmp_path / "after.log", code=code)["device_timings"]


def test_logs_of_different_models_are_not_paired(tare, tmp_path):
    before = TFLITE.format("face.tflite", 700)
    rows = timings(tare, tmp_path, before, TFLITE.format("hand.tflite", 800), code=1)
    times = [[row[side]["mean_nanoseconds"] for side in ("before", "after")] for row in rows]
    assert times == [[700_000, None], [None, 800_000]]
    assert len(timings(tare, tmp_path, before, TFLITE.format("face.tflite", 800))) == 1


def test_a_graph_is_timed_with_its_own_inputs_and_outputs(tare, benchmark, tmp_path):
    model = tmp_path / "my $graph.pb"
    count = node("n", "Placeholder", dtype=INT32, shape=[2])
    model.write_bytes(simple_graph(count, node("proba/Sigmoid", "Sigmoid", "x", "^n", T=FLOAT)))
    result = benchmark(model, "tensorflow", "before", model, says=TENSORFLOW.format(4000))
    assert result.returncode == 0, result.stderr
    for line in ["model.pb", "<--input_layer=x:0,n:0>", "<--input_layer_type=float,int32>",
                 "<--input_layer_shape=1,3:2>", "<--output_layer=proba/Sigmoid:0>"]:  # fmt: skip
        assert line in result.stdout.splitlines()
    assert not list((tmp_path / "device").iterdir())

    result = benchmark(
        model, "tensorflow", "after", model, "--", "--input_layer_shape=8,3:2", says=TENSORFLOW.format(5000)
    )
    assert [line for line in result.stdout.splitlines() if "shape" in line] == ["<--input_layer_shape=8,3:2>"]
    logs = [tmp_path / "before.log", tmp_path / "after.log"]
    (timing,) = tare.json("verify", *logs)["device_timings"]
    assert timing["before"] == {
        "model": model.name,
        "mean_nanoseconds": 4_000_000,
        "first_nanoseconds": 9_000_000,
        "load_nanoseconds": 250_000_000,
        "memory_bytes": None,
    }
    assert "+25%" in tare("verify", *logs).stdout

    assert benchmark(model, "tensorflow", "after", model, status=1).returncode == 1
    assert "no timing" in tare("verify", *logs, code=1).stdout


@pytest.mark.parametrize("runtime", ["tflite", "flex"])
def test_a_tflite_inputs_name_reaches_the_tool_as_it_is(benchmark, tmp_path, runtime):
    model = tmp_path / "m.tflite"
    model.write_bytes(flex_model([("Erf", {})]))
    lines = benchmark(model, runtime, "after", "--runs", "7", model).stdout.splitlines()
    assert {"<--input_layer=it's x>", "<--input_layer_shape=1,4>", "<--num_runs=7>"} <= set(lines)


def test_onnxruntimes_tool_is_built_once_and_gets_the_library(benchmark, corpus, tool, tmp_path):
    model = corpus("test_types_float.ort")
    assert "--library" in benchmark(model, "onnxruntime", "before", model).stderr
    subprocess.run([tool("shellcheck"), tmp_path / "recipe/onnxruntime/benchmark.sh"], check=True)
    (tmp_path / "libonnxruntime.so").touch()
    arguments = ["before", "--library", "libonnxruntime.so", model]
    assert {"libonnxruntime.so", "<-I>", "<model.ort>"} <= set(
        benchmark(model, "onnxruntime", *arguments).stdout.split()
    )

    (tmp_path / "tools/ci_build").mkdir(parents=True)
    (tmp_path / "tools/ci_build/build.py").touch()
    result = benchmark(model, "onnxruntime", *arguments, "--source", ".", "--ndk", ".", "--dry-run")
    assert "--target onnxruntime_perf_test" in result.stderr
    (tmp_path / "device").rmdir()
    assert "adb has no device" in benchmark(model, "onnxruntime", *arguments).stderr


def test_the_tools_own_logs_are_paired_by_model(tare, tmp_path):
    before = TFLITE.format("a.tflite", 100) + TFLITE.format("b.tflite", "1.5e+06")
    found = timings(tare, tmp_path, before, TFLITE.format("b.tflite", 2.5) + TFLITE.format("a.tflite", 90))
    assert [(each["before"]["mean_nanoseconds"], each["after"]["mean_nanoseconds"]) for each in found] == [
        (100_000, 90_000),
        (1_500_000_000, 2500),
    ]
    assert (found[0]["after"]["load_nanoseconds"], found[0]["after"]["memory_bytes"]) == (1_500_000, 2 << 20)
    timings(tare, tmp_path, before, TFLITE.format("b.tflite", 1), code=1)

    (found,) = timings(tare, tmp_path, ONNXRUNTIME.format(""), ONNXRUNTIME.format(" total"))
    assert found["before"] == found["after"]
    assert (found["runtime"], found["after"]["mean_nanoseconds"]) == ("onnxruntime", 5_880_000)


@pytest.mark.parametrize(
    ("after", "message"), [("adb: no devices", "no log of"), (TENSORFLOW.format(1), "one for tensorflow")]
)
def test_a_log_of_something_else_is_refused(tare, tmp_path, after, message):
    (tmp_path / "a.log").write_text(ONNXRUNTIME.format(""))
    (tmp_path / "b.log").write_text(after)
    assert message in tare("verify", tmp_path / "a.log", tmp_path / "b.log", code=2).stderr
