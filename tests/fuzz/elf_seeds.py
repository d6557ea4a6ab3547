"""Seeds for the targets that read libraries and their code."""

import lzma
import subprocess
import tempfile
from pathlib import Path

FIXTURES = Path(__file__).resolve().parents[1] / "e2e" / "fixtures"
SOURCES = sorted((FIXTURES / "sizes").iterdir())
# In the order of tare's Cpu, each with another form of relocations and debug information.
BUILDS = [
    ["--target=aarch64-linux-android29", "-gdwarf-5", "-Wl,--pack-dyn-relocs=android"],
    ["--target=x86_64-linux-android29", "-gdwarf-4", "-Wl,--pack-dyn-relocs=relr"],
    ["--target=thumbv7a-linux-androideabi29", "-mthumb", "-g", "-Wl,--compress-debug-sections=zlib"],
    ["--target=i686-linux-android29", "-g", "-Wl,--compress-debug-sections=zstd"],
]


def objcopy(library, *flags):
    return subprocess.check_output(["llvm-objcopy-19", *flags, library, "-"])


def elf_seeds():
    seeds = {"elf": [], "debug_info": [], "scanners": [], "audit": []}
    with tempfile.TemporaryDirectory() as folder:
        library, packed = Path(folder, "seed.so"), Path(folder, "seed.xz")
        for cpu, flags in enumerate(BUILDS):
            link = ["-O1", "-fPIC", "-shared", "-nostdlib", "-fuse-ld=lld", "-o", library]
            subprocess.run(["clang-19", *flags, *link, *SOURCES], check=True)
            seeds["elf"] += [objcopy(library, "--strip-debug"), objcopy(library, "--strip-sections")]
            seeds["debug_info"].append(library.read_bytes())
            seeds["scanners"].append(bytes([cpu]) + objcopy(library, "-Obinary", "--only-section=.text"))
            runtime = Path(folder, "runtime.so")
            options = ["-std=c++20", "-fvisibility=hidden", "-fno-exceptions", "-g0", "-s", "-o", runtime]
            subprocess.run(["clang-19", *flags, *link, *options, FIXTURES / "tiny_runtime.cpp"], check=True)
            seeds["audit"].append(runtime.read_bytes())
        packed.write_bytes(lzma.compress(objcopy(library, "--strip-debug")))
        seeds["debug_info"].append(objcopy(library, "--strip-all", f"--add-section=.gnu_debugdata={packed}"))
    return seeds | {"interpreter": seeds["scanners"]}
