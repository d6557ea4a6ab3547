"""A budget or suppression does what it says, or is refused."""

import re
from pathlib import Path

import pytest
from conftest import ROOT, Tare
from packing import apk, bundle

# Each size is a bit of its own, so that a sum tells which files were counted.
SIZES = {
    "lib/x86/liba.so": 1,
    "lib/x86_64/liba.so": 2,
    "lib/arm64-v8a/libb.a": 4,
    "assets/ml/net.weights": 8,
    "assets/a,b.txt": 16,
}


@pytest.fixture(scope="module")
def app(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("slips")
    (folder / "app.apk").write_bytes(apk({name: "x" * size for name, size in SIZES.items()}, 0))
    (folder / "app.aab").write_bytes(bundle({f"base/{name}": "x" for name in SIZES}))
    return folder / "app.apk"


@pytest.mark.parametrize(
    ("pattern", "size"),
    [
        ("lib/x86_64,lib/x86", 3),
        ("'lib/x86_64, lib/mips'", 2),
        ("lib/*/*.{so,a}", 7),
        ("{lib/{x86,x86_64},*.weights},liba.so", 11),
        ("lib/x86{,_64}", 3),
        ("lib/**.so", 3),
        ("a[,]b.txt", 16),
        ("assets/a,b.txt", 16),
        ("lib\\x86", 1),
    ],
)
def test_a_pattern_counts_its_files(tare: Tare, app: Path, pattern: str, size: int) -> None:
    assert tare.json("audit", app, "--budget", f"path {pattern}=0", code=1)["budgets"][0]["bytes"] == size
    tare("audit", app, "--budget", f"path {pattern}={size}")


@pytest.mark.parametrize(
    "pattern",
    ["lib/mips,lib/armeabi", "lib/*/*.{dll,dylib}", "lib/armeabi*", ".git", "/net.weights", "*.onnx"],
)
def test_a_ban_on_what_is_absent_passes(tare: Tare, app: Path, pattern: str) -> None:
    assert tare("audit", app, "--budget", f"path {pattern}=0").stderr == ""


@pytest.mark.parametrize(
    ("subject", "cause"),
    [
        ("path lib/x86|lib/x86_64", "commas"),
        ("path lib/x86;lib/x86_64", "commas"),
        ("path lib/x86=0,lib/x86_64", "one ="),
        ('path "lib/x86","lib/x86_64"', "one pair of quotes"),
        ("path 'lib/x86 lib/x86_64'", "did you mean lib/x86,lib/x86_64?"),
        ("path *.{so,a", "braces"),
        ("path *.{so}", "braces"),
        ("path lib[ab.so", "not closed"),
        ("path .*\\.so", "regular expression"),
        ("path ^lib/x86", "regular expression"),
        ("path !assets", "leave files out"),
        ("path ../lib", "inside the package"),
        ("path .so", "did you mean *.so?"),
        ("path liba", "did you mean liba.so?"),
        ("path lib/x86,lib/x86-64", "did you mean lib/x86_64?"),
        ("path out/app.apk!/lib/x86", "did you mean lib/x86?"),
        ("path jniLibs/x86", "did you mean lib/x86?"),
        ("path lib/arm64", "arm64-v8a"),
        ("path lib/*.so", "lib/**"),
        ("path " + "{a,b}" * 20, "more than"),
        ("abi x86*", "not an ABI"),
    ],
)
def test_a_slip_is_refused(tare: Tare, app: Path, subject: str, cause: str) -> None:
    assert cause in tare("audit", app, "--budget", f"{subject}=0", code=2).stderr


def test_a_bundle_has_no_lib_at_its_top(tare: Tare, app: Path) -> None:
    aab = app.with_suffix(".aab")
    assert "did you mean lib/x86?" in tare("audit", aab, "--budget", "path /lib/x86=0", code=2).stderr
    tare("audit", aab, "--budget", "path /base/lib/x86=0", code=1)


def test_a_limit_on_nothing_is_not_passed(tare: Tare, app: Path) -> None:
    budget = ["--budget", "path assets/*.weights=1KB"]
    assert "assets/**/*.weights" in tare("audit", app, *budget).stderr
    assert tare.json("audit", app, *budget)["budgets"][0]["passed"] is None


def test_a_misspelt_rule_is_refused(tare: Tare, app: Path, tmp_path: Path) -> None:
    assert "did you mean unused-ops?" in tare("audit", app, "--suppress", "unsued-ops", code=2).stderr
    assert "is not a rule" in tare("diff", app, app, "--suppress", "unused-ops,zzz:*.so", code=2).stderr
    (tmp_path / "b").write_text("version = 1\nsuppress = missing-ops")
    assert "line 2" in tare("audit", app, "--budget-file", tmp_path / "b", code=2).stderr


def test_every_documented_rule_can_be_suppressed(tare: Tare, app: Path) -> None:
    guide = (ROOT / "docs/findings.md").read_text().split("## Savings")[0]
    cells = re.findall(r"^\| (`.*?`) \|", guide, re.MULTILINE)
    rules = re.findall(r"`([a-z0-9-]+)`", " ".join(cells))
    assert "missing-op" in rules
    assert tare.json("audit", app, "--suppress", ",".join(rules))["findings"] == []


def test_two_severities_in_one_file(tare: Tare, app: Path, tmp_path: Path) -> None:
    (tmp_path / "b").write_text("version = 1\nfail-on = error\nfail-on = never")
    assert "line 3" in tare("audit", app, "--budget-file", tmp_path / "b", code=2).stderr


def test_a_size_report_has_no_findings_to_fail_on(tare: Tare, app: Path, tmp_path: Path) -> None:
    (tmp_path / "old.json").write_text(tare("size", app, "--format", "json").stdout)
    tare("diff", tmp_path / "old.json", app)
    assert "no findings" in tare("diff", tmp_path / "old.json", app, "--fail-on", "error", code=2).stderr


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32"])
def test_an_encoding_is_not_guessed(tare: Tare, app: Path, tmp_path: Path, encoding: str) -> None:
    file = tmp_path / "file"
    for text, command in [
        ("version = 1\ntotal = 1 GB", ["audit", app, "--budget-file"]),
        ("ADD", ["audit", app, "--ops"]),
        (tare("audit", app, "--format", "json").stdout, ["diff", app]),
    ]:
        file.write_text(text, encoding)
        assert "no byte-order mark: save it as UTF-8" in tare(*command, file, code=2).stderr
