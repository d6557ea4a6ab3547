"""An audit never passes what it could not check, and an app fails alike wherever it is found."""

import resource
import subprocess
import zipfile
from collections.abc import Callable
from pathlib import Path

import pytest
from conftest import Tare
from packing import aar, apk, zipped
from tensorflow_files import FLOAT, flex_model

RUNTIME = "lib/x86_64/libtensorflowlite_jni.so"


@pytest.fixture(scope="module")
def files(corpus) -> dict[str, bytes]:
    """Those of an app that works."""
    return {
        RUNTIME: corpus("tflite-2.16.1.aar", RUNTIME.replace("lib/", "jni/")).read_bytes(),
        "assets/face.tflite": corpus("face_detection_short_range.tflite").read_bytes(),
    }


@pytest.fixture(scope="module")
def flex_files(files: dict[str, bytes]) -> dict[str, bytes]:
    return files | {"assets/flex.tflite": flex_model([("Tanh", {"T": FLOAT})])}


def errors(report: dict) -> list[tuple[str, str]]:
    return [(each["rule"], each["path"]) for each in report["findings"] if each["severity"] == "error"]


def written(path: Path, content: bytes) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def test_an_app_fails_wherever_it_lies(tare: Tare, flex_files: dict[str, bytes], tmp_path: Path) -> None:
    app = written(tmp_path / "dir/app.apk", apk(flex_files, zipfile.ZIP_STORED))
    archive = written(tmp_path / "artifact.zip", zipped({"app.apk": app.read_bytes(), "notes.txt": "a"}, 0))
    assert errors(tare.json("audit", app, code=1)) == [("missing-flex-library", RUNTIME)]
    for place in (app.parent, archive):
        assert errors(tare.json("audit", place, code=1)) == [("missing-flex-library", f"app.apk!/{RUNTIME}")]

    members = {name.replace("lib/", "jni/"): content for name, content in flex_files.items()}
    part = written(tmp_path / "parts/a.aar", aar(members))
    for place in (part, part.parent):
        assert "flex-op" in [each["rule"] for each in tare.json("audit", place)["findings"]]


def test_apps_in_one_folder_are_judged_apart(tare: Tare, files: dict[str, bytes], tmp_path: Path) -> None:
    full = written(tmp_path / "full.so", files[RUNTIME])
    (tmp_path / "ops.txt").write_text("ADD")
    tare("prune", full, "--ops", tmp_path / "ops.txt", "--no-verify", "-o", tmp_path / "slim.so")
    slim = {RUNTIME: (tmp_path / "slim.so").read_bytes()}
    written(tmp_path / "dir/full.apk", apk(files, zipfile.ZIP_STORED))
    written(tmp_path / "dir/loose.so", files[RUNTIME])
    written(tmp_path / "dir/slim.apk", apk(slim, zipfile.ZIP_STORED))
    tare("audit", tmp_path / "dir")
    written(tmp_path / "dir/slim.apk", apk(files | slim, zipfile.ZIP_STORED))
    assert errors(tare.json("audit", tmp_path / "dir", code=1)) == [("missing-op", f"slim.apk!/{RUNTIME}")]


DAMAGE: dict[str, Callable[[bytes], bytes]] = {
    "header only": lambda library: library[:40],
    "first page": lambda library: library[:4096],
    "half": lambda library: library[: len(library) // 2],
    "zeros": lambda library: bytes(len(library)),
    "empty": lambda _: b"",
    "lfs": lambda _: b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n",
}


@pytest.mark.parametrize("has_model", [True, False])
@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_runtime_that_cannot_be_read(
    tare: Tare, files: dict[str, bytes], tmp_path: Path, damage: Callable[[bytes], bytes], has_model: bool
) -> None:
    members = (files if has_model else {}) | {RUNTIME: damage(files[RUNTIME])}
    app = written(tmp_path / "app.apk", apk(members, zipfile.ZIP_STORED))
    assert [path for _, path in errors(tare.json("audit", app, code=1))] == [RUNTIME]
    assert tare("audit", tmp_path, code=1).stdout.startswith("Will break")


def test_a_library_that_cannot_be_unpacked(tare: Tare, files: dict[str, bytes], tmp_path: Path) -> None:
    good = apk(files | {"lib/x86_64/libother.so": b"its content"}, zipfile.ZIP_STORED)
    old = written(tmp_path / "old.apk", good)
    assert tare("audit", old).stdout.startswith("Partly checked")  # data under a library's name is no fault
    new = written(tmp_path / "new.apk", good.replace(b"its content", b"ITS CONTENT"))
    for command in (["audit", new], ["diff", old, new]):
        assert errors(tare.json(*command, code=1)) == [("unreadable-library", "lib/x86_64/libother.so")]


def test_a_runtime_past_a_limit(tare: Tare, files: dict[str, bytes], tmp_path: Path) -> None:
    app = written(tmp_path / "app.apk", apk(files))
    assert "--max-unpacked" in tare("audit", app, "--max-unpacked", "1MB", code=1).stdout
    assert not tare("audit", app, "--max-steps", 1).stdout.startswith("No errors")
    assert tare("audit", app).stdout.startswith("No errors")


def test_a_package_that_cannot_be_opened(tare: Tare, tmp_path: Path) -> None:
    cut = apk({"a": "a"})[:-30]
    written(tmp_path / "good.apk", apk({"assets/plugin.apk": cut}))
    tare("audit", tmp_path)
    written(tmp_path / "cut.apk", cut)
    assert errors(tare.json("audit", tmp_path, code=1)) == [("unreadable-package", "cut.apk")]


@pytest.mark.parametrize("jobs", [1, 8])
@pytest.mark.parametrize("limit", [resource.RLIMIT_AS, resource.RLIMIT_DATA], ids=["address space", "data"])
def test_too_little_memory_gives_the_whole_report_or_none(
    tare: Tare, files: dict[str, bytes], tmp_path: Path, limit: int, jobs: int
) -> None:
    app = written(tmp_path / "app.apk", apk(files | {"assets/large": bytes(60_000_000)}))
    command = [tare.program, "audit", app, "-j", str(jobs), "--format", "json"]
    whole = subprocess.check_output(command)
    codes = set()
    for megabytes in (50, 70, 100, 150, 200, 4000):
        result = subprocess.run(
            command,
            capture_output=True,
            check=False,
            preexec_fn=lambda most=megabytes << 20: resource.setrlimit(limit, (most, most)),
        )
        assert (result.returncode, result.stdout, result.stderr[:19]) in [
            (0, whole, b""),
            (2, b"", b"tare: out of memory"),
        ]
        codes.add(result.returncode)
    assert codes == {0, 2}


def test_no_thread_local_has_a_destructor(tare: Tare, tool) -> None:
    """glibc aborts if it has no memory to register one, which few limits show, and only by chance."""
    imports = subprocess.check_output([tool("llvm-nm-19"), "--undefined-only", tare.program], text=True)
    assert "__cxa_atexit" in imports
    assert "__cxa_thread_atexit" not in imports


@pytest.mark.parametrize(
    ("text", "package"),
    [
        ('<!DOCTYPE m [<!ENTITY a "<b>">]><!-- <a> --><manifest package="a.b"/>', "a.b"),
        ("<manifest note='1 > 0' package = 'a&#46;b'><![CDATA[</manifest>]]></manifest>", "a.b"),
        ('<manifest package="a.b"><uses-sdk></manifest>', None),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_text_manifest(tare: Tare, tmp_path: Path, text: str, package: str | None, encoding: str) -> None:
    library = written(tmp_path / "a.aar", zipped({"AndroidManifest.xml": text.encode(encoding), "R.txt": ""}))
    report = tare.json("audit", library)
    assert report["apps"][0]["package"] == package
    assert ["XML is damaged" in each["message"] for each in report["diagnostics"]] == [True] * (not package)
