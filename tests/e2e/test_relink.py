"""The linker is the oracle for the references that pruning follows, and a run for what it then removes."""

import functools
import random
import subprocess
import tarfile
from pathlib import Path

import pytest
from random_program import PARTS, random_program

pytest.importorskip("elftools")
from linker_oracle import Linked, Oracle

FIXTURES = Path(__file__).parent / "fixtures"
TRIPLES = {
    "arm64": "aarch64-linux-gnu",
    "x86_64": "x86_64-linux-gnu",
    "arm": "arm-linux-gnueabi",
    "x86": "i686-linux-gnu",
}
EMULATORS = {"arm64": "qemu-aarch64", "arm": "qemu-arm", "x86": "qemu-i386"}
NO_UNWINDING = ["-fno-exceptions", "-fno-unwind-tables", "-fno-asynchronous-unwind-tables"]
RELATIVE = ["-fexperimental-relative-c++-abi-vtables", "-fno-exceptions"]
FORMS = {
    "O2": ("clang", "-O2"),
    "Oz-folded": ("clang", "-Oz", "-Wl,--icf=all"),
    "lto": ("clang", "-O2", "-flto"),
    "no-unwind": ("clang", "-Os", *NO_UNWINDING),
    "relative-vtables": ("clang", "-O2", *RELATIVE),
    "relative-vtables-no-unwind": ("clang", "-Oz", "-fno-rtti", *RELATIVE, *NO_UNWINDING),
    "gcc-O2": ("gcc", "-O2"),
    "gcc-Os": ("gcc", "-Os"),
}
TRAPS = {"arm64": {0}, "x86_64": {0xCC}, "arm": {0xFE, 0xDE, 0xFF, 0xE7}, "x86": {0xCC}}


@pytest.fixture(scope="module")
def driver(tare):
    path = tare.program.parent / "tests/relink_driver"
    if not path.is_file():
        pytest.skip("relink_driver is not built")
    return path


class Builder:
    def __init__(self, tool, folder):
        self.tool, self.folder = tool, folder

    def compiler(self, cpu, name):
        """GCC links with GNU ld, and clang with lld. Both need GCC's libraries for the CPU."""
        gcc = self.tool(f"{TRIPLES[cpu]}-g++")
        thumb = ["-march=armv7-a", "-mthumb", "-mfloat-abi=softfp", "-mfpu=neon"] if cpu == "arm" else []
        clang = [self.tool("clang++-19", "clang++"), f"--target={TRIPLES[cpu]}", "-fuse-ld=lld"]
        return [*([gcc] if name == "gcc" else clang), *thumb]

    def link(self, cpu, form, name, *sources):
        """The library with its relocations and symbols, and the path of a stripped copy."""
        compiler, *flags = FORMS[form]
        flags += ["-fPIC", "-shared", "-fvisibility=hidden", "-ffunction-sections", "-fdata-sections", "-w"]
        whole = self.folder / f"{name}-{cpu}-{form}.so"
        command = [*self.compiler(cpu, compiler), *flags, "-Wl,--gc-sections,--emit-relocs", *sources]
        subprocess.run([*command, "-o", whole], check=True)
        stripped = whole.with_suffix(".stripped.so")
        objcopy = self.tool("llvm-objcopy-19", "llvm-objcopy")
        subprocess.run([objcopy, "--strip-all", "--keep-section=.comment", whole, stripped], check=True)
        return Linked(whole), stripped

    @functools.cache  # noqa: B019
    def random(self, cpu, form):
        source = self.folder / f"{cpu}-{form}.cpp"
        source.write_text(random_program(f"{cpu} {form}"))
        return self.link(cpu, form, "random", source)

    @functools.cache  # noqa: B019
    def runner(self, cpu):
        program = self.folder / f"run-{cpu}"
        source = ["-xc", FIXTURES / "run_parts.c", "-xnone"]
        subprocess.run([*self.compiler(cpu, "clang"), *source, "-o", program], check=True)
        emulator = [self.tool(EMULATORS[cpu]), "-L", f"/usr/{TRIPLES[cpu]}"] if cpu in EMULATORS else []
        return [*emulator, program]

    def run(self, cpu, library):
        output = subprocess.check_output([*self.runner(cpu), library, str(PARTS)], text=True, timeout=60)
        return dict(line.split() for line in output.splitlines())


@pytest.fixture(scope="module")
def builder(tool, tmp_path_factory):
    return Builder(tool, tmp_path_factory.mktemp("relink"))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("cpu", TRIPLES)
def test_every_reference_of_the_linker_is_recovered(builder, driver, cpu, form):
    linked, stripped = builder.random(cpu, form)
    missed, counts = Oracle(linked, driver, stripped).compare()
    assert not missed, "\n".join(map(str, missed))
    assert counts.total() > 300
    sections = {section for section, _ in counts}
    assert sections >= {".text", ".data", ".data.rel.ro", ".init_array"}
    if "relative-vtables" in form or cpu in ("x86_64", "x86"):
        assert ".rodata" in sections
    if "-fno-exceptions" not in FORMS[form]:
        assert sections & {".gcc_except_table", ".ARM.extab"}


@pytest.mark.parametrize("form", ["O2", "gcc-Os"])
@pytest.mark.parametrize("cpu", TRIPLES)
def test_every_reference_in_zlib_is_recovered(builder, driver, corpus, tmp_path, cpu, form):
    with tarfile.open(corpus("zlib-source.tgz")) as package:
        for member in package:
            if member.isfile() and Path(member.name).parent.name == "zlib":
                (tmp_path / Path(member.name).name).write_bytes(package.extractfile(member).read())
    sources = sorted(path for path in tmp_path.glob("*.c") if not path.name.startswith("gz"))
    linked, stripped = builder.link(
        cpu, form, "zlib", "-fvisibility=default", "-DHAVE_HIDDEN", "-xc", *sources
    )
    missed, counts = Oracle(linked, driver, stripped).compare()
    assert not missed, "\n".join(map(str, missed))
    assert counts.total() > 300


def test_the_oracle_notices_a_reference_that_is_gone(builder, driver, tmp_path):
    linked, stripped = builder.random("x86_64", "O2")
    call = cuts_of_parts(linked)["hook0"]
    subprocess.run([driver, stripped, tmp_path / "out.so", call], check=True)
    missed, _ = Oracle(linked, driver, tmp_path / "out.so").compare()
    assert int(call.removeprefix("call:")) + 1 in {each.site for each in missed}


def cuts_of_parts(linked):
    """For each part, the cut that takes it out, from what the linker recorded."""
    word, is_x86 = linked.file.elfclass // 8, linked.machine in ("EM_X86_64", "EM_386")
    start = linked.symbols["start"]
    cuts = {f"export{k}": f"export:export{k}" for k in range(PARTS)}
    for k in range(PARTS):
        slot = linked.symbols["slots"].address + word * (k + 1)
        cuts[f"slot{k}"] = f"slot:{slot}:{linked.symbols['idle'].address}"
        for each in linked.relocations:
            if each.symbol.name == f"hook{k}" and each.site in linked.extent_of(start.address):
                cuts[f"hook{k}"] = f"call:{each.site - 1 if is_x86 else each.site | start.address & 1}"
        slots = linked.slots_of(linked.symbols[f"initialiser{k}"])
        (slot,) = (slot for slot in slots if slot in linked.span(".init_array"))
        cuts[f"initialiser{k}"] = f"initialiser:{slot}"
    return cuts


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("cpu", TRIPLES)
def test_what_is_not_cut_runs_as_before(builder, driver, tmp_path, cpu, form):
    linked, stripped = builder.random(cpu, form)
    cuts, before = cuts_of_parts(linked), builder.run(cpu, stripped)
    assert len(before) == 4 * PARTS
    dice, output = random.Random(f"{cpu} {form}"), tmp_path / "out.so"
    blanked = removed = 0
    for staying in (1, 1, 2, 3, 6, 12):
        gone = sorted(cuts.keys() - dice.sample(sorted(cuts), staying))
        subprocess.run([driver, stripped, output, *(cuts[part] for part in gone)], check=True)
        assert builder.run(cpu, output) == {part: before[part] for part in before.keys() - gone}, gone
        # Code lies at the same offsets as in the library that was not stripped.
        content, text = output.read_bytes(), linked.sections[".text"]
        for symbol in (linked.symbols[part] for part in gone):
            offset = (symbol.address & ~(cpu == "arm")) - text["sh_addr"] + text["sh_offset"]
            blanked += set(content[offset : offset + symbol.size]) <= TRAPS[cpu]
        removed += len(gone)
    assert blanked > 0.6 * removed


def relink(driver, library, output, *cuts):
    """The runs of code as (old address, new address, size), or the reason why it did not move."""
    lines = subprocess.check_output([driver, library, output, *cuts], text=True).splitlines()
    if lines[0].startswith("not moved"):
        return lines[0]
    return [tuple(map(int, line.split()[1:])) for line in lines]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("cpu", ["arm64", "x86_64"])
def test_what_is_moved_runs_as_before(builder, driver, tmp_path, cpu, form):
    linked, stripped = builder.random(cpu, form)
    cuts, before = cuts_of_parts(linked), builder.run(cpu, stripped)
    dice, output = random.Random(f"{cpu} {form}"), tmp_path / "out.so"
    for seed, staying in enumerate((len(cuts), len(cuts), 12, 3, 1)):
        gone = sorted(cuts.keys() - dice.sample(sorted(cuts), staying))
        order = "move:0" if seed % 3 == 1 else f"shuffle:{seed}"
        runs = relink(driver, stripped, output, order, "export:ballast", *(cuts[part] for part in gone))
        assert builder.run(cpu, output) == {part: before[part] for part in before.keys() - gone}, gone
        if "relative-vtables" in form and not gone:
            assert runs.startswith("not moved: the constants at")
        elif "relative-vtables" not in form:
            assert not isinstance(runs, str), runs
            assert sum(size for _, _, size in runs) < linked.sections[".text"]["sh_size"] - 40_000
            assert seed != 0 or len({new - old for old, new, _ in runs}) > 10


@pytest.mark.parametrize("form", ["O2", "gcc-O2"])
def test_a_library_for_small_pages_loads_with_large_ones_once_moved(builder, driver, tmp_path, form):
    source = tmp_path / "random.cpp"
    # GNU ld puts the constants a small page from the variables, with only the unwind records between them.
    spares = "".join(f"FUNCTION spare{i}(unsigned x) {{ return x * {i}; }}\n" for i in range(1500))
    calls = "".join(f"x = spare{i}(x);" for i in range(1500))
    source.write_text(
        random_program("pages") + spares + f"API unsigned spare(unsigned x) {{ {calls} return x; }}"
    )
    _, small = builder.link("arm64", form, "pages", "-Wl,-z,max-page-size=4096", source)
    emulator, *runner = builder.runner("arm64")

    def run(library):
        command = [emulator, "-p", "16384", *runner, library, str(PARTS)]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    assert run(small).returncode != 0
    relink(driver, small, tmp_path / "out.so", "move:0", "export:ballast", "export:spare")
    result = run(tmp_path / "out.so")
    assert dict(line.split() for line in result.stdout.splitlines()) == builder.run("arm64", small), result
