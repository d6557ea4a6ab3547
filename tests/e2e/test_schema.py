"""docs/report.schema.json. Users may meet keys that it lacks, from a later tare; here that is a failure."""

import json
import zipfile
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator, ValidationError
from test_benchmark import TFLITE
from test_build import STAND_IN, bench  # noqa: F401

SCHEMA = json.loads((Path(__file__).parents[2] / "docs" / "report.schema.json").read_text())
LIBRARY = "jni/arm64-v8a/libtensorflowlite_jni.so"


def closed(schema):
    if isinstance(schema, list):
        return [closed(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    extra = {"additionalProperties": False} if "properties" in schema else {}
    return {key: closed(value) for key, value in schema.items()} | extra


def check(command, report):
    Draft202012Validator({"$ref": f"#/$defs/{command}", "$defs": closed(SCHEMA["$defs"])}).validate(report)
    Draft202012Validator(SCHEMA).validate(report)


@pytest.fixture(scope="module")
def work(corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("schema")
    for name, version, model in [
        ("old", "2.14.0", "face_detection_short_range"),
        ("new", "2.16.1", "selfie_segmentation"),
    ]:
        (folder / f"{name}.apk").write_bytes(corpus("appium-settings-2.4.0.apk").read_bytes())
        with zipfile.ZipFile(folder / f"{name}.apk", "a") as archive:
            archive.write(corpus(f"tflite-{version}.aar", LIBRARY), "lib/arm64-v8a/libx.so")
            archive.write(corpus(f"{model}.tflite"), "assets/model.tflite")
            archive.writestr(f"assets/{name}.txt", "renamed")
            archive.writestr(f"lib/arm64-v8a/lib{name}.so", name)
    (folder / "ops.txt").write_text("ADD")
    (folder / "timing.log").write_text(TFLITE.format("model.tflite", 700))
    (folder / "slim/arm64-v8a").mkdir(parents=True)
    (folder / "slim/arm64-v8a/libx.so").write_bytes(corpus("tflite-2.16.1.aar", LIBRARY).read_bytes())
    return folder


@pytest.mark.parametrize(
    "words",
    [
        "audit new.apk --ops ops.txt --budget total=1 --suppress unused-ops",
        "ops old.apk",
        "why old.apk CONV_2D",
        "size old.apk -d entries,packages,symbols -n 3",
        "diff old.apk new.apk -n 5 --budget growth=0",
        "recipe old.apk -o recipe",
        "verify timing.log timing.log",
        "repack old.apk --replace slim -o repacked.apk",
    ],
)
def test_a_report_has_just_the_schemas_keys(tare, work, words):
    report = tare.json(*words.split(), cwd=work, code=1 if "total=1" in words else 0)
    check(words.split()[0], report)


@pytest.mark.parametrize("name", ["silero_vad_v5.onnx", "test_types_int8.ort", "pose_landmarker_full.task"])
def test_other_inputs(tare, corpus, name, tmp_path):
    check("audit", tare.json("audit", corpus(name)))
    check("recipe", tare.json("recipe", corpus(name), "-o", tmp_path / "recipe"))


def test_prune_and_the_verification_in_it(offline_tare, corpus, tmp_path):
    library = corpus("tflite-2.14.0.aar", "jni/x86_64/libtensorflowlite_jni.so")
    command = ["prune", library, "-o", tmp_path / "libx.so"]
    check("prune", offline_tare.json(*command, code=1))
    report = offline_tare.json(*command, "--model", corpus("face_detection_short_range.tflite"))
    assert report["verification"]["comparisons"][0]["checks"]
    check("prune", report)


def test_build(bench):  # noqa: F811
    ndk = ["--ndk", STAND_IN / "ndk"]
    bench.write_recipe("ADD", "--without", "ops,lto", "--abi", "x86_64")
    check("build", bench.build(*ndk, "--dry-run"))
    check("build", bench.build(*ndk))
    bench.write_recipe("ADD", bench.output.rename(bench.folder / "app"))
    report = bench.build(*ndk)
    assert report["libraries"][0]["expected"]
    check("build", report)


def test_the_schema_refuses_a_wrong_report(tare, corpus):
    Draft202012Validator.check_schema(SCHEMA)
    report = tare.json("audit", corpus("test_types_int8.ort"))
    report["entries"][0]["bytes"] = "12"
    with pytest.raises(ValidationError, match="integer"):
        Draft202012Validator(SCHEMA).validate(report)
