"""tare repack, checked with Python's zipfile and Android's own tools."""

import io
import os
import struct
import subprocess
import zipfile

import pytest

PASSWORD = "correct horse"
LIBRARY = "libtensorflowlite_jni.so"
FACE = "face_detection_short_range.tflite"


def run(*command):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def write_zip(path, entries, start_from=None):
    """Libraries and models are stored, unaligned; the rest is deflated."""
    path.write_bytes(start_from.read_bytes() if start_from else b"")
    with zipfile.ZipFile(path, "a") as archive:
        for name, content in entries.items():
            stored = name.startswith(("lib/", "assets/"))
            archive.writestr(name, content, zipfile.ZIP_STORED if stored else zipfile.ZIP_DEFLATED)
    return path


def write_folder(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def raw_entries(path):
    """By name: the method, time, compressed bytes and their offset."""
    data = path.read_bytes()
    entries = {}
    with zipfile.ZipFile(path) as archive:
        assert archive.testzip() is None
        for info in archive.infolist():
            start = info.header_offset + 30 + sum(struct.unpack_from("<HH", data, info.header_offset + 26))
            entries[info.filename] = (
                info.compress_type,
                info.date_time,
                data[start:][: info.compress_size],
                start,
            )
    return entries


def read_entry(path, name):
    with zipfile.ZipFile(path) as archive:
        return archive.read(name)


@pytest.fixture(scope="module")
def library(corpus):
    """library(version, abi): 2.14.0 plays the original, and 2.16.1 its replacement."""
    return lambda version, abi="arm64-v8a": corpus(
        f"tflite-{version}.aar", f"jni/{abi}/{LIBRARY}"
    ).read_bytes()


@pytest.fixture(scope="module")
def apk(corpus, library, tmp_path_factory):
    entries = {f"lib/arm64-v8a/{LIBRARY}": library("2.14.0"), "assets/face.tflite": corpus(FACE).read_bytes()}
    return write_zip(tmp_path_factory.mktemp("app") / "app.apk", entries, corpus("appium-settings-2.4.0.apk"))


@pytest.fixture(scope="module")
def slim(library, tmp_path_factory):
    files = {f"arm64-v8a/{LIBRARY}": library("2.16.1"), "build.log": b"", "arm64-v8a/notes.txt": b""}
    return write_folder(tmp_path_factory.mktemp("slim"), files)


@pytest.fixture(scope="module")
def keystore(tool, tmp_path_factory):
    path = tmp_path_factory.mktemp("keys") / "release.p12"
    options = ["-storepass", PASSWORD, "-alias", "upload", "-keyalg", "RSA", "-dname", "CN=test"]
    run(tool("keytool"), "-genkeypair", "-keystore", path, *options)
    return path


def with_password(password=PASSWORD, **more):
    return os.environ | {"TARE_KEYSTORE_PASSWORD": password} | more


def test_other_entries_keep_their_bytes_and_the_signature_goes(tare, apk, slim, library, tmp_path):
    report = tare.json("repack", apk, "--replace", slim, "-o", tmp_path / "out.apk")
    assert (report["signature_dropped"], report["signed"], report["warnings"]) == (True, False, [])
    before, after = raw_entries(apk), raw_entries(tmp_path / "out.apk")
    assert list(after) == [name for name in before if not name.startswith("META-INF/")]
    method, _, content, offset = after.pop(f"lib/arm64-v8a/{LIBRARY}")
    assert (method, offset % 16384, content == library("2.16.1")) == (zipfile.ZIP_STORED, 0, True)
    assert all(entry[:3] == before[name][:3] for name, entry in after.items())
    tare("repack", apk, "--replace", slim, "-o", tmp_path / "again.apk")
    assert (tmp_path / "again.apk").read_bytes() == (tmp_path / "out.apk").read_bytes()


def test_a_signed_apk_verifies_and_is_aligned(tare, tool, apk, slim, keystore, tmp_path):
    # A stand-in that records its command line, then runs the real tool.
    spy = write_folder(
        tmp_path / "bin",
        {"apksigner": f'#!/bin/sh\necho "$@" >"$0.log"\nexec {tool("apksigner")} "$@"\n'.encode()},
    )
    (spy / "apksigner").chmod(0o755)
    output = tmp_path / "out" / "app.apk"
    environment = with_password(PATH=f"{spy}:{os.environ['PATH']}")
    tare("repack", apk, "--replace", slim, "-o", output, "--keystore", keystore, env=environment)
    assert "CN=test" in run(tool("apksigner"), "verify", "--print-certs", output)
    run(tool("zipalign"), "-c", "-p", "4", output)
    assert raw_entries(output)[f"lib/arm64-v8a/{LIBRARY}"][3] % 16384 == 0
    assert PASSWORD not in (spy / "apksigner.log").read_text()
    assert list(output.parent.iterdir()) == [output]


def test_a_wrong_password_leaves_no_output(tare, tool, apk, slim, keystore, tmp_path):
    tool("apksigner")
    arguments = ["repack", apk, "--replace", slim, "-o", tmp_path / "out.apk", "--keystore", keystore]
    assert "password" in tare(*arguments, env=with_password("wrong"), code=1).stderr
    assert (
        "TARE_KEYSTORE_PASSWORD"
        in tare(*arguments, env=with_password(""), stdin=subprocess.DEVNULL, code=2).stderr
    )
    assert list(tmp_path.iterdir()) == []


def test_a_bundle_is_signed_with_jarsigner(tare, tool, slim, library, keystore, tmp_path):
    names = [f"base/lib/arm64-v8a/{LIBRARY}", f"camera/lib/arm64-v8a/{LIBRARY}"]
    entries = {
        "BundleConfig.pb": b"",
        "META-INF/OLD.SF": b"",
        "META-INF/OLD.RSA": b"",
        "META-INF/MANIFEST.MF": b"",
    }
    bundle = write_zip(tmp_path / "app.aab", entries | dict.fromkeys(names, library("2.14.0")))
    (tmp_path / "password").write_text(PASSWORD + "\r\n", "utf-8-sig")  # as Notepad saves it
    signing = [
        "--keystore",
        keystore,
        "--key-alias",
        "upload",
        "--keystore-password-file",
        tmp_path / "password",
    ]
    jarsigner = tool("jarsigner")
    tare("repack", bundle, "--replace", slim, "-o", tmp_path / "out.aab", *signing)
    assert "jar verified" in run(jarsigner, "-verify", tmp_path / "out.aab")
    assert "META-INF/OLD.SF" not in raw_entries(tmp_path / "out.aab")
    assert all(read_entry(tmp_path / "out.aab", name) == library("2.16.1") for name in names)


def test_an_aar_keeps_its_compression_and_names_the_abis_left(tare, corpus, slim, library, tmp_path):
    result = tare("repack", corpus("tflite-2.14.0.aar"), "--replace", slim, "-o", tmp_path / "out.aar")
    assert f"jni/x86_64/{LIBRARY} stays as it was" in result.stderr
    assert raw_entries(tmp_path / "out.aar")[f"jni/arm64-v8a/{LIBRARY}"][0] == zipfile.ZIP_DEFLATED
    assert read_entry(tmp_path / "out.aar", f"jni/arm64-v8a/{LIBRARY}") == library("2.16.1")


@pytest.mark.parametrize("name", ["assets/net.onnx", "assets/net.ort"])
def test_a_converted_model_keeps_the_name_that_the_app_opens(tare, corpus, tmp_path, name):
    package = write_zip(tmp_path / "app.apk", {"assets/net.onnx": corpus("silero_vad_v5.onnx").read_bytes()})
    converted = corpus("test_types_float.ort").read_bytes()
    folder = write_folder(tmp_path / "slim", {f"models/{name}": converted})
    command = ["repack", package, "--replace", folder, "-o", tmp_path / "out.apk"]
    assert "--accept-converted" in tare(*command, code=1).stderr
    assert not (tmp_path / "out.apk").exists()
    tare(*command, "--accept-converted")
    assert read_entry(tmp_path / "out.apk", "assets/net.onnx") == converted


def test_a_replacement_that_cannot_work_is_refused(tare, apk, library, tmp_path):
    cases = {
        "is built for x86_64": {f"arm64-v8a/{LIBRARY}": library("2.14.0", "x86_64")},
        "not a readable native library": {f"arm64-v8a/{LIBRARY}": b"text"},
        "not a readable model": {"models/assets/face.tflite": b""},
    }
    for index, (cause, files) in enumerate(cases.items()):
        folder = write_folder(tmp_path / str(index), files)
        assert cause in tare("repack", apk, "--replace", folder, "-o", tmp_path / "out.apk", code=1).stderr
        assert not (tmp_path / "out.apk").exists()
    tare("repack", apk, "--replace", folder, "-o", tmp_path / "out.apk", "--force")
    assert read_entry(tmp_path / "out.apk", "assets/face.tflite") == b""


def test_a_library_that_lacks_an_op_is_refused(tare, shared, tmp_path):
    truth = shared("truth/onnxruntime-1.21.0")
    entries = {
        "lib/x86_64/libonnxruntime.so": (truth / "minimal-all-ops.so").read_bytes(),
        "assets/vad.ort": (truth / "silero_vad_v5.ort").read_bytes(),
    }
    package = write_zip(tmp_path / "app.apk", entries)
    folder = write_folder(
        tmp_path / "slim", {"x86_64/libonnxruntime.so": (truth / "minimal-naive-list.so").read_bytes()}
    )
    assert (
        "FusedConv" in tare("repack", package, "--replace", folder, "-o", tmp_path / "out.apk", code=1).stderr
    )


def test_bad_usage(tare, apk, slim, tmp_path):
    output, original = tmp_path / "out.apk", apk.read_bytes()
    tare("repack", apk, "--replace", slim, "-o", apk, code=2)
    assert apk.read_bytes() == original
    assert (
        "needs --keystore"
        in tare("repack", apk, "--replace", slim, "-o", output, "--key-password-file", apk, code=2).stderr
    )
    stray = write_folder(tmp_path / "stray", {"arm64/libother.so": b""})
    assert (
        "no entry for arm64/libother.so"
        in tare("repack", apk, "--replace", stray, "-o", output, code=2).stderr
    )
    (tmp_path / "cut.apk").write_bytes(original[:50000])
    assert "cut.apk" in tare("repack", tmp_path / "cut.apk", "--replace", slim, "-o", output, code=2).stderr
    assert not output.exists()


def test_data_descriptors_and_zip64(tare, tmp_path):
    class Unseekable(io.BytesIO):
        def seek(self, *_):
            raise OSError

    stream = Unseekable()
    with zipfile.ZipFile(stream, "w") as archive:
        with archive.open("assets/caf\u00e9.txt", "w", force_zip64=True) as entry:
            entry.write(b"old")
        for index in range(66000):
            archive.writestr(str(index), b"")
    (tmp_path / "many.apk").write_bytes(stream.getvalue())
    folder = write_folder(tmp_path / "slim", {"models/assets/caf\u00e9.txt": b"new"})
    tare("repack", tmp_path / "many.apk", "--replace", folder, "-o", tmp_path / "out.apk")
    with zipfile.ZipFile(tmp_path / "out.apk") as archive:
        assert (len(archive.namelist()), archive.read("assets/caf\u00e9.txt")) == (66001, b"new")
