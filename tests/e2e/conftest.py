"""Fixtures for tests that drive build/tare as a user does. A test whose input is absent is skipped."""

import json
import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest
from small_library import Toolchain

ROOT = Path(__file__).resolve().parents[2]
CORPUS = Path(os.environ.get("TARE_CACHE") or Path.home() / ".cache" / "tare") / "corpus"
SHARED = Path(os.environ.get("TARE_SHARED") or ROOT.parent / "shared")

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# Off, so that no test passes on another's runs. The tests of the cache each name a folder of their own.
os.environ["TARE_PRUNE_CACHE"] = ""


class Tare:
    """tare("audit", path) runs the program; `code` is the exit code to expect."""

    def __init__(self, program, prefix=()):
        self.program = program
        self.prefix = prefix

    def __call__(self, *arguments, code=0, timeout=300, **options):
        command = [*self.prefix, self.program, *map(str, arguments)]
        result = subprocess.run(
            command, capture_output=True, encoding="utf-8", timeout=timeout, check=False, **options
        )
        assert result.returncode == code, f"exit {result.returncode}\n{result.stdout}{result.stderr}"
        return result

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--format", "json", **options).stdout)


@pytest.fixture(scope="session")
def tare():
    program = Path(os.environ.get("TARE") or ROOT / "build" / "tare").resolve()
    assert program.is_file(), f"{program} is not built: run scripts/build"
    return Tare(program)


@pytest.fixture(scope="session")
def offline():
    """The words to put before a command that runs a real runtime, so that it has no network."""
    for prefix in (["unshare", "--net"], ["unshare", "--net", "--map-root-user"]):
        if shutil.which("unshare") and subprocess.call([*prefix, "true"], stderr=subprocess.DEVNULL) == 0:
            return prefix
    pytest.skip("this user cannot make an empty network namespace")


@pytest.fixture(scope="session")
def offline_tare(tare, offline):
    return Tare(tare.program, offline)


@pytest.fixture(scope="session")
def unprivileged_tare(tare, tool):
    """A tare that file permissions bind, even when root runs the tests."""
    if os.geteuid() != 0:
        return tare
    powers = "-dac_override,-dac_read_search"
    return Tare(tare.program, [tool("setpriv"), f"--bounding-set={powers}", f"--inh-caps={powers}"])


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """corpus(name) is a file of scripts/corpus.tsv; corpus(name, member) is a member of it, unzipped."""
    unzipped = tmp_path_factory.mktemp("corpus")
    names = {line.split("\t")[0] for line in (ROOT / "scripts" / "corpus.tsv").read_text().splitlines()}

    def find(name, member=None):
        assert name in names, f"{name} is not in scripts/corpus.tsv"
        if not (CORPUS / name).is_file():
            pytest.skip(f"{name} is not in the corpus: run scripts/corpus")
        if member is None:
            return CORPUS / name
        if not (unzipped / name / member).is_file():
            with zipfile.ZipFile(CORPUS / name) as archive:
                archive.extract(member, unzipped / name)
        return unzipped / name / member

    return find


@pytest.fixture(scope="session")
def shared():
    """shared(path) is a file or folder of the reference builds and models that TARE_SHARED names."""

    def find(path):
        if not (SHARED / path).exists():
            pytest.skip(f"no {path} in the reference folder: set TARE_SHARED")
        return SHARED / path

    return find


@pytest.fixture(scope="session")
def tool():
    """tool("clang-19", "clang") is the path of the first of these programs that is installed."""

    def find(*names):
        for name in names:
            if path := shutil.which(name):
                return path
        pytest.skip(f"{names[0]} is not installed")

    return find


@pytest.fixture(scope="session")
def llvm(tool, tmp_path_factory):
    """llvm.library(flags...) builds a small library; llvm.symbols(path) and the like ask LLVM about it."""
    return Toolchain(tool, tmp_path_factory.mktemp("llvm"))


@pytest.fixture
def size(tare):
    """size(path, dimensions, flags...) is the JSON of `tare size`, with every row."""
    return lambda path, dimensions, *more: tare.json("size", path, "-d", dimensions, "-n", "0", *more)
