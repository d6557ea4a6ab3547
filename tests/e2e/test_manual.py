"""The commands of the README and the guide are run, and every link of the manual is followed."""

import os
import re
import shlex
import shutil
import subprocess
import zipfile

import pytest
from conftest import ROOT
from test_device import phone  # noqa: F401 - a fixture

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def commands_of(page):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    return [shlex.split(line, comments=True) for block in blocks for line in block.splitlines()]


def write_tombstone(tool, folder):
    """A crash at the start of an export of the pruned library."""
    library = zipfile.ZipFile(folder / "app-pruned.apk").extract(
        "lib/x86_64/libtensorflowlite_jni.so", folder
    )
    symbols = subprocess.check_output([tool("llvm-nm-19"), "-D", library], text=True)
    address = re.search(r"(\w+) T TfLiteInterpreterInvoke", symbols)[1]
    build_id = re.search(
        r"Build ID: (\w+)", subprocess.check_output([tool("llvm-readelf-19"), "-n", library], text=True)
    )
    (folder / "tombstone.txt").write_text(f"#00 pc {address}  {library} (BuildId: {build_id[1]})\n")


def test_the_commands_work_in_order(phone, corpus, tool, tmp_path):  # noqa: F811
    model = corpus("face_detection_short_range.tflite")
    tool("aapt2"), tool("apksigner"), tool("qemu-aarch64")
    subprocess.run(
        [ROOT / "samples/app/pack", corpus("tflite-2.16.1.aar"), model, tmp_path / "app-release.apk"],
        check=True,
    )
    shutil.copy(corpus("hand_landmark_lite.tflite"), tmp_path / "downloaded.tflite")
    key = "-genkeypair -keystore release.jks -storepass secret -alias key -keyalg RSA -dname CN=test"
    subprocess.run([tool("keytool"), *key.split()], cwd=tmp_path, check=True, capture_output=True)
    environment = os.environ | {
        "TARE_KEYSTORE_PASSWORD": "secret",
        "TARE_PRUNE_CACHE": str(tmp_path / "cache"),
    }
    tare, printed = phone(), ""
    for program, *words in commands_of("README.md") + commands_of("docs/guide.md"):
        if program != "tare":
            assert program in (ROOT / ".ci/run").read_text()
            continue
        if "tombstone.txt" in words:
            write_tombstone(tool, tmp_path)
        printed += tare(*words, cwd=tmp_path, env=environment).stdout
    (quoted,) = re.findall(r"```text\n(.*?)```", (ROOT / "docs/guide.md").read_text(), re.DOTALL)
    assert quoted in printed
    for figure in re.findall(r"\| ([\d.]+ MB) ", (ROOT / "README.md").read_text()):
        assert figure in printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], (
                file
            )
