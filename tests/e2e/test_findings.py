"""The findings about a package. A claimed saving is checked by making the fix with the real tool."""

import random
import shlex
import struct
import subprocess
import zipfile

import pytest
from packing import aar, apk, bundle, field, manifest, zipped

STORED = zipfile.ZIP_STORED
LARGE_PAGES = "-Wl,-z,max-page-size=16384"
TARGETS = {"arm64-v8a": "aarch64-linux-android21", "armeabi-v7a": "armv7a-linux-androideabi21"}
TARGETS |= {"x86_64": "x86_64-linux-android21", "linux": "x86_64-linux-gnu"}
ARM64 = "lib/arm64-v8a/liba.so"
FACE = "face_detection_short_range.tflite"
SMALL = 'int counter = 1; extern "C" int Java_run() { return ++counter; }'
EXPORTS = SMALL + "".join(
    f"int function_{i}(int x) {{ return x * {i + 7} / (counter + {i}); }}\n" for i in range(300)
)
POINTERS = "".join(f'{{"s{i}", {"0, " * (i % 3)}"t{i}"}},' for i in range(1500))
IMPORT = "extern const char far[] __attribute__((weak));"
RELOCATIONS = f"{IMPORT} const char* table[][4] = {{ {POINTERS} {'{far, far},' * 9} }};"


@pytest.fixture(scope="module")
def build(tool, tmp_path_factory):
    folder = tmp_path_factory.mktemp("libraries")
    made = {}

    def run(source=SMALL, *flags, abi="arm64-v8a"):
        if (source, flags, abi) not in made:
            command = [
                tool("clang++-19", "clang++"),
                f"--target={TARGETS[abi]}",
                "-xc++",
                "-",
                "-O1",
                "-fPIC",
            ]
            command += ["-shared", "-nostdlib", "-fuse-ld=lld", "-ffunction-sections", "-Wl,--gc-sections"]
            command += [LARGE_PAGES, *([] if "-g" in flags else ["-s"]), *flags, "-o", folder / "a.so"]
            subprocess.run(command, input=source.encode(), check=True)
            made[source, flags, abi] = (folder / "a.so").read_bytes()
        return made[source, flags, abi]

    return run


@pytest.fixture
def audit(tare, tmp_path):
    def run(package, *options, code=0):
        (tmp_path / "input").write_bytes(package)
        return tare.json("audit", tmp_path / "input", *options, code=code)

    return run


def found(report, rule):
    findings = [finding for finding in report["findings"] if finding["rule"] == rule]
    assert all(finding["evidence"] and finding["fix"] for finding in findings)
    return findings


def test_a_sound_app_has_no_finding(audit, build):
    assert audit(apk({ARM64: build()}, target_sdk=35))["findings"] == []


def test_unstripped_library(audit, build, tool, tmp_path):
    library = build(EXPORTS, "-g")
    (finding,) = found(audit(apk({ARM64: library})), "unstripped-library")
    (tmp_path / "liba.so").write_bytes(library)
    command = shlex.split(finding["snippet"])
    subprocess.run([tool("llvm-strip-19", command[0]), *command[1:]], cwd=tmp_path, check=True)
    stripped = (tmp_path / "liba.so").read_bytes()
    assert finding["saved_bytes"] == pytest.approx(len(library) - len(stripped), rel=0.03)
    assert not found(audit(apk({ARM64: stripped})), "unstripped-library")
    assert audit(bundle({"BUNDLE-METADATA/symbols/liba.so.dbg": library}))["findings"] == []


@pytest.mark.parametrize("abi", ["arm64-v8a", "armeabi-v7a"])
@pytest.mark.parametrize("min_sdk", [23, 28, 30])
def test_packing_saves_what_the_linker_saves(audit, build, abi, min_sdk):
    def findings(library, level):
        return audit(apk({f"lib/{abi}/liba.so": library}, min_sdk=level))["findings"]

    plain = build(RELOCATIONS, abi=abi)
    (finding,) = findings(plain, min_sdk)
    packed = build(RELOCATIONS, finding["snippet"], abi=abi)
    assert finding["rule"] == "unpacked-relocations"
    assert finding["saved_bytes"] == pytest.approx(len(plain) - len(packed), rel=0.01)
    assert findings(packed, min_sdk) == []
    assert [each["rule"] for each in findings(packed, min_sdk - 1)] == ["too-new-relocations"]


def test_packing_needs_a_known_min_sdk_of_23(audit, build):
    library = build(RELOCATIONS)
    assert audit(apk({ARM64: library}, min_sdk=22), "--min-sdk", "30")["findings"] == []
    assert audit(library)["findings"] == []
    assert found(audit(library, "--min-sdk", "23"), "unpacked-relocations")
    in_aar = aar({"jni/arm64-v8a/liba.so": library}, min_sdk=21)
    assert found(audit(in_aar, "--min-sdk", "23"), "unpacked-relocations")


def test_needless_exports(audit, build, tmp_path):
    user = build(
        'int function_1(int); extern "C" const char* go() { function_1(1); return "_Z10function_2i"; }'
    )
    library = build(EXPORTS)
    (finding,) = found(audit(apk({ARM64: library, "lib/arm64-v8a/libuser.so": user})), "needless-exports")
    (tmp_path / "exports.map").write_text(finding["snippet"])
    slim = build(EXPORTS, f"-Wl,--version-script={tmp_path / 'exports.map'}")
    assert finding["saved_bytes"] == pytest.approx(len(library) - len(slim), rel=0.05)
    kept = [
        name in slim for name in (b"Java_run", b"_Z10function_1i", b"_Z10function_2i", b"_Z10function_3i")
    ]
    assert kept == [True, True, True, False]

    for unknown_users in (
        aar({"jni/arm64-v8a/liba.so": library}),
        apk({ARM64: library, "lib/arm64-v8a/libb.so": "?"}),
    ):
        assert not found(audit(unknown_users), "needless-exports")


@pytest.mark.parametrize(("target", "severity", "code"), [(34, "warning", 0), (35, "error", 1)])
def test_small_pages(audit, build, target, severity, code):
    flag = "-Wl,-z,max-page-size=4096"
    files = {ARM64: build(SMALL, flag), "lib/armeabi-v7a/liba.so": build(SMALL, flag, abi="armeabi-v7a")}
    (finding,) = found(audit(apk(files, target_sdk=target), code=code), "page-size-16k")
    assert (finding["path"], finding["severity"]) == (ARM64, severity)
    fixed = build(SMALL, flag, *finding["snippet"].split())
    assert audit(apk({ARM64: fixed}, target_sdk=35))["findings"] == []


def test_relro_that_shares_a_page_with_variables(audit, build):
    library = bytearray(build(SMALL, "-Wl,-z,max-page-size=4096", "-Wl,-z,now"))
    (headers,), (count,) = struct.unpack_from("<Q", library, 32), struct.unpack_from("<H", library, 56)
    for header in range(headers, headers + 56 * count, 56):  # as the scripts that "fix" a prebuilt library do
        if library[header : header + 4] == b"\1\0\0\0":
            struct.pack_into("<Q", library, header + 48, 16384)
    (finding,) = found(audit(bytes(library)), "page-size-16k")
    assert "RELRO" in finding["evidence"][0]


def test_no_false_alarm_on_a_relro_that_ends_its_own_segment(tare, corpus):
    library = corpus("onnxruntime-1.29.0.aar", "jni/arm64-v8a/libonnxruntime.so")
    assert not found(tare.json("audit", library), "page-size-16k")


def test_offset_of_a_stored_library(audit, build, tool, tmp_path):
    (tmp_path / "a.apk").write_bytes(apk({ARM64: build()}, STORED))
    for alignment, faults in (("4096", 1), ("16384", 0)):
        subprocess.run([tool("zipalign"), "-f", alignment, "a.apk", "b.apk"], cwd=tmp_path, check=True)
        assert len(found(audit((tmp_path / "b.apk").read_bytes()), "page-size-16k")) == faults
    extracted = '<application android:extractNativeLibs="true"/>'
    assert audit(apk({ARM64: build()}, STORED, inside=extracted))["findings"] == []
    for alignment, faults in ((1, 1), (2, 0)):
        config = field(2, field(2, field(1, 1), field(2, alignment)))
        assert len(found(audit(bundle({"base/" + ARM64: build()}, config)), "page-size-16k")) == faults


def test_abis(audit, build):
    arm = build(abi="armeabi-v7a")
    files = {ARM64: build(), "lib/arm64-v8a/libb.so": build(RELOCATIONS), "lib/armeabi-v7a/liba.so": arm}
    files |= {"lib/arm64-v8a/libQt_arm64-v8a.so": build(), "lib/armeabi-v7a/libQt_armeabi-v7a.so": arm}
    report = audit(apk(files))
    (missing,) = found(report, "missing-abi-library")
    assert (missing["abi"], missing["evidence"]) == ("armeabi-v7a", ["libb.so is there for arm64-v8a"])
    assert found(report, "extra-abis")[0]["saved_bytes"] == 2 * len(arm)
    assert not found(audit(bundle({f"base/{name}": file for name, file in files.items()})), "extra-abis")
    assert found(audit(apk({ARM64: arm})), "wrong-abi-library")
    assert found(audit(bundle({"base/lib/armeabi-v7a/liba.so": arm})), "missing-64-bit")
    assert audit(apk({"lib/armeabi-v7a/liba.so": arm}))["findings"] == []


def test_a_missing_library_never_costs_the_app_its_64_bit_abi(audit, build):
    files = {ARM64: build(), "lib/armeabi-v7a/libb.so": build(abi="armeabi-v7a")}
    fixes = {
        each["abi"]: (each["fix"], each["snippet"])
        for each in found(audit(apk(files)), "missing-abi-library")
    }
    assert 'listOf("arm64-v8a")' in fixes["armeabi-v7a"][1]
    assert fixes["arm64-v8a"] == ("Add the arm64-v8a build, unless the app never loads it there.", None)


def portable_executable(is_managed):
    file = bytearray(b"MZ" + bytes(1000))
    struct.pack_into("<I4s20xH", file, 0x3C, 0x40, b"PE\0\0", 0x20B)
    struct.pack_into("<I", file, 0x40 + 248, 0x2000 * is_managed)
    return bytes(file)


def test_desktop_natives(audit, build):
    strays = {
        "org/nd4j/linux-x86_64/libnd4j.so.1": build(SMALL, "-lc", abi="linux"),
        "org/nd4j/windows-x86_64/a.dll": portable_executable(False),
        "org/nd4j/macosx-arm64/renamed": b"\xcf\xfa\xed\xfe" + bytes(500),
    }
    fine = {"assemblies/App.dll": portable_executable(True), "assets/setup.exe": portable_executable(False)}
    for package in (apk(strays | fine), aar({"classes.jar": zipped(strays)})):
        (finding,) = found(audit(package), "desktop-natives")
        assert finding["saved_bytes"] == sum(map(len, strays.values()))
        assert '"org/nd4j/linux-x86_64/**", "org/nd4j/macosx-arm64/**", "org/nd4j/w' in finding["snippet"]
    assert audit(zipped(strays))["findings"] == []


def test_duplicates(audit):
    file, other = (random.Random(seed).randbytes(20_000) for seed in (1, 2))
    files = {"assets/a": file, "res/b": file, "c": file, "assets/d": other}
    (finding,) = found(audit(apk(files)), "duplicate-files")
    assert (finding["saved_bytes"], finding["evidence"]) == (40_000, ["20.0 KB each: assets/a, res/b, c"])
    assert audit(bundle({"base/lib/x86/a": file, "base/lib/x86_64/a": file}))["findings"] == []
    assert audit(apk({"res/drawable-hdpi-v4/a": file, "res/drawable/b": file}))["findings"] == []


def test_compressed_model(audit, corpus):
    model = corpus(FACE).read_bytes()
    (finding,) = found(audit(apk({"assets/face.bin": model})), "compressed-model")
    assert 'noCompress += ".bin"' in finding["fix"]
    assert not found(audit(apk({"assets/face.bin": model}, STORED)), "compressed-model")
    for glob, faults in (("**.[bB][iI][nN]", 0), ("**.tflite", 1)):
        package = bundle({"base/assets/face.bin": model}, field(3, field(1, glob)))
        assert len(found(audit(package), "compressed-model")) == faults


def test_model_with_no_runtime(audit, corpus):
    model = corpus(FACE).read_bytes()
    report = audit(apk({"assets/face": model}, STORED))
    (finding,) = found(report, "model-without-runtime")
    assert (finding["saved_bytes"], report["savings"]["bytes"]) == (len(model), 0)


def test_two_runtimes_and_no_model(audit, corpus):
    name = "jni/arm64-v8a/libtensorflowlite_jni.so"
    old, new = (corpus(f"tflite-{version}.aar", name).read_bytes() for version in ("2.14.0", "2.16.1"))
    report = audit(apk({ARM64: old, "lib/arm64-v8a/libb.so": new}, STORED))
    (copy,) = found(report, "duplicate-runtime")
    assert (copy["saved_bytes"], copy["conditional"]) == (min(len(old), len(new)), True)
    assert [finding["saved_bytes"] for finding in found(report, "runtime-without-model")] == [
        len(old),
        len(new),
    ]
    assert report["savings"]["bytes"] < copy["saved_bytes"]  # the app may download its models


def test_libcxx_in_several_libraries(audit, corpus, build):
    gpu = corpus("tflite-gpu-2.14.0.aar", "jni/arm64-v8a/libtensorflowlite_gpu_jni.so").read_bytes()
    assert not found(audit(apk({ARM64: gpu, "lib/arm64-v8a/libb.so": build()}, STORED)), "repeated-libcxx")
    shared = build(SMALL, "-Wl,-soname,libc++_shared.so")
    (finding,) = found(
        audit(apk({ARM64: gpu, "lib/arm64-v8a/libc++_shared.so": shared}, STORED)), "repeated-libcxx"
    )
    assert 100_000 < finding["saved_bytes"] < 1_000_000


def test_play_limits(audit, tare, tmp_path):
    noise = random.Random(1).randbytes(60_000)
    pack = manifest(inside='<dist:module dist:type="asset-pack"/>')
    files = {"base/lib/x86/a": noise, "base/lib/x86_64/a": noise, "pack/assets/a": noise * 3}
    package = bundle(files | {"pack/manifest/AndroidManifest.xml": pack})
    assert audit(package)["findings"] == audit(package, "--play-limit", "module=70KB")["findings"] == []
    (finding,) = found(audit(package, "--play-limit", "module=50KB", code=1), "play-size-limit")
    assert "module base" in finding["message"]
    assert found(audit(package, "--play-limit", "install-time=200KB", code=1), "play-size-limit")
    assert found(audit(apk({"assets/a": noise}), "--play-limit", "apk=50KB"), "play-size-limit")
    assert "asset-pack" in tare("audit", tmp_path / "input", "--play-limit", "base=1MB", code=2).stderr


def test_overlapping_savings_count_once(audit, build):
    arm64, x86 = build(SMALL, "-g"), build(EXPORTS, "-g", abi="x86_64")
    report = audit(apk({ARM64: arm64, "lib/x86_64/liba.so": x86}))
    saved = {(finding["rule"], finding["abi"]): finding["saved_bytes"] for finding in report["findings"]}
    assert saved["unstripped-library", "x86_64"] and saved["needless-exports", "x86_64"]
    assert report["savings"]["bytes"] == len(x86) + saved["unstripped-library", "arm64-v8a"]
    on_arm64, on_x86 = (row["saved_bytes"] for row in report["abis"])
    assert on_arm64 == saved["unstripped-library", "arm64-v8a"]
    assert on_x86 == saved["unstripped-library", "x86_64"]  # the exports take the library's own build


def test_threads_do_not_change_the_findings(audit, build):
    files = {
        f"lib/arm64-v8a/lib{i}.so": build(source, "-g") for i, source in enumerate([EXPORTS, RELOCATIONS] * 2)
    }
    one, many = (audit(apk(files), "-j", threads) for threads in ("1", "7"))
    assert len(one["findings"]) > 6
    assert one == many


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n", "Git LFS pointer"),
        ("\ufeff\n<!DOCTYPE html><html>" + "<p>Not found" * 500, "HTML page"),
    ],
    ids=["lfs", "html"],
)
@pytest.mark.parametrize("model", ["m.tflite", "m.onnx"])
def test_placeholder_saved_as_a_model(audit, tare, tmp_path, content, name, model):
    report = audit(apk({f"assets/{model}": content, "assets/help": "<html>"}), code=1)
    (finding,), (diagnostic,) = found(report, "placeholder-file"), report["diagnostics"]
    assert name in finding["message"] and name in diagnostic["message"]
    (tmp_path / model).write_text(content)
    assert name in tare("audit", tmp_path / "input", "--model", tmp_path / model, code=2).stderr
