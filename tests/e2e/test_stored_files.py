"""What users saved with a release still opens. Each format version has a fixture, never rewritten."""

import json
import shutil
from pathlib import Path

import pytest
from packing import zipped

STORED = Path(__file__).parent / "fixtures" / "stored"
LIBRARY = "lib/arm64-v8a/libtiny.so"


@pytest.fixture
def app(tmp_path):
    (tmp_path / "app.zip").write_bytes(zipped({LIBRARY: bytes(range(256))}))
    return tmp_path / "app.zip"


@pytest.mark.parametrize("name", ["audit-1.json", "size-1.json"])
def test_a_report(tare, app, name):
    stored = json.loads((STORED / name).read_text())
    report = tare.json("diff", STORED / name, app, "-n", 0, "--fail-on", "never")
    assert report["old_bytes"] == (stored.get("bytes") or stored["inputs"][0]["bytes"])
    assert LIBRARY in [row["name"] for row in report["rows"]]


def test_a_budget(tare, app):
    result = tare("audit", app, "--budget-file", STORED / "budget-1.txt", code=1)
    assert "path lib/**/*.so" in result.stdout + result.stderr


def test_a_recipe(tare, tmp_path):
    (tmp_path / "ops.txt").write_text("ADD")
    tare("recipe", "--ops", tmp_path / "ops.txt", "--runtime", "tflite", "-o", tmp_path / "recipe")
    build = ["build", tmp_path / "recipe", "--source", tmp_path, "-o", tmp_path / "slim", "--dry-run"]
    fresh = tare(*build, code=1).stderr
    shutil.copy(STORED / "recipe-1.json", tmp_path / "recipe" / "recipe.json")
    assert tare(*build, code=1).stderr == fresh
    assert "is not a checkout of TensorFlow Lite" in fresh
