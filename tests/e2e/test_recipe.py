"""`tare recipe` on real libraries and models. test_build.py runs what it writes."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

FACE = "face_detection_short_range.tflite"
# As upstream's interpreter lists them for this model.
FACE_OPS = {"ADD", "CONCATENATION", "CONV_2D", "DEPTHWISE_CONV_2D", "DEQUANTIZE", "MAX_POOL_2D", "PAD",
            "RELU", "RESHAPE"}  # fmt: skip


@pytest.fixture
def recipe(tare, tmp_path):
    """recipe(*arguments) writes one, and gives its files' text by path."""

    def write(*arguments):
        folder = tmp_path / "recipe"
        tare("recipe", *arguments, "-o", folder)
        return {
            str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()
        }

    return write


@pytest.fixture
def op_list(tmp_path):
    def write(text, runtime="tflite"):
        (tmp_path / "ops.txt").write_text(text)
        return ["--ops", tmp_path / "ops.txt", "--runtime", runtime]

    return write


def runtime_of(files):
    return json.loads(files["recipe.json"])["runtimes"][0]


def test_tflite_keeps_the_librarys_version_abis_api_and_accelerators(recipe, corpus, tool):
    files = recipe(corpus("tflite-2.16.1.aar"), "--model", corpus(FACE))
    runtime = runtime_of(files)
    assert (runtime["version"], runtime["version_is_assumed"]) == ("2.16.1", False)
    assert sorted(runtime["abis"]) == ["arm64-v8a", "armeabi-v7a", "x86", "x86_64"]
    assert set(re.findall(r"BuiltinOperator_(\w+)", files["tflite/selected_ops.cc"])) == FACE_OPS
    for flag in ("XNNPACK=ON", "NNAPI=ON", "GPU=OFF", "TARE_TYPES=Float16;Float32;Int32", "-Os -flto"):
        assert flag in files["tflite/build.sh"]

    library = corpus("tflite-2.16.1.aar", "jni/arm64-v8a/libtensorflowlite_jni.so")
    symbols = subprocess.check_output([tool("llvm-nm-19", "nm"), "-D", "--defined-only", library], text=True)
    listed = re.findall(r"^    (\w+);", files["tflite/libtensorflowlite_jni.so.lds"], re.MULTILINE)
    assert set(listed) == set(re.findall(r" T (\w+)", symbols))


def test_a_dropped_accelerator_takes_its_exports_along(recipe, corpus):
    files = recipe(
        corpus("tflite-2.14.0.aar"), "--model", corpus(FACE), "--abi", "x86_64", "--drop", "xnnpack"
    )
    assert "XNNPACK=OFF" in files["tflite/build.sh"]
    assert "xnnpack" not in files["tflite/libtensorflowlite_jni.so.lds"].lower()


@pytest.mark.parametrize(
    ("min_sdk", "packing"),
    [(22, "none"), (23, "android"), (28, "android+relr,--use-android-relr-tags"), (30, "android+relr")],
)
def test_relocation_packing_follows_the_min_sdk(recipe, op_list, min_sdk, packing):
    script = recipe(*op_list("ADD"), "--min-sdk", min_sdk)["tflite/build.sh"]
    assert re.findall(r"--pack-dyn-relocs=([^\s']+)", script) == [packing]


@pytest.mark.parametrize(
    ("lever", "flag"),
    [("ops", "SELECT_OPS=ON"), ("dtypes", "Float32"), ("components", "-fno-exceptions"), ("os", "-Oz"),
     ("lto", "-flto"), ("gc", ",--gc-sections"), ("icf", "--icf"), ("packing", "relocs=android"),
     ("unwind", "-fno-unwind-tables")],
)  # fmt: skip
def test_each_lever_turns_off(recipe, corpus, lever, flag):
    arguments = [corpus(FACE), "--profile", "smallest", "--min-sdk", "23"]
    assert flag in recipe(*arguments)["tflite/build.sh"]
    assert flag not in recipe(*arguments, "--without", lever)["tflite/build.sh"]


def test_custom_ops_get_upstreams_symbol_or_none(recipe, op_list):
    files = recipe(*op_list("custom:TFLite_Detection_PostProcess, custom:Mine"))
    assert "Register_DETECTION_POSTPROCESS()" in files["tflite/selected_ops.cc"]
    assert "Mine" not in files["tflite/selected_ops.cc"]
    assert "custom:Mine is not one of" in files["README.md"]


def test_an_op_newer_than_the_usual_assumption_raises_it(recipe, op_list):
    assert runtime_of(recipe(*op_list("ADD")))["version"] == "2.16.1"
    assert runtime_of(recipe(*op_list("STABLEHLO_SCATTER")))["version"] == "2.21.0"


def test_onnxruntime_is_reduced_for_onnx_and_minimal_for_ort(recipe, corpus):
    files = recipe(
        corpus("onnxruntime-1.29.0.aar"), "--model", corpus("silero_vad_v5.onnx"), "--abi", "arm64-v8a"
    )
    script = files["onnxruntime/build.sh"]
    assert runtime_of(files)["version"] == "1.29.0"
    assert "FusedConv" in files["onnxruntime/required_operators.config"]
    assert "--minimal_build" not in script
    for flag in ("--use_nnapi", "--use_xnnpack", "--use_webgpu", "--disable_ml_ops", "min_sdk=24"):
        assert flag in script

    model = corpus("test_types_float.ort")
    assert "--minimal_build extended\n" in recipe(model)["onnxruntime/build.sh"]
    script = recipe(model, "--drop", "xnnpack,nnapi", "--profile", "smallest")["onnxruntime/build.sh"]
    assert "--minimal_build\n  --disable_exceptions" in script


def test_ml_ops_are_not_disabled_when_one_is_needed(recipe, op_list):
    assert (
        "--disable_ml_ops"
        not in recipe(*op_list("ai.onnx.ml;1;Scaler", "onnxruntime"))["onnxruntime/build.sh"]
    )


def test_onnxruntimes_script_hands_the_recipe_to_build_py(tare, recipe, op_list, tmp_path, monkeypatch):
    recipe(*op_list("ai.onnx;14;Add", "onnxruntime"), "--abi", "x86_64", "--min-sdk", "26")
    for path, text in {
        "VERSION_NUMBER": "1.21.0",
        "cmake/CMakeLists.txt": "",
        "tools/ci_build/reduce_op_kernels.py": "op_reduction.generated",
        "tools/ci_build/build_args.py": '"--no_telemetry"',
        "flatbuffers.py": "",
    }.items():
        (tmp_path / "source" / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "source" / path).write_text(text)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "source"))
    arguments = [
        "--source",
        tmp_path / "source",
        "--ndk",
        Path(__file__).parent / "stand_in/ndk",
        "--dry-run",
    ]
    command = tare.json("build", tmp_path / "recipe", *arguments)["commands"][0]
    for words in (
        "--android_abi x86_64 --android_api 26",
        "--use_nnapi",
        "--include_ops_by_config",
        "--no_telemetry",
    ):
        assert words in command
    assert "--allow_running_as_root" not in command  # this checkout does not know it


def test_refuses_what_could_break_the_app(tare, corpus, op_list, tmp_path):
    def refusal(*arguments):
        message = tare("recipe", *arguments, "-o", tmp_path / "recipe", code=1).stderr
        assert not (tmp_path / "recipe").exists()
        return message

    assert "ops to keep are unknown" in refusal(corpus("tflite-2.14.0.aar"), "--abi", "x86_64")
    assert "has a kernel for" in refusal(*op_list("CONCAT_EMBEDDINGS"))
    runtime = [corpus("onnxruntime-1.29.0.aar"), "--abi", "x86_64", "--model", corpus("silero_vad_v5.onnx")]
    assert "libonnxruntime4j_jni.so does not load" in refusal(*runtime, "--drop", "nnapi")
    assert "does not load" in refusal(*runtime, "--drop", "nnapi", "--runtime-version", "1.21.0")


@pytest.mark.parametrize("model", [FACE, "silero_vad_v5.onnx"])
def test_every_script_is_sound_shell_whatever_the_models_name(recipe, corpus, tool, tmp_path, model):
    named = tmp_path / "it's `a` $(model)\n```"
    shutil.copy(corpus(model), named)
    files = recipe(named)
    blocks = re.findall(r"^```sh\n(.*?)^```", files["README.md"], re.MULTILINE | re.DOTALL)
    assert len(blocks) >= 6
    assert not any("\\\n\n" in block for block in blocks)
    assert not any("{{" in text for text in files.values())
    subprocess.run(["bash", "-n"], input="\n".join(blocks), text=True, check=True)
    subprocess.run([tool("shellcheck"), *(tmp_path / "recipe").glob("*/build.sh")], check=True)


def test_a_host_library_converts_the_model_or_lists_its_optimised_graphs(offline_tare, corpus, tmp_path):
    model = corpus("silero_vad_v5.onnx")
    arguments = ["recipe", model, "--host-library", corpus("onnxruntime-1.29.0-linux.so"), "-o", tmp_path]
    runtime = offline_tare.json(*arguments, "--drop", "xnnpack,nnapi")["runtimes"][0]
    converted = (tmp_path / "models" / "silero_vad_v5.ort").read_bytes()
    assert converted[4:8] == b"ORTM"
    assert runtime["converted_models"] == [
        {"path": "silero_vad_v5.ort", "bytes": len(converted), "original_bytes": model.stat().st_size}
    ]
    assert "--minimal_build" in (tmp_path / "onnxruntime" / "build.sh").read_text()
    assert {"domain": "com.microsoft", "name": "FusedConv"} in runtime["ops"]

    runtime = offline_tare.json(*arguments, "--without", "components")["runtimes"][0]
    assert not (tmp_path / "models").exists()
    assert any(note.startswith("The models stay .onnx") for note in runtime["notes"])
    assert {"Reshape", "Split", "FusedConv"} <= {op["name"] for op in runtime["ops"]}


def test_an_apps_manifest_wins_over_a_higher_min_sdk_but_an_aars_does_not(recipe, corpus):
    app = runtime_of(recipe(corpus("appium-settings-8.0.10.apk"), "--model", corpus(FACE), "--min-sdk", "34"))
    assert app["min_sdk"] < 34
    assert any("lower than --min-sdk" in note for note in app["notes"])
    library = [corpus("tflite-2.14.0.aar"), "--abi", "x86_64", "--model", corpus(FACE)]
    assert runtime_of(recipe(*library, "--min-sdk", "34"))["min_sdk"] == 34


def test_another_version_keeps_imported_symbols_and_predicts_nothing(recipe, corpus):
    arguments = [corpus("sherpa-onnx-1.10.35.aar"), "--abi", "arm64-v8a", "--runtime-version", "1.21.0"]
    arguments += ["--model", corpus("silero_vad_v5.onnx"), "--all-models"]
    files = recipe(*arguments)
    (original,) = runtime_of(files)["originals"]
    assert "OrtGetApiBase" in original["exports"]
    assert original["expected"] is None
    assert "is linked against the old version" in files["README.md"]
    assert 'implementation("com.microsoft.onnxruntime:onnxruntime-android:1.21.0")' in files["README.md"]
    assert "abiFilters" not in files["README.md"]


def test_a_model_alone_gets_what_upstreams_release_has(recipe, corpus):
    runtime = runtime_of(recipe(corpus("silero_vad_v5.onnx"), "--runtime-version", "1.29.0"))
    assert {"telemetry", "webgpu"} <= set(runtime["features"])
    assert (runtime["min_sdk"], len(runtime["abis"])) == (24, 4)
    assert (
        "does not load without NNAPI" in recipe(corpus("silero_vad_v5.onnx"), "--drop", "nnapi")["README.md"]
    )


def test_says_which_runtime_a_model_or_a_version_is_for(tare, recipe, corpus, tmp_path):
    onnx = corpus("silero_vad_v5.onnx")
    library = [corpus("tflite-2.14.0.aar"), "--abi", "x86_64", "--model", onnx]
    assert "is a model for onnxruntime" in tare("recipe", *library, "-o", tmp_path / "no", code=1).stderr
    assert "is left out" in " ".join(runtime_of(recipe(*library, "--model", corpus(FACE)))["notes"])
    both = [onnx, corpus(FACE), "--runtime-version", "2.16.1"]
    assert "two runtimes" in tare("recipe", *both, "-o", tmp_path / "no", code=1).stderr


def test_the_version_must_load_the_model(tare, recipe, corpus, tmp_path):
    model = bytearray(corpus("silero_vad_v5.onnx").read_bytes())
    assert model[0] == 0x08  # the tag of ir_version
    model[1] = 11  # ONNX 1.18's, which came out after ONNX Runtime 1.21
    (tmp_path / "new.onnx").write_bytes(model)
    assert runtime_of(recipe(tmp_path / "new.onnx"))["version"] > "1.21.0"
    arguments = [tmp_path / "new.onnx", "--runtime-version", "1.21.0", "-o", tmp_path / "no"]
    assert "cannot load" in tare("recipe", *arguments, code=1).stderr


@pytest.mark.parametrize(
    ("runtime", "op", "version"), [("tflite", "ADD", "2.5"), ("onnxruntime", "Add", "1.11")]
)
def test_the_oldest_version_needs_no_third_number(recipe, op_list, runtime, op, version):
    assert (
        runtime_of(recipe(*op_list(op, runtime), "--runtime-version", version))["version"] == f"{version}.0"
    )


@pytest.mark.parametrize(
    ("runtime", "op"), [("tflite", "ADD"), ("flex", "Add"), ("executorch", "aten::add.out")]
)
def test_the_next_command_names_the_folder_that_the_readme_clones_into(tare, op_list, tmp_path, runtime, op):
    command = tare("recipe", *op_list(op, runtime), "-o", "recipe", cwd=tmp_path).stdout.splitlines()[-1]
    (folder,) = re.findall(r"^git clone .* (\S+)$", (tmp_path / "recipe/README.md").read_text(), re.MULTILINE)
    assert command.split() == ["tare", "build", "recipe", "--source", folder, "-o", "slim"]
