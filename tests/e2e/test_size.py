"""`tare size` against llvm-readelf, llvm-nm and llvm-dwarfdump."""

import csv
import io
import struct
import zipfile

import pytest
from small_library import TARGETS, by_name, sizes

DIMENSIONS = ["entries", "segments", "sections", "symbols", "namespaces", "templates", "compileunits"]
ADD = "ml::ops::Add<{0}>::run({0}*, {0} const*, int)"


def check_sums(parent, key="rows"):
    for field in ("bytes", "vm_bytes"):
        assert sum(row[field] for row in parent[key]) == parent[field]
    for row in parent[key]:
        if row["children"]:
            check_sums(row, "children")


def assemble(llvm, folder, symbols):
    """A library with code of these sizes; None gives 8 bytes and no .size."""
    lines = [".text"]
    for name, length in symbols.items():
        lines += [f'.type "{name}",%function', f'"{name}":', f".rept {(length or 8) // 4}", "nop", ".endr"]
        lines += [f'.size "{name}",{length}'] if length else []
    (folder / "code.s").write_text("\n".join(lines) + "\n")
    return llvm.link([folder / "code.s"], folder / "code.so", "-Wl,--no-gc-sections")


@pytest.mark.parametrize("records", [[], ["--with-records"]])
def test_every_view_sums_to_the_file_and_to_its_segments(size, llvm, records):
    library = llvm.library("-g")
    loaded = sum(each["MemSize"] for each in llvm.segments(library) if each["Type"]["Name"] == "PT_LOAD")
    for dimensions in [*DIMENSIONS, ",".join(DIMENSIONS), ",".join(reversed(DIMENSIONS))]:
        report = size(library, dimensions, *records)
        assert (report["bytes"], report["vm_bytes"]) == (library.stat().st_size, loaded)
        check_sums(report)


@pytest.mark.parametrize("abi", TARGETS)
def test_segments_sections_and_symbols_agree_with_llvm(size, llvm, abi):
    library = llvm.library("-g", abi=abi)
    loads = [each for each in llvm.segments(library) if each["Type"]["Name"] == "PT_LOAD"]
    rows = sorted((row for row in size(library, "segments")["rows"] if "LOAD" in row["name"]), key=str)
    assert [(row["bytes"], row["vm_bytes"]) for row in rows] == [(s["FileSize"], s["MemSize"]) for s in loads]

    expected = {name: each["Size"] for name, each in llvm.sections(library).items() if each["Size"]}
    del expected[".tbss"]  # it is in neither the file nor a segment
    assert expected.items() <= sizes(size(library, "sections")).items()

    expected = llvm.symbols(library)
    del expected["zeroed_per_thread"]
    found = sizes(size(library, "symbols"))
    assert len(expected) > 25
    assert expected.items() <= found.items()
    assert not [name for name in found if name.startswith(("$", ".L"))]


def test_zeroed_and_thread_local_variables(size, llvm):
    sections = by_name(size(llvm.library("-g"), "sections,symbols"))
    zeroed = by_name(sections[".bss"], "children")["zeroed_block"]
    assert (zeroed["bytes"], zeroed["vm_bytes"]) == (0, 20000)
    assert sizes(sections[".tdata"], "children") == {"per_thread": 400}


@pytest.mark.parametrize("packing", ["android", "relr"])
def test_packed_relocations_are_charged_their_packed_size(size, llvm, packing):
    library = llvm.library("-g", f"-Wl,--pack-dyn-relocs={packing}")
    name = ".rela.dyn" if packing == "android" else ".relr.dyn"
    table = by_name(size(library, "sections,symbols", "--with-records"))[name]
    assert table["bytes"] == llvm.sections(library)[name]["Size"]
    assert any(row["name"].startswith("vtable for") for row in table["children"])


def test_page_padding_is_a_row_of_its_own(size, llvm):
    tight = llvm.library("-g")
    padded = llvm.library("-g", "-Wl,-z,max-page-size=16384,-z,separate-loadable-segments")
    before, after = (by_name(size(each, "sections"))["[padding]"]["bytes"] for each in (tight, padded))
    assert after - before == padded.stat().st_size - tight.stat().st_size > 16384


def test_namespaces_and_the_level_below(size, llvm):
    library = llvm.library("-g")
    symbols = llvm.symbols(library)

    def total(text):
        return sum(length for name, length in symbols.items() if text in name)

    rows = by_name(size(library, "namespaces,namespaces"))
    assert sizes(rows["ml"], "children") == {"ml::ops": total("ml::ops::"), "ml::Shape": total("ml::Shape")}
    assert rows["(anonymous namespace)"]["bytes"] == total("unlisted")
    assert sizes(rows["[global namespace]"], "children")["table_*"] == total("table_")


@pytest.mark.parametrize("abi", ["arm64-v8a", "x86"])
def test_templates_fold_and_show_the_cost_of_each_dtype(size, llvm, abi):
    library = llvm.library("-g", abi=abi)
    symbols = llvm.symbols(library)
    rows = by_name(size(library, "templates"))
    types = {"float": "float", "int8": "signed char", "int64": "long long"}
    expected = {dtype: symbols[ADD.format(spelling)] for dtype, spelling in types.items()}
    assert sizes(rows["ml::ops::Add<>::run"], "children") == expected
    assert rows["ml::ops::Add<>::run"]["bytes"] == sum(expected.values())
    assert {name: set(sizes(row, "children")) for name, row in rows.items() if name[0] != "["} == {
        "ml::ops::Add<>::run": set(types),
        "ml::ops::Add<>::operator<": {"float"},
        "ml::ops::cast<>": {"float, int8"},
        "ml::ops::clear<>": {"float", "float16"},
        "ml::ops::clear<>::'lambda'::operator()": {"float", "float16"},
    }


def test_identical_functions_count_once_under_all_their_names(size, llvm):
    library = llvm.library("-g", "-Wl,--icf=all")
    rows = by_name(size(library, "symbols"))
    assert rows["twin_a(int)"]["bytes"] == llvm.symbols(library)["twin_b(int)"]
    assert rows["twin_a(int)"]["aliases"] == ["twin_b(int)"]
    assert "twin_b(int)" not in rows
    assert list(sizes(size(library, "symbols", "--filter", "twin_b"))) == ["twin_a(int)"]


def test_a_symbol_with_no_size_reaches_to_the_next(size, llvm, tmp_path):
    rows = by_name(size(assemble(llvm, tmp_path, {"bare": None, "sized": 12, "last": None}), "symbols"))
    assert [(rows[name]["bytes"], rows[name].get("inferred")) for name in ("bare", "sized", "last")] == [
        (8, True),
        (12, None),
        (8, True),
    ]


def test_a_function_s_parts_fold_into_it(size, llvm, tmp_path):
    parts = {"_Z1fv": 4, "_Z1fv.cold.1": 8, "_Z1fv.llvm.4711": 16, "_Z1fv.cfi": 32, "g.cold": 4, "g.h": 12}
    library = assemble(llvm, tmp_path, parts)
    assert {"f()": 60, "g": 4, "g.h": 12}.items() <= sizes(size(library, "symbols")).items()
    assert parts.items() <= sizes(size(library, "symbols", "--mangled")).items()


def test_long_names_are_demangled_and_bad_ones_kept(size, llvm, tmp_path):
    depth = 600
    long_name = "_Z4evalI" + "6TensorI" * depth + "f" + "E" * depth + "Evv"
    library = assemble(llvm, tmp_path, {long_name: 8, "_Z99cut": 4})
    readable = f"void eval<{'Tensor<' * depth}float{'>' * depth}>()"
    assert {readable: 8, "_Z99cut": 4}.items() <= sizes(size(library, "symbols")).items()
    assert sizes(size(library, "dtypes", "--filter", "f.*t")) == {"float": 8}


def test_a_filter_counts_only_what_matches_at_some_level(size, llvm, tare):
    library = llvm.library("-g")
    expected = {
        name: length for name, length in llvm.symbols(library).items() if name.startswith("ml::ops::Add<")
    }
    report = size(library, "sections,symbols", "--filter", "^ml::ops::(Add|Sub)<")
    assert sizes(by_name(report)[".text"], "children") == expected
    assert report["bytes"] + report["filtered_out_bytes"] == library.stat().st_size
    assert report["bytes"] == sum(expected.values())
    assert "no regular expression" in tare("size", library, "--filter", "(", code=2).stderr


def test_rows_sort_by_memory(size, llvm):
    assert size(llvm.library("-g"), "symbols", "--sort", "memory")["rows"][0]["name"] == "zeroed_block"


def test_stripped_code_says_how_little_has_a_name(size, llvm, tare, tmp_path):
    library = llvm.copy(llvm.library("-g"), tmp_path / "lib.so", "--strip-all")
    report = size(library, "symbols")
    assert report["code_bytes"] == llvm.sections(library)[".text"]["Size"]
    assert report["named_code_bytes"] == sum(llvm.symbols(library, "-D").values())
    assert "[unattributed .rodata]" in sizes(report)
    assert "--debug-file" in tare("size", library, "-d", "symbols").stdout


def test_an_empty_segment_may_point_past_the_end(size, llvm, tmp_path):
    library = llvm.library("-g")
    index = [each["Type"]["Name"] for each in llvm.segments(library)].index("PT_TLS")
    data = bytearray(library.read_bytes())
    struct.pack_into("<Q", data, 64 + 56 * index + 8, 1 << 40)  # p_offset
    struct.pack_into("<Q", data, 64 + 56 * index + 32, 0)  # p_filesz
    (tmp_path / "lib.so").write_bytes(data)
    assert size(tmp_path / "lib.so", "segments,sections") == size(library, "segments,sections")


@pytest.mark.parametrize("kind", ["-pie", "-static"])
def test_executables(size, llvm, kind):
    program = llvm.library("-g", kind, "-Wl,-e,api_near,--unresolved-symbols=ignore-all")
    assert llvm.symbols(program).items() <= sizes(size(program, "symbols")).items()
    assert any(name.endswith("table.c") for name in sizes(size(program, "compileunits")))


@pytest.mark.parametrize("form", ["gnu", "bsd"])
def test_static_archives(size, llvm, tmp_path, form):
    objects = llvm.objects("-g")
    archive = tmp_path / "libk.a"
    (tmp_path / "notes.txt").write_text("odd")
    llvm.run("llvm-ar", f"--format={form}", "rcs", archive, *objects, tmp_path / "notes.txt")
    for dimensions in DIMENSIONS:
        report = size(archive, dimensions)
        assert report["bytes"] == archive.stat().st_size
        check_sums(report)
    assert {each.name for each in objects} < set(sizes(size(archive, "entries")))
    expected = llvm.symbols(objects[0]) | llvm.symbols(objects[1])
    del expected["zeroed_per_thread"], expected["per_thread"]
    assert expected.items() <= sizes(size(archive, "symbols")).items()
    code = [
        s["Size"] for each in objects for name, s in llvm.sections(each).items() if name.startswith(".text")
    ]
    assert sizes(size(archive, "sections"))[".text"] == sum(code)
    assert sizes(size(archive, "compileunits"))["table.c"] == objects[1].stat().st_size


def test_a_damaged_or_thin_archive_is_one_line(tare, llvm, tmp_path):
    llvm.run("llvm-ar", "rcsT", tmp_path / "thin.a", *llvm.objects("-g"))
    llvm.run("llvm-ar", "rcs", tmp_path / "cut.a", *llvm.objects("-g"))
    (tmp_path / "cut.a").write_bytes((tmp_path / "cut.a").read_bytes()[:-500])
    assert "thin archive" in tare("size", tmp_path / "thin.a", code=2).stderr
    (line,) = tare("size", tmp_path / "cut.a", code=2).stderr.splitlines()
    assert "cut.a" in line


def test_odd_files_named_so_are_counted_and_the_rest_is_read(size, llvm, tmp_path):
    members = {
        "lib/riscv64/libk.so": llvm.library("-g", abi="riscv64").read_bytes(),
        "lib/arm64-v8a/libempty.so": b"",
        "lib/arm64-v8a/libmac.so": b"\xcf\xfa\xed\xfe" + bytes(60),
        "lib/arm64-v8a/libk.a": b"!<arch>\n",
    }
    with zipfile.ZipFile(tmp_path / "app.apk", "w") as app:
        for name, content in members.items():
            app.writestr(name, content)
    report = size(tmp_path / "app.apk", "entries,symbols")
    assert report["bytes"] == sum(map(len, members.values()))
    assert "table_lookup" in sizes(by_name(report)["lib/riscv64/libk.so"], "children")


def test_csv_has_the_same_columns_in_every_row(tare, llvm):
    library = llvm.library("-g")
    text = tare("size", library, "-d", "sections,symbols", "-n", "5", "--format", "csv").stdout
    header, *rows = csv.reader(io.StringIO(text))
    assert {len(row) for row in rows} == {len(header)}
    assert sum(int(row[header.index("bytes")]) for row in rows) == library.stat().st_size


def test_output_does_not_depend_on_threads(tare, llvm):
    arguments = ["size", llvm.library("-g"), "-d", "compileunits,templates,symbols", "-n", "0", "-j"]
    assert tare(*arguments, 1).stdout == tare(*arguments, 7).stdout


def test_constants_go_to_their_only_user(size, llvm, tmp_path):
    export = '__attribute__((visibility("default"))) const char*'
    own, common = "x" * 3000, "y" * 5000
    source = f'{export} f(int i) {{ return i ? "{own}" : "{common}"; }} {export} g() {{ return "{common}"; }}'
    (tmp_path / "texts.c").write_text(source)
    library = llvm.link([llvm.compile(tmp_path / "texts.c")], tmp_path / "texts.so")
    constants = by_name(size(library, "sections,symbols", "--with-records"))[".rodata"]
    assert sizes(constants, "children") == {"f": 3001, "[unattributed .rodata]": 5001}


def test_rust_names(size, llvm, tmp_path):
    def mangled(*parts):
        return "_ZN" + "".join(f"{len(part)}{part}" for part in (*parts, "h0123456789abcdef")) + "E"

    symbols = {
        mangled("_$LT$$RF$mut$u20$json..part..Reader$LT$R$GT$$u20$as$u20$core..fmt..Debug$GT$", "fmt"): 4,
        mangled("_$LT$T$u20$as$u20$core..any..Any$GT$", "type_id"): 8,
        mangled("json", "parse", "_$u7b$$u7b$closure$u7d$$u7d$"): 16,
        "_RNvCs15kBYyAo9fc_4json5write": 32,
    }
    library = assemble(llvm, tmp_path, symbols)
    assert {"json": 52, "core": 8}.items() <= sizes(size(library, "namespaces")).items()
    readable = "<&mut json::part::Reader<R> as core::fmt::Debug>::fmt::h0123456789abcdef"
    assert sizes(size(library, "symbols"))[readable] == 4


def test_libraries_of_other_abis_are_still_native_code(size, llvm, tmp_path):
    with zipfile.ZipFile(tmp_path / "app.apk", "w") as app:
        for abi in ("arm64-v8a", "x86"):
            app.write(llvm.library("-g", abi=abi), f"lib/{abi}/libk.so")
    rows = sizes(size(tmp_path / "app.apk", "sections", "--abi", "x86"))
    assert rows["[native code not read]"] == llvm.library("-g").stat().st_size


def test_an_ops_row_lacks_only_its_share_of_the_registering_code(size, tare, corpus):
    library = corpus("tflite-2.14.0.aar", "jni/arm64-v8a/libtensorflowlite_jni.so")
    rows = {row["name"]: row["bytes"] for row in size(library, "ops")["rows"]}
    ops = [op for op in tare.json("ops", library)["libraries"][0]["ops"] if op["domain"] == "builtin"]
    shares = [op["exclusive_bytes"] - rows.get(op["name"], 0) for op in ops]
    (registering,) = tare.json("why", library, "CONV_2D")["matches"][0]["referrers"]
    assert min(shares) >= 0
    assert 0 < sum(shares) <= registering["bytes"]
