"""What `tare prune` says has changed, against the files themselves."""

import gzip
import zipfile

import pytest
from packing import aar, apk, bundle
from test_prune import FACE, tflite_of
from test_schema import check

NAME = "libtensorflowlite_jni.so"
IN_PLACE = '<application android:extractNativeLibs="false"/>'


def gzipped(content):
    return pytest.approx(len(gzip.compress(content, 9)), rel=0.02)


@pytest.mark.parametrize("kind", ["apk", "extracting.apk", "aab", "aar"])
def test_file_installed_and_download_sizes(tare, corpus, kind, tmp_path):
    folder = {"aab": "base/lib", "aar": "jni"}.get(kind, "lib")
    files = {f"{folder}/{abi}/{NAME}": tflite_of(corpus, abi).read_bytes() for abi in ("arm64-v8a", "x86_64")}
    paths = {"old": tmp_path / f"old.{kind}", "new": tmp_path / f"new.{kind}"}
    pack = {"aab": bundle, "aar": aar}.get(kind, apk)
    paths["old"].write_bytes(
        apk(files, zipfile.ZIP_STORED, inside=IN_PLACE) if kind == "apk" else pack(files)
    )
    flags = ["--model", corpus(FACE), "--abi", "x86_64", "--no-verify"]
    report = tare.json("prune", paths["old"], *flags, "-o", paths["new"])
    check("prune", report)
    untouched, device = report["devices"]
    assert (untouched["abi"], device["abi"]) == ("arm64-v8a", "x86_64")
    for age, path in paths.items():
        whole, library = path.read_bytes(), zipfile.ZipFile(path).read(f"{folder}/x86_64/{NAME}")
        installed = {"apk": len(whole), "extracting.apk": len(whole) + len(library)}.get(kind, len(library))
        assert report[f"{age}_bytes"] == len(whole)
        assert report[f"{age}_download_bytes"] == gzipped(whole)
        assert (
            report[f"{age}_installed_bytes"]
            == device[f"{age}_installed_bytes"]
            == pytest.approx(installed, abs=1000)
        )
        assert device[f"{age}_download_bytes"] == gzipped(whole if kind.endswith("apk") else library)


def test_the_text_has_the_sizes_and_the_deeper_cuts(tare, corpus, tmp_path):
    original, output = tflite_of(corpus), tmp_path / NAME
    text = tare(
        "prune", original, "--model", corpus(FACE), "--drop", "nnapi", "--no-verify", "-o", output
    ).stdout
    rows = {line.split()[0]: line.split()[1:] for line in text.splitlines() if line.startswith("  ")}
    change = f"{output.stat().st_size / original.stat().st_size - 1:+.0%}"
    assert rows["file"][:2] == rows["installed"][:2] == ["4.54", "MB"]
    assert rows["file"][-1] == change
    assert rows["download"][:2] == ["1.80", "MB"]
    assert "Dropped: nnapi." in text
    assert "Types removed: " in text
    note = tare.json("audit", output)["libraries"][0]["pruned"]
    assert note["dropped_parts"] == ["nnapi"]
    # The face detector's convolutions are all of floats.
    (types,) = [op["types"] for op in note["removed_types"] if op["name"] == "CONV_2D"]
    assert "int8" in types
    assert "float32" not in types


def test_the_offered_command_has_the_options_that_its_price_rests_on(tare, corpus, tmp_path):
    library = corpus("tflite-2.16.1.aar", "jni/x86_64/libtensorflowlite_jni.so")
    inputs = [
        library,
        "--model",
        corpus("face_detection_short_range.tflite"),
        "--min-sdk",
        "28",
        "--training",
    ]
    (offer,) = (
        each for each in tare("audit", *inputs).stdout.splitlines() if each.startswith("Next: tare prune")
    )
    assert "--min-sdk 28" in offer
    assert "--training" in offer
    tare("prune", *inputs, "--no-verify", "-o", tmp_path / "pruned.so")
    assert "Can save" not in tare("audit", tmp_path / "pruned.so", *inputs[1:]).stdout
