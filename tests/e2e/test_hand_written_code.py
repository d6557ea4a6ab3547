"""Moving what assemblers, old compilers and linkers' workarounds leave in 64-bit code."""

import struct
import subprocess

import pytest
from test_relink import builder, driver, relink  # noqa: F401

ELFFile = pytest.importorskip("elftools.elf.elffile").ELFFile

# run_parts.c calls these. Only export0 does anything.
FRAME = """
#define API __attribute__((visibility("default")))
unsigned subject(unsigned);
__attribute__((noinline, used)) unsigned helper(unsigned v) { return v * 7 + 1; }
API void ballast(void) { __asm__ volatile(".rept 100000; nop; .endr"); }
API void start(void) {}
API unsigned result(unsigned i) { return 0; }
API unsigned export0(unsigned v) { return subject(v) + helper(v); }
"""


def function(name, body):
    head = f'.section .text.{name},"ax"\n.p2align 2\n.globl {name}\n.hidden {name}\n'
    return f"{head}{name}: .cfi_startproc\n{body}\n.cfi_endproc\n"


@pytest.fixture
def move(builder, driver, tmp_path):  # noqa: F811
    """Shuffles a library around this assembly, which must then run as before. Gives what relink() does."""

    def run(cpu, assembly, *flags, form="O2", cuts=()):
        (tmp_path / "frame.c").write_text(FRAME)
        (tmp_path / "subject.s").write_text(assembly + '.section .note.GNU-stack,""\n')
        sources = ["-xc", tmp_path / "frame.c", "-xnone", tmp_path / "subject.s"]
        _, run.original = builder.link(cpu, form, tmp_path.name, *flags, *sources)
        before, run.output = builder.run(cpu, run.original), tmp_path / "out.so"
        assert before.keys() == {"export0"}
        runs = relink(driver, run.original, run.output, "shuffle:1", "export:ballast", *cuts)
        assert builder.run(cpu, run.output) == before
        return runs

    return run


def errata(path):
    """Where Cortex-A53 erratum 843419 may strike, after Arm's notice: sequence 1, with any load or store."""
    with path.open("rb") as stream:
        text = ELFFile(stream).get_section_by_name(".text")
        code, start = text.data() + bytes(16), text["sh_addr"]
    found = []
    for page in range(start & ~0xFFF, start + len(code), 0x1000):
        for address in (at for at in (page + 0xFF8, page + 0xFFC) if 0 <= at - start <= len(code) - 16):
            first, second, third, fourth = struct.unpack_from("<4I", code, address - start)
            uses = [word & 0x3B0003E0 == 0x39000000 | (first & 31) << 5 for word in (third, fourth)]
            branches = third & 0x1C000000 == 0x14000000 and third & 0xFFC00000 != 0xD5000000
            is_adrp, accesses = first & 0x9F000000 == 0x90000000, second & 0x0A000000 == 0x08000000
            if is_adrp and accesses and (uses[0] or (uses[1] and not branches)):
                found.append(address)
    return found


def many_loads(count):
    """Functions that are each the erratum's sequence, at every alignment, and one that sums them."""
    load = "adrp x1, number\nldr x2, [sp]\nldr w1, [x1, :lo12:number]\nadd w0, w0, w1\nret"
    calls = "".join(f"bl load{i}\n" for i in range(count))
    assembly = function("subject", f"mov x9, x30\n{calls}ret x9")
    assembly += "".join(function(f"load{i}", load) for i in range(count))
    return assembly + ".section .rodata\n.p2align 12\n.word 1, 2\nnumber: .word 12345\n"


def test_no_adrp_is_moved_to_where_a_cortex_a53_gets_it_wrong(move):
    runs = move("arm64", many_loads(4000), "-Wl,--fix-cortex-a53-843419")
    assert len(runs) > 3000
    assert errata(move.original) == errata(move.output) == []


def test_the_check_for_the_erratum_finds_it(move):
    move("arm64", many_loads(4000))
    assert errata(move.original)


def test_an_adrp_that_the_gnu_linker_made_an_adr_is_still_followed(move):
    runs = move("arm64", many_loads(4000), "-Wl,--fix-cortex-a53-843419=adr", form="gcc-O2")
    listing = subprocess.check_output(["aarch64-linux-gnu-objdump", "-d", move.original], text=True)
    assert "\tadr\tx1" in listing
    assert not isinstance(runs, str), runs
    assert errata(move.output) == []


def test_an_address_that_lld_relaxed_is_formed_in_two_steps_once_it_is_too_far(move):
    body = "adrp x1, number\nadd x1, x1, :lo12:number\nldr w1, [x1]\nadd w0, w0, w1\nret"
    # The code lies just before the variable, until a megabyte and a half of dead code before it goes.
    dead = function("dead", ".rept 400000; nop; .endr\nret").replace(".hidden dead\n", "")
    dead = dead.replace(".text.dead", ".text.ballast").replace("dead", "more_ballast")
    assembly = dead + function("subject", body) + ".data\nnumber: .word 12345\n"
    move("arm64", assembly, cuts=["export:more_ballast"])

    def relaxed(path):
        return "\tadr\tx1" in subprocess.check_output(["aarch64-linux-gnu-objdump", "-d", path], text=True)

    assert (relaxed(move.original), relaxed(move.output)) == (True, False)


def test_a_jump_table_that_counts_from_itself_follows_its_function(move):
    """As clang before version 8 writes them."""
    body = """and w8, w0, 3; adrp x9, .Ltable; add x9, x9, :lo12:.Ltable
        ldrsw x8, [x9, x8, lsl 2]; add x8, x8, x9; br x8
        .L0: add w0, w0, 5; .L1: add w0, w0, 70; .L2: b helper; .L3: ret"""
    entries = ", ".join(f".L{case} - .Ltable" for case in range(4))
    runs = move(
        "arm64", function("subject", body) + f".section .rodata\n.p2align 2\n.Ltable: .word {entries}\n"
    )
    assert not isinstance(runs, str), runs


@pytest.mark.parametrize(
    "read",
    [
        "ldr w1, .Lnumbers",
        "adr x1, .Lnumbers; ldr w1, [x1]",
        "adrp x1, .Lnumbers; ldr w1, [x1, :lo12:.Lnumbers]",
    ],
)
def test_numbers_among_the_code_go_with_it(move, read):
    runs = move(
        "arm64", function("subject", f"{read}; add w0, w0, w1; b helper") + ".Lnumbers: .word 12345, 7\n"
    )
    assert not isinstance(runs, str), runs


@pytest.mark.parametrize(
    ("cpu", "body", "after", "words"),
    [
        ("arm64", "ldr w1, 1f; add w0, w0, w1; ret", "1: b helper", "either an instruction or data"),
        (
            "arm64",
            "adr x1, 1f; ldrsw x2, 1f; ldr w1, [x1, x2]; add w0, w0, w1; ret",
            "1: .word number - 1b\n.data\nnumber: .word 12345",
            "a distance from its code to a variable",
        ),
        ("x86_64", "mov 1f + 1(%rip), %eax; ret", "1: call helper", "either an instruction or data"),
        (
            "x86_64",
            "1: lea 1b(%rip), %rax; movabs $number - 1b, %rcx; mov (%rax, %rcx), %eax; ret",
            ".data\nnumber: .long 12345",
            "counts from its own address",
        ),
    ],
)
def test_code_that_is_not_understood_stays_where_it_is(move, cpu, body, after, words):
    assert words in move(cpu, function("subject", body) + after + "\n")


def test_the_operands_after_an_xop_instruction_are_found(move):
    body = "jmp 1f; vpmacsdd %xmm4, %xmm6, %xmm1, %xmm1; vpcomeqq -0x18(%rsp), %xmm5, %xmm15"
    body += "; 1: lea number(%rip), %rax; mov (%rax), %edi; jmp helper"
    runs = move("x86_64", function("subject", body) + ".data\nnumber: .long 12345\n")
    assert not isinstance(runs, str), runs
