"""Markdown and CSV, read back by GitHub's renderer and Python's csv module."""

import csv
import html
import io
import re
import zipfile

import cmarkgfm
import pytest

HOSTILE = [
    "=cmd|' /C calc'!A0",
    "@SUM(1)",
    "+1",
    "-1",
    'a,"b";c',
    "<img src=x onerror=alert(1)>",
    "[link](https://example.com)",
    "https://example.com/a",
    "www.example.com",
    "`tick` and ``two``",
    "__bold__ *and* ~~gone~~",
    "a|b&amp;",
    "1. item",
    "# title",
    "日本語",
]


def rows_of(text):
    rows = list(csv.reader(io.StringIO(text), strict=True))
    assert len({len(row) for row in rows}) == 1
    return [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]


def rendered(markdown):
    page = cmarkgfm.github_flavored_markdown_to_html(markdown)
    assert not re.search(r"<(a|img|del|em|h1|ol)\b", page)
    return page


def without_tags(page):
    return html.unescape(re.sub(r"<[^>]*>", "", page)).strip()


def text_of(markdown):
    return without_tags(rendered(markdown))


def cells_of(markdown):
    return [without_tags(cell) for cell in re.findall(r"<td[^>]*>(.*?)</td>", rendered(markdown))]


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    path = tmp_path_factory.mktemp("formats") / "names.zip"
    with zipfile.ZipFile(path, "w") as archive:
        for name in [*HOSTILE, "two\nlines"]:
            archive.writestr(name, name)
    return path


@pytest.fixture(scope="module")
def app(corpus, tmp_path_factory):
    path = tmp_path_factory.mktemp("formats") / "app.apk"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("AndroidManifest.xml", "<manifest/>")
        archive.write(corpus("face_detection_short_range.tflite"), "assets/face.tflite")
        library = corpus("tflite-2.14.0.aar", "jni/arm64-v8a/libtensorflowlite_jni.so")
        archive.write(library, "lib/arm64-v8a/libx.so")
    return path


def test_no_name_becomes_a_formula_or_shifts_a_column(tare, hostile):
    rows = rows_of(tare("size", hostile, "-n", 0, "--format", "csv").stdout)
    names = {row["entries"] for row in rows}
    assert {"'" + name if name[0] in "=+-@" else name for name in [*HOSTILE, "two\nlines"]} <= names
    assert sum(int(row["bytes"]) for row in rows) == hostile.stat().st_size


@pytest.mark.parametrize("command", [("size", "-n", 0), ("audit", "--table", "entries")])
def test_names_stay_text_in_markdown(tare, hostile, command):
    assert set(HOSTILE) <= set(cells_of(tare(*command, hostile, "--format", "markdown").stdout))


@pytest.fixture(scope="module")
def hostile_app(corpus, tmp_path_factory):
    """Each name is a model's path, and starts that of a library that no recipe can replace."""
    path = tmp_path_factory.mktemp("formats") / "names.apk"
    library = corpus("tflite-2.14.0.aar", "jni/x86/libtensorflowlite_jni.so")
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("AndroidManifest.xml", "<manifest/>")
        archive.write(library, "lib/x86/libx.so")
        archive.write(library, "# __a__ ~~b~~ www.example.com `c`|.so")
        for name in HOSTILE:
            archive.writestr(name, corpus("face_detection_short_range.tflite").read_bytes())
    return path


@pytest.mark.parametrize("command", ["audit {} --all", "ops {}", "why {} ADD", "recipe {} -o recipe"])
def test_no_command_lets_a_name_act(tare, hostile_app, tmp_path, command):
    words = [word.format(hostile_app) for word in command.split()]
    assert "# __a__ ~~b~~ www.example.com `c`|.so" in text_of(
        tare(*words, "--format", "markdown", cwd=tmp_path).stdout
    )
    rows = rows_of(tare(*words, "--format", "csv", cwd=tmp_path).stdout)
    assert not [cell for row in rows for cell in row.values() if cell.startswith(tuple("=+-@"))]


def test_names_stay_text_in_a_recipes_readme(tare, hostile_app, tmp_path):
    tare("recipe", hostile_app, "-o", tmp_path / "recipe")
    readme = (tmp_path / "recipe/README.md").read_text()
    text = text_of(readme[readme.index("It keeps") : readme.index("### 1.")])
    assert [name for name in HOSTILE if name not in text] == []
    assert "# __a__ ~~b~~ www.example.com `c`|.so cannot be replaced" in text


def test_a_nested_table_keeps_its_empty_levels(tare, app):
    rows = rows_of(tare("size", app, "-d", "entries,sections", "-n", 0, "--format", "csv").stdout)
    pairs = {(row["entries"], row["sections"]) for row in rows}
    assert {("assets/face.tflite", ""), ("lib/arm64-v8a/libx.so", ".text")} <= pairs
    with zipfile.ZipFile(app) as archive:
        assert sum(int(row["bytes"]) for row in rows) == sum(each.file_size for each in archive.infolist())


def test_a_dimension_given_twice_has_two_columns(tare, llvm):
    rows = rows_of(
        tare("size", llvm.library(), "-d", "namespaces,namespaces", "-n", 0, "--format", "csv").stdout
    )
    assert ("ml", "ml::ops") in {(row["namespaces"], row["namespaces_2"]) for row in rows}


def test_an_inner_row_names_the_one_row_that_holds_it(tare, corpus):
    arguments = ["why", corpus("tflite-2.14.0.aar"), "ADD", "--abi", "x86", "--abi", "x86_64"]
    rows = rows_of(tare(*arguments, "--format", "csv", "--table", "matches.chain").stdout)
    assert {row["match"] for row in rows} == {
        f"jni/{abi}/libtensorflowlite_jni.so" for abi in ("x86", "x86_64")
    }

    arguments = ["ops", corpus("onnxruntime-1.15.1-linux.so"), "--table", "libraries.ops.registrations"]
    assert {"Conv", "com.microsoft.nchwc:Conv"} <= {
        row["op"] for row in rows_of(tare(*arguments, "--format", "csv").stdout)
    }


def test_an_audit_holds_every_table(tare, app):
    rows = rows_of(tare("audit", app, "--format", "csv").stdout)
    assert {"entries", "models.ops", "libraries.ops", "findings"} <= {row["table"] for row in rows}
    (conv,) = (row for row in rows if (row["table"], row["name"]) == ("libraries.ops", "CONV_2D"))
    assert (conv["library"], conv["status"]) == ("lib/arm64-v8a/libx.so", "used")


def test_one_table_has_exact_figures(tare, app):
    rows = rows_of(tare("audit", app, "--format", "csv", "--table", "entries").stdout)
    with zipfile.ZipFile(app) as archive:
        expected = {each.filename: each.file_size for each in archive.infolist()}
    assert {row["path"]: int(row["bytes"]) for row in rows} == expected


def test_the_documents_render(tare, app):
    assert "arm64-v8a" in cells_of(tare("audit", app, "--format", "markdown").stdout)
    assert "CONV_2D" in cells_of(tare("ops", app, "--format", "markdown").stdout)


def test_an_unknown_table_lists_the_known(tare, hostile):
    assert "entries" in tare("audit", hostile, "--table", "entrys", code=2).stderr
