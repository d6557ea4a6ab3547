"""Names from DWARF, from .gnu_debugdata and from separate debug files."""

import lzma
import random
import struct
import subprocess
import zipfile

import pytest
from small_library import SOURCES, by_name, sizes

KERNELS, TABLE = str(SOURCES / "kernels.cpp"), str(SOURCES / "table.c")


def check_units(report, llvm, library, objects, names=(KERNELS, TABLE)):
    """Each symbol that the linker kept is under the unit of the object that defined it."""
    linked = llvm.symbols(library)
    rows = by_name(report)
    for name, source in zip(names, objects, strict=True):
        defined = llvm.symbols(source).keys() & linked.keys() - {"per_thread", "zeroed_per_thread"}
        assert len(defined) >= 3
        assert {each: linked[each] for each in defined}.items() <= sizes(rows[name], "children").items()
        assert rows[name].get("inferred", False) == (name not in (KERNELS, TABLE))


def without_local_symbols(llvm, library, folder):
    """A copy whose symbol table no longer says which file a symbol is from, so that only DWARF can."""
    return llvm.copy(library, folder / "lib.so", "--strip-symbol=kernels.cpp", "--strip-symbol=table.c")


@pytest.mark.parametrize("abi", ["arm64-v8a", "armeabi-v7a"])
@pytest.mark.parametrize("version", ["-gdwarf-4", "-g"])
@pytest.mark.parametrize("method", ["none", "zlib", "zstd"])
def test_units_own_their_code_and_variables(size, llvm, tmp_path, abi, version, method):
    library = llvm.library(version, f"-Wl,--compress-debug-sections={method}", abi=abi)
    report = size(without_local_symbols(llvm, library, tmp_path), "compileunits,symbols")
    assert report["diagnostics"] == []
    check_units(report, llvm, library, llvm.objects(version, abi=abi))
    assert sizes(size(library, "sections"))[".debug_info"] == llvm.sections(library)[".debug_info"]["Size"]


def test_gcc_and_the_older_compressed_sections(size, llvm, tool, tmp_path):
    objects = [tmp_path / "kernels.o", tmp_path / "table.o"]
    for source, output in zip((KERNELS, TABLE), objects, strict=True):
        flags = ["-g", "-O1", "-fno-ipa-sra", "-fPIC", "-fno-rtti", "-ffunction-sections", "-c"]
        subprocess.run([tool("g++"), *flags, source, "-o", output], check=True)
    library = tmp_path / "gnu.so"
    subprocess.run([tool("g++"), "-shared", *objects, "-o", library], check=True)
    packed = without_local_symbols(llvm, library, tmp_path)
    subprocess.run([tool("objcopy"), "--compress-debug-sections=zlib-gnu", packed], check=True)
    assert ".zdebug_info" in llvm.sections(packed)
    check_units(size(packed, "compileunits,symbols"), llvm, library, objects)


def test_units_share_out_their_debug_information(size, llvm):
    sections = by_name(size(llvm.library("-g"), "sections,compileunits"))
    for name in (".debug_info", ".debug_line"):
        expected = [llvm.sections(each)[name]["Size"] for each in llvm.objects("-g")]
        assert sizes(sections[name], "children") == dict(zip((KERNELS, TABLE), expected, strict=True))


def test_with_no_dwarf_the_symbol_table_names_the_units(size, llvm, tmp_path):
    library = llvm.copy(llvm.library("-g"), tmp_path / "lib.so", "--strip-debug", "--keep-file-symbols")
    report = size(library, "compileunits,symbols")
    check_units(report, llvm, library, llvm.objects("-g"), names=("kernels.cpp", "table.c"))
    assert "no DWARF" in report["diagnostics"][0]["message"]


def patched(llvm, library, output, section, offset, content):
    data = bytearray(library.read_bytes())
    start = llvm.sections(library)[section]["Offset"] + offset
    data[start : start + len(content)] = content
    output.write_bytes(data)
    return output


def test_unreadable_dwarf_is_not_called_absent_and_costs_only_that_view(size, llvm, tmp_path):
    packed = llvm.library("-g", "-Wl,--compress-debug-sections=zlib")
    for library, offset, content, cause in [
        (llvm.library("-g"), 4, struct.pack("<H", 9), "version 9"),
        (packed, 0, struct.pack("<I", 7), "unknown method"),
        (packed, 8, struct.pack("<Q", 1 << 40), "claim to unpack"),
        (packed, 40, bytes(20), "damaged"),
    ]:
        damaged = patched(llvm, library, tmp_path / "lib.so", ".debug_info", offset, content)
        report = size(damaged, "compileunits")
        (diagnostic,) = report["diagnostics"]
        assert "it has DWARF, but" in diagnostic["message"]
        assert cause in diagnostic["message"]
        assert report["bytes"] == library.stat().st_size
        assert size(damaged, "symbols") == size(library, "symbols")


def test_damaged_dwarf_never_crashes(size, llvm, tmp_path):
    chance = random.Random(2)
    with zipfile.ZipFile(tmp_path / "damaged.zip", "w") as archive:
        for version in ("-gdwarf-4", "-g"):
            library = llvm.library(version)
            debug = [each for name, each in llvm.sections(library).items() if name.startswith(".debug_")]
            for index in range(100):
                data = bytearray(library.read_bytes())
                for section in chance.choices(debug, k=chance.choice([1, 5])):
                    span = min(section["Size"], chance.choice([40, 10000]))
                    data[section["Offset"] + chance.randrange(span)] = chance.randrange(256)
                archive.writestr(f"{version}{index}.so", data)
        total = sum(entry.file_size for entry in archive.infolist())
    assert size(tmp_path / "damaged.zip", "compileunits")["bytes"] == total


def test_an_entry_whose_number_never_ends_does_not_hang(tare, llvm, tmp_path):
    library = llvm.library("-g")
    end = llvm.sections(library)[".debug_info"]["Size"]
    damaged = patched(llvm, library, tmp_path / "lib.so", ".debug_info", end - 1, b"\xff")
    assert tare.json("size", damaged, "-d", "compileunits", timeout=20)["bytes"] == library.stat().st_size


def loaded_symbols(llvm, library):
    return {name: length for name, length in llvm.symbols(library).items() if name != "zeroed_per_thread"}


def test_names_from_gnu_debugdata(size, llvm, tmp_path):
    full = llvm.library("-g")
    exports = [f"--strip-symbol={name}" for name in llvm.symbols(full, "-D")]
    mini = llvm.copy(full, tmp_path / "mini", "--only-keep-debug", "--remove-section=.debug_*", *exports)
    (tmp_path / "mini.xz").write_bytes(lzma.compress(mini.read_bytes()))
    library = llvm.copy(full, tmp_path / "lib.so", "--strip-all", f"--add-section=.gnu_debugdata={mini}.xz")
    assert loaded_symbols(llvm, full).items() <= sizes(size(library, "symbols")).items()

    report = size(patched(llvm, library, tmp_path / "bad.so", ".gnu_debugdata", 50, bytes(9)), "symbols")
    assert ".gnu_debugdata" in report["diagnostics"][0]["message"]
    assert "api_near" in sizes(report)


@pytest.mark.parametrize("build_id", ["fast", "sha1", "none"])
@pytest.mark.parametrize("form", ["unstripped", "debug-only"])
def test_a_debug_file_gives_names_and_no_bytes(size, llvm, tmp_path, build_id, form):
    full = llvm.library("-g", f"-Wl,--build-id={build_id}")
    debug = full if form == "unstripped" else llvm.copy(full, tmp_path / "d" / "k.dbg", "--only-keep-debug")
    link = [f"--add-gnu-debuglink={debug}"] if (build_id, form) == ("none", "debug-only") else []
    library = llvm.copy(full, tmp_path / "lib.so", "--strip-all", *link)
    report = size(library, "compileunits,symbols", "--debug-file", debug)
    assert report["bytes"] == library.stat().st_size
    check_units(report, llvm, full, llvm.objects("-g"))
    charged = sizes(size(library, "symbols", "--debug-file", debug, "--with-records"))
    assert charged["leaf(int)"] > llvm.symbols(full)["leaf(int)"]


@pytest.mark.parametrize("build_id", ["fast", "none"])
def test_another_build_s_debug_file_is_refused(tare, llvm, tmp_path, build_id):
    flag = f"-Wl,--build-id={build_id}"
    library = llvm.copy(llvm.library("-g", flag), tmp_path / "lib.so", "--strip-all")
    (tmp_path / "notes.txt").write_text("no symbols")
    for debug, cause in [
        (llvm.library("-g", "-DWITHOUT_MIDDLE", flag), "matches no library"),
        (library, "stripped too"),
        (tmp_path / "notes.txt", "neither"),
        (tmp_path / "absent", "No such file"),
    ]:
        result = tare("size", library, "-d", "symbols", "--debug-file", debug, code=2)
        assert result.stdout == ""
        assert debug.name in result.stderr
        assert cause in result.stderr


def test_a_linked_debug_file_beside_the_library_is_found(size, llvm, tmp_path):
    full = llvm.library("-g")
    debug = llvm.copy(full, tmp_path / "k.debug", "--only-keep-debug")
    library = llvm.copy(full, tmp_path / "lib.so", "--strip-all", f"--add-gnu-debuglink={debug}")
    assert TABLE in sizes(size(library, "compileunits"))


@pytest.mark.parametrize("source", ["folder", "zip", "bundle"])
def test_an_app_s_symbols_are_matched_by_build_id(size, llvm, tmp_path, source):
    full = {abi: llvm.library("-g", abi=abi) for abi in ("arm64-v8a", "x86_64")}
    symbols = {f"{abi}/renamed.so.dbg": library for abi, library in full.items()}
    symbols["arm64-v8a/libk.so.dbg"] = llvm.library(
        "-g", "-DWITHOUT_MIDDLE"
    )  # the right name, from another build
    module = "base/" if source == "bundle" else ""
    with zipfile.ZipFile(tmp_path / "app", "w") as app, zipfile.ZipFile(tmp_path / "zip", "w", 8) as archive:
        app.writestr("BundleConfig.pb" if module else "classes.dex", "")
        app.writestr("base/manifest/AndroidManifest.xml" if module else "AndroidManifest.xml", "<manifest/>")
        for abi, library in full.items():
            app.write(llvm.copy(library, tmp_path / "lib.so", "--strip-all"), f"{module}lib/{abi}/libk.so")
        for name, library in symbols.items():
            debug = llvm.copy(library, tmp_path / "folder" / name, "--only-keep-debug")
            archive.write(debug, name)
            if module:
                app.write(debug, f"BUNDLE-METADATA/com.android.tools.build.debugsymbols/{name}")
    rows = by_name(
        size(tmp_path / "app", "entries,symbols", *([] if module else ["--debug-file", tmp_path / source]))
    )
    for abi, library in full.items():
        assert (
            loaded_symbols(llvm, library).items()
            <= sizes(rows[f"{module}lib/{abi}/libk.so"], "children").items()
        )
