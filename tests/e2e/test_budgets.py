"""Budgets, --fail-on and --suppress. Every limit is tried at the true size and one byte below it."""

import os
import re
import subprocess
import textwrap
import zipfile
from pathlib import Path

import pytest
from test_diff import noise, pack

GUIDE = (Path(__file__).parents[2] / "docs" / "size.md").read_text()


@pytest.fixture(scope="module")
def apps(tool, tmp_path_factory):
    """An app with two ABIs, and its next release, whose model is 3,000 bytes larger."""
    folder = tmp_path_factory.mktemp("budgets")
    files = {"AndroidManifest.xml": "<manifest/>", "assets/my notes/a.txt": noise(500)}
    for abi, target, size in [("arm64-v8a", "aarch64", 20_000), ("x86_64", "x86_64", 90_000)]:
        command = [
            tool("clang-19", "clang"),
            f"--target={target}-linux-android21",
            "-shared",
            "-nostdlib",
            "-s",
        ]
        command += ["-fuse-ld=lld", "-Wl,-z,max-page-size=16384", "-xc", "-", "-o", folder / "a.so"]
        subprocess.run(command, input=f"const char data[{size}] = {{1}};", text=True, check=True)
        files[f"lib/{abi}/liba.so"] = (folder / "a.so").read_bytes()
    old = pack(folder / "old.apk", {**files, "assets/weights": noise(10_000)})
    return old, pack(folder / "new.apk", {**files, "assets/weights": noise(13_000)})


@pytest.fixture(scope="module")
def lone_model(corpus, tmp_path_factory):
    """It has one finding, a note."""
    model = corpus("face_detection_short_range.tflite").read_bytes()
    return pack(tmp_path_factory.mktemp("model") / "a.zip", {"assets/face.tflite": model})


def size_of(package, *names):
    with zipfile.ZipFile(package) as archive:
        return sum(archive.getinfo(name).compress_size for name in names)


def limit_of(tare, app, *options, code=0):
    return tare.json("audit", app, *options, code=code)["budgets"][0]["limit_bytes"]


@pytest.mark.parametrize(
    ("scope", "names"),
    [
        ("total", None),
        ("path *.so", ["lib/arm64-v8a/liba.so", "lib/x86_64/liba.so"]),
        ("path lib/x86_64", ["lib/x86_64/liba.so"]),
        ("PATH Lib/X86_64", ["lib/x86_64/liba.so"]),
        ("path:/assets/**", ["assets/weights", "assets/my notes/a.txt"]),
        ("path **/w?ights unpacked", ["assets/weights"]),
        ("path 'my notes/'", ["assets/my notes/a.txt"]),
    ],
)
def test_a_limit_holds_to_the_byte(tare, apps, scope, names):
    app = apps[1]
    size = size_of(app, *names) if names else app.stat().st_size
    tare("audit", app, "--budget", f"{scope}={size}")
    result = tare("audit", app, "--budget", f"{scope}={size - 1}", "--fail-on", "never", code=1)
    assert result.stdout.startswith("Over budget")
    assert "1 byte over" in result.stderr


def test_an_abi_is_what_one_device_gets(tare, apps):
    report = tare.json("audit", apps[1], "--budget", "abi * = 60 KB", code=1)
    arm, intel = report["budgets"]
    assert (arm["name"], arm["passed"], intel["name"], intel["passed"]) == (
        "arm64-v8a",
        True,
        "x86_64",
        False,
    )
    payload = size_of(apps[1], "lib/arm64-v8a/liba.so", "assets/weights", "assets/my notes/a.txt")
    assert payload <= arm["bytes"] <= apps[1].stat().st_size - size_of(apps[1], "lib/x86_64/liba.so")
    assert [cause["path"] for cause in intel["causes"][:2]] == ["lib/x86_64/liba.so", "assets/weights"]


def test_nested_files_are_counted_once(tare, tmp_path):
    inner = pack(tmp_path / "inner.zip", {"libs/a": noise(1000)})
    outer = pack(tmp_path / "outer.zip", {"libs/inner.zip": inner.read_bytes()})
    report = tare.json("audit", outer, "--budget", "path libs=1MB", "--budget", "path inner.zip/libs=1MB")
    assert [each["bytes"] for each in report["budgets"]] == [inner.stat().st_size, 1000]


@pytest.mark.parametrize(
    ("within", "over"),
    [
        ("growth=3000", "growth=2999"),
        ("total=+3KB", "total=+2.9KB"),
        ("abi arm64-v8a growth=3000", "abi arm64-v8a growth=2999"),
        ("path weights growth=30%", "path weights growth=29.9%"),
        ("download growth=4KB", "download growth=2KB"),
    ],
)
def test_growth_names_what_grew(tare, apps, tmp_path, within, over):
    old, new = apps
    (tmp_path / "old.json").write_text(tare("audit", old, "--format", "json").stdout)
    for command in (["diff", old, new], ["audit", new, "--baseline", tmp_path / "old.json"]):
        tare(*command, "--budget", within)
        (budget,) = tare.json(*command, "--budget", over, code=1)["budgets"]
        assert [cause["path"] for cause in budget["causes"]] == ["assets/weights"]
    tare("diff", new, old, "--budget", over)


def test_a_budget_that_cannot_act_says_so(tare, apps, tmp_path):
    assert "needs --baseline" in tare("audit", apps[0], "--budget", "growth=1%", code=2).stderr
    assert "matches nothing" in tare("audit", apps[0], "--budget", "path asets=1KB").stderr
    assert tare("audit", apps[0], "--budget", "path lib/x86=0").stderr == ""
    (tmp_path / "b").write_text("version = 1\ngrowth = 1%")
    assert tare.json("audit", apps[0], "--budget-file", tmp_path / "b")["budgets"][0]["passed"] is None


@pytest.mark.parametrize(
    ("amount", "limit"),
    [("1.5 MB", 1_500_000), ("1,5mb", 1_500_000), ("2KiB", 2048), ("1,500,000", 1_500_000), ("1.500", 1500)],
)
def test_amounts(tare, apps, amount, limit):
    code = int(limit < apps[0].stat().st_size)
    assert limit_of(tare, apps[0], "--budget", f"total <= {amount}", code=code) == limit


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_people_save_it(tare, apps, tmp_path, encoding):
    text = "# café\n\n  Version=1\n\tABI  ARM64-V8A\tDownload =\t2 mb  # why\n"
    (tmp_path / "b").write_text(text, encoding, newline="\r\n")
    assert limit_of(tare, apps[0], "--budget-file", tmp_path / "b") == 2_000_000


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("total = 1 MB", "version = 1"),
        ("version = 2\nsomething new", "has version 2"),
        ("version = 1", "sets nothing"),
        ("version = 1\ntotl = 1 MB", 'line 2: "totl" is not something to limit; did you mean total?'),
        ("version = 1\nabi arm64-v8 = 1 MB", "did you mean arm64-v8a?"),
        ("version = 1\ntotal donwload = 1 MB", "did you mean download?"),
        ("version = 1\npath lib donwload = 1 MB", "several words"),
        ("version = 1\ntotal = 1,500 MB", "thousands or a fraction"),
        ("version = 1\ntotal = 1.5", "add a unit"),
        ("version = 1\ntotal = -1", "from 0 up"),
        ("version = 1\ntotal = 3 furlongs", "not a size"),
        ("version = 1\ntotal = 3%", "growth only"),
        ("version = 1\ntotal 3 MB", "such as"),
        ("version = 1\nfail-on = warn", "severity"),
        ("<!DOCTYPE html><html>", "HTML page"),
    ],
)
def test_a_doubtful_file_is_refused(tare, apps, tmp_path, text, cause):
    (tmp_path / "size.budget").write_text(text)
    message = tare("audit", apps[0], "--budget-file", tmp_path / "size.budget", code=2).stderr
    assert "size.budget" in message
    assert cause in message


def test_suppressing(tare, lone_model, tmp_path):
    rule = "model-without-runtime"
    audit = ["audit", lone_model, "--fail-on", "note"]
    tare(*audit, code=1)
    tare(*audit, "--suppress", f"{rule}:*.onnx", code=1)
    assert f"did you mean {rule}?" in tare(*audit, "--suppress", "model-witout-runtime", code=2).stderr
    report = tare.json(*audit, "--suppress", f"{rule}:*.tflite")
    assert (report["findings"], [each["rule"] for each in report["suppressed_findings"]]) == ([], [rule])

    (tmp_path / "b").write_text("version = 1\nfail-on = note")
    tare("audit", lone_model, "--budget-file", tmp_path / "b", code=1)
    tare("audit", lone_model, "--budget-file", tmp_path / "b", "--fail-on", "error")


def test_the_guides_workflow(tare, apps, tmp_path):
    def run(step, app):
        script = re.search(rf"- name: {step}\n(?:.*\n)*? +run: \|?(.*\n(?: {{10}}.*\n)*)", GUIDE)[1]
        (tmp_path / "app.apk").write_bytes(app.read_bytes())
        environment = {**os.environ, "PATH": f"{tare.program.parent}:{os.environ['PATH']}"}
        return subprocess.call(["bash", "-ec", textwrap.dedent(script)], cwd=tmp_path, env=environment)

    budget = re.search(r"```ini\n(.*?)```", GUIDE, re.DOTALL)[1]
    (tmp_path / "size.budget").write_text(budget.replace("fail-on = warning", ""))
    assert (run("Check", apps[0]), run("Save", apps[0]), run("Check", apps[0])) == (0, 0, 0)
    assert run("Check", apps[1]) == 1
    assert "`assets/weights` grew by" in (tmp_path / "size.md").read_text()


def test_the_github_action_writes_the_summary(tare, apps, tmp_path):
    script = Path(__file__).parents[2] / ".github/actions/audit/audit.sh"
    summary = tmp_path / "summary.md"
    environment = os.environ | {
        "TARE": str(tare.program),
        "APP": str(apps[0]),
        "GITHUB_STEP_SUMMARY": str(summary),
    }
    for arguments, code in (("", 0), ("--budget\r\n  path * = 1 KB\n", 1)):
        assert subprocess.call([script], env=environment | {"ARGUMENTS": arguments}) == code
    assert "Over budget" in summary.read_text()
