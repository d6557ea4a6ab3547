"""tare diff. What changed is known from how each pair was made, or from zipfile and pyelftools."""

import csv
import io
import json
import random
import subprocess
import zipfile

import cmarkgfm
import pytest
from elftools.elf.elffile import ELFFile

LISTS = ["rows", "renamed", "abis", "libraries", "models", "findings", "resolved_findings", "diagnostics"]
# The corpus, but for ONNX Runtime and sherpa-onnx, which would take longer than all these tests together.
PACKAGES = [
    "api-demos.apk",
    "appium-settings-2.4.0.apk",
    "appium-settings-8.0.10.apk",
    "hermes-0.11.0.aar",
    "pose_landmarker_full.task",
    "tflite-2.14.0.aar",
    "tflite-2.16.1.aar",
    "tflite-gpu-2.14.0.aar",
]
TFLITE = "jni/arm64-v8a/libtensorflowlite_jni.so"


def noise(size, seed=0):
    return random.Random(seed).randbytes(size)


def pack(path, files):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return path


def save(tare, path, *arguments):
    path.write_text(tare(*arguments, "--format", "json").stdout)
    return path


def growth(rows):
    return {row["name"]: row["bytes"] for row in rows if not row["name"].startswith("[")}


def function(name, steps, parameters="int x"):
    return f"int {name}({parameters}) {{ {'sink = x;' * steps} return x; }}\n"


@pytest.fixture(scope="module")
def link(tool, tmp_path_factory):
    folder = tmp_path_factory.mktemp("diff")

    def run(name, source, *flags):
        command = [
            tool("clang++-19", "clang++"),
            "--target=aarch64-linux-android21",
            "-O1",
            "-shared",
            "-fPIC",
        ]
        command += [
            "-nostdlib",
            "-fuse-ld=lld",
            "-fvisibility=hidden",
            *flags,
            "-xc++",
            "-",
            "-o",
            folder / name,
        ]
        subprocess.run(command, input="volatile int sink;\n" + source, text=True, check=True)
        return folder / name

    return run


@pytest.mark.parametrize("name", PACKAGES)
def test_a_self_diff_is_empty(tare, corpus, tmp_path, name):
    report = tare.json("diff", save(tare, tmp_path / "saved.json", "audit", corpus(name)), corpus(name))
    assert {key: report[key] for key in LISTS} == {key: [] for key in LISTS}
    assert (report["bytes"], report["new_bytes"]) == (0, corpus(name).stat().st_size)


def test_two_real_releases(tare, corpus, tmp_path):
    old, new = corpus("appium-settings-2.4.0.apk"), corpus("appium-settings-8.0.10.apk")
    report = tare.json("diff", old, new, "--fail-on", "never")
    assert sum(row["bytes"] for row in report["rows"]) == new.stat().st_size - old.stat().st_size
    with zipfile.ZipFile(old) as before, zipfile.ZipFile(new) as after:
        expected = after.getinfo("classes.dex").compress_size - before.getinfo("classes.dex").compress_size
    assert growth(report["rows"])["classes.dex"] == expected

    saved = [save(tare, tmp_path / f"{each.name}.json", "audit", each) for each in (old, new)]
    again = tare.json("diff", *saved, "--fail-on", "never")
    assert {key: again[key] for key in LISTS} == {key: report[key] for key in LISTS}
    assert (
        tare("diff", *saved, "-j", 1, "--fail-on", "never").stdout
        == tare("diff", *saved, "-j", 4, "--fail-on", "never").stdout
    )


def test_added_removed_and_changed(tare, tmp_path):
    old = pack(tmp_path / "old.zip", {"same": noise(50), "gone": noise(70, 1), "grown": noise(100, 2)})
    new = pack(tmp_path / "new.zip", {"grown": noise(900, 2), "same": noise(50), "come": noise(70, 3)})
    rows = tare.json("diff", old, new)["rows"]
    assert [(row["name"], row["change"], row["old_bytes"], row["new_bytes"]) for row in rows] == [
        ("grown", "changed", 100, 900),
        ("come", "added", 0, 70),
        ("gone", "removed", 70, 0),
    ]
    assert tare("diff", old, new).stdout.startswith("Grew by 800 B")
    table = list(csv.DictReader(io.StringIO(tare("diff", old, new, "--format", "csv").stdout)))
    assert {row["entries"]: row["bytes"] for row in table} == {"grown": "800", "come": "70", "gone": "-70"}


def test_renamed_files_are_no_noise(tare, tmp_path):
    a, b, c = noise(100, 1), noise(200, 2), noise(300, 3)
    old = {
        "res/a.png": a,
        "res/b.png": b,
        "assets/x": c,
        "assets/m_v1.bin": noise(10),
        "js/a.3f9ac2d1.js": b"1",
    }
    new = {
        "res/a.png": b,
        "res/b.png": a,
        "moved/y": c,
        "assets/m_v2.bin": noise(15),
        "js/a.e07b91aa.js": b"2",
    }
    report = tare.json("diff", pack(tmp_path / "old.zip", old), pack(tmp_path / "new.zip", new))
    assert growth(report["rows"]) == {"assets/m_v2.bin": 5}
    assert len(report["renamed"]) == 5


def test_symbols_ignore_addresses_and_renames(tare, link):
    shared = "".join(function(f"steady_{i}", i + 1) for i in range(5))
    old = link(
        "old.so",
        shared + function("grows", 10) + function("before", 33) + function("widens", 21)
        + f"namespace lts_20230125 {{ {function('versioned', 8)} }}",
    )  # fmt: skip
    new = link(
        "new.so",
        function("added", 50) + shared + function("grows", 20) + function("after", 33)
        + function("widens", 21, "int x, long") + f"namespace lts_20240116 {{ {function('versioned', 8)} }}",
    )  # fmt: skip

    def size(path, name):
        with path.open("rb") as stream:
            return ELFFile(stream).get_section_by_name(".symtab").get_symbol_by_name(name)[0]["st_size"]

    expected = {
        "added(int)": size(new, "_Z5addedi"),
        "grows(int)": size(new, "_Z5growsi") - size(old, "_Z5growsi"),
    }
    assert growth(tare.json("diff", old, new, "-d", "symbols")["rows"]) == expected
    report = tare.json("diff", old, new)
    assert growth(report["libraries"][0]["symbols"]) == expected
    assert growth(report["rows"])[".text"] == sum(expected.values())


def test_moved_code_in_a_stripped_library_is_no_change(tare, link):
    functions = [function(f"f{i}", 3 * i + 1) for i in range(8)]
    old, new = link("a.so", "".join(functions), "-s"), link("b.so", "".join(reversed(functions)), "-s")
    assert old.read_bytes() != new.read_bytes()
    assert tare.json("diff", old, new, "-d", "symbols")["rows"] == []


@pytest.mark.parametrize("rows", [0, 2])
def test_a_saved_size_report(tare, link, tmp_path, rows):
    small = "".join(function(f"f{i}", i + 1) for i in range(6))
    old, new = link("c.so", function("big", 900) + small), link("d.so", function("big", 1000) + small)
    saved = save(tare, tmp_path / "size.json", "size", old, "-d", "symbols", "-n", rows)
    assert growth(tare.json("diff", saved, new)["rows"]) == {"big(int)": 400}
    assert "saved with -d symbols" in tare("diff", saved, new, "-d", "sections", code=2).stderr


def test_ops_and_versions(tare, corpus):
    old, new = corpus("tflite-2.14.0.aar", TFLITE), corpus("tflite-2.16.1.aar", TFLITE)
    (library,) = tare.json("diff", old, new)["libraries"]
    # TensorFlow's register.cc gained these between the two tags.
    added = {op["name"] for op in library["ops"] if op["old_status"] is None}
    assert {"DILATE", "REDUCE_WINDOW", "STABLEHLO_SCATTER"} <= added
    assert "ADD" not in added
    assert (library["old_runtime"], library["new_runtime"]) == ("tflite 2.14.0", "tflite 2.16.1")


def test_only_a_new_finding_fails(tare, corpus, tmp_path):
    library = corpus("tflite-2.14.0.aar", TFLITE).read_bytes()
    face = corpus("face_detection_short_range.tflite").read_bytes()
    old = pack(tmp_path / "old.zip", {"lib/arm64-v8a/liba.so": library})
    new = pack(tmp_path / "new.zip", {"lib/arm64-v8a/liba.so": library, "assets/m.tflite": face})
    moved = pack(tmp_path / "moved.zip", {"lib/arm64-v8a/libb.so": library, "assets/n.tflite": face})
    old, new, moved = (save(tare, each.with_suffix(".json"), "audit", each) for each in (old, new, moved))

    report = tare.json("diff", old, new, "--fail-on", "warning", code=1)
    assert "unused-ops" in [each["rule"] for each in report["findings"]]
    assert "ops-unknown" in [each["rule"] for each in report["resolved_findings"]]
    assert "CONV_2D" in report["models"][0]["added_ops"]
    tare("diff", old, new, "--fail-on", "warning", "--suppress", "unused-ops")
    report = tare.json("diff", new, moved, "--fail-on", "note")
    assert report["findings"] == report["resolved_findings"] == report["models"] == report["libraries"] == []


def test_markdown_fits_a_comment(tare, tmp_path):
    old = pack(tmp_path / "old.zip", {"a": b""})
    new = pack(tmp_path / "new.zip", {f"{'<long>|' * 500}{i}": b"x" * i for i in range(500)})
    text = tare("diff", old, new, "--format", "markdown").stdout
    assert len(text) < 5000
    assert cmarkgfm.github_flavored_markdown_to_html(text).count("<tr>") == 12


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_report_as_windows_saves_it(tare, tmp_path, encoding):
    package = pack(tmp_path / "a.zip", {"é": b"1"})
    saved = tmp_path / "a.json"
    saved.write_text(tare("audit", package, "--format", "json").stdout, encoding, newline="\r\n")
    assert tare("diff", saved, package).stdout.startswith("No change")


def test_an_exact_report_is_compared_exactly(tare, corpus, tmp_path):
    package = corpus("appium-settings-2.4.0.apk")
    report = tare.json("diff", save(tare, tmp_path / "a.json", "audit", package, "--exact"), package)
    assert report["old_download_bytes"] == report["new_download_bytes"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: '{"name": "package"}', "not a report"),
        (lambda text: json.dumps({**json.loads(text), "schema_version": 2}), "schema_version is 2"),
        (lambda text: json.dumps({**json.loads(text), "entries": [{"depth": -1}]}), "not a size"),
        (lambda text: json.dumps({**json.loads(text), "inputs": [{"path": 3}]}), "damaged"),
        (lambda text: '{"rows":' + "[" * 100_000, "nested"),
    ],
)
def test_a_bad_report_is_named(tare, tmp_path, change, cause):
    package = pack(tmp_path / "a.zip", {"a": b"1"})
    (tmp_path / "bad.json").write_text(change(tare("audit", package, "--format", "json").stdout))
    message = tare("diff", tmp_path / "bad.json", package, code=2).stderr
    assert "bad.json" in message
    assert cause in message
