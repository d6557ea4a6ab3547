"""A file's name stays text in a report, and stays that file in a suggested command."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from conftest import Tare
from packing import apk

# Unicode's Bidi_Control property.
BIDI_CONTROLS = "\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"
RUNTIME = "x86_64/libtensorflowlite_jni.so"


@pytest.mark.parametrize("name", ["-d", "--help me", "it's\t\u202e"])
def test_the_suggested_commands_run(
    offline_tare: Tare, offline: list[str], corpus, tmp_path: Path, name: str
) -> None:
    library = corpus("tflite-2.16.1.aar", f"jni/{RUNTIME}").read_bytes()
    (tmp_path / f"{name}.apk").write_bytes(apk({f"lib/{RUNTIME}": library}, 0))
    (tmp_path / f"{name}.tflite").write_bytes(corpus("face_detection_short_range.tflite").read_bytes())
    report = offline_tare("audit", f"--model={name}.tflite", "--", f"{name}.apk", cwd=tmp_path).stdout
    commands = re.findall(r"tare (?:recipe|prune) .* -o .*", report)
    environment = os.environ | {"PATH": f"{offline_tare.program.parent}:{os.environ['PATH']}"}
    for command in commands:
        subprocess.run([*offline, "bash", "-c", command], cwd=tmp_path, env=environment, check=True)
    assert (tmp_path / "recipe/recipe.json").is_file()
    assert (tmp_path / f"{name}-pruned.apk").is_file()


def test_the_command_after_a_recipe(tare: Tare, corpus, tmp_path: Path) -> None:
    result = tare("recipe", corpus("face_detection_short_range.tflite"), "--output=-r", cwd=tmp_path)
    assert "tare build ./-r " in result.stdout


@pytest.mark.parametrize("form", ["text", "markdown", "csv", "json"])
def test_bidirectional_controls_are_shown(tare: Tare, tmp_path: Path, form: str) -> None:
    name = f"assets/שלום{BIDI_CONTROLS}gnp.so"
    (tmp_path / "a.apk").write_bytes(apk({name: "a"}))
    result = tare("size", tmp_path / "a.apk", "--format", form)
    assert not set(BIDI_CONTROLS) & set(result.stdout + result.stderr)
    assert "שלום" in result.stdout
    assert "u202e" in result.stdout
    if form == "json":
        assert name in [row["name"] for row in json.loads(result.stdout)["rows"]]
