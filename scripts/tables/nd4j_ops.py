"""Prints runtimes/nd4j/data/ops.tsv from the symbols and calls of an unstripped arm64 libnd4jcpu.so.

Takes that library, which is in the corpus's nd4j-1.0.0-M2.1-android-arm64.jar. Needs llvm-nm.
"""

import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from elftools.elf.elffile import ELFFile
from elftools.elf.relocation import RelocationSection
from elftools.elf.sections import SymbolTableSection

MEMBER = re.compile(r"_ZZ?N2sd3ops(\d+)")
SYNONYM = re.compile(r"__registratorSynonym_(\w+?)INS0_\d+(\w+?)EEC")
PLT_HEADER, PLT_ENTRY = 32, 16


def symbols(path: str) -> list[tuple[int, str]]:
    lines = subprocess.check_output(["llvm-nm-19", "-p", "--defined-only", path], text=True).splitlines()
    return [(int(line[:16], 16), line[19:]) for line in lines if line[19:20] not in "$"]


def class_of(symbol: str) -> str:
    match = MEMBER.match(symbol)
    return symbol[match.end() : match.end() + int(match[1])] if match else ""


def read_calls(path: str, starts: list[int]) -> dict[int, set[int]]:
    """The functions that each one branches to, with the PLT looked through."""
    with Path(path).open("rb") as file:
        elf = ELFFile(file)
        text, plt, slots = (elf.get_section_by_name(name) for name in (".text", ".plt", ".rela.plt"))
        dynamic = elf.get_section_by_name(".dynsym")
        assert (
            text and plt and isinstance(slots, RelocationSection) and isinstance(dynamic, SymbolTableSection)
        )
        stubs = {
            plt["sh_addr"] + PLT_HEADER + PLT_ENTRY * index: dynamic.get_symbol(slot["r_info_sym"])[
                "st_value"
            ]
            for index, slot in enumerate(slots.iter_relocations())
        }
        words = np.frombuffer(text.data(), dtype="<u4")
    places = np.flatnonzero((words >> 26 & 0x1F) == 0x05)  # b and bl
    sources = text["sh_addr"] + 4 * places
    targets = sources + ((words[places] << 6).view("<i4") >> 4)
    is_call = np.isin(targets, starts + list(stubs))
    callers = np.array(starts)[np.searchsorted(starts, sources[is_call], side="right") - 1]
    calls = defaultdict(set)
    for caller, target in zip(callers.tolist(), targets[is_call].tolist(), strict=True):
        calls[caller].add(stubs.get(target, target))
    return calls


def ops_called(op: str, owners: dict[int, str], calls: dict[int, set[int]]) -> set[str]:
    """Through any helper, but not through another op."""
    pending = [address for address, owner in owners.items() if owner == op]
    seen = set(pending)
    while pending:
        fresh = calls.get(pending.pop(), set()) - seen
        seen |= fresh
        pending += [address for address in fresh if address not in owners]
    return {owners[address] for address in seen if address in owners} - {op}


def main() -> None:
    table = symbols(sys.argv[1])
    ops = {class_of(name) for _, name in table if "18validateAndExecuteE" in name}
    ops = {op for op in ops if op and not op.startswith(("Legacy", "Declarable", "LogicOp"))}
    owners = {address: class_of(name) for address, name in table if class_of(name) in ops}
    synonyms = defaultdict(set)
    for _, name in table:
        if "Synonym" in name and (match := SYNONYM.search(name)):
            synonyms[match[2]].add(match[1])
    calls = read_calls(sys.argv[1], sorted({address for address, _ in table}))
    print("# The declarable ops of ND4J 1.0.0-M2.1. Read from its arm64 library by scripts/tables/.")
    print("# op\tsynonyms\tops that its code calls")
    for op in sorted(ops):
        columns = (sorted(synonyms[op]), sorted(ops_called(op, owners, calls)))
        print(op, *(" ".join(column) or "-" for column in columns), sep="\t")


if __name__ == "__main__":
    main()
