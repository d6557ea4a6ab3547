"""Every form of ELF file gives the same kernels, and a prediction that a real relink bears out."""

import json
import random
import struct
import subprocess
import zipfile
from pathlib import Path

import pytest

SOURCE = Path(__file__).parent / "fixtures" / "tiny_runtime.cpp"
TARGETS = {
    "arm64-v8a": "aarch64-linux-android21",
    "x86_64": "x86_64-linux-android21",
    "armeabi-v7a": "armv7a-linux-androideabi21",
    "x86": "i686-linux-android21",
}
FORMS = {
    "plain": [],
    "packed": ["-Wl,--pack-dyn-relocs=android"],
    "relr": ["-Wl,--pack-dyn-relocs=relr"],
    "android-relr": ["-Wl,--pack-dyn-relocs=android+relr,--use-android-relr-tags"],
    "no-unwind": ["-fno-unwind-tables", "-fno-asynchronous-unwind-tables"],
    "smallest": ["-Oz", "-Wl,--icf=all"],
    "no-sections": ["-Wl,--hash-style=gnu"],
    "no-sections-one-segment": ["-Wl,--no-rosegment,--hash-style=sysv"],
}
REGISTERED = {"ADD": (1, 5), "MUL": (2, 7), "CONV_2D": (1, 1), "Ripple": (1, 1)}


@pytest.fixture(scope="module")
def link(tool, tmp_path_factory):
    folder = tmp_path_factory.mktemp("elf")
    compiler = tool("clang++-19", "clang++")

    def run(abi, *flags, strip="--strip-all"):
        common = [compiler, f"--target={TARGETS[abi]}", "-std=c++20", "-O2", "-fPIC"]
        common += ["-mthumb"] if abi == "armeabi-v7a" else []
        compile_flags = [flag for flag in flags if not flag.startswith("-Wl")]
        compiled = folder / f"{abi}{''.join(compile_flags)}.o"
        if not compiled.exists():
            sections = ["-ffunction-sections", "-fdata-sections", "-fvisibility=hidden", "-fno-exceptions"]
            subprocess.run([*common, *sections, *compile_flags, "-c", SOURCE, "-o", compiled], check=True)
        library = folder / f"{abi}{''.join(flags)}{strip}.so"
        link_flags = ["-shared", "-nostdlib", "-fuse-ld=lld", "-Wl,--gc-sections"]
        link_flags += [flag for flag in flags if flag.startswith("-Wl")]
        subprocess.run([*common, *link_flags, compiled, "-o", library], check=True)
        if strip:
            subprocess.run([tool("llvm-objcopy-19", "llvm-objcopy"), strip, library], check=True)
        return library

    return run


@pytest.fixture
def needed(tmp_path):
    (tmp_path / "ops.txt").write_text("ADD, custom:Ripple\n")
    return tmp_path / "ops.txt"


def versions(library):
    return {
        op["name"]: (kernel["first_version"], kernel["last_version"])
        for op in library["ops"]
        for kernel in op["registrations"]
    }


@pytest.mark.parametrize("abi", TARGETS)
@pytest.mark.parametrize("form", FORMS)
def test_prediction_matches_a_relink(tare, link, needed, abi, form):
    strip = "--strip-sections" if form.startswith("no-sections") else "--strip-all"
    full = link(abi, *FORMS[form], strip=strip)
    slim = link(abi, *FORMS[form], "-DSELECTIVE", strip=strip)
    report = tare.json("audit", full, "--ops", needed)
    (library,) = report["libraries"]
    assert report["diagnostics"] == []
    assert (library["abi"], library["runtime"]["version"]) == (abi, "2.99.1")
    assert versions(library) == REGISTERED
    assert library["savings"]["bytes"] == pytest.approx(full.stat().st_size - slim.stat().st_size, rel=0.02)
    assert set(versions(tare.json("ops", slim)["libraries"][0])) == {"ADD", "Ripple"}


def test_pointer_authentication_changes_nothing(tare, link):
    library = link("arm64-v8a", "-mbranch-protection=standard", "-DEXPORT_KERNELS", "-Wl,-z,force-bti")
    assert versions(tare.json("ops", library)["libraries"][0]) == REGISTERED


@pytest.mark.parametrize("abi", ["arm64-v8a", "armeabi-v7a"])
def test_a_resolver_with_no_call_to_add_an_op(tare, link, abi):
    library = tare.json("ops", link(abi, "-DEARLY"))["libraries"][0]
    assert set(versions(library)) == {"ADD", "MUL", "CONV_2D"}


def test_another_api_shows_that_the_runtime_is_only_a_part(tare, link):
    for flags, embedded in (([], False), (["-DFOREIGN"], True)):
        assert tare.json("ops", link("x86_64", *flags))["libraries"][0]["runtime"]["embedded"] is embedded


def test_shared_code_is_no_op_s_own(tare, link, tool):
    library = link("arm64-v8a", strip="")
    listing = subprocess.check_output([tool("llvm-nm-19", "llvm-nm"), "-S", "-C", library], text=True)
    shared_code = sum(int(line.split()[1], 16) for line in listing.splitlines() if "work<1, " in line)
    ops = {op["name"]: op for op in tare.json("ops", library)["libraries"][0]["ops"]}
    assert ops["ADD"]["shared_bytes"] == ops["MUL"]["shared_bytes"] >= shared_code > 0
    assert ops["CONV_2D"]["shared_bytes"] == 0


@pytest.mark.parametrize("abi", TARGETS)
def test_exported_kernels_stay_unless_the_app_shows_no_importer(tare, link, tool, needed, tmp_path, abi):
    runtime = link(abi, "-DEXPORT_KERNELS")
    (tmp_path / "user.cpp").write_text(
        "namespace tflite::ops::builtin { void* Register_CONV_2D(); }\n"
        "void* use() { return tflite::ops::builtin::Register_CONV_2D(); }\n"
    )
    flags = [f"--target={TARGETS[abi]}", "-fPIC", "-shared", "-nostdlib", "-fuse-ld=lld"]
    subprocess.run([tool("clang++-19", "clang++"), *flags, "user.cpp"], cwd=tmp_path, check=True)

    def audit_app(*neighbours, code=0):
        with zipfile.ZipFile(tmp_path / "app.apk", "w") as app:
            app.writestr("AndroidManifest.xml", "<manifest/>")
            app.writestr("classes.dex", "")
            app.write(runtime, f"lib/{abi}/libanything.so")
            for content in neighbours:
                app.writestr(f"lib/{abi}/libuser.so", content)
        return tare.json("audit", tmp_path / "app.apk", "--ops", needed, code=code)["libraries"][0]

    alone = tare.json("audit", runtime, "--ops", needed)
    assert "exported-kernels" in [finding["rule"] for finding in alone["findings"]]
    unimported = audit_app()["savings"]["bytes"]
    imported = audit_app((tmp_path / "a.out").read_bytes())
    assert alone["libraries"][0]["savings"]["bytes"] < 500 < imported["savings"]["bytes"] < unimported / 2
    assert {op["name"] for op in imported["ops"] if op["status"] == "unused"} == {"MUL"}
    assert audit_app(b"\x7fELF cut short", code=1)["savings"]["bytes"] < 500


@pytest.mark.parametrize("abi", TARGETS)
def test_sizes_agree_with_llvm(tare, link, tool, abi):
    library = link(abi, strip="")
    report = tare.json("size", library, "-d", "sections,symbols", "-n", "0")
    assert sum(row["bytes"] for row in report["rows"]) == report["bytes"] == library.stat().st_size
    assert all(sum(child["bytes"] for child in row["children"]) == row["bytes"] for row in report["rows"])

    readelf = [tool("llvm-readelf-19", "llvm-readelf"), "--elf-output-style=JSON", "-S", library]
    sections = {row["name"]: max(row["bytes"], row["vm_bytes"]) for row in report["rows"]}
    for entry in json.loads(subprocess.check_output(readelf))[0]["Sections"][1:]:
        assert sections.get(entry["Section"]["Name"]["Name"], 0) == entry["Section"]["Size"]

    listing = subprocess.check_output([tool("llvm-nm-19", "llvm-nm"), "-S", "-C", library], text=True)
    fields = [line.split(maxsplit=3) for line in listing.splitlines() if not line.startswith(" ")]
    expected = {name: int(size, 16) for _, size, _, name in fields if int(size, 16)}
    symbols = {
        row["name"]: row["vm_bytes"] for row in tare.json("size", library, "-d", "symbols", "-n", "0")["rows"]
    }
    assert len(expected) > 300
    assert {name: symbols.get(name) for name in expected} == expected


@pytest.mark.parametrize("abi", TARGETS)
@pytest.mark.parametrize("form", ["plain", "no-unwind"])
def test_stripped_functions_start_where_the_symbols_did(tare, link, tool, abi, form):
    listing = subprocess.check_output(
        [tool("llvm-nm-19", "llvm-nm"), link(abi, *FORMS[form], strip="")], text=True
    )
    expected = {int(line.split()[0], 16) for line in listing.splitlines() if line.split()[-2] == "t"}
    rows = tare.json("size", link(abi, *FORMS[form]), "-d", "symbols", "-n", "0")["rows"]
    assert {int(row["name"].split()[-1], 16) for row in rows if row.get("inferred")} == expected


def test_rows_past_the_limit_are_summed(tare, link):
    report = tare.json("size", link("x86_64"), "-d", "symbols", "-n", "3", "--with-records")
    assert len(report["rows"]) == 4
    assert report["rows"][-1]["name"].endswith(" others]")
    assert sum(row["bytes"] for row in report["rows"]) == report["bytes"]


@pytest.mark.parametrize("keep", [4, 20, 100, 5000])
def test_a_truncated_library_is_one_line(tare, link, tmp_path, keep):
    (tmp_path / "cut.so").write_bytes(link("arm64-v8a").read_bytes()[:keep])
    result = tare("audit", tmp_path / "cut.so", code=2)
    assert result.stdout == ""
    (line,) = result.stderr.splitlines()
    assert "cut.so" in line
    assert "truncated" in line


def test_cut_off_section_headers_cost_only_names(tare, link, tmp_path):
    (tmp_path / "cut.so").write_bytes(link("arm64-v8a").read_bytes()[:-100])
    report = tare.json("audit", tmp_path / "cut.so")
    assert versions(report["libraries"][0]) == REGISTERED
    assert "section headers" in report["diagnostics"][0]["message"]


@pytest.mark.parametrize("abi", TARGETS)
def test_damaged_libraries_never_crash(tare, link, needed, tmp_path, abi):
    original = link(abi, *FORMS["packed"]).read_bytes()
    chance = random.Random(1)
    with zipfile.ZipFile(tmp_path / "damaged.zip", "w") as archive:
        for index in range(300):
            damaged = bytearray(original)
            for _ in range(chance.choice([1, 4, 30])):
                # Mostly in the headers and tables, which are at either end.
                span = chance.choice([700, 3000, len(damaged)])
                damaged[chance.randrange(-span, span)] = chance.choice([0, 0x7F, 0xFF, chance.randrange(256)])
            archive.writestr(f"{index}/lib.so", damaged)
    report = tare.json("audit", tmp_path / "damaged.zip", "--ops", needed, "--fail-on", "never")
    assert len(report["libraries"]) > 200
    sizes = tare.json("size", tmp_path / "damaged.zip", "-d", "entries,sections,symbols,ops", "-n", "1")
    assert sizes["bytes"] == 300 * len(original)


@pytest.mark.parametrize("part", ["segment", "section"])
def test_an_absurd_size_in_memory_does_not_stop_a_comparison(tare, link, part, tmp_path):
    content = bytearray(link("arm64-v8a").read_bytes())
    segments, sections = struct.unpack_from("<QQ", content, 32)
    if part == "segment":  # the second, which is the first to be loaded
        struct.pack_into("<Q", content, segments + 56 + 40, 1 << 62)
    else:  # the first, as if it were zeroed variables
        struct.pack_into("<I", content, sections + 64 + 4, 8)
        struct.pack_into("<Q", content, sections + 64 + 32, 1 << 62)
    with zipfile.ZipFile(tmp_path / "app.apk", "w") as apk:
        apk.writestr("lib/arm64-v8a/libbad.so", content)
    report = tare.json("audit", tmp_path / "app.apk", "--fail-on", "never")
    assert f"claims {1 << 62} bytes of memory" in report["diagnostics"][0]["message"]
    tare("diff", tmp_path / "app.apk", tmp_path / "app.apk")
