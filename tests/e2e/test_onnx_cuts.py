"""What `tare prune` takes out of ONNX Runtime besides whole ops: opsets, types, schemas and providers."""

import re
import subprocess

import onnx
import pytest
from conftest import ROOT
from test_relink import FIXTURES
from test_verify import checks, onnx_model

NEW, OLD = "onnxruntime-1.29.0.aar", "sherpa-onnx-1.10.35.aar"
COMPILERS = {
    "x86_64": ["x86_64-linux-gnu-gcc"],
    "arm64-v8a": ["aarch64-linux-gnu-gcc"],
    "armeabi-v7a": ["arm-linux-gnueabi-gcc", "-march=armv7-a"],
    "x86": ["i686-linux-gnu-gcc"],
}
ADD = "({0}[2] x) => ({0}[2] y) {{ y = Add(x, x) }}"


def runtime(corpus, abi="x86_64", aar=NEW):
    return corpus(aar, f"jni/{abi}/libonnxruntime.so")


@pytest.fixture(scope="module", params=[NEW, OLD])
def pruned_for_add(request, offline_tare, corpus, tmp_path_factory):
    """The original, and what is left of it for one Add of floats at opset 17."""
    folder = tmp_path_factory.mktemp("add")
    original, model = runtime(corpus, aar=request.param), onnx_model(folder / "m.onnx", ADD.format("float"))
    offline_tare("prune", original, "--model", model, "-o", folder / "pruned.so")
    return original, folder / "pruned.so"


@pytest.mark.parametrize(
    ("graph", "opset", "rule", "message"),
    [
        (ADD.format("double"), 17, "missing-op-type", "Could not find an implementation for Add(14)"),
        (ADD.format("float"), 7, "missing-op-version", "Could not find an implementation for Add(7)"),
        ("(float[2] x) => (float[2] y) { y = Acosh(x) }", 17, "missing-op", "No Op registered for Acosh"),
    ],
    ids=["type", "opset", "schema"],
)
def test_a_later_model_that_needs_a_cut_fails_the_audit_and_gets_the_runtimes_own_error(
    offline_tare, pruned_for_add, tmp_path, graph, opset, rule, message
):
    original, pruned = pruned_for_add
    model = tmp_path / "later.onnx"
    onnx.save(onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["" : {opset}]> g {graph}'), model)
    offline_tare("audit", original, "--model", model)
    report = offline_tare.json("audit", pruned, "--model", model, code=1)
    assert {each["rule"] for each in report["findings"] if each["severity"] == "error"} == {rule}
    assert message in run_directly(offline_tare, pruned, model, tmp_path)


def runner_command(tare, library, folder):
    program = tare.program.parent / "tests/runner_command"
    if not program.is_file():
        pytest.skip("runner_command is not built")
    return subprocess.check_output([program, library, folder, "default"], text=True).splitlines()


def run_directly(offline_tare, library, model, folder):
    """What the runtime itself says. `tare verify` would stop at the missing kernel."""
    records = folder / "records"
    command = [*runner_command(offline_tare, library, folder), records, "onnxruntime", library, model]
    subprocess.run([*offline_tare.prefix, *command, "system", "android"], check=False)
    return records.read_bytes().decode(errors="replace")


def test_an_op_list_states_no_types_so_all_stay(offline_tare, corpus, tmp_path):
    (tmp_path / "ops.config").write_text("ai.onnx;17;Add,Conv,Relu\n")
    original, pruned = runtime(corpus), tmp_path / "pruned.so"
    offline_tare("prune", original, "--ops", tmp_path / "ops.config", "-o", pruned, "--no-verify")
    doubles = onnx_model(tmp_path / "m.onnx", ADD.format("double"))
    report = offline_tare.json("verify", original, pruned, "--model", doubles, "--runs", 0)
    assert {check["result"] for check in checks(report)} == {"identical"}


@pytest.mark.parametrize(
    ("aar", "abi"), [*((NEW, abi) for abi in COMPILERS), (OLD, "x86_64"), (OLD, "arm64-v8a")]
)
def test_a_dropped_provider_gives_the_error_of_one_that_was_never_built(
    offline_tare, corpus, tool, tmp_path, aar, abi
):
    original, pruned, asker = runtime(corpus, abi, aar), tmp_path / "libonnxruntime.so", tmp_path / "ask"
    model = onnx_model(tmp_path / "m.onnx", ADD.format("float"))
    parts = ["--drop", "webgpu,xnnpack,nnapi,telemetry"]
    offline_tare("prune", original, "--model", model, "-o", pruned, "--no-verify", *parts)
    assert not {"webgpu", "xnnpack", "nnapi", "telemetry"} & set(
        offline_tare.json("audit", pruned)["libraries"][0]["runtime"]["features"]
    )

    runner = ROOT / "slimmer/runner"
    sources = [FIXTURES / "ask_providers.c", runner / "records.c", runner / "confine.c"]
    compiler, *flags = COMPILERS[abi]
    flags += ["-D_GNU_SOURCE", f"-I{ROOT}", "-pthread", "-Wl,--no-as-needed"]
    subprocess.run(
        [tool(compiler), *flags, *sources, *runner.glob("android/*.c"), "-lm", "-ldl", "-o", asker],
        check=True,
    )
    machine = runner_command(offline_tare, original, tmp_path)[:-1]
    names = ["XNNPACK", "WebGPU"] if aar == NEW else ["XNNPACK"]

    def answers(library):
        command = [*offline_tare.prefix, *machine, asker, library, *names]
        return dict(re.findall(r"(.*)\t(.*)", subprocess.check_output(command, text=True)))

    before, after = answers(original), answers(pruned)
    assert [key for key in after if key.startswith("listed")] == ["listed CPUExecutionProvider"]
    assert after["environment"] == after["another environment"] == "ok"
    assert "not enabled in this build" in after["NNAPI"]
    for name in names:
        assert after[name] != before[name]
        assert "not supported in this build" in after[name] or "Unknown provider name" in after[name]
    assert before["XNNPACK"] == before["NNAPI"] == "ok"


def test_a_removed_op_is_an_error_though_it_could_be_expanded_into_others(
    offline_tare, pruned_for_add, tmp_path
):
    model = onnx_model(tmp_path / "later.onnx", "(float[2] x) => (bool[2] y) { y = LessOrEqual(x, x) }")
    report = offline_tare.json("audit", pruned_for_add[1], "--model", model, code=1)
    assert "missing-op" in {each["rule"] for each in report["findings"] if each["severity"] == "error"}


def test_a_type_that_only_an_expansion_could_run_is_announced(offline_tare, corpus, tmp_path):
    graph = "({0}[2] x) => (bool[2] y) {{ y = LessOrEqual(x, x) }}"
    model, pruned = onnx_model(tmp_path / "m.onnx", graph.format("float")), tmp_path / "pruned.so"
    offline_tare("prune", runtime(corpus), "--model", model, "-o", pruned, "--no-verify")
    later = onnx_model(tmp_path / "later.onnx", graph.format("uint32"))
    assert "Could not find an implementation" in run_directly(offline_tare, pruned, later, tmp_path)
    offline_tare("audit", pruned, "--model", later, code=1)
