"""What the scripts install, on a pretend Debian that has no package yet."""

import shutil
import subprocess

import pytest
from conftest import ROOT


@pytest.fixture
def install(tool, tmp_path):
    """install(groups, apt_get) runs install_groups with no HOME, and that shell code as apt-get."""
    for name in ("basename", "dirname", "env", "tail"):
        (tmp_path / name).symlink_to(shutil.which(name))

    def run(groups, apt_get):
        for name, code in {"apt-get": apt_get, "dpkg-query": "exit 1", "sudo": 'exec "$@"'}.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{code}\n")
            (tmp_path / name).chmod(0o755)
        script = f'source "$0"; install_groups {groups}'
        command = [tool("bash"), "-euo", "pipefail", "-c", script, ROOT / "scripts" / "common.sh"]
        return subprocess.run(
            command, env={"PATH": tmp_path}, cwd=tmp_path, capture_output=True, text=True, check=False
        )

    return run


def test_the_lists_are_fetched_and_each_package_is_named_once(install, tmp_path):
    result = install("demo test lint", 'echo "$@" >>calls')
    assert result.returncode == 0, result.stderr
    update, installed = (line.split() for line in (tmp_path / "calls").read_text().splitlines())
    assert update[0] == "update"
    assert {"python3", "git", "ca-certificates", "maven"} <= set(installed)
    assert len(installed) == len(set(installed))


def test_a_package_that_fails_says_why(install):
    result = install("demo", '[ "$1" = update ] || { echo "no room for maven"; exit 100; }')
    assert result.returncode == 1
    assert "no room for maven" in result.stderr


@pytest.mark.parametrize(
    ("files", "fault"),
    [
        ({"advisor/rules/a.cpp": "// sorted; a short reflex"}, None),
        ({"advisor/rules/a.cpp": 'name == "quickml"'}, "a.cpp:1: 'quickml' belongs in runtimes/"),
        ({"cli/a.cpp": "\nFlexLevel level;"}, "a.cpp:2: 'flex' belongs in runtimes/"),
        ({"analyzer/a.h": "bool is_ort();"}, "'ort' belongs in runtimes/"),
        ({"analyzer/a.h": '#include "advisor/rules/a.h"'}, "analyzer/ may not include"),
        ({"cli/a.h": '#include "runtimes/files.h"'}, "cli/ may not include"),
        (
            {"advisor/x/a.h": '#include "advisor/y/a.h"', "advisor/y/a.h": '#include "advisor/x/a.h"'},
            "include each other",
        ),
    ],
)
def test_the_layout_check_keeps_runtimes_in_their_folders(tmp_path, files, fault):
    runtimes = {
        "runtimes/quickml/runtime.cpp": 'const ModelFormat ort_format{.name = "ort"};',
        "runtimes/flex/runtime.cpp": "",
    }
    for name, text in (runtimes | files).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    command = [ROOT / "scripts/check-layout", tmp_path]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == (1 if fault else 0)
    assert fault in result.stdout if fault else not result.stdout
