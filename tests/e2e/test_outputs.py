"""No output takes the place of a file of another kind, or of a user's edits."""

import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import Tare
from packing import aar, apk, zipped

LIBRARY = "libtensorflowlite_jni.so"
WRITERS = {
    "audit": (["audit", "app.apk", "--html"], "page.html"),
    "size": (["size", "app.apk", "--html"], "page.html"),
    "diff": (["diff", "app.apk", "app.apk", "--html"], "page.html"),
    "repack": (["repack", "app.apk", "--replace", "slim", "-o"], "other.apk"),
    "prune-app": (["prune", "app.apk", "--no-verify", "-o"], "other.apk"),
    "prune-library": (
        ["prune", f"slim/x86_64/{LIBRARY}", "--model", "face.tflite", "--no-verify", "-o"],
        "other.so",
    ),
}
BYSTANDERS = ["page.html", "other.apk", "other.aar", "other.so", "photos.zip", "notes.txt", "key", "apk.html"]
RECIPE = ["recipe", "face.tflite", "-o", "recipe"]


def contents(folder: Path) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def work(corpus, tmp_path: Path) -> Path:
    library = corpus("tflite-2.16.1.aar", f"jni/x86_64/{LIBRARY}").read_bytes()
    model = corpus("face_detection_short_range.tflite").read_bytes()
    (tmp_path / "slim/x86_64").mkdir(parents=True)
    for name, content in {
        "app.apk": apk({f"lib/x86_64/{LIBRARY}": library, "assets/face.tflite": model}, 0),
        f"slim/x86_64/{LIBRARY}": library,
        "face.tflite": model,
        "page.html": b"<!DOCTYPE html><title>An earlier report</title>",
        "other.apk": apk({}),
        "other.aar": aar({}),
        "other.so": library,
        "photos.zip": zipped({"a.jpg": "a"}),
        "notes.txt": b"mine",
        "key": b"\xfe\xed\xfe\xed\0\0\0\2",
        "apk.html": aar({}),
    }.items():
        (tmp_path / name).write_bytes(content)
    return tmp_path


@pytest.mark.parametrize(("command", "same_kind"), WRITERS.values(), ids=WRITERS)
def test_only_a_file_of_the_same_kind_is_replaced(
    tare: Tare, work: Path, command: list[str], same_kind: str
) -> None:
    before = contents(work)
    for name in BYSTANDERS:
        if name != same_kind:
            assert f"{name}: is " in tare(*command, name, cwd=work, code=2).stderr
    assert contents(work) == before
    (work / "empty").touch()
    for name in (same_kind, "empty", "empty"):
        tare(*command, name, cwd=work)
    assert (work / "empty").read_bytes() == (work / same_kind).read_bytes() != before[work / same_kind]


def test_a_glob_after_html(tare: Tare, work: Path) -> None:
    before = contents(work)
    shell = Tare(tare.program, ["sh", "-c", '"$0" audit --html *.apk'])
    assert "app.apk: is an APK, and the output is an HTML page" in shell(cwd=work, code=2).stderr
    assert contents(work) == before


def test_a_link_to_another_kind(tare: Tare, work: Path) -> None:
    (work / "link.html").symlink_to("other.apk")
    tare("audit", "face.tflite", "--html", "link.html", cwd=work, code=2)
    assert (work / "other.apk").read_bytes() == apk({})


def test_a_file_that_was_made_read_only(unprivileged_tare: Tare, work: Path) -> None:
    (work / "page.html").chmod(0o444)
    result = unprivileged_tare("audit", "face.tflite", "--html", "page.html", cwd=work, code=2)
    assert "page.html: Permission denied" in result.stderr


@pytest.mark.parametrize("name", ["README.md", "recipe.json", "tflite/selected_ops.cc"])
def test_an_edited_recipe_needs_force(tare: Tare, work: Path, name: str) -> None:
    tare(*RECIPE, "--min-sdk", 30, cwd=work)
    tare(*RECIPE, cwd=work)
    fresh = contents(work)
    assert b"--force" in fresh[work / "recipe/README.md"]
    (work / "recipe" / name).write_bytes(fresh[work / "recipe" / name].replace(b"e", b"E", 1))
    edited = contents(work)
    message = tare(*RECIPE, cwd=work, code=1).stderr
    assert f"edits to {name} would be lost" in message
    assert "--force" in message
    assert contents(work) == edited
    tare(*RECIPE, "--force", cwd=work)
    assert contents(work) == fresh


def test_a_copied_recipe_is_no_edit(tare: Tare, work: Path) -> None:
    tare(*RECIPE, cwd=work)
    shutil.copytree(work / "recipe", work / "copy", copy_function=shutil.copyfile)
    tare("recipe", "face.tflite", "--min-sdk", 30, "-o", "copy", cwd=work)


def test_force_spares_what_tare_did_not_write(tare: Tare, work: Path) -> None:
    tare(*RECIPE, cwd=work)
    (work / "recipe/notes.txt").write_text("mine")
    before = contents(work)
    for output in ("recipe", "slim", "notes.txt"):
        tare("recipe", "face.tflite", "-o", output, "--force", cwd=work, code=1)
    assert contents(work) == before


def test_a_recipe_of_the_first_release(tare: Tare, work: Path) -> None:
    """Its list of files has no hashes, so only a file that would stay the same is known to be no loss."""

    def forget_hashes() -> None:
        names = sorted(str(path.relative_to(work / "recipe")) for path in contents(work / "recipe"))
        (work / "recipe/.tare-files").write_text("".join(f"{name}\n" for name in names if name[0] != "."))

    tare(*RECIPE, cwd=work)
    forget_hashes()
    tare(*RECIPE, cwd=work)
    forget_hashes()
    (work / "recipe/tflite/build.sh").write_text("mine")
    assert "tflite/build.sh" in tare(*RECIPE, cwd=work, code=1).stderr
    assert (work / "recipe/tflite/build.sh").read_text() == "mine"
    tare(*RECIPE, "--force", cwd=work)


def test_a_recipe_does_not_replace_built_libraries(tare: Tare, work: Path) -> None:
    (work / "slim/.tare-files").write_text(f"x86_64/{LIBRARY}\n")
    before = contents(work)
    result = tare("recipe", "face.tflite", "-o", "slim", "--force", cwd=work, code=1)
    assert "holds built libraries" in result.stderr
    assert contents(work) == before


def test_the_benchmarks_log_replaces_only_a_log(tare: Tare, work: Path) -> None:
    tare(*RECIPE, cwd=work)
    (work / "earlier.log").write_text("== model: face.tflite\n")
    command = ["bash", "recipe/tflite/benchmark.sh", "before", "--tool", "key", "--dry-run", "face.tflite"]
    for log, code in (("face.tflite", 1), ("earlier.log", 0), ("new.log", 0)):
        result = subprocess.run([*command, "--log", log], cwd=work, capture_output=True, check=False)
        assert result.returncode == code, result.stderr
