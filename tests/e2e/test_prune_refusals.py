"""Each reason for which `tare prune` writes nothing, beside a control for which it writes."""

import json
import os
import struct
import subprocess
import zipfile

import pytest
from conftest import Tare
from packing import apk
from tensorflow_files import fake_program
from test_elf import link, needed  # noqa: F401
from test_prune import AAR, FACE, elf, tflite_of
from test_verify import ABS, mock, np, onnx, onnx_model, tflite_model  # noqa: F401

TFLITE = "lib/x86_64/libtensorflowlite_jni.so"
ORT = "lib/x86_64/libonnxruntime.so"
# MediaPipe registers one of its ops, so the stock library cannot run it.
WITH_CUSTOM_OP = "selfie_segmentation.tflite"


class Prune:
    def __init__(self, tare, folder):
        self.tare = tare
        self.folder = folder

    def run(self, source, arguments, code, options):
        if isinstance(source, dict):
            (self.folder / "app.apk").write_bytes(apk(source))
            source = self.folder / "app.apk"
        output = self.folder / f"out{source.suffix}"
        output.unlink(missing_ok=True)
        result = self.tare(
            "prune", source, *arguments, "-o", output, "--format", "json", code=code, **options
        )
        assert output.exists() == (code == 0)
        return json.loads(result.stdout)

    def refusal(self, source, *arguments, **options):
        """`source` is a file, or the members of an APK."""
        return "\n".join(self.run(source, arguments, 1, options)["refusals"])

    def libraries(self, source, *arguments, **options):
        libraries = self.run(source, arguments, 0, options)["libraries"]
        assert all(library["changed"] for library in libraries)
        return libraries


@pytest.fixture
def prune(offline_tare, tmp_path):
    return Prune(offline_tare, tmp_path)


@pytest.fixture
def tiny(link, tmp_path):  # noqa: F811
    """tiny(flags...) is a copy of the tiny runtime, which a test may change."""

    def copy(*flags, abi="x86_64", **options):
        (tmp_path / "libtiny.so").write_bytes(link(abi, *flags, **options).read_bytes())
        return tmp_path / "libtiny.so"

    return copy


@pytest.fixture
def ops(needed):  # noqa: F811
    return ["--ops", needed]


@pytest.fixture
def ort(corpus):
    return corpus("sherpa-onnx-1.10.35.aar", "jni/x86_64/libonnxruntime.so")


@pytest.fixture
def small_model(tmp_path):
    return tflite_model(tmp_path / "abs.tflite", {"main": ABS})


def patch(path, offset, layout, *values):
    content = bytearray(path.read_bytes())
    struct.pack_into(layout, content, offset, *values)
    path.write_bytes(content)
    return path


def test_with_no_emulator_the_ways_on_are_named_and_work(tare, corpus, small_model, tmp_path):
    prune = Prune(tare, tmp_path)
    arguments, no_qemu = [corpus(AAR), "--model", small_model], {"env": {"PATH": str(tmp_path)}}
    refusal = prune.refusal(*arguments, "--abi", "x86_64", "--abi", "arm64-v8a", **no_qemu)
    assert "install qemu-user and libc6-arm64-cross" in refusal
    assert "with --abi x86_64; or pass --no-verify" in refusal
    assert "--shape" not in refusal
    (library,) = prune.libraries(*arguments, "--abi", "x86_64", **no_qemu)
    assert library["verified_models"] == [str(small_model)]
    (library,) = prune.libraries(*arguments, "--abi", "arm64-v8a", "--no-verify", **no_qemu)
    assert library["verified_models"] == []


def test_an_op_list_needs_the_emulator_too(tare, tiny, ops, tmp_path):
    prune, no_qemu = Prune(tare, tmp_path), {"env": {"PATH": str(tmp_path)}}
    assert "install qemu-user" in prune.refusal(tiny(abi="arm64-v8a"), *ops, **no_qemu)
    assert prune.libraries(tiny(), *ops, **no_qemu)[0]["looked_up_ops"] == 0


def test_a_model_that_takes_no_guessed_input_needs_a_shape(prune, ort, tmp_path):
    graph = "(float[b, n] x) => (float[7, 1] y) <int64[2] s = {7, 1}> { y = Reshape(x, s) }"
    model = onnx_model(tmp_path / "m.onnx", graph)
    refusal = prune.refusal(ort, "--model", model)
    assert "its inputs were x float32" in refusal
    assert "to go on, give inputs that the model takes, with --shape" in refusal
    assert prune.libraries(ort, "--model", model, "--shape", "x=1,7")[0]["verified_models"] == [str(model)]


@pytest.mark.parametrize("folder", ["assets", "assets/mlkit_selfie"])
def test_only_the_apps_own_models_must_run(prune, corpus, small_model, folder):
    files = {TFLITE: tflite_of(corpus).read_bytes(), "assets/abs.tflite": small_model.read_bytes()}
    files[f"{folder}/selfie.tflite"] = corpus(WITH_CUSTOM_OP).read_bytes()
    if folder == "assets":
        refusal = prune.refusal(files)
        assert "cannot be verified: assets/selfie.tflite" in refusal
        assert refusal.endswith("to go on, pass --no-verify, and test the result on a device")
    else:
        (library,) = prune.libraries(files)
        assert library["verified_models"] == ["assets/abs.tflite"]
        assert "Convolution2DTransposeBias" in library["not_run"][0]


def test_a_model_of_another_library_is_not_run(prune, corpus, small_model):
    files = {TFLITE: tflite_of(corpus).read_bytes(), "assets/abs.tflite": small_model.read_bytes()}
    own, foreign = b"TfLiteTensorGetShapeKnownStep", b"Java_com_example_Scanner_scan"
    files["lib/x86_64/libbarhopper_v3.so"] = files[TFLITE].replace(own, foreign)
    files["assets/mlkit_barcode_models/selfie.tflite"] = corpus(WITH_CUSTOM_OP).read_bytes()
    (library,) = prune.libraries(files)
    assert (library["verified_models"], library["not_run"]) == (["assets/abs.tflite"], [])


@pytest.mark.parametrize("location", ["net.onnx.data", "weights/w.bin"])
def test_external_weights_in_a_package_are_run(prune, ort, tmp_path, location):
    model = onnx.load(onnx_model(tmp_path / "net.onnx", "(float[512] x) => (float[512] y) { y = Add(x, w) }"))
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.arange(512, dtype=np.float32), "w"))
    (tmp_path / location).parent.mkdir(exist_ok=True)
    onnx.save(model, tmp_path / "net.onnx", save_as_external_data=True, location=location)
    files = {ORT: ort.read_bytes(), "assets/net.onnx": (tmp_path / "net.onnx").read_bytes()}
    assert f"its weights are in {location}, which is not beside it" in prune.refusal(files)
    files[f"assets/{location}"] = (tmp_path / location).read_bytes()
    assert prune.libraries(files)[0]["verified_models"] == ["assets/net.onnx"]
    assert prune.tare.json("verify", tmp_path / "app.apk", tmp_path / "out.apk", "--runs", 0)["passed"]


def test_with_an_op_list_tflite_is_asked_for_every_op(prune, corpus, tmp_path):
    (tmp_path / "ops.txt").write_text("ADD, CONV_2D, custom:TFLite_Detection_PostProcess")
    (library,) = prune.libraries(tflite_of(corpus), "--ops", tmp_path / "ops.txt")
    assert library["looked_up_ops"] == len(library["pruned"]["kept_ops"] + library["pruned"]["removed_ops"])
    assert library["not_run"] == ["there is no model to run, only a list of ops"]


def test_with_an_op_list_onnx_runtime_is_asked_for_its_ops(prune, ort, tmp_path):
    (tmp_path / "ops.config").write_text("ai.onnx;17;Add,Conv,Gather,MatMul,Relu,Softmax\n")
    assert prune.libraries(ort, "--ops", tmp_path / "ops.config")[0]["looked_up_ops"] > 150


def test_a_library_that_no_longer_loads(prune, tiny, ops):
    library = tiny("-DSELF_CHECKING", "-Wl,--no-rosegment")
    assert "verification failed: the pruned library crashed while loading" in prune.refusal(
        library, *ops, "--no-shrink"
    )
    prune.libraries(library, *ops, "--no-verify")


def test_a_model_that_crashes_only_the_pruned_library(prune, corpus, tool, small_model, tmp_path):
    script = f'case "$*" in */pruned/*) kill -ILL $$;; esac; exec {tool("qemu-x86_64")} "$@"'
    fake_program(tmp_path / "bin", "qemu-x86_64", script)
    arguments = [tflite_of(corpus), "--model", small_model, "--old-cpu"]
    path = {"PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}"}
    assert "on the slim side" in prune.refusal(*arguments, env=os.environ | path)
    prune.libraries(*arguments)


def test_a_temporary_folder_from_which_nothing_runs(tare, tool, corpus, small_model, tmp_path):
    unshare = [tool("unshare"), "--net", "--mount", *(["--map-root-user"] if os.geteuid() else [])]
    (tmp_path / "tmp").mkdir()
    if subprocess.call([*unshare, "mount", "-t", "tmpfs", "none", tmp_path / "tmp"]) != 0:
        pytest.skip("this user cannot mount a file system")

    def run(option, code):
        script = f'mount -t tmpfs -o {option} none "$0" && TMPDIR="$0" "$@"'
        mounted = Tare(tare.program, [*unshare, "sh", "-c", script, tmp_path / "tmp"])
        return mounted(
            "prune", tflite_of(corpus), "--model", small_model, "-o", tmp_path / "out.so", code=code
        )

    assert "(noexec); name another with TMPDIR" in run("noexec", 2).stderr
    assert not (tmp_path / "out.so").exists()
    run("exec", 0)


@pytest.mark.parametrize(
    ("flags", "options", "words"),
    [
        ([], {"strip": "--strip-sections"}, "no section headers"),
        (["-DSLOW"], {}, "some of the code that registers its kernels could not be read"),
        (["-DEARLY"], {"abi": "arm64-v8a"}, "in a loop or inlined"),
        (["-DTANGLED"], {}, "its registering code was not understood"),
        (["-DTEXT_RELOCATION", "-Wl,-z,notext"], {}, "text relocations"),
    ],
)
def test_a_library_that_cannot_be_rewritten(prune, tiny, flags, options, words, tmp_path):
    (tmp_path / "add.txt").write_text("ADD")
    arguments = ["--ops", tmp_path / "add.txt", "--no-verify"]
    assert words in prune.refusal(tiny(*flags, **options), *arguments)
    prune.libraries(tiny(abi=options.get("abi", "x86_64")), *arguments)


def test_a_library_with_damaged_or_unusual_tables(prune, tiny, ops):
    library = tiny()
    library.write_bytes(library.read_bytes()[:-100])
    assert "section headers" in prune.refusal(library, *ops)

    index = elf(tiny()).get_section_by_name(".eh_frame_hdr")["sh_offset"]
    # Once the code moves, the index is written anew.
    in_place = [*ops, "--no-shrink"]
    assert "unusual encoding" in prune.refusal(patch(tiny(), index + 3, "B", 0x1B), *in_place)
    assert "unwind index is damaged" in prune.refusal(patch(tiny(), index + 8, "<I", 1 << 20), *in_place)
    section_of_names = 62
    assert "headers" in prune.refusal(patch(tiny(), section_of_names, "<H", 0), *ops)


def test_relocations_that_cannot_be_rewritten(prune, ort, tmp_path):
    """Some linkers count the PLT's relocations into the main table, which then cannot shrink."""
    file, library = elf(ort), tmp_path / "libonnxruntime.so"
    main, plt, dynamic = map(file.get_section_by_name, (".rela.dyn", ".rela.plt", ".dynamic"))
    assert main["sh_offset"] + main["sh_size"] == plt["sh_offset"]
    index = [tag["d_tag"] for tag in dynamic.iter_tags()].index("DT_RELASZ")
    library.write_bytes(ort.read_bytes())
    patch(library, dynamic["sh_offset"] + 16 * index + 8, "<Q", main["sh_size"] + plt["sh_size"])
    model = onnx_model(tmp_path / "m.onnx", "(float[4] x) => (float[4] y) { y = Abs(x) }")
    assert "cannot be rewritten in place" in prune.refusal(library, "--model", model)


def test_a_library_whose_kernels_cannot_be_read(prune, mock, small_model):  # noqa: F811
    assert "its kernels could not be read" in prune.refusal(mock("libmock.so"), "--model", small_model)


def test_a_runtime_that_is_left_alone_is_a_refusal_if_it_is_the_only_one(prune, corpus, tiny, ops):
    assert "there is no model for it" in prune.refusal(corpus("executorch-1.6.0.whl"))
    library = {"lib/x86_64/libtiny.so": tiny().read_bytes()}
    assert "in an archive within the archive" in prune.refusal({"assets/plugin.apk": apk(library)}, *ops)
    larger = {"lib/x86_64/libtiny.so": tiny("-DFOREIGN").read_bytes()}
    assert "the runtime is only a part of it" in prune.refusal(larger, *ops)
    prune.libraries(larger, *ops, "--library", "libtiny.so")
    prune.libraries(library, *ops)
    with zipfile.ZipFile(prune.folder / "out.apk") as pruned:
        assert pruned.read("lib/x86_64/libtiny.so") != library["lib/x86_64/libtiny.so"]


def test_a_package_that_cannot_be_signed(prune, tiny, ops, tmp_path):
    fake_program(tmp_path / "bin", "apksigner", "echo 'no such key' >&2; exit 1")
    environment = os.environ | {
        "PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}",
        "TARE_KEYSTORE_PASSWORD": "x",
    }
    (tmp_path / "keys").write_text("keys")
    files = {"lib/x86_64/libtiny.so": tiny().read_bytes()}
    assert "no such key" in prune.refusal(files, *ops, "--keystore", tmp_path / "keys", env=environment)


def test_bad_usage(tare, corpus, tiny, ops, small_model, tmp_path):
    output = ["-o", tmp_path / "out.so"]
    (tmp_path / "libs").mkdir()
    (tmp_path / "libs" / "libtiny.so").write_bytes(tiny().read_bytes())
    environment = os.environ | {"TARE_KEYSTORE_PASSWORD": "x"}
    for arguments, words in (
        ([tiny(), *ops, "-o", corpus(FACE).parent], "a folder"),
        ([tiny(), *ops, *output, "--keystore", small_model], "a library takes no signature"),
        ([small_model, *output], "a model; tare prune takes a library"),
        ([tmp_path / "libs", *output], "a directory; tare prune takes a library"),
        ([tiny(), *ops, *output, "--device", "--no-verify"], "does not go with --no-verify"),
        ([tiny(), *ops, *output, "--timeout", 0], "--timeout"),
        ([tflite_of(corpus), "--model", small_model, *output, "--shape", "z=1"], "no model has an input z"),
    ):
        assert words in tare("prune", *arguments, env=environment, code=2).stderr
    assert not (tmp_path / "out.so").exists()
