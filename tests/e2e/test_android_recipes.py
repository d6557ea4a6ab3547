"""What upstream's trackers report against builds for Android, each on a stand-in with the same trait.

bench/rebuild builds the real sources.
"""

import ctypes
import json
import os
import re
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile
from packing import apk
from runnable_models import flex_model
from test_build import ADD, HOST_ABI, LIBRARY, STAND_IN, TANH, Bench, outcomes
from test_nd4j import layer, write_network
from test_verify import FACE

NDK = STAND_IN / "ndk"
SILERO = "silero_vad_v5.onnx"


@pytest.fixture
def bench(tare, tool, tmp_path):
    tool("cmake"), tool("ninja"), tool("clang-19", "clang")
    return Bench(tare, tmp_path)


def write_recipe(bench, *options, api="c"):
    """Unlike Bench's own, it keeps XNNPACK."""
    (bench.folder / "ops.txt").write_text("ADD")
    options = [
        "--ops",
        bench.folder / "ops.txt",
        "--runtime",
        "tflite",
        "--api",
        api,
        "--drop",
        "nnapi",
        *options,
    ]
    return bench.tare.json("recipe", *options, "-o", bench.recipe)["runtimes"][0]


def test_xnnpack_builds_for_32_bit_arm_with_lto(bench):
    assert "lto" in write_recipe(bench, "--abi", "armeabi-v7a")["levers"]
    assert outcomes(bench.build("--ndk", NDK))["accelerators"] == "passed"


def test_an_accelerator_that_the_build_loses_fails_its_check(bench):
    write_recipe(bench, "--abi", "arm64-v8a")
    report = bench.build("--ndk", NDK, "--", "-DTFLITE_ENABLE_XNNPACK=OFF", code=1)
    assert outcomes(report)["accelerators"] == "failed"


def test_the_gpu_delegate_gets_the_sources_that_only_bazel_lists(bench, tool):
    clang = [tool("clang-19", "clang"), "--target=aarch64-linux-android21", "-nostdlib", "-fuse-ld=lld"]
    stubs = bench.folder / "stubs"
    stubs.mkdir()
    subprocess.run([*clang, "-shared", "-xc", os.devnull, "-o", stubs / "libandroid.so"], check=True)
    (stubs / "builtins.c").write_text("int __isOSVersionAtLeast(void) { return 1; }")
    subprocess.run([*clang[:2], "-fPIC", "-c", stubs / "builtins.c", "-o", stubs / "builtins.o"], check=True)

    write_recipe(bench, "--abi", "arm64-v8a")
    libraries = f"-DCMAKE_CXX_STANDARD_LIBRARIES=-L{stubs} {stubs}/builtins.o"
    bench.build("--ndk", NDK, "--", "-DTFLITE_ENABLE_GPU=ON", libraries)
    with (bench.output / "arm64-v8a" / LIBRARY).open("rb") as file:
        elf = ELFFile(file)
        symbols = elf.get_section_by_name(".dynsym")
        assert symbols.get_symbol_by_name("TfLiteGpuDelegateV2Create")
        assert symbols.get_symbol_by_name("AHardwareBuffer_acquire")[0]["st_info"]["bind"] == "STB_WEAK"
        assert "libandroid.so" in [
            Path(tag.needed).name for tag in elf.get_section_by_name(".dynamic").iter_tags("DT_NEEDED")
        ]


def test_a_dependency_whose_archive_has_changed_is_fetched_by_its_commit(tare, corpus, tool, tmp_path):
    git = [tool("git"), "-C", tmp_path / "eigen.git", "-c", "user.name=a", "-c", "user.email=a@example.org"]
    (tmp_path / "eigen.git").mkdir()
    (tmp_path / "eigen.git/CMakeLists.txt").write_text('message("Eigen is here")')
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Eigen"]):
        subprocess.run([*git, *command], check=True)
    commit = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    archive, stale = tmp_path / f"eigen/-/archive/{commit}/eigen.zip", "0" * 40
    archive.parent.mkdir(parents=True)
    subprocess.run([*git, "archive", "-o", archive, "HEAD"], check=True)

    source = tmp_path / "cmake"
    source.mkdir()
    (source / "deps.txt").write_text(f"# name;url;hash\neigen;file://{archive};{stale}\n")
    (source / "a.cc").touch()
    (source / "CMakeLists.txt").write_text(f"""cmake_minimum_required(VERSION 3.19)
        project(onnxruntime CXX)
        include(FetchContent)
        FetchContent_Declare(eigen URL file://{archive} URL_HASH SHA1={stale})
        FetchContent_MakeAvailable(eigen)
        add_library(onnxruntime SHARED a.cc)""")
    tare("recipe", corpus(SILERO), "-o", tmp_path / "recipe")
    configure = [tool("cmake"), "-G", "Ninja", "-S", source, "-DTARE_PRECOMPILE=OFF", "-B"]
    assert subprocess.run([*configure, tmp_path / "stock"], capture_output=True, check=False).returncode != 0
    joined = f"-DCMAKE_PROJECT_onnxruntime_INCLUDE={tmp_path}/recipe/onnxruntime/slim.cmake"
    result = subprocess.run(
        [*configure, tmp_path / "slim", joined], capture_output=True, text=True, check=True
    )
    assert "Eigen is here" in result.stderr


def test_a_provider_with_no_kernels_is_not_silently_lost(tare, corpus, tmp_path):
    original = corpus("onnxruntime-1.29.0.aar", "jni/arm64-v8a/libonnxruntime.so")
    tare("recipe", original, "--model", corpus(SILERO), "-o", tmp_path / "recipe")
    content = original.read_bytes().replace(b"core/providers/xnnpack/nn/", b"core/providers/qnn/builde/", 1)
    assert b"/qnn/builde/" in content
    (tmp_path / original.name).write_bytes(content)
    result = tare(
        "recipe", tmp_path / original.name, "--model", corpus(SILERO), "-o", tmp_path / "other", code=1
    )
    assert "the qnn provider" in result.stderr


@pytest.fixture
def flex_script(tare, tmp_path):
    (tmp_path / "m.tflite").write_bytes(flex_model("Neg"))
    tare("recipe", tmp_path / "m.tflite", "--abi", "arm64-v8a", "-o", tmp_path / "recipe")
    return tmp_path / "recipe/flex/build.sh"


def rehearse_bazel(script, folder, release):
    """On a machine with no Clang, for a checkout that takes NDK r25."""
    files = {
        "source/tensorflow/core/framework/registration/registration.h": '#include "ops_to_register.h"\n',
        "source/tensorflow/core/framework/op_kernel.h": "",
        "source/configure.py": "_SUPPORTED_ANDROID_NDK_VERSIONS = [\n    21, 25\n]\n",
        "ndk/source.properties": f"Pkg.Revision = {release}.1.0\n",
        "sdk/platforms/a": "",
        "sdk/build-tools/a": "",
        "bin/bazel": "",
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    (folder / "bin/bazel").chmod(0o755)
    for name in ("bash", "cat", "dirname", "getconf", "grep", "paste", "python3", "sed", "tr", "uname"):
        if not (folder / "bin" / name).exists():
            (folder / "bin" / name).symlink_to(shutil.which(name))
    command = [script, "--dry-run", "--source", folder / "source", "--ndk", folder / "ndk"]
    environment = {"PATH": str(folder / "bin"), "HOME": str(folder), "ANDROID_HOME": str(folder / "sdk")}
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


def test_tensorflow_is_configured_without_clang_and_with_an_ndk_that_it_takes(flex_script, tmp_path):
    assert "TF_NEED_CLANG=0 ./configure" in rehearse_bazel(flex_script, tmp_path, 25).stdout
    refused = rehearse_bazel(flex_script, tmp_path, 27)
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "r21, r25 (this is r27" in refused.stderr


@pytest.mark.parametrize("runtime", ["flex", "nd4j"])
def test_gnu_ld_ends_relro_on_a_16_kb_page(tare, tool, flex_script, tmp_path, runtime):
    script = flex_script
    if runtime == "nd4j":
        tare("recipe", write_network(tmp_path / "m.zip", layer("DenseLayer")), "-o", tmp_path / "other")
        script = tmp_path / "other/nd4j/build.sh"
    (flag,) = set(re.findall(r"-Wl,-z,max-page-size[^\s'\"]*", script.read_text()))
    (tmp_path / "a.c").write_text("int variable = 1; int* const table[] = {&variable};")
    compiler = [tool("x86_64-linux-gnu-gcc"), "-fuse-ld=bfd", "-fPIC", "-shared", "-Wl,-z,relro", flag]
    subprocess.run([*compiler, tmp_path / "a.c", "-o", tmp_path / "a.so"], check=True)
    with (tmp_path / "a.so").open("rb") as file:
        (relro,) = ELFFile(file).iter_segments("PT_GNU_RELRO")
    assert (relro["p_vaddr"] + relro["p_memsz"]) % 16384 == 0


@pytest.mark.parametrize(("type_name", "tag"), [("INT4", "v2.19.0"), ("UINT4", "v2.21.0")])
def test_a_2_21_that_calls_itself_2_19_gets_its_own_tag(bench, type_name, tag):
    api = bench.source / "tensorflow/lite/core/c/c_api.cc"
    bench.edit(api, '"2.14.1"', '"2.19.0"')
    bench.edit(api, '"a type"', f'"{type_name}"')
    bench.write_recipe("ADD", "--abi", "arm64-v8a")
    bench.build("--ndk", NDK)
    bench.write_recipe("ADD", bench.output)
    assert f"--branch {tag} " in (bench.recipe / "README.md").read_text()


def namespace_of(aar):
    with zipfile.ZipFile(aar) as archive:
        return re.search(rb'package="(.*?)"', archive.read("AndroidManifest.xml"))[1]


def test_the_gradle_lines_pass_the_plugins_check_of_namespaces(tare, corpus, tmp_path):
    def readme(name, *inputs):
        tare("recipe", *inputs, "--model", corpus(FACE), "-o", tmp_path / name)
        return (tmp_path / name / "README.md").read_text()

    assert namespace_of(corpus("tflite-2.14.0.aar")) == namespace_of(corpus("tflite-api-2.14.0.aar"))
    assert "android.uniquePackageNames=false" in readme("old", corpus("tflite-2.14.0.aar"), "--abi", "x86_64")
    assert namespace_of(corpus("tflite-2.16.1.aar")) != namespace_of(corpus("tflite-api-2.16.1.aar"))
    assumed = readme("assumed")
    assert "org.tensorflow:tensorflow-lite:2.16.1" in assumed
    assert "uniquePackageNames" not in assumed


@pytest.mark.parametrize(
    ("path", "text", "words"),
    [
        ("source.properties", "Pkg.Revision = 21.4.7075529", "NDK r23 or later (this is r21"),
        ("toolchains/llvm/prebuilt/windows-x86_64/a", "", "is for windows-x86_64"),
        ("meta/platforms.json", '{\n  "min": 16,\n  "max": 33\n}', "knows API 34"),
        ("build/cmake/android_note.s", "no such instruction", "cannot build a library for arm64-v8a"),
    ],
)
def test_a_wrong_ndk_is_refused_before_the_build_starts(bench, path, text, words):
    ndk = shutil.copytree(NDK, bench.folder / "ndk")
    (ndk / path).parent.mkdir(parents=True, exist_ok=True)
    (ndk / path).write_text(text)
    write_recipe(bench, "--abi", "arm64-v8a", "--min-sdk", "34")
    assert words in " ".join(bench.build("--ndk", ndk, code=1)["errors"])
    assert not (bench.folder / "trees").exists()


def test_a_compiler_for_another_cpu_is_refused_before_the_build_starts(bench):
    (bench.folder / "host.cmake").touch()
    write_recipe(bench, "--abi", "armeabi-v7a")
    report = bench.build("--toolchain", bench.folder / "host.cmake", code=1)
    assert "it builds for another CPU" in " ".join(report["errors"])
    assert not (bench.folder / "trees").exists()


def test_litert_is_built_from_its_own_repository(bench):
    lite = bench.source / "tensorflow/lite"
    bench.source = shutil.copytree(STAND_IN / "litert", bench.folder / "LiteRT")
    for path in filter(Path.is_file, lite.rglob("*")):
        moved = bench.source / "tflite" / path.relative_to(lite)
        moved.parent.mkdir(parents=True, exist_ok=True)
        moved.write_text(path.read_text().replace("tensorflow/lite/", "tflite/").replace("/../..", "/.."))
    bench.edit(bench.source / "tflite/CMakeLists.txt", "/lite/", "/tflite/")
    bench.edit(bench.source / "tflite/core/kernels/register.cc", "max_version = */ 5", "max_version = */ 6")
    write_recipe(bench, "--drop", "xnnpack", api="compiled-model")
    assert "github.com/google-ai-edge/LiteRT" in (bench.recipe / "README.md").read_text()
    assert outcomes(bench.build("--host"))["unused-ops"] == "passed"

    library = ctypes.CDLL(bench.output / HOST_ABI / "libLiteRt.so")
    lacks = [
        library.LiteRtCreateCompiledModel(op, reference) != 0 for op in (ADD, TANH) for reference in (0, 1)
    ]
    assert lacks == [False, False, True, True]
    assert not hasattr(library, "TfLiteVersion")


def test_the_real_litert_gets_that_recipe_and_keeps_its_exports(tare, corpus, tmp_path):
    library = shutil.copy(corpus("libLiteRt-2.3.0-linux.so"), tmp_path / "libLiteRt.so")
    options = ["--model", corpus(FACE), "--runtime-version", "2.3.0", "-o", tmp_path / "recipe"]
    (recipe,) = tare.json("recipe", library, *options)["runtimes"]
    assert (recipe["source_marker"], recipe["version"]) == ("litert/CMakeLists.txt", "2.3.0")
    with Path(library).open("rb") as file:
        exports = {
            each.name
            for each in ELFFile(file).get_section_by_name(".dynsym").iter_symbols()
            if each["st_value"]
        }
    assert set(recipe["originals"][0]["exports"]) == exports
    assert recipe["originals"][0]["expected"]


def test_a_larger_library_gets_a_resolver_and_flags_for_its_own_build(tare, corpus, tmp_path):
    name = "libtask_vision_jni.so"
    library = corpus("task-vision-0.4.4.aar", f"jni/arm64-v8a/{name}")
    members = {f"lib/arm64-v8a/{name}": library.read_bytes(), "assets/face.tflite": corpus(FACE).read_bytes()}
    (tmp_path / "app.apk").write_bytes(apk(members))
    recipe = tmp_path / "recipe"
    assert "tare build" not in tare("recipe", tmp_path / "app.apk", "-o", recipe).stdout
    assert [path.name for path in (recipe / "tflite").iterdir()] == ["selected_ops.cc"]
    assert "Register_DEPTHWISE_CONV_2D" in (recipe / "tflite/selected_ops.cc").read_text()
    readme = (recipe / "README.md").read_text()
    assert f"--library {name}" in readme
    assert "-Wl,--gc-sections" in readme
    refusal = tare("build", recipe, "--source", tmp_path, "-o", tmp_path / "slim", code=1)
    assert "for the build of a larger library" in refusal.stderr


@pytest.mark.parametrize(("aar", "model"), [("tflite-2.16.1.aar", FACE), ("onnxruntime-1.29.0.aar", SILERO)])
def test_the_audit_promises_what_its_recipe_states(tare, corpus, tmp_path, aar, model):
    inputs = [corpus(aar), "--abi", "arm64-v8a", "--model", corpus(model)]
    tare("recipe", *inputs, "-o", tmp_path / "recipe")
    (original,) = json.loads((tmp_path / "recipe/recipe.json").read_text())["runtimes"][0]["originals"]
    promised = [each["rebuild"] for each in tare.json("audit", *inputs)["libraries"] if each["runtime"]]
    assert [each["bytes_after"] for each in promised] == [original["expected"]["bytes_after"]]
