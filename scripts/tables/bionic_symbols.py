#!/usr/bin/env python3
"""Prints analyzer/data/bionic_symbols.tsv from bionic's version scripts.

usage: bionic_symbols.py libc.map.txt libm.map.txt libdl.map.txt libstdc++.map.txt
"""

import re
import sys
import textwrap
from pathlib import Path

OLDEST = 21
# Android had these before the NDK declared them.
SHIPPED_EARLIER = {
    "__system_properties_init": OLDEST,
    "android_get_application_target_sdk_version": 23,
    "android_getaddrinfofornet": OLDEST,
    "endpwent": OLDEST,
}
HEADER = """\
# What Android's libc.so, libm.so, libdl.so and libstdc++.so export, as of Android 16, by the first API
# level that has it on any CPU. 21 stands for earlier ones too.
# scripts/tables/bionic_symbols.py prints this.
# API level\tlibrary\tnames"""


def first_level(line: str, otherwise: int) -> int:
    levels = [int(level) for level in re.findall(r"introduced[-\w]*=(\d+)", line)]
    return max(min(levels), OLDEST) if levels else otherwise


def main() -> None:
    levels: dict[str, int] = {}
    homes: dict[str, str] = {}
    for path in sys.argv[1:]:
        of_block = OLDEST
        for line in Path(path).read_text(encoding="utf-8").splitlines():
            if re.match(r"\w+ \{", line):
                of_block = first_level(line, OLDEST) if "introduced=" in line else OLDEST
            elif name := re.match(r"\s+(\w+);", line):
                level = first_level(line, OLDEST if "versioned=" in line else of_block)
                levels[name[1]] = min(level, levels.get(name[1], level), SHIPPED_EARLIER.get(name[1], level))
                homes.setdefault(name[1], Path(path).name.split(".")[0] + ".so")
    print(HEADER)
    places = {name: (level, homes[name]) for name, level in sorted(levels.items())}
    for place in sorted(set(places.values())):
        for names in textwrap.wrap(" ".join(name for name in places if places[name] == place), 200):
            print(*place, names, sep="\t")


if __name__ == "__main__":
    main()
