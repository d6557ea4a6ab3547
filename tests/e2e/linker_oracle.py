"""Compares the references that tare recovers from a stripped library with those that its linker recorded.

A relocation gives the site and the encoding, and the bits that the linker wrote there give the target.
"""

import bisect
import collections
import io
import itertools
import struct
import subprocess
from typing import NamedTuple

from elftools.elf import enums
from elftools.elf.elffile import ELFFile

TYPES = {
    "EM_AARCH64": enums.ENUM_RELOC_TYPE_AARCH64
    | {"R_AARCH64_LDST128_ABS_LO12_NC": 299, "R_AARCH64_PLT32": 314, "R_AARCH64_GOTPCREL32": 315},
    "EM_X86_64": enums.ENUM_RELOC_TYPE_x64,
    "EM_ARM": enums.ENUM_RELOC_TYPE_ARM | {"R_ARM_TARGET1": 38, "R_ARM_TARGET2": 41},
    "EM_386": enums.ENUM_RELOC_TYPE_i386 | {"R_386_GOT32X": 43},
}
# These lead to nothing in the library, or only to the start of the GOT.
NO_TARGET = {"NONE", "V4BX", "GOTPC"}
POINTERS = {"ABS64", "64", "ABS32", "32", "TARGET1"}
# The encoding, and the lowest bit and the width of the distance.
ARM64_BRANCHES = {
    "CALL26": ("call26", 0, 26),
    "JUMP26": ("jump26", 0, 26),
    "CONDBR19": ("jump19", 5, 19),
    "TSTBR14": ("jump14", 5, 14),
}


def signed(value, width):
    value &= (1 << width) - 1
    return value - (value >> (width - 1) << width)


class Symbol(NamedTuple):
    name: str
    address: int
    size: int
    type: str
    is_defined: bool


class Relocation(NamedTuple):
    section: str
    site: int
    type: str
    symbol: Symbol
    addend: int


class Linked:
    """A library that was linked with --emit-relocs, and not stripped."""

    def __init__(self, path):
        self.content = path.read_bytes()
        self.file = ELFFile(io.BytesIO(self.content))
        self.machine = self.file["e_machine"]
        self.sections = {section.name: section for section in self.file.iter_sections()}
        self.loads = [segment.header for segment in self.file.iter_segments("PT_LOAD")]
        tables = {name: self.read_symbols(name) for name in (".symtab", ".dynsym")}
        self.symbols = {symbol.name: symbol for symbol in tables[".symtab"]}
        thumb = self.machine == "EM_ARM"
        starts = {s: s.address & ~(thumb and s.type == "STT_FUNC") for s in tables[".symtab"] if s.is_defined}
        self.extents = sorted(
            (start, s.size) for s, start in starts.items() if s.size or s.type == "STT_FUNC"
        )
        # Start-up code gives no sizes, so it runs up to the next function.
        self.extents = [
            (start, size or following - start)
            for (start, size), (following, _) in itertools.pairwise([*self.extents, (1 << 64, 0)])
        ]
        self.relocations, self.dynamic = [], []
        for table in self.sections.values():
            if table["sh_type"] in ("SHT_REL", "SHT_RELA"):
                symbols = tables[self.file.get_section(table["sh_link"]).name]
                (self.dynamic if table["sh_flags"] & 2 else self.relocations).extend(
                    self.read(table, symbols)
                )

    def read_symbols(self, name):
        return [
            Symbol(s.name, s["st_value"], s["st_size"], s["st_info"]["type"], s["st_shndx"] != "SHN_UNDEF")
            for s in self.sections[name].iter_symbols()
        ]

    def read(self, table, symbols):
        names = {
            number: name.split("_", 2)[2] for name, number in TYPES[self.machine].items() if name[0] == "R"
        }
        names |= {number: name[3:] for number, name in names.items() if name.startswith("64_")}
        section = self.file.get_section(table["sh_info"]).name
        layout, bits = ("<QQq", 32) if self.file.elfclass == 64 else ("<II", 8)
        for site, info, *addend in struct.iter_unpack(layout, table.data()):
            number = info % (1 << bits)
            yield Relocation(
                section, site, names.get(number, str(number)), symbols[info >> bits], sum(addend)
            )

    def bytes_at(self, address, size):
        load = next(each for each in self.loads if 0 <= address - each.p_vaddr < each.p_filesz)
        return self.content[address - load.p_vaddr + load.p_offset :][:size]

    def word(self, address):
        return int.from_bytes(self.bytes_at(address, 4), "little", signed=True)

    def extent_of(self, address):
        """The function or variable that holds the address; empty if it has no symbol."""
        start, size = self.extents[bisect.bisect(self.extents, (address, 1 << 64)) - 1]
        return range(start, start + size) if start <= address < start + size else range(0)

    def slots_of(self, symbol, addend=0):
        return {
            each.site
            for each in self.dynamic
            if (each.symbol.name and each.symbol.name == symbol.name.partition("@")[0])
            or (
                each.type == "RELATIVE"
                and symbol.is_defined
                and (each.addend or self.word(each.site)) == symbol.address + addend
            )
        }

    def span(self, name):
        section = self.sections[name]
        return range(section["sh_addr"], section["sh_addr"] + section["sh_size"])


class Oracle:
    def __init__(self, linked, driver, stripped):
        self.linked = linked
        self.found = collections.defaultdict(list)
        self.unwind, self.pinned = set(), []
        for line in subprocess.check_output([driver, stripped], text=True).splitlines():
            kind, first, second = line.split()
            if kind == "unwind":
                self.unwind |= {int(first), int(second)}
            elif kind == "pinned":
                self.pinned.append(range(int(first), int(second)))
            elif kind != "implied":
                self.found[int(first)].append((kind, int(second)))
        self.sites = sorted(self.found)
        self.table_starts = set()

    def compare(self):
        """Gives the relocations that were not recovered, and how many were of each section and type."""
        missed, counts = [], collections.Counter()
        code = {"EM_AARCH64": self.arm64, "EM_ARM": self.arm}.get(self.linked.machine, self.x86)
        flags = {name: section["sh_flags"] for name, section in self.linked.sections.items()}
        # Code comes first, since it says where the tables start. ARM's index is read as it stands.
        for each in sorted(self.linked.relocations, key=lambda each: not flags[each.section] & 4):
            if each.type in NO_TARGET or not flags[each.section] & 2 or each.section == ".ARM.exidx":
                continue
            if (code if flags[each.section] & 4 else self.data)(each):
                counts[each.section, each.type] += 1
            else:
                missed.append(each)
        return missed, counts

    def has(self, site, encodings, targets):
        return any(kind in encodings and target in targets for kind, target in self.found.get(site, []))

    def in_function(self, site):
        function = self.linked.extent_of(site)
        first, end = (bisect.bisect_left(self.sites, bound) for bound in (function.start, function.stop))
        return [(at, kind, target) for at in self.sites[first:end] for kind, target in self.found[at]]

    def is_pinned(self, address):
        return any(address in each for each in self.pinned)

    def branch(self, site, encodings, target):
        return target in self.linked.extent_of(site) or self.has(site, encodings, {target})

    def arm64(self, each):
        word = self.linked.word(each.site)
        if each.type in ARM64_BRANCHES:
            encoding, lowest, width = ARM64_BRANCHES[each.type]
            if word == signed(0xD503201F, 32):  # a call of a weak function that is absent
                return not each.symbol.is_defined
            return self.branch(each.site, {encoding}, each.site + 4 * signed(word >> lowest, width))
        targets = {each.symbol.address + each.addend}
        if "GOT" in each.type:
            targets |= self.linked.slots_of(each.symbol, each.addend)
        self.table_starts |= targets

        def leads_there(kind, target):
            return any(0 <= wanted - target < (4096 if kind == "any_in_page" else 1) for wanted in targets)

        # An adrp must be known at its own site, unless the linker has made it needless.
        if each.type in ("ADR_PREL_PG_HI21", "ADR_GOT_PAGE") and word & 0x9F000000 == 0x90000000:
            pages = {target >> 12 for target in targets}
            return any(target >> 12 in pages for _, target in self.found.get(each.site, []))
        return any(leads_there(kind, target) for _, kind, target in self.in_function(each.site))

    def x86(self, each):
        site, value = each.site, self.linked.word(each.site)
        if each.type in ("GOTOFF", "GOT32", "GOT32X"):
            target = self.linked.symbols["_GLOBAL_OFFSET_TABLE_"].address + value
            self.table_starts.add(target)
            return self.has(site, {"got_relative32"}, {target})
        if each.type == "GOTPCRELX" and self.linked.bytes_at(site - 2, 1) == b"\xe9":  # a relaxed jump
            site, value = site - 1, self.linked.word(site - 1)
        self.table_starts.add(site + 4 + value)
        with_immediates = {site + 4 + value + size for size in (0, 1, 2, 4)}
        return self.has(site, {"relative32"}, with_immediates) or self.branch(
            site, {"call32", "jump32"}, site + 4 + value
        )

    def arm(self, each):
        site, word = each.site, self.linked.word(each.site)
        if each.type in ("CALL", "JUMP24", "PLT32"):
            to_thumb = (word >> 24 & 1) * 2 if word >> 28 & 15 == 15 else 0
            return self.branch(site, {"arm_call", "arm_jump"}, site + 8 + 4 * signed(word, 24) + to_thumb)
        if each.type.startswith("THM_"):
            return self.branch(
                site, {"arm_call", "arm_jump"}, self.thumb_target(each, word & 0xFFFF, word >> 16)
            )
        if each.type == "GOT_BREL":  # GCC counts from the start of the GOT, which then stays whole
            return self.is_pinned(self.linked.symbols["_GLOBAL_OFFSET_TABLE_"].address + word)
        # The site is a literal, to which some instruction of the function adds the program counter.
        symbol = each.symbol
        if each.type == "GOT_PREL":
            allowed = self.linked.slots_of(symbol)
        else:
            allowed = range(symbol.address, symbol.address + symbol.size + 1 if symbol.size else 1 << 32)
        targets = {
            target
            for at, kind, target in self.in_function(site)
            if kind == "arm_distance" and target - word - at in (4, 8) and target in allowed
        }
        self.table_starts |= targets
        return bool(targets)

    @staticmethod
    def thumb_target(each, first, second):
        sign, one, two = first >> 10 & 1, second >> 13 & 1, second >> 11 & 1
        if each.type == "THM_JUMP19":
            bits = sign << 19 | two << 18 | one << 17 | (first & 63) << 11 | second & 2047
            return each.site + 4 + 2 * signed(bits, 20)
        bits = sign << 23 | (one ^ sign ^ 1) << 22 | (two ^ sign ^ 1) << 21 | (first & 1023) << 11
        base = each.site + 4 if second >> 12 & 1 else (each.site + 4) & ~3
        return base + 2 * signed(bits | second & 2047, 24)

    def data(self, each):
        site, value = each.site, self.linked.word(each.site)
        if each.type in POINTERS:
            targets = {each.symbol.address + each.addend, each.symbol.address + value, value}
            return not each.symbol.is_defined or self.has(site, {"pointer"}, targets)
        if each.type == "PREL31" and each.section == ".ARM.extab":
            return self.has(site, {"distance31"}, {site + signed(value, 31)})
        if each.section in (".eh_frame", ".gcc_except_table", ".ARM.extab"):
            return site + value in self.unwind or self.has(site, {"distance32"}, {site + value})
        if each.type == "GOTOFF":
            bases = [self.linked.symbols["_GLOBAL_OFFSET_TABLE_"].address]
        else:  # a vtable counts from some word of its own, and any other table from its start
            bases = self.linked.extent_of(site)[::4] or [max(at for at in self.table_starts if at <= site)]
        targets = {base + value for base in bases}
        if each.symbol.type == "STT_FUNC" and each.symbol.is_defined:
            targets &= {each.symbol.address, each.symbol.address & ~1}
        return self.has(site, {"table_entry"}, targets)
