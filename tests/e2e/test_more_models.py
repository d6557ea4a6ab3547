"""An app that may run more models than tare finds is not cut down to those that it finds."""

import base64
import io
import json
import random
import shlex
import sqlite3
import subprocess
import tarfile
import wave
import zipfile
from pathlib import Path

import pytest
from packing import apk, zipped
from test_verify import ABS, NEG, onnx_model, tflite_model

FACE = "face_detection_short_range.tflite"
TFLITE = "lib/x86_64/libtensorflowlite_jni.so"
ORT = "lib/x86_64/libonnxruntime.so"
NOISE = random.Random(1).randbytes(60_000)


@pytest.fixture
def write_app(corpus, tmp_path):
    """write_app(members) is an APK of those and a real TensorFlow Lite, or of another `runtime`."""

    def write(members, runtime=TFLITE):
        source = "tflite-2.16.1.aar" if runtime == TFLITE else "onnxruntime-1.29.0.aar"
        library = corpus(source, runtime.replace("lib/", "jni/")).read_bytes()
        (tmp_path / "app.apk").write_bytes(apk({runtime: library} | members, zipfile.ZIP_STORED))
        return tmp_path / "app.apk"

    return write


@pytest.fixture
def neg(tmp_path):
    return tflite_model(tmp_path / "neg.tflite", {"run": NEG}).read_bytes()


@pytest.fixture
def absolute(tmp_path):
    return tflite_model(tmp_path / "abs.tflite", {"run": ABS})


@pytest.fixture
def native(llvm, tmp_path):
    def compile_library(source):
        (tmp_path / "sdk.c").write_text(source)
        flags = ["--target=x86_64-linux-android29", "-shared", "-fPIC", "-nostdlib", "-fuse-ld=lld"]
        llvm.run("clang", *flags, "-Wl,-z,max-page-size=16384", tmp_path / "sdk.c", "-o", tmp_path / "sdk.so")
        return (tmp_path / "sdk.so").read_bytes()

    return compile_library


@pytest.fixture
def dex(tool, tmp_path):
    def assemble(*strings, name="org/example/Main"):
        body = "".join(f'const-string v0, "{string}"\n' for string in strings)
        (tmp_path / "A.smali").write_text(
            f".class public L{name};\n.super Ljava/lang/Object;\n"
            f".method static run()V\n.registers 1\n{body}return-void\n.end method\n"
        )
        subprocess.run([tool("smali"), "a", "-o", "a.dex", "A.smali"], cwd=tmp_path, check=True)
        return (tmp_path / "a.dex").read_bytes()

    return assemble


def prune(tare, app, *flags, code=0):
    output = app.with_name("pruned.apk")
    output.unlink(missing_ok=True)
    result = tare("prune", app, "-o", output, "--no-verify", "--format", "json", *flags, code=code)
    assert output.exists() == (code == 0)
    return result


def kept_ops(result):
    return {op["name"] for op in json.loads(result.stdout)["libraries"][0]["pruned"]["kept_ops"]}


def refusals(tare, app, *flags):
    """What prune and recipe say, as each refuses."""
    recipe = tare("recipe", app, "-o", app.with_name("recipe"), *flags, code=1)
    assert not app.with_name("recipe").exists()
    return prune(tare, app, *flags, code=1).stderr, recipe.stderr


def assert_in_doubt(tare, app, evidence, *flags):
    for message in refusals(tare, app, *flags):
        assert evidence in message
        assert message.count("--all-models") >= 2
    report = tare.json("audit", app, *flags)
    (library,) = (each for each in report["libraries"] if each["savings"])
    assert library["savings"]["conditional"]
    assert any(evidence in f"{sign['path']}: {sign['evidence']}" for sign in library["signs_of_more_models"])


def test_an_sdks_models_do_not_show_what_the_app_runs(tare, write_app, neg, absolute):
    app = write_app({"assets/mlkit_barcode_models/barcode.tflite": neg})
    for message in refusals(tare, app):
        assert "ML Kit" in message
    assert tare.json("audit", app)["libraries"][0]["savings"] is None
    assert kept_ops(prune(tare, app, "--model", absolute)) == {"ABS", "NEG"}


def test_a_stub_inside_another_library_does_not_either(tare, write_app, native, tmp_path):
    stub = onnx_model(tmp_path / "stub.onnx", "() => (float[1] y) { y = Constant <value = float[1] {0}> () }")
    sdk = native(f"const unsigned char stub[] = {{{', '.join(map(str, stub.read_bytes()))}, 0}};")
    app = write_app({"lib/x86_64/libsdk.so": sdk}, ORT)
    report = tare.json("audit", app)
    assert [model["path"].split("@")[0] for model in report["models"]] == ["lib/x86_64/libsdk.so"]
    assert not any(op["status"] == "unused" for library in report["libraries"] for op in library["ops"])
    for message in refusals(tare, app):
        assert "libsdk.so" in message
        assert "--model" in message


def test_sherpa_loads_any_model_but_the_runtimes_own_binding_is_no_sign(tare, corpus, tmp_path):
    vad = {"assets/vad.onnx": corpus("silero_vad_v5.onnx").read_bytes()}
    with zipfile.ZipFile(corpus("sherpa-onnx-1.10.35.aar")) as archive:
        names = [name for name in archive.namelist() if name.startswith("jni/arm64-v8a/lib")]
        libraries = {name.replace("jni/", "lib/"): archive.read(name) for name in names}
    (tmp_path / "speech.apk").write_bytes(apk(libraries | vad))
    assert_in_doubt(tare, tmp_path / "speech.apk", "libsherpa-onnx-jni.so: it loads whatever model")

    official = [corpus("onnxruntime-1.29.0.aar"), "--model", corpus("silero_vad_v5.onnx")]
    report = tare.json("audit", *official, "--abi", "arm64-v8a")
    assert [each["savings"]["conditional"] for each in report["libraries"] if each["savings"]] == [False]


def tarred(content, compression):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=f"w:{compression}") as archive:
        header = tarfile.TarInfo("./models/second")
        header.size = len(content)
        archive.addfile(header, io.BytesIO(content))
    return buffer.getvalue()


@pytest.mark.parametrize("form", ["tar", "tar.gz", "tar.bz2", "tar.xz", "gzip", "xz", "zstd"])
def test_a_model_in_an_archive_or_compressed_is_read(tare, write_app, tool, neg, absolute, form):
    if form.startswith("tar"):
        packed = tarred(absolute.read_bytes(), form[4:])
    else:
        packed = subprocess.check_output([tool(form), "-c", absolute])
    app = write_app({"assets/neg.tflite": neg, "assets/data": packed})
    assert kept_ops(prune(tare, app)) == {"ABS", "NEG"}


def test_an_archive_past_the_limit_or_cut_short_is_a_sign(tare, write_app, neg):
    whole = tarred(NOISE + bytes(80_000_000), "gz")
    app = write_app({"assets/neg.tflite": neg, "assets/data.tgz": whole})
    for message in refusals(tare, app, "--max-unpacked", "20MB"):
        assert "assets/data.tgz" in message
    prune(tare, app, "--max-unpacked", "20MB", "--all-models")
    app = write_app({"assets/neg.tflite": neg, "assets/data.tgz": whole[:40_000]})
    assert_in_doubt(tare, app, "assets/data.tgz")


@pytest.mark.parametrize(
    ("name", "disguise"),
    [
        ("second.b64", base64.b64encode),
        ("second.txt", base64.encodebytes),
        ("model.enc", lambda _: NOISE[:900]),
        ("hand_model.bin", lambda _: NOISE),
        ("background.png", lambda model: bytes(byte ^ 0x5A for byte in model)),
        ("more.zip", lambda _: zipped({"a": NOISE})),
    ],
)
def test_a_file_that_could_hide_a_model_is_a_sign(tare, write_app, corpus, neg, name, disguise):
    app = write_app({"assets/neg.tflite": neg, f"assets/{name}": disguise(corpus(FACE).read_bytes())})
    assert_in_doubt(tare, app, f"assets/{name}")


@pytest.mark.parametrize("place", ["dex", "url", "native", "script", "firebase", "ai-pack"])
def test_code_that_names_or_downloads_a_model_is_a_sign(tare, write_app, dex, native, neg, place):
    path, content, evidence = {
        "dex": lambda: ("classes.dex", dex("neg.tflite", "hand.tflite"), "names hand.tflite"),
        "url": lambda: ("classes.dex", dex("https://example.org/hand.tflite?v=2"), "org/hand.tflite"),
        "native": lambda: ("lib/x86_64/libapp.so", native('char name[] = "hand.tflite";'), "hand.tflite"),
        "script": lambda: ("assets/index.android.bundle", b"load('hand.tflite')", "hand.tflite"),
        "firebase": lambda: (
            "classes.dex",
            dex(name="com/google/firebase/ml/modeldownloader/CustomModel"),
            "Firebase ML",
        ),
        "ai-pack": lambda: (
            "classes.dex",
            dex(name="com/google/android/play/core/aipacks/AiPackManager"),
            "AI packs",
        ),
    }[place]()
    assert_in_doubt(tare, write_app({"assets/neg.tflite": neg, path: content}), evidence)


def test_the_suggested_command_goes_on(tare, write_app, dex, neg, absolute):
    app = write_app({"assets/neg.tflite": neg, "classes.dex": dex("https://example.org/abs.tflite")})
    assert "May save" in tare("audit", app).stdout
    lines = prune(tare, app, code=1).stderr.splitlines()
    (command,) = (shlex.split(line.removeprefix("tare:")) for line in lines if "tare prune" in line)
    assert command[-3:] == ["--model", "abs.tflite", "--all-models"]
    assert kept_ops(tare(*command[1:], cwd=absolute.parent)) == {"ABS", "NEG"}
    assert "Can save" in tare("audit", app, "--model", absolute, "--all-models").stdout


def test_an_ordinary_app_needs_no_flag(tare, write_app, corpus, dex, neg, tmp_path):
    with wave.open(str(tmp_path / "sound.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(NOISE)
    with sqlite3.connect(tmp_path / "places.db") as database:
        database.execute("create table photos as select ? as photo", (NOISE,))
    with zipfile.ZipFile(corpus("api-demos.apk")) as demos:
        members = {name: demos.read(name) for name in demos.namelist() if name != "AndroidManifest.xml"}
    assert {".png", ".jpg", ".mp3", ".ttf", ".dex"} <= {Path(name).suffix for name in members}
    members |= {
        "assets/neg.tflite": neg,
        "assets/sound.wav": (tmp_path / "sound.wav").read_bytes(),
        "assets/places.db": (tmp_path / "places.db").read_bytes(),
        "assets/index.android.bundle": corpus("axe.min.js").read_bytes(),
        "assets/words.tgz": tarred(b"one word\n" * 9000, "gz"),
        "classes9.dex": dex("models/neg.tflite", "org.tensorflow.lite", ".tflite", "background.task"),
    }
    assert kept_ops(prune(tare, write_app(members))) == {"NEG"}


def test_a_list_does_not_vouch_for_an_unreadable_model(tare, write_app, neg, absolute, tmp_path):
    app = write_app({"assets/neg.tflite": neg, "assets/abs.tflite.enc": NOISE})
    (tmp_path / "none.txt").write_text("none")
    (tmp_path / "ops.txt").write_text("ABS")
    for flags in (["--ops", tmp_path / "none.txt"], ["--all-models"]):
        for message in refusals(tare, app, *flags):
            assert "abs.tflite.enc" in message
    assert_in_doubt(tare, app, "abs.tflite.enc", "--ops", tmp_path / "ops.txt")
    for flags in (["--ops", tmp_path / "ops.txt", "--all-models"], ["--model", absolute]):
        assert kept_ops(prune(tare, app, *flags)) == {"ABS", "NEG"}


def test_a_dangling_link_among_the_models_is_an_unreadable_model(tare, write_app, neg, tmp_path):
    (tmp_path / "models").mkdir()
    (tmp_path / "models/neg.tflite").write_bytes(neg)
    (tmp_path / "models/second").symlink_to("elsewhere")
    app = write_app({})
    for message in refusals(tare, app, "--model", tmp_path / "models", "--all-models"):
        assert "models/second" in message
    (tmp_path / "models/second").unlink()
    assert kept_ops(prune(tare, app, "--model", tmp_path / "models")) == {"NEG"}
