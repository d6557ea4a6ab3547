"""What `tare prune` makes of a real library: its layout, its tables, and the way back from a crash."""

import gzip
import re
import shutil
import subprocess
import zipfile

import packing
import pytest
from test_hand_written_code import errata
from test_prune import AAR, FACE, check_as_androids_loader_does, elf, tflite_of
from test_relink import driver, relink  # noqa: F401
from test_verify import checks, onnx_model

ABIS = ["arm64-v8a", "x86_64"]
NAME = "libtensorflowlite_jni.so"
LARGE_PAGE = 16384


@pytest.fixture(scope="module")
def shrunk(tare, corpus, tmp_path_factory):
    """shrunk(abi, flags...) is TensorFlow Lite, pruned for the face detector."""
    made = {}

    def prune(abi, *flags, aar=AAR):
        if (abi, flags, aar) not in made:
            output = made[abi, flags, aar] = tmp_path_factory.mktemp("shrunk") / NAME
            arguments = [tflite_of(corpus, abi, aar), "--model", corpus(FACE), "-o", output, "--no-verify"]
            assert "warning" not in tare("prune", *arguments, *flags).stderr
        return made[abi, flags, aar]

    return prune


@pytest.fixture
def shuffled(driver, tool, tmp_path):  # noqa: F811
    """shuffled(library) is a copy with nothing cut, and its functions in another order."""
    tool("qemu-aarch64")

    def shuffle(library):
        runs = relink(driver, library, tmp_path / "shuffled.so", "move:24", "shuffle:1")
        assert not isinstance(runs, str), runs
        assert len(runs) > 3000
        return tmp_path / "shuffled.so"

    return shuffle


@pytest.fixture
def listing(tool):
    def run(name, *arguments):
        result = subprocess.run(
            [tool(f"llvm-{name}-19", f"llvm-{name}"), *arguments], capture_output=True, text=True, check=True
        )
        assert result.stderr == ""
        return result.stdout

    return run


def build_id(path):
    return next(elf(path).get_section_by_name(".note.gnu.build-id").iter_notes())["n_desc"]


def exports(path):
    symbols = elf(path).get_section_by_name(".dynsym").iter_symbols()
    return {
        each.name: each["st_value"]
        for each in symbols
        if each["st_info"]["type"] == "STT_FUNC" and each["st_value"]
    }


def frames(addresses, tail, name=NAME):
    return "".join(
        f"  #{i:02} pc {at:016x}  /data/app/x/lib/arm64/{name}{tail}\n" for i, at in enumerate(addresses)
    )


@pytest.mark.parametrize("aar", [AAR, "tflite-2.14.0.aar"], ids=["lld", "gnu"])
@pytest.mark.parametrize("abi", ABIS)
def test_the_result_is_laid_out_for_large_pages(tare, corpus, shrunk, abi, aar):
    original, output = tflite_of(corpus, abi, aar), shrunk(abi, aar=aar)
    assert output.stat().st_size < 0.7 * original.stat().st_size
    check_as_androids_loader_does(output.read_bytes())
    assert {each["p_align"] for each in elf(original).iter_segments("PT_LOAD")} == {4096}
    assert {each["p_align"] for each in elf(output).iter_segments("PT_LOAD")} == {LARGE_PAGE}
    ((old,), (new,)) = (list(elf(path).iter_segments("PT_GNU_RELRO")) for path in (original, output))
    variables = elf(output).get_section_by_name(".data")["sh_addr"]
    assert new["p_vaddr"] == old["p_vaddr"]
    assert -(-(new["p_vaddr"] + new["p_memsz"]) // LARGE_PAGE) == variables // LARGE_PAGE
    assert abi != "arm64-v8a" or errata(output) == []


@pytest.mark.parametrize("aar", [AAR, "tflite-2.14.0.aar"], ids=["lld", "gnu"])
@pytest.mark.parametrize("abi", ABIS)
def test_llvm_reads_the_unwind_tables_and_retrace_finds_each_function(
    tare, corpus, shrunk, listing, abi, aar
):
    def functions(path):
        ranges = re.findall(r"FDE cie=\w+ pc=(\w+)\.\.\.(\w+)", listing("dwarfdump", "--eh-frame", path))
        return {int(start, 16): int(end, 16) - int(start, 16) for start, end in ranges}

    before, after = functions(tflite_of(corpus, abi, aar)), functions(shrunk(abi, aar=aar))
    assert 1000 < len(after) < 0.8 * len(before)
    lines = tare("retrace", shrunk(abi, aar=aar), input=frames(after, "")).stdout.splitlines()
    assert [before[int(line.split()[2], 16)] for line in lines] == list(after.values())


def test_retrace_rewrites_only_the_frames_of_that_build(tare, corpus, shrunk, tmp_path):
    original, output = tflite_of(corpus, "arm64-v8a"), shrunk("arm64-v8a")
    assert build_id(output) != build_id(original)
    old, new = exports(original), exports(output)
    assert old != new

    def tombstone(addresses, identity):
        own = frames([addresses[name] + 8 for name in new], f" (f+8) (BuildId: {identity})")
        packed = f"F DEBUG : #07 pc {addresses['TfLiteVersion']:016x}  /x/base.apk (offset 0x4000)"
        packed += f" (BuildId: {identity})\r\n"
        return "signal 11\n" + own + packed + frames([new["TfLiteVersion"]], " (BuildId: 00)", "libc.so")

    (tmp_path / "tombstone").write_bytes(tombstone(new, build_id(output)).encode())
    with zipfile.ZipFile(tmp_path / "app.apk", "w") as apk:
        for abi in ABIS:
            apk.write(shrunk(abi), f"lib/{abi}/{NAME}")
    for pruned in (output, tmp_path / "app.apk"):
        result = tare("retrace", pruned, tmp_path / "tombstone")
        assert result.stdout.splitlines() == tombstone(old, build_id(original)).splitlines()

    other_build, no_build = (frames([new["TfLiteVersion"]], tail) for tail in (" (BuildId: 00)", ""))
    result = tare("retrace", output, input=other_build, code=1)
    assert (result.stdout, "of another build" in result.stderr) == (other_build, True)
    assert "--abi" in tare("retrace", tmp_path / "app.apk", input=no_build, code=1).stderr
    result = tare("retrace", tmp_path / "app.apk", "--abi", "arm64-v8a", input=no_build)
    assert result.stdout == frames([old["TfLiteVersion"]], "")
    assert "no map of moved code" in tare("retrace", original, input=no_build, code=2).stderr


def test_a_library_that_is_pruned_again_leads_back_to_the_first(tare, corpus, shrunk, tmp_path):
    original, again = tflite_of(corpus), tmp_path / NAME
    (tmp_path / "ops.txt").write_text("ADD")
    tare("prune", shrunk("x86_64"), "--ops", tmp_path / "ops.txt", "-o", again, "--no-verify")
    assert again.stat().st_size < shrunk("x86_64").stat().st_size
    names = sorted(exports(again))
    crash, expected = (
        frames([exports(path)[name] for name in names[:20]], f" (BuildId: {build_id(path)})")
        for path in (again, original)
    )
    assert tare("retrace", again, input=crash).stdout == expected


def test_without_shrinking_every_address_and_the_build_id_stay(corpus, shrunk):
    original, output = tflite_of(corpus), shrunk("x86_64", "--no-shrink")
    assert (exports(output), build_id(output)) == (exports(original), build_id(original))
    assert [each.header for each in elf(output).iter_segments("PT_LOAD")] == [
        each.header for each in elf(original).iter_segments("PT_LOAD")
    ]


def test_32_bit_code_is_blanked_and_the_output_says_so(tare, corpus, tmp_path):
    original, output = tflite_of(corpus, "armeabi-v7a"), tmp_path / NAME
    result = tare("prune", original, "--model", corpus(FACE), "-o", output, "--no-verify")
    assert "32-bit code is blanked" in result.stdout
    assert (exports(output), build_id(output)) == (exports(original), build_id(original))


@pytest.mark.parametrize(
    ("sdk", "tags"),
    [
        (22, {"RELA"}),
        (23, {"ANDROID_RELA"}),
        (28, {"ANDROID_RELA", "ANDROID_RELR"}),
        (30, {"ANDROID_RELA", "RELR"}),
    ],
)
def test_relocations_are_packed_as_far_as_min_sdk_allows(offline_tare, corpus, shrunk, listing, sdk, tags):
    output = shrunk("x86_64", "--min-sdk", sdk)
    assert set(re.findall(r"\((\w*REL[AR])\)", listing("readelf", "-d", output))) == tags
    report = offline_tare.json("verify", tflite_of(corpus), output, "--model", corpus(FACE), "--runs", 0)
    assert {check["result"] for check in checks(report)} == {"identical"}


@pytest.mark.parametrize("sdk", [21, 24, 30])
@pytest.mark.parametrize("abi", ABIS)
def test_the_audits_price_is_the_real_saving(tare, corpus, shrunk, abi, sdk):
    original = tflite_of(corpus, abi)
    library = tare.json("audit", original, "--model", corpus(FACE), "--min-sdk", sdk)["libraries"][0]
    before, after = original.read_bytes(), shrunk(abi, "--min-sdk", sdk).read_bytes()
    assert len(before) - library["prune"]["bytes_after"] == pytest.approx(len(before) - len(after), rel=0.03)
    saved = library["download_bytes"] - library["prune"]["download_bytes_after"]
    assert saved == pytest.approx(len(gzip.compress(before)) - len(gzip.compress(after)), rel=0.03)


@pytest.mark.parametrize("abi", ABIS)
def test_tensorflow_lite_gives_the_same_outputs_with_its_functions_shuffled(
    offline_tare, corpus, shuffled, tool, abi
):
    original = tflite_of(corpus, abi)
    output = shuffled(original)
    assert abi != "arm64-v8a" or errata(output) == []
    subprocess.run([tool("llvm-strip-19", "llvm-strip"), output], check=True)
    report = offline_tare.json("verify", original, output, "--model", corpus(FACE), "--runs", 0)
    assert {check["result"] for check in checks(report)} == {"identical"}


@pytest.mark.parametrize("abi", ABIS)
def test_onnx_runtime_gives_the_same_outputs_and_errors_with_its_functions_shuffled(
    offline_tare, corpus, shuffled, tmp_path, abi
):
    original = corpus("sherpa-onnx-1.10.35.aar", f"jni/{abi}/libonnxruntime.so")
    output = shuffled(original)
    model = onnx_model(
        tmp_path / "m.onnx",
        "(float[n] x) => (float[2,2] y) <int64[2] s = {2, 2}>"
        "{ r = Reshape(x, s) m = MatMul(r, r) y = Tanh(m) }",
    )
    report = offline_tare.json("verify", original, output, "--model", model, "--shape", "x=4", "--runs", 0)
    assert {check["result"] for check in checks(report)} == {"identical"}
    # The runtime throws this error, and catches it many frames up.
    errors = [
        checks(offline_tare.json("verify", side, side, "--model", model, "--shape", "x=5", code=1))[0][
            "message"
        ]
        for side in (original, output)
    ]
    assert "cannot be reshaped" in errors[0]
    assert errors[1] == errors[0]


@pytest.mark.parametrize("abi", ["arm64-v8a", "armeabi-v7a", "x86", "x86_64"])
def test_a_library_with_no_runtime_is_stripped_and_packed(tare, corpus, listing, tmp_path, abi):
    original, output = tmp_path / "libvendor.so", tmp_path / "out.so"
    shutil.copy(corpus("tflite-gpu-2.14.0.aar", f"jni/{abi}/libtensorflowlite_gpu_jni.so"), original)
    (tmp_path / "debug").write_bytes(bytes(100_000))
    listing("objcopy", f"--add-section=.debug_info={tmp_path / 'debug'}", original)
    assert "library was found" in tare("prune", original, "-o", output, code=1).stderr
    tare("prune", original, "-o", output, "--library", "libvendor.so", "--min-sdk", 24)
    assert output.stat().st_size < original.stat().st_size - 105_000
    check_as_androids_loader_does(output.read_bytes())
    assert elf(output).get_section_by_name(".debug_info") is None
    assert "ANDROID_REL" in listing("readelf", "-d", output)
    for name in (".text", ".rodata"):
        old, new = (elf(path).get_section_by_name(name) for path in (original, output))
        assert (new["sh_addr"], new.data()) == (old["sh_addr"], old.data())

    def relocations(path):
        # For a packed table with no addends, LLVM prints a 0.
        lines = listing("readelf", "-r", path).splitlines()
        return sorted(re.sub(r"( \+)? +0?$", "", line) for line in lines if " R_" in line)

    assert relocations(output) == relocations(original)


@pytest.mark.parametrize(("flags", "is_packed"), [([], False), (["--min-sdk", 24], True)])
def test_an_aar_is_packed_for_the_apps_min_sdk_and_not_its_own(
    tare, corpus, listing, tmp_path, flags, is_packed
):
    """That of Maven's AAR is 19."""
    tare("prune", corpus(AAR), "--model", corpus(FACE), "--abi", "x86_64", *flags, "-o", tmp_path / "out.aar")
    library = zipfile.ZipFile(tmp_path / "out.aar").extract(f"jni/x86_64/{NAME}", tmp_path)
    assert ("ANDROID_RELA" in listing("readelf", "-d", library)) == is_packed


def test_min_sdk_does_not_overrule_an_apps_manifest(tare, corpus, listing, tmp_path):
    files = {f"lib/x86_64/{NAME}": tflite_of(corpus).read_bytes(), "assets/m": corpus(FACE).read_bytes()}
    (tmp_path / "app.apk").write_bytes(packing.apk(files, min_sdk=21))
    tare("prune", tmp_path / "app.apk", "--min-sdk", 24, "--no-verify", "-o", tmp_path / "out.apk")
    library = zipfile.ZipFile(tmp_path / "out.apk").extract(f"lib/x86_64/{NAME}", tmp_path)
    assert "ANDROID_RELA" not in listing("readelf", "-d", library)


def test_library_limits_pruning_to_the_libraries_of_that_name(tare, corpus, tmp_path):
    package, output = tmp_path / "app.apk", tmp_path / "out.apk"
    with zipfile.ZipFile(package, "w") as apk:
        for name in ("liba.so", "libb.so"):
            apk.write(tflite_of(corpus), f"lib/x86_64/{name}")
        apk.write(corpus(FACE), "assets/face.tflite")
    assert (
        "no library named libc.so"
        in tare("prune", package, "-o", output, "--library", "libc.so", code=2).stderr
    )
    tare("prune", package, "-o", output, "--library", "libb.so", "--no-verify")
    with zipfile.ZipFile(output) as apk:
        assert apk.read("lib/x86_64/liba.so") == tflite_of(corpus).read_bytes()
        assert len(apk.read("lib/x86_64/libb.so")) < 0.7 * tflite_of(corpus).stat().st_size


def test_a_library_with_bytes_that_no_section_accounts_for_is_refused(tare, corpus, tmp_path):
    library = tmp_path / "libvendor.so"
    content = corpus("tflite-gpu-2.14.0.aar", "jni/x86_64/libtensorflowlite_gpu_jni.so").read_bytes()
    library.write_bytes(content + b"a signature")
    arguments = [library, "-o", tmp_path / "out.so", "--library", "libvendor.so"]
    assert "belong to no section" in tare("prune", *arguments, code=1).stderr
    library.write_bytes(content)
    tare("prune", *arguments)


def test_the_demangler_goes_since_only_an_uncaught_exception_uses_it(tare, corpus, tmp_path):
    original, pruned = (
        corpus("tflite-2.16.1.aar", "jni/arm64-v8a/libtensorflowlite_jni.so"),
        tmp_path / "out.so",
    )
    model = corpus("face_detection_short_range.tflite")
    tare("prune", original, "--model", model, "-o", pruned, "--no-verify")
    assert b"construction vtable for " in original.read_bytes()
    assert b"construction vtable for " not in pruned.read_bytes()


def test_a_gap_after_an_outlined_fragment_does_not_hide_an_ops_versions(tare, corpus, tmp_path):
    original, pruned = (
        corpus("tflite-2.16.1.aar", "jni/arm64-v8a/libtensorflowlite_jni.so"),
        tmp_path / "out.so",
    )
    (tmp_path / "ops.txt").write_text("LSTM")
    tare("prune", original, "--ops", tmp_path / "ops.txt", "-o", pruned, "--no-verify")

    def versions(library):
        (op,) = (each for each in tare.json("ops", library)["libraries"][0]["ops"] if each["name"] == "LSTM")
        return op["registrations"]

    assert versions(pruned) == versions(original)
