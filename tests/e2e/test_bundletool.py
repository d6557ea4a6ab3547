"""Bundles and sets of splits that Google's bundletool and the Android Gradle plugin really made."""

import csv
import random
import shutil
import subprocess
import zipfile

import pytest
from conftest import CORPUS, ROOT
from packing import FRAMEWORK, manifest, zipped

FACE = "face_detection_short_range.tflite"
LIBRARY = "lib/arm64-v8a/libtensorflowlite_jni.so"


@pytest.fixture(scope="module")
def bundletool(tool):
    tool("java")
    if not any(CORPUS.parent.glob("bundletool-*[0-9]")):
        pytest.skip("bundletool is not in the cache: run scripts/bundletool version")
    return lambda *words: subprocess.check_output([ROOT / "scripts/bundletool", *words], text=True)


@pytest.fixture(scope="module")
def two_modules(bundletool, corpus, tool, tmp_path_factory):
    """The runtime is in the base, and its model in an asset pack."""
    folder = tmp_path_factory.mktemp("bundle")

    def module(name, text, members):
        (folder / "AndroidManifest.xml").write_text(text)
        link = [tool("aapt2"), "link", "--proto-format", "-I", FRAMEWORK, "--manifest", "AndroidManifest.xml"]
        subprocess.run([*link, "-o", "linked.zip"], cwd=folder, check=True)
        linked = zipfile.ZipFile(folder / "linked.zip").read("AndroidManifest.xml")
        (folder / name).write_bytes(zipped({"manifest/AndroidManifest.xml": linked} | members))
        return str(folder / name)

    files = {"assets/noise.png": b"\x89PNG\r\n\x1a\n" + random.Random(1).randbytes(200_000)}
    for abi in ("arm64-v8a", "x86_64"):
        name = LIBRARY.replace("arm64-v8a", abi)
        files[name] = corpus("tflite-2.16.1.aar", name.replace("lib/", "jni/")).read_bytes()
    base = module("base.zip", manifest(inside='<application android:hasCode="false"/>'), files)
    pack = """<manifest xmlns:dist="http://schemas.android.com/apk/distribution" package="org.example.app"
        split="models"><dist:module dist:type="asset-pack"><dist:fusing dist:include="true"/>
        <dist:delivery><dist:install-time/></dist:delivery></dist:module></manifest>"""
    pack = module("models.zip", pack, {"assets/face.tflite": corpus(FACE).read_bytes()})
    bundletool("build-bundle", f"--modules={base},{pack}", f"--output={folder}/app.aab")
    return folder / "app.aab"


@pytest.fixture(params=["bundletool", "gradle"])
def bundle(request):
    if request.param == "bundletool":
        return request.getfixturevalue("two_modules")
    if not (ROOT / "build/gradle-app.aab").is_file():
        pytest.skip("the plugin's tests have not made a bundle: run scripts/gradle -p gradle-plugin test")
    return ROOT / "build/gradle-app.aab"


def downloads(tare, path):
    return {row["abi"]: row["download_bytes"] for row in tare.json("audit", path)["abis"]}


def test_downloads_agree_with_get_size(tare, bundletool, bundle, tmp_path):
    splits = tmp_path / "app.apks"
    bundletool("build-apks", f"--bundle={bundle}", f"--output={splits}")
    rows = csv.DictReader(
        bundletool("get-size", "total", f"--apks={splits}", "--dimensions=ABI").splitlines()
    )
    expected = {row["ABI"]: int(row["MAX"]) for row in rows}
    assert len(expected) == 2
    assert downloads(tare, bundle) == pytest.approx(expected, rel=0.02)
    assert downloads(tare, splits) == pytest.approx(expected, rel=0.02)


def test_bundletool_takes_a_pruned_bundle(offline_tare, bundletool, two_modules, tmp_path):
    pruned, splits = tmp_path / "pruned.aab", tmp_path / "pruned.apks"
    offline_tare("prune", shutil.copy(two_modules, tmp_path), "-o", pruned)
    bundletool("build-apks", f"--bundle={pruned}", f"--output={splits}")
    before, after = downloads(offline_tare, two_modules), downloads(offline_tare, splits)
    assert all(after[abi] < 0.7 * before[abi] for abi in before)
