"""Libraries that run, though their section headers are not a linker's. The loader reads none of these."""

import shutil
import struct

import pytest
from small_library import Toolchain
from test_prune import FACE, elf, tflite_of
from test_prune_refusals import patch

FIELDS = {"name": (0, "<I"), "type": (4, "<I"), "flags": (8, "<Q"), "addr": (16, "<Q"), "size": (32, "<Q")}
SHF_WRITE = 1
SHT_PROGBITS, SHT_DYNSYM, SHT_LOUSER = 1, 11, 0x80000000

# The section, the field of its header, what is added to that, and the reason that tare gives.
ONLY_AGAINST_MOVING = [
    (".note.android.ident", "type", SHT_LOUSER, "is of an unknown kind"),
    (".eh_frame", "flags", SHF_WRITE, "its unwind table is writable"),
    (".eh_frame", "name", 1, "its unwind table has no section"),
    (".note.gnu.build-id", "name", 1, "its build id has no section of its own"),
]
AGAINST_PACKING_TOO = [
    (".note.android.ident", "addr", 4, "is not where its segment says"),
    (".rela.plt", "size", -24, "belong to no section"),
    (".dynsym", "type", SHT_PROGBITS - SHT_DYNSYM, "its dynamic symbols do not fill a section"),
]


def altered(original, copy, section, field, step):
    file = elf(shutil.copy(original, copy))
    offset, layout = FIELDS[field]
    header = file["e_shoff"] + file.get_section_index(section) * file["e_shentsize"]
    (value,) = struct.unpack_from(layout, copy.read_bytes(), header + offset)
    return patch(copy, header + offset, layout, value + step)


@pytest.mark.parametrize(("section", "field", "step", "reason"), ONLY_AGAINST_MOVING + AGAINST_PACKING_TOO)
def test_a_runtime_is_blanked_in_place_and_still_runs(tare, corpus, tmp_path, section, field, step, reason):
    library = altered(tflite_of(corpus), tmp_path / "libtflite.so", section, field, step)
    output = tmp_path / "out.so"
    result = tare("prune", library, "--model", corpus(FACE), "-o", output, "--no-verify")
    assert "the rest cannot be moved" in result.stderr
    assert reason in result.stderr
    text = elf(tflite_of(corpus)).get_section_index(".text")
    old, new = (elf(path).get_section(text) for path in (library, output))
    assert (new["sh_addr"], new["sh_size"]) == (old["sh_addr"], old["sh_size"])
    assert new.data() != old.data()
    tare("verify", tflite_of(corpus), output, "--model", corpus(FACE), "--runs", 0)


@pytest.mark.parametrize(("section", "field", "step", "reason"), AGAINST_PACKING_TOO)
def test_a_library_with_no_runtime_is_refused(tare, corpus, tmp_path, section, field, step, reason):
    original = corpus("tflite-gpu-2.14.0.aar", "jni/x86_64/libtensorflowlite_gpu_jni.so")
    library = altered(original, tmp_path / "libvendor.so", section, field, step)
    output = tmp_path / "out.so"
    assert reason in tare("prune", library, "-o", output, "--library", library.name, code=1).stderr
    assert not output.exists()


def test_a_library_for_a_cpu_whose_code_tare_cannot_read(tare, tool, tmp_path):
    library = Toolchain(tool, tmp_path).library(abi="riscv64")
    result = tare("prune", library, "-o", tmp_path / "out.so", "--library", library.name, code=1)
    assert "tare cannot read riscv64 code" in result.stderr
