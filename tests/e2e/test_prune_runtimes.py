"""`tare prune` on the official TensorFlow Mobile, Flex, ExecuTorch, ND4J, LiteRT 2 and Task libraries.

bench/prune/other_runtimes tries many more models, and runs ND4J under DL4J.
"""

import subprocess
import zipfile
from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile
from packing import aar, apk, zipped
from runnable_models import INT32, executorch_program, flex_model, frozen_graph
from test_nd4j import layer, write_network
from test_verify import FACE, checks

MOBILE, FLEX, BASE = "tensorflow-android-1.13.1.aar", "tflite-select-tf-ops-2.14.0.aar", "tflite-2.14.0.aar"
FLEX_NAME, BASE_NAME = "libtensorflowlite_flex_jni.so", "libtensorflowlite_jni.so"


def written(path, content):
    path.write_bytes(content)
    return path


def by_name(report):
    return {Path(each["path"]).name: each for each in report["libraries"]}


def own_error(tare, pruned, original, model, *options):
    """With the sides exchanged, verify runs the pruned library whatever it lacks."""
    (check,) = checks(tare.json("verify", pruned, original, "--model", model, "--runs", 0, *options, code=1))
    assert check["result"] == "not-run"
    assert "crashed" not in check["message"]
    return check["message"]


def errors(tare, *arguments):
    report = tare.json("audit", *arguments, code=1)
    return {each["rule"] for each in report["findings"] if each["severity"] == "error"}


@pytest.mark.parametrize("abi", ["arm64-v8a", "x86_64"])
def test_tensorflow_mobile_keeps_one_op_and_type(offline_tare, corpus, tmp_path, abi):
    original, pruned = corpus(MOBILE, f"jni/{abi}/libtensorflow_inference.so"), tmp_path / "pruned.so"
    model = written(tmp_path / "m.pb", frozen_graph("Neg"))
    (library,) = offline_tare.json("prune", original, "--model", model, "-o", pruned)["libraries"]
    assert library["outputs"] == "identical"
    assert library["new_download_bytes"] < 0.4 * library["old_download_bytes"]

    other_op = written(tmp_path / "op.pb", frozen_graph("Tanh"))
    assert errors(offline_tare, pruned, "--model", other_op) == {"missing-op"}
    assert "'Tanh'" in own_error(offline_tare, pruned, original, other_op)
    other_type = written(tmp_path / "type.pb", frozen_graph("Neg", INT32))
    assert errors(offline_tare, pruned, "--model", other_type) == {"missing-op-type"}
    assert "No OpKernel was registered" in own_error(offline_tare, pruned, original, other_type)


@pytest.mark.parametrize("abi", ["arm64-v8a", "x86_64"])
def test_flex_and_its_base_library_are_pruned_in_one_run(offline_tare, corpus, tmp_path, abi):
    members = {"assets/m.tflite": flex_model("Neg")}
    for package, name in [(FLEX, FLEX_NAME), (BASE, BASE_NAME)]:
        members[f"lib/{abi}/{name}"] = corpus(package, f"jni/{abi}/{name}").read_bytes()
    app, pruned = written(tmp_path / "app.apk", apk(members, zipfile.ZIP_STORED)), tmp_path / "pruned.apk"
    libraries = by_name(offline_tare.json("prune", app, "-o", pruned))
    assert libraries[FLEX_NAME]["outputs"] == libraries[BASE_NAME]["outputs"] == "identical"
    assert libraries[FLEX_NAME]["new_bytes"] < 0.2 * libraries[FLEX_NAME]["old_bytes"]
    assert libraries[BASE_NAME]["new_bytes"] < 0.65 * libraries[BASE_NAME]["old_bytes"]

    assert offline_tare("audit", pruned).stdout.startswith("No errors")
    assert errors(offline_tare, pruned, "--model", corpus(FACE)) == {"missing-op"}  # no builtin op is left
    stranger = written(tmp_path / "tanh.tflite", flex_model("Tanh"))
    assert errors(offline_tare, pruned, "--model", stranger) == {"missing-op"}
    with zipfile.ZipFile(pruned) as archive:
        flex, base = (archive.extract(f"lib/{abi}/{name}", tmp_path) for name in (FLEX_NAME, BASE_NAME))
    assert "(TfLiteFlexDelegate) failed to prepare" in own_error(
        offline_tare, flex, corpus(FLEX, f"jni/{abi}/{FLEX_NAME}"), stranger, "--with", base
    )


def test_the_official_package_has_its_32_bit_libraries_left_with_the_reason(offline_tare, corpus, tmp_path):
    model = written(tmp_path / "m.pb", frozen_graph("Neg"))
    report = offline_tare.json("prune", corpus(MOBILE), "--model", model, "-o", tmp_path / "pruned.aar")
    assert {each["abi"]: each["outputs"] for each in report["libraries"]} == dict.fromkeys(
        ["arm64-v8a", "x86_64"], "identical"
    )
    assert sum("not pruned: in 32-bit code" in each for each in report["warnings"]) == 2


def test_flex_alone_cannot_be_verified_and_says_what_it_needs(offline_tare, corpus, tmp_path):
    model = written(tmp_path / "m.tflite", flex_model("Neg"))
    command = [
        "prune",
        corpus(FLEX, f"jni/arm64-v8a/{FLEX_NAME}"),
        "--model",
        model,
        "-o",
        tmp_path / "out.so",
    ]
    assert "--with" in offline_tare(*command, code=1).stderr
    assert not (tmp_path / "out.so").exists()
    (library,) = offline_tare.json(*command, "--with", corpus(BASE))["libraries"]
    assert library["outputs"] == "identical"


def exports(path):
    """Those that the library's own hash table leads to, as pyelftools reads it."""
    with Path(path).open("rb") as file:
        elf = ELFFile(file)
        table = elf.get_section_by_name(".gnu.hash") or elf.get_section_by_name(".hash")
        defined = [each for each in elf.get_section_by_name(".dynsym").iter_symbols() if each["st_value"]]
        named = [each for each in defined if each["st_info"]["bind"] != "STB_LOCAL"]
        assert all(table.get_symbol(each.name) is not None for each in named[:: len(named) // 200])
        return {each.name for each in named}


@pytest.mark.parametrize("abi", ["arm64-v8a", "x86_64"])
def test_executorch_loses_kernels_and_the_exports_that_the_app_does_not_use(
    offline_tare, corpus, tmp_path, abi
):
    original, member = corpus(f"executorch-{abi}.so"), f"lib/{abi}/libexecutorch.so"
    model, stranger = (
        executorch_program(corpus("executorch-1.6.0.whl"), tmp_path / f"{op}.pte", op)
        for op in ("neg", "tanh")
    )
    members = {member: original.read_bytes(), "assets/neg.pte": model.read_bytes()}
    app = written(tmp_path / "app.apk", apk(members, zipfile.ZIP_STORED))
    (library,) = offline_tare.json("prune", app, "-o", tmp_path / "pruned.apk")["libraries"]
    assert library["outputs"] == "identical"
    assert library["new_bytes"] < 0.45 * library["old_bytes"]

    with zipfile.ZipFile(tmp_path / "pruned.apk") as archive:
        pruned = archive.extract(member, tmp_path)
    before, after = exports(original), exports(pruned)
    assert "JNI_OnLoad" in after
    assert after < before
    assert len(after) < 0.6 * len(before)
    assert errors(offline_tare, pruned, "--model", stranger) == {"missing-op"}
    operator_missing = "0x14"
    assert operator_missing in own_error(offline_tare, pruned, original, stranger)


def imports(path):
    with Path(path).open("rb") as file:
        symbols = ELFFile(file).get_section_by_name(".dynsym").iter_symbols()
        return {each.name for each in symbols if not each["st_value"]}


def test_nd4j_asks_about_the_apps_own_arrays_and_its_jni_library_still_links(tare, corpus, tmp_path):
    jar = "nd4j-1.0.0-M2.1-android-arm64.jar"
    with zipfile.ZipFile(corpus(jar)) as archive:
        runtime, binding = (
            next(each for each in archive.namelist() if each.endswith(name))
            for name in ("/libnd4jcpu.so", "/libjnind4jcpu.so")
        )
    model = write_network(tmp_path / "dense.zip", layer("DenseLayer"), layer("OutputLayer", "Softmax"))
    command = ["prune", corpus(jar), "--model", model, "-o", tmp_path / "pruned.jar", "--no-verify"]
    assert "--all-models" in tare(*command, code=1).stderr
    library = by_name(tare.json(*command, "--all-models"))["libnd4jcpu.so"]
    assert library["new_download_bytes"] < 10e6
    assert "double" in str(library["pruned"]["removed_types"])

    with zipfile.ZipFile(tmp_path / "pruned.jar") as archive:
        pruned = archive.extract(runtime, tmp_path)
    needed = imports(corpus(jar, binding)) & exports(corpus(jar, runtime))
    assert len(needed) > 400
    assert needed <= exports(pruned)
    convolutional = write_network(tmp_path / "cnn.zip", layer("ConvolutionLayer"), layer("SubsamplingLayer"))
    assert errors(tare, pruned, "--model", convolutional) == {"missing-op"}


def test_litert_2_is_verified_through_its_own_api(offline_tare, corpus, tmp_path):
    command = [
        "prune",
        corpus("libLiteRt-2.3.0-linux.so"),
        "--model",
        corpus(FACE),
        "-o",
        tmp_path / "pruned.so",
    ]
    (library,) = offline_tare.json(*command)["libraries"]
    assert "RESHAPE" in {op["name"] for op in library["pruned"]["kept_ops"]}
    assert library["outputs"] == "identical"
    assert library["new_bytes"] < 0.75 * library["old_bytes"]


def test_a_runtime_inside_the_task_library_is_pruned_only_when_named(offline_tare, corpus, tmp_path):
    name = "libtask_vision_jni.so"
    members = {
        f"lib/arm64-v8a/{name}": corpus("task-vision-0.4.4.aar", f"jni/arm64-v8a/{name}").read_bytes(),
        "assets/face.tflite": corpus(FACE).read_bytes(),
    }
    command = ["prune", written(tmp_path / "app.apk", apk(members)), "-o", tmp_path / "pruned.apk"]
    assert f"--library {name}" in offline_tare(*command, code=1).stderr
    (library,) = offline_tare.json(*command, "--library", name)["libraries"]
    assert library["outputs"] == "identical"
    assert library["new_bytes"] < 0.85 * library["old_bytes"]


def test_every_kernel_of_32_bit_flex_is_read(tare, corpus):
    result = tare("ops", corpus(FLEX, f"jni/x86/{FLEX_NAME}"))
    assert "876 ops" in result.stdout
    assert not result.stderr


def test_an_app_that_builds_a_graph_in_code_is_in_doubt(tare, corpus, tool, tmp_path):
    classes, member = corpus(MOBILE, "classes.jar"), "jni/x86_64/libtensorflow_inference.so"
    source = """package org.example;
        class Resizer { Object add(org.tensorflow.Graph graph) { return graph.opBuilder("Div", "d"); } }"""
    subprocess.run(
        [tool("javac"), "-cp", classes, written(tmp_path / "Resizer.java", source.encode())], check=True
    )
    files = {member: corpus(MOBILE, member).read_bytes(), "libs/tensorflow.jar": classes.read_bytes()}
    files["assets/m.pb"] = frozen_graph("Neg")
    command = ["prune", tmp_path / "sdk.aar", "-o", tmp_path / "out.aar", "--no-verify"]
    written(tmp_path / "sdk.aar", aar(files))
    tare(*command)
    files["classes.jar"] = zipped({"org/example/Resizer.class": (tmp_path / "Resizer.class").read_bytes()})
    written(tmp_path / "sdk.aar", aar(files))
    assert "org.example.Resizer builds a graph in code" in tare(*command, code=1).stderr
