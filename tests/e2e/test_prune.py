"""`tare prune` on real runtimes, and on a tiny one whose selective link says what may go."""

import gzip
import io
import itertools
import json
import struct
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from test_elf import FORMS, TARGETS, link, needed, versions  # noqa: F401
from test_verify import ABS, NEG, checks, onnx_model, tflite_model

ELFFile = pytest.importorskip("elftools.elf.elffile").ELFFile

FACE = "face_detection_short_range.tflite"
AAR = "tflite-2.16.1.aar"
TRUTH = "truth/tflite-2.14.1/libtensorflowlite_c"
SWEEP = Path(__file__).resolve().parents[2] / "bench/prune/sweep.py"
TRAPS = {"x86_64": {0xCC}, "x86": {0xCC}, "arm64-v8a": {0}, "armeabi-v7a": {0xFE, 0xDE, 0xFF, 0xE7}}


def elf(path):
    return ELFFile(io.BytesIO(path.read_bytes()))


def functions(path):
    """The bytes of each function that the symbol table names."""
    file = elf(path)
    text = file.get_section_by_name(".text")
    code = text.data()
    symbols = file.get_section_by_name(".symtab").iter_symbols()
    starts = {s: (s["st_value"] & ~(file["e_machine"] == "EM_ARM")) - text["sh_addr"] for s in symbols}
    return {
        symbol.name: code[start : start + symbol["st_size"]]
        for symbol, start in starts.items()
        if symbol["st_info"]["type"] == "STT_FUNC" and symbol["st_size"] and 0 <= start < len(code)
    }


def names(ops):
    return {op["name"] for op in ops}


def tflite_of(corpus, abi="x86_64", aar=AAR):
    return corpus(aar, f"jni/{abi}/libtensorflowlite_jni.so")


@pytest.fixture(scope="module")
def pruned_for_face(offline_tare, corpus, tmp_path_factory):
    output = tmp_path_factory.mktemp("pruned") / "libtensorflowlite_jni.so"
    report = offline_tare.json(
        "prune", tflite_of(corpus), "--model", corpus(FACE), "-o", output, "--threads", 4
    )
    return output, report


@pytest.mark.parametrize("form", ["plain", "packed", "relr", "no-unwind", "smallest"])
@pytest.mark.parametrize("abi", TARGETS)
def test_what_a_selective_link_keeps_is_untouched(tare, link, needed, abi, form, tmp_path):  # noqa: F811
    full = link(abi, *FORMS[form], strip="")
    selective = functions(link(abi, "-DSELECTIVE", strip=""))
    # The symbols are hidden from tare, and kept for the test.
    stripped = link(abi, *FORMS[form])
    report = tare.json(
        "prune", stripped, "--ops", needed, "-o", tmp_path / "out.so", "--no-verify", "--no-shrink"
    )
    assert names(report["libraries"][0]["pruned"]["removed_ops"]) == {"MUL", "CONV_2D"}

    text = elf(full).get_section_by_name(".text")
    span = slice(text["sh_offset"], text["sh_offset"] + text["sh_size"])
    with_symbols = bytearray(full.read_bytes())
    with_symbols[span] = (tmp_path / "out.so").read_bytes()[span]
    (tmp_path / "named.so").write_bytes(with_symbols)
    before, after = functions(full), functions(tmp_path / "named.so")
    changed = {name for name in before if before[name] != after[name]} - {"TfLiteInterpreterCreate"}
    assert not changed & selective.keys()
    assert all(set(after[name]) <= TRAPS[abi] for name in changed)
    gone = before.keys() - selective.keys()
    # CONV_2D is reached through a table, which may stay along with a neighbour. MUL has no such excuse.
    multiply = {name for name in gone if "workILi3E" in name}
    assert len(multiply) > 80
    # For 32-bit ARM, -Oz merges the kernels' variables into one object, and all that it points to must stay.
    is_merged = (abi, form) == ("armeabi-v7a", "smallest")
    assert multiply & changed == (set() if is_merged else multiply)


def test_reference_library_meets_its_size_and_keeps_its_kernels(tare, shared, corpus, tmp_path):
    original, output = shared(f"{TRUTH}.so"), tmp_path / "out.so"
    tare("prune", original, "--model", corpus(FACE), "-o", output, "--no-verify", "--no-shrink")
    assert len(gzip.compress(output.read_bytes(), 9)) <= 480_000

    named = bytearray(shared(f"{TRUTH}.unstripped.so").read_bytes())
    text = elf(original).get_section_by_name(".text")
    span = slice(text["sh_offset"], text["sh_offset"] + text["sh_size"])
    named[span] = output.read_bytes()[span]
    (tmp_path / "named.so").write_bytes(named)
    live = {name for name, code in functions(tmp_path / "named.so").items() if set(code) != {0xCC}}
    assert any("7builtin4conv4Eval" in name for name in live)
    assert not any("7builtin4lstm" in name or "7builtin6reduce" in name for name in live)


def test_outputs_are_identical_with_and_without_xnnpack(pruned_for_face):
    _, report = pruned_for_face
    results = [(check["optimization"], check["result"]) for check in checks(report["verification"])]
    assert results == [(None, "identical"), ("xnnpack", "identical")]
    library = report["libraries"][0]
    assert library["new_download_bytes"] < 0.7 * library["old_download_bytes"]


def test_audit_offers_pruning_and_then_shows_the_note(tare, corpus, pruned_for_face):
    output, report = pruned_for_face
    before = tare.json("audit", tflite_of(corpus), "--model", corpus(FACE))["libraries"][0]
    real = len(gzip.compress(output.read_bytes(), 9))
    saved = before["download_bytes"] - before["prune"]["download_bytes_after"]
    assert saved == pytest.approx(before["download_bytes"] - real, rel=0.03)
    assert before["prune"]["command"].startswith(f"tare prune {tflite_of(corpus)} --model {corpus(FACE)} -o ")
    assert before["pruned"] is None

    after = tare.json("audit", output, "--model", corpus(FACE))["libraries"][0]
    used = [op for op in before["ops"] if op["status"] == "used"]
    assert [(op["name"], op["registrations"]) for op in after["ops"]] == [
        (op["name"], op["registrations"]) for op in used
    ]
    assert after["pruned"] == report["libraries"][0]["pruned"]
    assert names(after["pruned"]["kept_ops"]) == names(used)
    assert after["prune"] is None
    assert "It kept ADD, CONCATENATION" in tare("audit", output).stdout


def test_pruning_twice_changes_nothing(tare, corpus, pruned_for_face, tmp_path):
    output, _ = pruned_for_face
    result = tare("prune", output, "--model", corpus(FACE), "-o", tmp_path / "again.so", "-j", 1)
    assert "nothing pruned" in result.stdout
    assert (tmp_path / "again.so").read_bytes() == output.read_bytes()


def test_model_with_a_removed_op_gets_the_ordinary_error(offline_tare, corpus, pruned_for_face, tmp_path):
    output, _ = pruned_for_face
    model = tflite_model(tmp_path / "abs.tflite", {"main": ABS})
    # As ORIGINAL, a library is run whatever it seems to lack.
    report = offline_tare.json("verify", output, tflite_of(corpus), "--model", model, code=1)
    assert (
        "failed while loading the model: Didn't find op for builtin opcode 'ABS'"
        in checks(report)[0]["message"]
    )
    refusal = offline_tare("prune", output, "--model", model, "-o", tmp_path / "out.so", code=1).stderr
    assert "already lacks ABS, which a model needs; prune the original" in refusal


def test_verify_catches_a_blanked_live_kernel(offline_tare, corpus, tmp_path):
    """The traps of a library without CONV_2D, in one that still registers it."""
    original = tflite_of(corpus)
    model = tflite_model(tmp_path / "abs.tflite", {"main": ABS})
    offline_tare("prune", original, "--model", model, "-o", tmp_path / "abs.so", "--no-verify", "--no-shrink")
    broken, traps = bytearray(original.read_bytes()), (tmp_path / "abs.so").read_bytes()
    # Only long functions, so that the registering code still reads as whole and a run has to find the fault.
    index = elf(original).get_section_by_name(".eh_frame_hdr")
    starts = [index["sh_addr"] + start for start, _ in struct.iter_unpack("<ii", index.data()[12:])]
    for start, end in itertools.pairwise(starts):
        if end - start > 1024 and set(traps[start:end]) == {0xCC}:
            broken[start:end] = traps[start:end]
    (tmp_path / "broken.so").write_bytes(broken)
    check = checks(
        offline_tare.json("verify", original, tmp_path / "broken.so", "--model", corpus(FACE), code=1)
    )[0]
    assert check["result"] == "failed"
    assert "crashed" in check["message"]


def test_package_is_pruned_and_run_on_all_four_abis(offline_tare, corpus, tool, tmp_path):
    for cpu in ("aarch64", "arm", "i386"):
        tool(f"qemu-{cpu}")
    model = tflite_model(tmp_path / "m.tflite", {"negate": NEG, "absolute": ABS})
    report = offline_tare.json("prune", corpus(AAR), "--model", model, "-o", tmp_path / "out.aar")
    assert {library["abi"]: library["verified_models"] for library in report["libraries"]} == {
        abi: [str(model)] for abi in TARGETS
    }
    with zipfile.ZipFile(corpus(AAR)) as before, zipfile.ZipFile(tmp_path / "out.aar") as after:
        assert before.namelist() == after.namelist()
        for name in before.namelist():
            if name.endswith(".so"):
                assert len(after.read(name)) < (0.5 if "64" in name else 1) * len(before.read(name))
                check_as_androids_loader_does(after.read(name))
            else:
                assert after.read(name) == before.read(name)


def check_as_androids_loader_does(content):
    """The conditions of ElfReader in bionic's linker_phdr.cpp."""
    file = ELFFile(io.BytesIO(content))
    segments = [segment.header for segment in file.iter_segments()]
    loads = [each for each in segments if each.p_type == "PT_LOAD"]
    assert sum(load.p_flags & 1 for load in loads) == 1
    assert loads[0].p_offset == 0
    for load, following in itertools.pairwise(loads):
        assert load.p_vaddr + load.p_memsz <= following.p_vaddr // load.p_align * load.p_align
    for load in loads:
        assert load.p_offset + load.p_filesz <= len(content)
        assert (load.p_vaddr - load.p_offset) % load.p_align == 0
    for table in (each for each in segments if each.p_type == "PT_PHDR"):
        assert table.p_offset == table.p_vaddr - loads[0].p_vaddr == file["e_phoff"]
        assert table.p_filesz == len(segments) * file["e_phentsize"] <= loads[0].p_filesz - table.p_offset
    dynamic = next(each for each in segments if each.p_type == "PT_DYNAMIC")
    section = file.get_section_by_name(".dynamic")
    assert (section["sh_offset"], section["sh_size"]) == (dynamic.p_offset, dynamic.p_filesz)
    assert file.get_section(section["sh_link"])["sh_type"] == "SHT_STRTAB"
    for section in file.iter_sections():
        if section["sh_flags"] & 2 and section["sh_type"] != "SHT_NOBITS":
            assert list(file.address_offsets(section["sh_addr"], section["sh_size"])) == [
                section["sh_offset"]
            ]


def test_shrunk_library_survives_the_strip_that_gradle_runs(offline_tare, corpus, tool, tmp_path):
    original, output = tflite_of(corpus, aar="tflite-2.14.0.aar"), tmp_path / "out.so"
    offline_tare("prune", original, "--model", corpus(FACE), "-o", output, "--no-verify")
    subprocess.run([tool("llvm-strip-19", "llvm-strip"), "--strip-unneeded", output], check=True)
    check_as_androids_loader_does(output.read_bytes())
    assert elf(output).get_section_by_name(".note.tare")
    report = offline_tare.json(
        "verify", original, output, "--model", corpus(FACE), "--runs", 0, "--threads", 1
    )
    assert [check["result"] for check in checks(report)] == ["identical"]


def test_refusals_write_nothing(tare, corpus, tmp_path):
    output = tmp_path / "out.apk"
    assert "there is no model for it" in tare("prune", tflite_of(corpus), "-o", output, code=1).stderr
    with zipfile.ZipFile(tmp_path / "app.apk", "w") as apk:
        apk.write(tflite_of(corpus), "lib/x86_64/libtensorflowlite_jni.so")
        apk.write(corpus(FACE), "assets/face.tflite")
        apk.writestr("assets/secret.tflite", bytes(range(256)) * 64)
    report = tare.json("prune", tmp_path / "app.apk", "-o", output, code=1)
    assert not report["written"]
    assert "assets/secret.tflite: this model cannot be read" in report["refusals"][0]
    assert (
        "library was found" in tare("prune", corpus("appium-settings-2.4.0.apk"), "-o", output, code=1).stderr
    )
    assert "takes a library" in tare("prune", corpus(FACE), "-o", output, code=2).stderr
    tare("prune", tmp_path / "app.apk", "-o", tmp_path / "app.apk", code=2)
    assert not output.exists()


def test_onnx_runtime_keeps_what_its_optimiser_makes(offline_tare, corpus, tmp_path):
    library = corpus("sherpa-onnx-1.10.35.aar", "jni/x86_64/libonnxruntime.so")
    model = onnx_model(
        tmp_path / "m.onnx",
        """(float[1,1,4,4] x) => (float[1,1,4,4] y) <float[1,1,1,1] w = {2.0}> {
            c = Conv(x, w)
            r = Relu(c)
            s = Sigmoid(r)
            y = Mul(r, s)
        }""",
    )
    report = offline_tare.json("prune", library, "--model", model, "-o", tmp_path / "out.so")
    results = {check["optimization"]: check["result"] for check in checks(report["verification"])}
    assert results.keys() >= {"all", "extended", "basic", "disabled"}
    assert set(results.values()) == {"identical"}
    note = report["libraries"][0]["pruned"]
    assert {"FusedConv", "QuickGelu"} <= names(note["kept_ops"])
    assert {"TopK", "LSTM"} <= names(note["removed_ops"])


def test_a_pruned_32_bit_onnx_runtime_still_catches_its_exceptions(offline_tare, corpus, tmp_path):
    library, output = (
        corpus("sherpa-onnx-1.10.35.aar", "jni/armeabi-v7a/libonnxruntime.so"),
        tmp_path / "out.so",
    )
    model = onnx_model(
        tmp_path / "m.onnx", "(float[n] x) => (float[2,2] y) <int64[2] s = {2, 2}> { y = Reshape(x, s) }"
    )
    offline_tare("prune", library, "--model", model, "-o", output, "--no-verify")
    # The code that builds this kernel is left behind, though no table leads to it.
    assert "ReduceMax" not in names(offline_tare.json("ops", output)["libraries"][0]["ops"])
    result = offline_tare("verify", output, output, "--model", model, "--shape", "x=5", code=1)
    assert "cannot be reshaped" in " ".join(result.stdout.split())


def test_sample_of_the_sweep(tare, offline, corpus, tmp_path):
    build = tare.program.parent
    if not (build / "tests/runner_command").is_file():
        pytest.skip("runner_command is not built")
    library = corpus("sherpa-onnx-1.10.35.aar", "jni/x86_64/libonnxruntime.so")
    sweep = [sys.executable, SWEEP, "onnxruntime", library, "--build", build, "--work", tmp_path]
    sweep += ["--node-tests", "gather", "expand"]
    result = subprocess.run([*offline, *sweep], capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    runs = json.loads(result.stdout)["runs"]
    assert runs["identical"] >= 10
    assert runs["same error"] >= 1


def sleb128(value):
    low, rest = value & 0x7F, value >> 7
    return bytes([low]) if rest == -(low >> 6) else bytes([low | 0x80]) + sleb128(rest)


def pack_relocations(original, path):
    """A copy whose .rela.dyn is one group in the format of `--pack-dyn-relocs=android`."""
    content, file = bytearray(original.read_bytes()), elf(original)
    table, dynamic = file.get_section_by_name(".rela.dyn"), file.get_section_by_name(".dynamic")
    entries = list(struct.iter_unpack("<qqq", table.data()))
    numbers = [len(entries), 0, len(entries), 8]
    for last, (address, info, addend) in zip([(0, 0, 0), *entries], entries, strict=False):
        numbers += [address - last[0], info, addend - last[2]]
    packed = b"APS2" + b"".join(map(sleb128, numbers))
    content[table["sh_offset"] : table["sh_offset"] + table["sh_size"]] = packed.ljust(
        table["sh_size"], b"\0"
    )
    header = file["e_shoff"] + file.get_section_index(".rela.dyn") * file["e_shentsize"]
    struct.pack_into("<I", content, header + 4, 0x60000002)
    struct.pack_into("<Q", content, header + 32, len(packed))
    replacements = {7: (0x60000011, table["sh_addr"]), 8: (0x60000012, len(packed))}
    for index, (tag, value) in enumerate(struct.iter_unpack("<qQ", dynamic.data())):
        struct.pack_into(
            "<qQ", content, dynamic["sh_offset"] + 16 * index, *replacements.get(tag, (tag, value))
        )
    path.write_bytes(content)
    return path


def test_packed_kernel_tables_end_up_as_plain_ones_do(offline_tare, corpus, tool, tmp_path):
    plain = corpus("sherpa-onnx-1.10.35.aar", "jni/x86_64/libonnxruntime.so")
    packed = pack_relocations(plain, tmp_path / "packed.so")
    model = onnx_model(tmp_path / "m.onnx", "(float[4] x) => (float[4] y) { y = Abs(x) }")
    offline_tare("prune", plain, "--model", model, "-o", tmp_path / "a.so", "--no-verify")
    report = offline_tare.json("prune", packed, "--model", model, "-o", tmp_path / "b.so")
    assert report["libraries"][0]["verified_models"] == [str(model)]
    assert report["new_bytes"] < 0.9 * report["old_bytes"]

    def relocations(path):
        listing = subprocess.check_output([tool("llvm-readelf-19", "llvm-readelf"), "-r", path], text=True)
        return sorted(line for line in listing.splitlines() if "R_X86_64" in line)

    assert relocations(tmp_path / "b.so") == relocations(tmp_path / "a.so") != relocations(plain)


def test_official_onnx_runtime_aar_is_pruned_and_run_on_all_four_abis(offline_tare, corpus, tool, tmp_path):
    """On armeabi-v7a, parts of two removed kernels' builders stay, and must not count as registering."""
    for cpu in ("aarch64", "arm", "i386"):
        tool(f"qemu-{cpu}")
    model, output = corpus("silero_vad_v5.onnx"), tmp_path / "out.aar"
    flags = ["--model", model, "--shape", "input=1,512", "--input", "sr=16000"]
    report = offline_tare.json("prune", corpus("onnxruntime-1.29.0.aar"), *flags, "-o", output, timeout=900)
    assert {library["abi"]: library["verified_models"] for library in report["libraries"]} == {
        abi: [str(model)] for abi in TARGETS
    }
    for library in report["libraries"]:
        assert "Acosh" in names(library["pruned"]["removed_ops"])
        assert library["new_download_bytes"] < 0.9 * library["old_download_bytes"]


@pytest.mark.parametrize("vtables", ["-fexperimental-relative-c++-abi-vtables", "-fno-rtti"])
def test_a_method_that_only_a_vtable_leads_to_stays(tare, tool, tmp_path, vtables):
    library, output = tmp_path / "libvirtual.so", tmp_path / "out.so"
    flags = ["-O2", "-fPIC", "-shared", "-fno-rtti", "-fvisibility=hidden", "-fuse-ld=lld", "-s", vtables]
    source = Path(__file__).parent / "fixtures/virtual_runtime.cpp"
    subprocess.run([tool("clang++-19", "clang++"), *flags, source, "-o", library], check=True)
    (tmp_path / "ops.txt").write_text("ADD")
    report = tare.json("prune", library, "--ops", tmp_path / "ops.txt", "-o", output, "--no-verify")
    note = report["libraries"][0]["pruned"]
    assert (names(note["removed_ops"]), note["blanked_bytes"] > 0) == ({"MUL"}, True)
    run_add = """if True:
        import ctypes, sys
        resolver = (ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int) * 32)()
        ctypes.CDLL(sys.argv[1]).TfLiteInterpreterCreate(resolver)
        print(resolver[0](5), bool(resolver[18]))"""
    assert subprocess.check_output([sys.executable, "-c", run_add, library], text=True) == "18 True\n"
    assert subprocess.check_output([sys.executable, "-c", run_add, output], text=True) == "18 False\n"


@pytest.mark.parametrize("abi", TARGETS)
def test_kernels_are_read_from_the_code_and_not_from_the_note(tare, corpus, tool, abi, tmp_path):
    original, output = tflite_of(corpus, abi), tmp_path / "out.so"
    # The last three are added with one version, after calls that are skipped and leave a second behind.
    (tmp_path / "ops.txt").write_text("ADD, CONV_2D, RESHAPE, PRELU, FLOOR")
    tare("prune", original, "--ops", tmp_path / "ops.txt", "-o", output, "--no-verify")
    objcopy = tool("llvm-objcopy-19", "llvm-objcopy")
    subprocess.run([objcopy, "--remove-section=.note.tare", output], check=True)
    before, after = (versions(tare.json("ops", path)["libraries"][0]) for path in (original, output))
    assert after == {op: before[op] for op in ("ADD", "CONV_2D", "RESHAPE", "PRELU", "FLOOR")}


def test_the_note_of_the_first_release_opens(tare, link, tool, tmp_path):  # noqa: F811
    lines = [
        "version 0.1.0",
        "blanked 4096",
        "kept builtin ADD",
        "removed builtin MUL",
        "one-version builtin ADD",
    ]
    text = "\n".join(lines).replace(" ", "\t").encode().ljust(96, b"\0")
    (tmp_path / "note").write_bytes(struct.pack("<III8s", 5, len(text), 0x6E757270, b"tare") + text)
    add = [tool("llvm-objcopy-19", "llvm-objcopy"), f"--add-section=.note.tare={tmp_path / 'note'}"]
    subprocess.run([*add, link("x86_64"), tmp_path / "old.so"], check=True)
    note = tare.json("audit", tmp_path / "old.so")["libraries"][0]["pruned"]
    assert (note["tare_version"], note["blanked_bytes"]) == ("0.1.0", 4096)
    assert (names(note["kept_ops"]), names(note["removed_ops"])) == ({"ADD"}, {"MUL"})
