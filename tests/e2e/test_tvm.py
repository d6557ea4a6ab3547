"""TVM: its three files, its runtime and the recipe. bench/tvm does the same with TVM's real compiler."""

import json
import os
import struct
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

HERE = Path(__file__).parent
TARGETS = {
    "arm64-v8a": "aarch64-linux-android21",
    "x86_64": "x86_64-linux-android21",
    "armeabi-v7a": "armv7a-linux-androideabi21",
    "x86": "i686-linux-android21",
}
DENSE = "tvmgen_default_fused_nn_dense_nn_bias_add_nn_relu"
CONV = "tvmgen_default_fused_nn_contrib_conv2d_NCHWc_add_1"
GRAPH_RUNTIME = ('-DRUNTIME="tvm.graph_executor.create"', "-DCALL=TVMFuncCall")


def graph(width=8, functions=(DENSE, "__nop", CONV), kind="float32"):
    nodes = [{"op": "null", "name": name, "inputs": []} for name in ("data", "p0")]
    for function in functions:
        attributes = {"func_name": function, "flatten_data": "0"}
        nodes.append(
            {"op": "tvm_op", "name": function, "attrs": attributes, "inputs": [[0, 0, 0], [1, 0, 0]]}
        )
    attributes = {
        "dltype": ["list_str", [kind] * len(nodes)],
        "shape": ["list_shape", [[1, width]] * len(nodes)],
    }
    rows = list(range(len(nodes) + 1))
    return json.dumps(
        {"nodes": nodes, "arg_nodes": [0, 1], "node_row_ptr": rows, "attrs": attributes}
    ).encode()


def number(value):
    return struct.pack("<Q", value)


def text(content):
    return number(len(content)) + content


def tensor(width):
    return struct.pack("<QQiiiBBHqq", 0xDD5E40F096B4A13F, 0, 1, 0, 2, 2, 32, 1, 1, width) + text(
        bytes(4 * width)
    )


def params(width=8, name=b"p0"):
    return number(0xF7E58D4F05049CB7) + number(0) + number(1) + text(name) + number(1) + tensor(width)


@pytest.fixture(scope="module")
def link(tool, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tvm")
    made = {}

    def run(*flags, abi="arm64-v8a", width=8, packed=None, prefix=""):
        key = (flags, abi, width, packed, prefix)
        if key not in made:
            sources = [HERE / "fixtures/tiny_tvm_model.c"]
            if packed:
                sources.append(folder / "packed.c")
                sources[1].write_text(
                    f"const unsigned char {prefix}__tvm_dev_mblob[] = {{{','.join(map(str, packed))}}};"
                )
            command = [
                tool("clang-19", "clang"),
                f"--target={TARGETS[abi]}",
                "-O2",
                "-fPIC",
                "-ffreestanding",
            ]
            command += [f"-DWIDTH={width}", *flags, "-shared", "-nostdlib", "-fuse-ld=lld", "-s", *sources]
            subprocess.run([*command, "-o", folder / "a.so"], check=True)
            made[key] = (folder / "a.so").read_bytes()
        return made[key]

    return run


@pytest.fixture
def audit(tare, tmp_path):
    def run(code=0, **files):
        with zipfile.ZipFile(tmp_path / "app.zip", "w") as app:
            for name, content in files.items():
                app.writestr("assets/" + name.replace("_", "."), content)
        return tare.json("audit", tmp_path / "app.zip", code=code)

    return run


def findings(report):
    wanted = ("tvm-", "missing-op", "unused-ops", "ops-unknown")
    return {each["rule"]: each["message"] for each in report["findings"] if each["rule"].startswith(wanted)}


@pytest.mark.parametrize("abi", TARGETS)
@pytest.mark.parametrize("form", ["-DPLAIN", "-DSYSTEM_LIB"])
def test_functions_are_mapped_to_ops_and_bytes(audit, link, abi, form):
    report = audit(m_so=link(form, abi=abi), m_json=graph(), m_params=params())
    [library] = report["libraries"]
    assert findings(report) == {}
    assert library["savings"] is None
    ops = {op["name"]: op for op in library["ops"]}
    assert {name: op["fused_ops"] for name, op in ops.items()} == {
        DENSE: ["dense", "bias_add", "relu"],
        CONV: ["contrib_conv2d_NCHWc", "add"],
    }
    assert {op["status"] for op in ops.values()} == {"used"}
    assert 20_000 < ops[DENSE]["exclusive_bytes"] < 21_000
    assert 5_000 < ops[CONV]["exclusive_bytes"] < 6_000


@pytest.mark.parametrize("abi", TARGETS)
def test_a_library_with_the_same_names_and_other_shapes(audit, link, abi):
    found = findings(audit(m_so=link(abi=abi), m_json=graph(9), m_params=params(9), code=1))
    assert set(found) == {"tvm-wrong-library"}
    assert "float32[1,9]" in found["tvm-wrong-library"]
    assert "arg1.shape[1]" in found["tvm-wrong-library"]


def test_other_mismatches(audit, link):
    def faults(graph_file, params_file):
        return findings(audit(m_so=link(), m_json=graph_file, m_params=params_file, code=1))

    assert "arg1.dtype" in faults(graph(kind="int8"), params())["tvm-wrong-library"]
    assert "fused_tanh" in faults(graph(functions=[DENSE, "fused_tanh"]), params())["missing-op"]
    assert "'p0' is float32[1,9], not float32[1,8]" in faults(graph(), params(9))["tvm-wrong-params"]
    assert "no input 'p7'" in faults(graph(), params(name=b"p7"))["tvm-wrong-params"]


def test_each_of_several_models_finds_its_own_files(audit, link):
    files = {"a_so": link(), "b_so": link(width=9), "c_json": graph(9), "d_json": graph()}
    assert findings(audit(**files, e_params=params(), f_params=params(9))) == {}
    # The library and the weights of one may be downloaded.
    found = findings(audit(a_so=link(), a_json=graph(), other_json=graph(functions=["fused_tanh"])))
    assert set(found) == {"tvm-missing-part"}
    assert "its compiled library or params" in found["tvm-missing-part"]


def test_a_graph_or_a_program_packed_into_the_library(audit, link):
    factory = text(b"GraphExecutorFactory") + text(graph()) + number(1) + number(1) + text(b"p0") + tensor(8)
    names = [(1, b"main"), (0, b"vm.builtin.reshape"), (0, DENSE.encode())]
    table = b"".join(struct.pack("<i", kind) + text(name) + bytes(40) for kind, name in names)
    program = text(b"relax.Executable") + text(number(0xD225DE2F4214151D) + text(b"0.14") + number(3) + table)
    for packed, calls in ((factory, {DENSE, CONV}), (program, {DENSE})):
        report = audit(m_so=link(packed=packed))
        [model] = report["models"]
        assert model["path"].startswith("assets/m.so@0x")
        assert {op["name"] for op in model["ops"]} == calls
        assert {op["status"] for op in report["libraries"][0]["ops"]} == {"used"}


def test_a_program_names_its_functions_with_or_without_the_librarys_prefix(audit, link):
    prefix = "tvmgen_default_"
    table = b"".join(
        bytes(4) + text(name.encode()) + bytes(40) for name in (DENSE, CONV.removeprefix(prefix))
    )
    program = text(b"relax.Executable") + text(number(0xD225DE2F4214151D) + text(b"0.14") + number(2) + table)
    [model] = audit(m_so=link(packed=program, prefix=prefix))["models"]
    assert {op["name"] for op in model["ops"]} == {DENSE, CONV}


def test_the_runtime_must_suit_the_model(audit, link):
    def with_runtime(*flags, code=1):
        return findings(
            audit(m_so=link(), m_json=graph(), m_params=params(), runtime_so=link(*flags), code=code)
        )

    assert with_runtime(*GRAPH_RUNTIME, code=0) == {}
    assert (
        "before 0.21"
        in with_runtime('-DRUNTIME="vm.builtin.x"', "-DCALL=TVMFFIFunctionCall")["tvm-wrong-runtime"]
    )
    found = with_runtime('-DRUNTIME="tvm.rpc.server.start"', "-DCALL=TVMFuncCall")
    assert "no graph executor" in found["tvm-wrong-runtime"]
    assert "tvm-rpc" in found


def test_a_runtime_has_no_functions_of_a_model(audit, link):
    report = audit(runtime_so=link(*GRAPH_RUNTIME))
    assert report["libraries"][0]["ops"] == report["diagnostics"] == []
    assert report["libraries"][0]["runtime"]["complete"]
    assert findings(report) == {}


def test_damaged_files_are_reported_and_lookalikes_are_not(audit, link):
    bad_input = graph().replace(b"[1, 0, 0]", b"[99, 0, 0]")
    huge_count = params()[:16] + number(2**63)
    for name, content in [
        ("m_json", graph()[:300]),
        ("m_json", bad_input),
        ("m_params", params()[:-1]),
        ("m_params", huge_count),
    ]:
        report = audit(m_so=link(), **{name: content})
        assert "no readable TVM model" in report["diagnostics"][0]["message"]
        assert {op["status"] for op in report["libraries"][0]["ops"]} == {"unknown"}
    report = audit(mxnet_json=graph().replace(b"tvm_op", b"relu"), notes_json=b'{"about": "tvm_op"}')
    assert report["models"] == report["diagnostics"] == []


@pytest.fixture
def recipe(tare, corpus, link, tmp_path):
    """For an app with two ABIs, and two models whose names are awkward and alike."""
    model = corpus("silero_vad_legacy.onnx").read_bytes()
    with zipfile.ZipFile(tmp_path / "app.apk", "w") as app:
        app.writestr("AndroidManifest.xml", "<manifest/>")
        app.writestr("assets/a/it's $(new).onnx", model)
        app.writestr("assets/b/it's $(new).onnx", model)
        for abi in ("arm64-v8a", "x86_64"):
            app.writestr(
                f"lib/{abi}/libapp.so", link("-DRUNTIME=0", "-DTVMBackendAllocWorkspace=own", abi=abi)
            )
    tare("recipe", tmp_path / "app.apk", "--runtime", "tvm", "-o", tmp_path / "recipe")
    return tmp_path / "recipe"


def test_the_recipe_holds_the_models_and_sound_scripts(recipe, corpus, tool):
    [runtime] = json.loads((recipe / "recipe.json").read_text())["runtimes"]
    assert runtime["abis"] == ["arm64-v8a", "x86_64"]
    copies = sorted((recipe / "tvm/models").iterdir())
    assert [copy.name for copy in copies] == ["it_s___new__tvm.onnx", "it_s___new__tvm2.onnx"]
    assert copies[1].read_bytes() == corpus("silero_vad_legacy.onnx").read_bytes()
    subprocess.run([tool("shellcheck"), recipe / "tvm/build.sh"], check=True)
    ruff = [tool("ruff"), "check", "--isolated", "--no-cache", "--select=E9,F,B,PLE"]
    subprocess.run([*ruff, recipe / "tvm/compile_model.py"], check=True)


def test_the_build_names_what_it_lacks_and_prints_its_commands(tare, recipe, tool, tmp_path):
    tool("cmake"), tool("ninja"), tool("cc"), tool("ld.lld", "ld.lld-19")
    environment = {
        **os.environ,
        "PYTHON": sys.executable,
        "ANDROID_NDK_HOME": "",
        "PYTHONPATH": str(tmp_path),
    }

    def build(*arguments, code=0):
        result = tare(
            "build", recipe, "--dry-run", "--format", "json", *arguments, env=environment, code=code
        )
        return json.loads(result.stdout)

    errors = "\n".join(build("--abi", "x86", code=1)["errors"])
    assert "the Android NDK" in errors
    assert "pip install apache-tvm==" in errors

    (tmp_path / "tvm.py").touch()
    first, second = build("--", "--shape", "input=1,512")["commands"]
    assert first.replace("\\", "").endswith("--abi arm64-v8a --shape input=1,512")
    assert "--abi x86_64 --no-check" in second

    source = tmp_path / "source"
    (source / "include/tvm/runtime").mkdir(parents=True)
    (source / "include/tvm/runtime/base.h").write_text('#define TVM_VERSION "0.26.0"\n')
    arguments = ["--source", source, "--ndk", HERE / "stand_in/ndk", "--abi", "x86"]
    assert "the checkout is TVM 0.26" in build(*arguments, code=1)["errors"][0]
    assert "submodule" in build(*arguments, "--any-version", code=1)["errors"][0]
    (source / "3rdparty/tvm-ffi").mkdir(parents=True)
    (source / "3rdparty/tvm-ffi/CMakeLists.txt").touch()
    configure = build(*arguments, "--any-version", "--", "-DEXTRA=1")["commands"][1].split()
    assert {"-DUSE_RPC=OFF", "-DUSE_LLVM=OFF", "-DANDROID_ABI=x86", "-DEXTRA=1"} <= set(configure)


def test_a_compiled_model_has_no_recipe(tare, link, tmp_path):
    (tmp_path / "model.so").write_bytes(link())
    assert (
        "takes no op list" in tare("recipe", tmp_path / "model.so", "-o", tmp_path / "recipe", code=1).stderr
    )


def test_the_runtime_is_built_from_a_checkout(tare, recipe, tool, tmp_path):
    tool("cmake"), tool("ninja"), tool("cc"), tool("clang-19", "clang")
    # With `true` for Python no model is compiled, and its version of TVM is unknown.
    environment = {**os.environ, "PYTHON": tool("true")}
    command = [
        "build",
        recipe,
        "--source",
        HERE / "stand_in/tvm",
        "--ndk",
        HERE / "stand_in/ndk",
        "--any-version",
    ]
    command += ["--abi", "arm64-v8a", "--build-dir", tmp_path / "trees", "-o", tmp_path / "slim"]
    built = tare.json(*command, env=environment)["libraries"]
    assert [each["path"] for each in built] == ["arm64-v8a/libtvm_runtime.so", "arm64-v8a/libtvm_ffi.so"]
    for each in built:
        outcomes = {check["name"]: check["outcome"] for check in each["checks"]}
        assert outcomes["exports"] == outcomes["page-size"] == "passed"


def test_prune_leaves_a_compiled_model_alone(tare, link, tmp_path):
    (tmp_path / "m.so").write_bytes(link())
    assert "tare prunes only" in tare("prune", tmp_path / "m.so", "-o", tmp_path / "out.so", code=1).stderr
