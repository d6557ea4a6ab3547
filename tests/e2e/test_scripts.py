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
