"""Each way to install, in a root that holds only what the .deb depends on: no checkout, shell or LLVM."""

import os
import re
import shutil
import subprocess
import zlib
from pathlib import Path

import pytest
from conftest import ROOT, Tare

LIBRARY = "jni/x86_64/libtensorflowlite_jni.so"


def output_of(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def build(tare):
    if not (tare.program.parent / "CPackConfig.cmake").is_file():
        pytest.skip("the program under test is not in a build folder")
    return tare.program.parent


@pytest.fixture(scope="module")
def packages(build, tool, tmp_path_factory):
    tool("dpkg-shlibdeps")
    folder = tmp_path_factory.mktemp("packages")
    output_of(tool("cpack"), "--config", build / "CPackConfig.cmake", "-B", folder)
    return folder


@pytest.fixture
def root(packages, tmp_path):
    root = tmp_path / "root"
    (deb,) = packages.glob("*.deb")
    needed = re.findall(r"(?:^|, )([^ ,\n]+)", output_of("dpkg-deb", "--field", deb, "Depends"))
    assert "libc6" in needed
    assert set(needed) <= {"libc6", "libgcc-s1", "libstdc++6", "zlib1g"}
    native = output_of("dpkg", "--print-architecture").strip()
    for name in output_of("dpkg", "--listfiles", *(f"{each}:{native}" for each in needed)).splitlines():
        if ".so" in name and "/gconv/" not in name and Path(name).is_file():
            (root / name[1:]).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(name, root / name[1:])
    (root / "tmp").mkdir()
    (root / "dev").mkdir()
    (root / "dev" / "null").touch()
    return root


@pytest.fixture
def check_installation(tare, root, offline, corpus):
    """check_installation(prefix) has the tare under that folder of the root do every job."""

    def check(prefix):
        # The loader learns a program's folder from /proc, which this root lacks.
        environment = ["env", "-u", "TMPDIR", f"LD_ORIGIN_PATH=/{prefix}/bin"]
        installed = Tare(f"/{prefix}/bin/tare", [*environment, *offline, f"--root={root}", "--wd=/tmp"])
        work = root / "tmp"
        shutil.copy(corpus("tflite-2.14.0.aar", LIBRARY), work / "full.so")
        shutil.copy(corpus("face_detection_short_range.tflite"), work / "face.tflite")
        model = ["--model", "face.tflite"]
        assert not [path for path in root.rglob("lib*.so*") if "llvm" in path.name.lower()]
        assert installed("--version").stdout == tare("--version").stdout

        report = installed.json("audit", "full.so", *model, "--html", "report.html", "--fail-on", "never")
        assert report["libraries"][0]["savings"]["bytes"] > 0
        page = (work / "report.html").read_text()
        assert all(part in page for part in ("CONV_2D", "<style", "d3-hierarchy"))
        installed("recipe", "full.so", *model, "-o", "recipe")
        assert "CONV_2D" in (work / "recipe" / "tflite" / "selected_ops.cc").read_text()
        assert os.access(work / "recipe" / "tflite" / "build.sh", os.X_OK)
        installed("prune", "full.so", *model, "-o", "slim.so")
        full, slim = (len(zlib.compress((work / name).read_bytes(), 1)) for name in ("full.so", "slim.so"))
        assert slim < 0.9 * full
        (comparison,) = installed.json("verify", "full.so", "slim.so", *model, "--runs", 1)["comparisons"]
        assert [check["result"] for check in comparison["checks"]] == ["identical"]

        shared = root / prefix / "share"
        assert (shared / "bash-completion" / "completions" / "tare").is_file()
        assert (shared / "doc" / "tare" / "docs" / "report.schema.json").is_file()
        assert (shared / "doc" / "tare" / "third-party" / "llvm-19-dev").is_file()

    return check


def test_the_deb(packages, root, check_installation):
    (deb,) = packages.glob("*.deb")
    output_of("dpkg-deb", "--extract", deb, root)
    check_installation("usr")


def test_the_tarball_in_any_folder(packages, root, check_installation):
    (tarball,) = packages.glob("*.tar.gz")
    (root / "my tools").mkdir()
    output_of("tar", "-xf", tarball, "--strip-components=1", "-C", root / "my tools")
    check_installation("my tools")


def test_cmake_install(build, tool, root, check_installation):
    output_of(tool("cmake"), "--install", build, "--prefix", root / "opt")
    check_installation("opt")


def test_a_clone_of_a_git_url(build, tool, root, check_installation, tmp_path):
    """It holds only what is committed."""
    settings = (build / "CMakeCache.txt").read_text()
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    if "CCACHE_BASEDIR" not in os.environ or "=ccache" not in settings:
        pytest.skip("a second build needs ccache with CCACHE_BASEDIR, as in .ci/run")
    clone = tmp_path / "clone"
    output_of(tool("git"), "clone", "--depth=1", ROOT.as_uri(), clone)
    same_flags = [f"-D{setting}" for setting in re.findall(r"^TARE_WERROR:.*", settings, re.MULTILINE)]
    output_of(clone / "scripts" / "build", *same_flags, env={**os.environ, "CCACHE_BASEDIR": str(clone)})
    output_of(tool("cmake"), "--install", clone / "build", "--prefix", root / "opt")
    check_installation("opt")
