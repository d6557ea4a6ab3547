"""The HTML report, in headless Chromium and Firefox, set against the JSON and the inputs."""

import functools
import json
import re
import shutil
import subprocess
import zipfile
from dataclasses import dataclass
from pathlib import Path

import pytest
from packing import apk
from playwright.sync_api import expect, sync_playwright

ARM64 = "lib/arm64-v8a/libtensorflowlite_jni.so"
MODEL = "face_detection_short_range.tflite"
PHONE = {"width": 375, "height": 740}

expect.set_options(timeout=30_000)


@dataclass
class Report:
    path: Path
    json: dict
    source: Path


in_both = pytest.mark.parametrize("browser", ["chromium", "firefox"], indirect=True)


@pytest.fixture(scope="module")
def launch(tool):
    with sync_playwright() as playwright:

        @functools.cache
        def start(name):
            if name == "firefox":
                program = tool("firefox-esr", "firefox")
                return playwright.firefox.launch(channel="moz-firefox", executable_path=program)
            program = tool("chromium", "chromium-browser", "google-chrome")
            return playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])

        yield start


@pytest.fixture
def browser(launch, request):
    return launch(getattr(request, "param", "chromium"))


@pytest.fixture
def open_page(browser):
    """open_page(report, fragment) is a tab. Whatever a test does, it may log nothing and fetch nothing."""
    clipboard_access = {"permissions": ["clipboard-read", "clipboard-write"], "offline": True}
    is_chromium = browser.browser_type.name == "chromium"
    context = browser.new_context(
        viewport={"width": 1280, "height": 800}, **clipboard_access if is_chromium else {}
    )
    tab = context.new_page()
    opened, faults = set(), []
    tab.on("console", lambda message: faults.append(message.text))
    tab.on("pageerror", lambda error: faults.append(str(error)))
    tab.on("request", lambda request: request.url.split("#")[0] in opened or faults.append(request.url))

    def open_report(report, fragment=""):
        opened.add(report.path.as_uri())
        tab.goto(f"{report.path.as_uri()}#{fragment}")
        return tab

    yield open_report
    context.close()
    assert faults == []


@pytest.fixture(scope="module")
def make_report(tare, tmp_path_factory):
    def make(command, source, *arguments, code=0):
        path = tmp_path_factory.mktemp("html") / "report.html"
        return Report(path, tare.json(command, source, *arguments, "--html", path, code=code), source)

    return make


@pytest.fixture(scope="module")
def app(make_report, corpus, tmp_path_factory):
    """A real app, with TensorFlow Lite for two ABIs and a model added to it."""
    apk = shutil.copy(corpus("appium-settings-2.4.0.apk"), tmp_path_factory.mktemp("app") / "app.apk")
    with zipfile.ZipFile(apk, "a") as archive:
        for abi in ("arm64-v8a", "x86_64"):
            member = f"{abi}/libtensorflowlite_jni.so"
            library = corpus("tflite-2.16.1.aar", f"jni/{member}")
            archive.write(library, f"lib/{member}", zipfile.ZIP_DEFLATED, 1)
        archive.write(corpus(MODEL), f"assets/{MODEL}")
    return make_report("audit", apk)


def sizes(locator):
    """The exact figures behind the sizes shown."""
    return locator.locator("data").evaluate_all("all => all.map(each => Number(each.value))")


def column(tab, table, name):
    return tab.locator(f'[data-table="{table}"] td[data-column="{name}"]')


def zoom(tab, *names):
    for name in names:
        tab.locator(".largest a").filter(has=tab.get_by_text(name, exact=True)).click()


def press(tab, name):
    tab.get_by_role("button", name=name, exact=True).click()


def clipboard(tab):
    expect(tab.get_by_text("Copied", exact=True).first).to_be_visible()
    return tab.evaluate("navigator.clipboard.readText()")


def library_of(report, abi="arm64-v8a"):
    return next(each for each in report.json["libraries"] if each["abi"] == abi and each["runtime"])


def tabs_of(tab):
    return [text.rstrip("0123456789") for text in tab.locator(".tabs a").all_text_contents()]


def visit_each_view(tab):
    for index in range(tab.locator(".tabs a").count()):
        tab.locator(".tabs a").nth(index).click()
        text = tab.locator("main").inner_text()
        assert text.strip()
        assert not re.search(r"\b(NaN|undefined|null)\b|\[object", text) or "#view=recipe" in tab.url
        yield


def assert_rows_add_up(report):
    def check(row):
        for rows in [row["children"]] if "children" in row else row.get("views", {}).values():
            for key in ("bytes", "stored_bytes", "download_bytes"):
                if any(key in child for child in rows):
                    assert sum(child.get(key, 0) for child in rows) == row[key], (row["name"], key)
            for child in rows:
                check(child)

    root = json.loads(re.search(r'id="data">(.*?)</script>', report.path.read_text())[1])["map"]
    check(root)
    return root


@in_both
def test_the_first_screen_starts_from_what_is_shipped(app, open_page):
    tab = open_page(app)
    overview = app.json["overview"]
    today = [app.json["inputs"][0]["download_bytes"], app.source.stat().st_size]
    assert sizes(tab.locator(".hero strong")) == today
    assert [each["id"] for each in overview["actions"]] == ["prune", "extra-abis", "rebuild"]
    for action in overview["actions"]:
        download, download_left, file, file_left = sizes(tab.locator(f'[data-action="{action["id"]}"]'))
        assert [download_left, file_left] == [today[0] + download, today[1] + file]
        today = [action["download_bytes_after"], action["bytes_after"]]
        assert [download_left, file_left] == today
    assert sizes(column(tab, "devices", "download_bytes")) == [
        each["download_bytes"] for each in app.json["abis"]
    ]
    expect(tab.locator('[data-action="extra-abis"] .place')).to_have_text("In app/build.gradle.kts:")
    count = tab.locator(".tabs .count").text_content()
    expect(tab.locator(".banner a")).to_have_text(f"See {count} findings")


@in_both
@pytest.mark.parametrize("screen", [PHONE, {"width": 1366, "height": 650}])
def test_a_command_is_on_the_first_screen(app, open_page, screen):
    tab = open_page(app)
    tab.set_viewport_size(screen)
    expect(tab.locator('[data-action="prune"] .command')).to_be_in_viewport(ratio=1)


def test_a_command_is_copied_whole(app, open_page):
    tab = open_page(app)
    tab.locator('[data-action="rebuild"] .copy').click()
    assert clipboard(tab) == f"tare recipe {app.source} -o recipe"


@in_both
def test_what_will_break_comes_first_with_its_fix(make_report, corpus, open_page, tmp_path):
    (tmp_path / "ops.txt").write_text("ADD\nSTABLEHLO_SORT\n")
    library = corpus("tflite-2.16.1.aar", "jni/x86_64/libtensorflowlite_jni.so")
    report = make_report("audit", library, "--ops", tmp_path / "ops.txt", code=1)
    tab = open_page(report)
    expect(tab.locator(".banner")).to_contain_text("Will break")
    expect(tab.locator(".message", has_text="STABLEHLO_SORT")).to_be_in_viewport()
    expect(tab.locator(".errors .fix")).to_contain_text(report.json["findings"][0]["fix"])
    expect(tab.locator('[data-action="rebuild"]')).to_have_count(0)
    tab.get_by_role("link", name="Ops").click()
    assert column(tab, "missing", "name").all_text_contents() == ["STABLEHLO_SORT"]


@in_both
def test_an_error_has_its_command(make_report, corpus, open_page, tmp_path):
    files = {ARM64: corpus("tflite-2.16.1.aar", ARM64.replace("lib/", "jni/", 1)), "assets/m": corpus(MODEL)}
    (tmp_path / "a.apk").write_bytes(
        apk({name: path.read_bytes() for name, path in files.items()}, target_sdk=36)
    )
    tab = open_page(make_report("audit", tmp_path / "a.apk", code=1))
    expect(tab.locator(".errors .command")).to_contain_text("tare prune")
    expect(tab.locator(".errors .command")).to_be_in_viewport()


def test_no_view_has_a_command_that_waives_verification(make_report, corpus, open_page):
    words = ["--abi", "x86_64", "--model", corpus(MODEL), "--all-models"]
    report = make_report("audit", corpus("task-vision-0.4.4.aar"), *words)
    for view in ("overview", "savings"):
        step = open_page(report, f"view={view}").locator('[data-action="prune"]')
        expect(step).to_contain_text("cannot verify")
        expect(step.locator(".command")).to_have_count(0)


@in_both
def test_search_finds_folders_and_other_views_and_back_undoes_it(app, open_page):
    tab = open_page(app, "view=files")
    box = tab.get_by_label("Search files")
    box.press_sequentially("res/")
    expect(tab.locator(".lines .text").first).to_have_text("res")
    box.fill("lib/")
    expect(tab.locator(".lines .text").first).to_have_text("lib")
    box.fill("xnnpack")
    expect(tab.locator(".lines mark", has_text="XNNPACK").first).to_be_visible()
    tab.evaluate("history.back()")
    expect(box).to_have_value("")
    expect(tab.locator(".tabs [aria-current]")).to_have_text("Files")


@in_both
def test_the_keyboard_keeps_its_place(app, open_page):
    tab = open_page(app, "view=map")
    zoom(tab, "lib", "arm64-v8a")
    tab.locator(".largest a").first.focus()
    tab.keyboard.press("Escape")
    assert tab.locator(".largest .name").all_text_contents() == ["x86_64", "arm64-v8a"]
    expect(tab.locator(".largest a").last).to_be_focused()
    tab.locator(".breadcrumb a").first.press("Enter")
    expect(tab.locator(".breadcrumb a")).to_be_focused()
    zoom(tab, "lib", "arm64-v8a", "libtensorflowlite_jni.so")
    tab.locator(".breadcrumb a").last.focus()
    for _ in range(2):
        tab.keyboard.press("Tab")
    expect(tab.locator(".details .copy")).to_be_focused()
    assert tab.locator('.largest a[tabindex="0"]').count() == 1


@in_both
def test_the_map_has_no_dead_ends(app, open_page):
    tab = open_page(app, "view=map")
    zoom(tab, "lib", "arm64-v8a", "libtensorflowlite_jni.so")
    last_listed = sizes(tab.locator(".largest li:not(.more)").last)[0]
    tab.locator(".largest .more a").click()
    selected = tab.locator('.line[aria-selected="true"]')
    expect(selected).to_be_in_viewport()
    assert 0.9 * last_listed < sizes(selected)[0] <= last_listed
    tab.evaluate("history.back()")
    zoom(tab, "[runtime core]")
    expect(tab.locator(".hint")).to_contain_text("--debug-file")
    tab.locator(".tile.dust").last.click()
    expect(selected).to_be_in_viewport()


@in_both
def test_a_tile_leaves_the_measure_of_savings_alone(app, open_page):
    tab = open_page(app)
    tab.locator(".tile", has_text="x86_64").click(position={"x": 8, "y": 8})
    tab.get_by_role("link", name="Savings").click()
    expect(tab.get_by_role("button", name="Download")).to_have_attribute("aria-pressed", "true")


@in_both
def test_on_a_phone_names_and_sizes_stay_in_sight(make_report, open_page, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("/".join(["a-long-folder"] * 8) + "/the-end/one.txt", bytes(9000))
        archive.writestr("two.txt", bytes(9000))
    tab = open_page(make_report("audit", tmp_path / "a.zip"), "view=map")
    tab.set_viewport_size(PHONE)
    room, text = (tab.locator(f".largest {part}").bounding_box() for part in (".path", ".path bdi"))
    assert text["x"] < room["x"]
    assert text["x"] + text["width"] == pytest.approx(room["x"] + room["width"], abs=2)
    tab.locator(".tile", has_text="two.txt").click()
    expect(tab.locator(".whole-name")).to_have_text("two.txt")
    expect(tab.locator(".whole-name")).to_be_in_viewport()
    tab.get_by_role("link", name="Show in Files").click()
    for measure in ("bytes", "stored_bytes", "download_bytes"):
        expect(tab.locator(f'.lines [data-column="{measure}"]').first).to_be_visible()


@in_both
def test_an_op_that_is_only_kept_is_not_called_used(make_report, corpus, open_page):
    library = corpus("onnxruntime-1.29.0.aar", "jni/arm64-v8a/libonnxruntime.so")
    report = make_report("audit", library, "--model", corpus("silero_vad_v5.onnx"))
    tab = open_page(report, "view=ops&status=kept")
    kept = [op for op in library_of(report)["ops"] if op["kept_because"] and not op["needed_by"]]
    expect(column(tab, "ops", "status")).to_have_text(["kept"] * len(kept))
    zoom(open_page(report, "view=map"), "[runtime core]")
    tab.locator(".largest a", has_text="smaller rows]").click()
    expect(tab.locator(".hint")).to_contain_text("--all")


@in_both
def test_a_pruned_app_has_shrunk(app, make_report, offline_tare, open_page, tmp_path):
    offline_tare("prune", app.source, "-o", tmp_path / "pruned.apk", "--no-verify")
    report = make_report("diff", app.source, tmp_path / "pruned.apk")
    tab = open_page(report)
    expect(tab.get_by_role("button", name="Download")).to_have_attribute("aria-pressed", "true")
    assert column(tab, "shrank", "name").all_text_contents()[:2] == [
        ARM64.replace("arm64-v8a", "x86_64"),
        ARM64,
    ]
    assert sizes(column(tab, "shrank", "old"))[1] == library_of(app)["download_bytes"]
    expect(tab.locator('[data-table="grew"]', has_text=".so")).to_have_count(0)
    tab.get_by_role("link", name="Ops").click()
    assert max(sizes(column(tab, "ops0", "change"))) <= 0


@in_both
def test_a_diff_opens_dex_into_packages(make_report, corpus, open_page):
    old, new = (corpus(f"appium-settings-{version}.apk") for version in ("2.4.0", "8.0.10"))
    tab = open_page(make_report("diff", old, new, "--fail-on", "never"), "view=map")
    zoom(tab, "classes.dex")
    expect(tab.locator(".largest")).to_contain_text("android")


def test_the_map_zooms_to_symbols_and_back(app, open_page, tare):
    assert assert_rows_add_up(app)["stored_bytes"] == app.source.stat().st_size
    tab = open_page(app, "view=map")
    zoom(tab, "lib", "arm64-v8a", "libtensorflowlite_jni.so")
    member = zipfile.ZipFile(app.source).getinfo(ARM64)
    download = library_of(app)["download_bytes"]
    assert sizes(tab.locator(".details")) == [member.file_size, member.compress_size, download]

    op = max(library_of(app)["ops"], key=lambda each: (each["status"] == "unused", each["exclusive_bytes"]))
    tile = tab.locator(".tile.unused").filter(has=tab.get_by_text(op["name"], exact=True))
    box, canvas = tile.bounding_box(), tab.locator(".treemap").bounding_box()
    share = box["width"] * box["height"] / (canvas["width"] * canvas["height"])
    assert share == pytest.approx(op["exclusive_bytes"] / member.file_size, rel=0.15)
    tile.click(position={"x": 8, "y": 8})
    trail = ["app.apk", "lib", "arm64-v8a", "libtensorflowlite_jni.so", op["name"]]
    expect(tab.locator(".breadcrumb a")).to_have_text(trail)
    rows = tare.json("size", app.source, "-d", "entries,ops", "--abi", "arm64-v8a")["rows"]
    by_op = next(row["children"] for row in rows if row["name"] == ARM64)
    assert sizes(tab.locator(".details")) == [row["bytes"] for row in by_op if row["name"] == op["name"]]
    expect(tab.locator(".largest")).to_contain_text("function at 0x")

    tab.reload()
    expect(tab.locator(".breadcrumb a")).to_have_text(trail)
    tab.go_back()
    expect(tab.locator(".breadcrumb a")).to_have_text(trail[:-1])
    press(tab, "Type")
    expect(tab.locator(".tile.unused")).to_have_count(0)
    expect(tab.locator(".legend")).to_contain_text("Native code")


def test_the_map_switches_sizes_and_opens_dex_packages(app, open_page):
    tab = open_page(app, "view=map")
    entry = next(each for each in app.json["entries"] if each["path"] == "classes.dex")
    row = tab.locator(".largest a", has_text="classes.dex")
    for name, key in (("Stored", "stored_bytes"), ("Download", "download_bytes"), ("Uncompressed", "bytes")):
        press(tab, name)
        assert sizes(row) == [entry[key]]
    zoom(tab, "classes.dex")
    tab.locator(".largest a", has_text=re.compile("^io")).click()
    packages = [each for each in app.json["packages"] if each["name"].startswith("io.")]
    assert sizes(tab.locator(".details")) == [sum(each["bytes"] for each in packages)]


def test_the_keyboard_is_enough(app, open_page):
    tab = open_page(app, "view=map")
    tab.locator(".largest a").first.focus()
    for key in ("Enter", "ArrowDown", "Enter"):
        tab.keyboard.press(key)
    expect(tab.locator(".breadcrumb a")).to_have_text(["app.apk", "lib", "arm64-v8a"])
    tab.keyboard.press("Escape")
    expect(tab.locator(".breadcrumb a")).to_have_text(["app.apk", "lib"])

    tab.keyboard.press("/")
    tab.keyboard.type("assets/face")
    expect(tab.get_by_role("status")).to_have_text("1 row found")
    tab.get_by_role("treegrid").focus()
    tab.keyboard.press("End")
    expect(tab.locator(".whole-name")).to_have_text(MODEL)
    for key in ("ArrowLeft", "ArrowLeft"):
        tab.keyboard.press(key)
    expect(tab.locator(".lines .text")).to_have_text(["assets"])


def test_ops_sort_filter_and_match_the_json(app, open_page):
    tab = open_page(app, "view=ops")
    ops = library_of(app)["ops"]
    assert sizes(column(tab, "ops", "exclusive")) == sorted(
        (op["exclusive_bytes"] for op in ops), reverse=True
    )
    press(tab, "Shared")
    tab.get_by_role("button", name="Shared").click()
    assert sizes(column(tab, "ops", "shared")) == sorted(op["shared_bytes"] for op in ops)

    used = {op["name"]: op for op in library_of(app, "x86_64")["ops"] if op["status"] == "used"}
    tab.get_by_label("Library").select_option(index=1)
    press(tab, f"Used {len(used)}")
    assert sorted(column(tab, "ops", "name").all_text_contents()) == sorted(used)
    tab.get_by_label("Search ops").fill("depthwise")
    op = used["DEPTHWISE_CONV_2D"]
    assert sizes(tab.locator('[data-table="ops"]')) == [op["exclusive_bytes"], op["shared_bytes"]]
    expect(column(tab, "ops", "versions")).to_have_text(f"1–{op['registrations'][-1]['last_version']}")  # noqa: RUF001
    expect(column(tab, "ops", "reason")).to_have_text(MODEL)


def test_the_ladder_matches_the_json(app, open_page):
    tab = open_page(app, "view=savings")
    library = library_of(app)
    for name, key in (("Download", "download_bytes"), ("Uncompressed", "bytes")):
        press(tab, name)
        afters = [rung[f"{key}_after"] for rung in library["ladder"]]
        assert sizes(tab.locator(".waterfall .figures small")) == afters
        today, *steps, last = sizes(tab.locator(".waterfall .figures b"))
        assert today == library[key]
        assert today + sum(steps) == last == afters[-1]
    assert tab.locator(".waterfall .pill").all_text_contents() == [
        each["basis"].replace("rough", "estimate") for each in library["ladder"]
    ]


def test_both_routes_are_offered(app, open_page):
    tab = open_page(app, "view=savings")
    for name in ("prune", "rebuild"):
        route, item = library_of(app)[name], tab.locator(f'[data-action="{name}"]')
        assert sizes(item) == [route["download_bytes_after"], route["bytes_after"]]
        expect(item.locator("code")).to_have_text(route["command"])


def test_findings_and_the_recipe_are_whole(app, open_page, tare, tmp_path):
    tab = open_page(app, "view=findings")
    text = tab.locator("main").text_content()
    assert app.json["findings"]
    for finding in app.json["findings"]:
        assert all(part in text for part in (finding["message"], finding["fix"], *finding["evidence"]))

    tare("recipe", app.source, "-o", tmp_path / "recipe")
    tab.get_by_role("link", name="Recipe").click()
    tab.get_by_role("link", name="tflite/selected_ops.cc").click()
    press(tab, "Copy tflite/selected_ops.cc")
    assert clipboard(tab) == (tmp_path / "recipe/tflite/selected_ops.cc").read_text()


def test_printing_gives_the_whole_report(app, open_page):
    tab = open_page(app, "theme=dark")
    background = "getComputedStyle(document.querySelector('.card')).backgroundColor"
    assert tab.evaluate(background) != "rgb(255, 255, 255)"
    tab.emulate_media(media="print")
    tab.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert tab.evaluate(background) == "rgb(255, 255, 255)"
    for part in (".hero", ".treemap", ".waterfall", ".findings", '[data-table="ops"]'):
        expect(tab.locator(part).first).to_be_visible()
    expect(tab.locator(".tabs")).to_be_hidden()


def assert_accessible(tab, corpus):
    """Each view, to axe-core and for overflow."""
    tab.evaluate(corpus("axe.min.js").read_text())
    for _ in visit_each_view(tab):
        # axe takes seconds over a table of a hundred rows, which are all alike.
        tab.evaluate("document.querySelectorAll('tbody tr:nth-child(n+15)').forEach(row => row.remove())")
        violations = tab.evaluate(
            "axe.run({exclude: '.tile:nth-child(n+40)'}, {resultTypes: ['violations']})"
            ".then(result => result.violations.map(each => [each.id, each.impact, each.nodes[0].html]))"
        )
        assert violations == [], tab.url
        assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth"), tab.url


@pytest.mark.parametrize("look", ["light desktop", "dark phone"])
def test_axe_finds_nothing(app, open_page, corpus, look):
    tab = open_page(app, f"theme={look.split()[0]}")
    if "phone" in look:
        tab.set_viewport_size(PHONE)
    assert_accessible(tab, corpus)


def test_awkward_names_stay_text(make_report, open_page, tool, tmp_path):
    markup = "</script><img src=x onerror=console.error(1)><!--<script>"
    names = [markup, 'it\'s "quoted" & @DATA@', "w" * 5000]
    symbols = [markup.encode(), b"bad\xff\xfeutf8", b"s" * 5000]
    stand_ins = [bytes([ord("A") + index]) * len(symbol) for index, symbol in enumerate(symbols)]
    (tmp_path / "a.c").write_bytes(b"".join(b"char %s[9000] = {1};\n" % name for name in stand_ins))
    subprocess.run([tool("gcc", "clang-19"), "-shared", "a.c", "-o", "a.so"], cwd=tmp_path, check=True)
    library = (tmp_path / "a.so").read_bytes()
    for stand_in, symbol in zip(stand_ins, symbols, strict=True):
        library = library.replace(stand_in, symbol)
    package = tmp_path / "<b>'a\".zip"
    with zipfile.ZipFile(package, "w") as archive:
        archive.writestr("liba.so", library)
        for name in [*names[1:], markup.replace("/", "|"), "folder/" + markup, "bad??name", "gpj.\u202eexe"]:
            archive.writestr(name, name * 50)
    package.write_bytes(package.read_bytes().replace(b"bad??name", b"bad\xff\xfename"))

    report = make_report("audit", package)
    report.path.read_bytes().decode("utf-8")
    tab = open_page(report)
    tab.set_viewport_size(PHONE)
    expect(tab.locator("h1")).to_have_text(package.name)
    for _ in visit_each_view(tab):
        assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth"), tab.url
    replaced = ["bad\ufffd\ufffdutf8", "bad\ufffd\ufffdname"]
    for typed, shown in [
        *((name, name) for name in [*names, "s" * 5000, *replaced]),
        ("gpj", "gpj.\\u202eexe"),
    ]:
        tab.get_by_label("Search files").fill(typed)
        tab.locator(".lines .line", has=tab.locator("mark")).last.click()
        assert tab.locator(".whole-name").text_content() == shown
        assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert tab.locator("img").count() == 0
    assert tab.locator("script").count() == 3


def main_thread_seconds(tab, action):
    """CPU time, which unlike the clock does not depend on what else the machine is doing."""
    session = tab.context.new_cdp_session(tab)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def spent():
        tab.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        metrics = session.send("Performance.getMetrics")["metrics"]
        return next(each["value"] for each in metrics if each["name"] == "ThreadTime")

    before = spent()
    action()
    return spent() - before


def test_four_abis_of_onnx_runtime_make_a_small_quick_page(app, make_report, corpus, open_page):
    aar = corpus("onnxruntime-1.29.0.aar")
    report = make_report("audit", aar, "--model", corpus("silero_vad_v5.onnx"))
    assert report.path.stat().st_size < 3_000_000
    assert assert_rows_add_up(report)["stored_bytes"] == aar.stat().st_size
    assert "smaller rows]" in report.path.read_text()

    tab = open_page(app)  # so that the process being timed is the one that loads the page
    seconds = main_thread_seconds(tab, lambda: open_page(report))
    print(f"{report.path.stat().st_size} bytes, {seconds:.2f} s")
    assert 0 < seconds < 1
    expect(column(tab, "devices", "name")).to_have_count(4)
    tab.get_by_role("link", name="Ops").click()
    kept = next(op for op in library_of(report)["ops"] if op["kept_because"])
    tab.get_by_label("Search ops").fill(kept["name"])
    expect(tab.locator('[data-table="ops"]')).to_contain_text(kept["kept_because"], ignore_case=True)
    expect(tab.locator('[data-table="ops"]')).to_contain_text("float")


def test_a_hundred_thousand_rows_stay_smooth(make_report, open_page, tool, tmp_path):
    count = 100_000
    source = "".join(
        f"s{i}: .zero {8 + i % 50}\n.size s{i}, .-s{i}\n.type s{i}, %object\n" for i in range(count)
    )
    (tmp_path / "a.s").write_text(".data\n" + source)
    command = [tool("gcc", "clang-19"), "-shared", "-nostdlib", "a.s", "-o", "a.so"]
    subprocess.run(command, cwd=tmp_path, check=True)
    report = make_report("size", tmp_path / "a.so", "-d", "symbols", "-n", "0")
    rows = report.json["rows"]
    tab = open_page(report, "view=files")
    grid = tab.get_by_role("treegrid")
    assert int(grid.get_attribute("aria-rowcount")) == len(rows) + 1 > count

    scroll = """async grid => {
        for (let step = 1; step <= 30; step++) {
            grid.scrollTop = step * grid.scrollHeight / 30;
            await new Promise(requestAnimationFrame);
        }
    }"""
    frame = main_thread_seconds(tab, lambda: grid.evaluate(scroll)) / 30
    assert tab.locator(".line").count() < 60
    assert sizes(tab.locator(".line").last)[0] == min(row["bytes"] for row in rows)
    search = main_thread_seconds(tab, lambda: tab.get_by_label("Search files").fill("s9999"))
    print(f"{frame * 1000:.0f} ms a frame, {search * 1000:.0f} ms a search")
    assert frame < 0.05
    assert search < 0.5
    press(tab, "Name")
    expect(tab.locator(".lines .text")).to_have_text(["s9999", *(f"s9999{i}" for i in range(10))])
    assert sizes(tab.locator('.lines [data-column="bytes"]')) == [57, *range(48, 58)]


def test_an_app_with_no_model(make_report, corpus, open_page):
    report = make_report("audit", corpus("appium-settings-2.4.0.apk"))
    tab = open_page(report)
    assert tabs_of(tab) == ["Overview", "Size map", "Findings", "Files"]
    assert sizes(tab.locator(".hero"))[0] == report.json["abis"][0]["download_bytes"]
    expect(tab.locator(".banner")).to_contain_text("No ML runtime")
    list(visit_each_view(tab))


def test_a_bare_library_claims_no_saving(make_report, corpus, open_page):
    library = corpus("tflite-2.16.1.aar", "jni/x86_64/libtensorflowlite_jni.so")
    tab = open_page(make_report("audit", library))
    assert tabs_of(tab) == ["Overview", "Size map", "Ops", "Findings", "Files"]
    expect(tab.locator(".banner")).to_contain_text("Not checked")
    expect(tab.locator('[data-action="rebuild"]')).to_have_count(0)
    list(visit_each_view(tab))
    assert sizes(tab.locator(".details"))[0] == library.stat().st_size


def test_size_shows_the_rows_of_its_json(make_report, corpus, open_page):
    library = corpus("tflite-2.16.1.aar", "jni/x86_64/libtensorflowlite_jni.so")
    report = make_report("size", library, "-d", "sections,symbols", "-n", "5")
    tab = open_page(report)
    rows = report.json["rows"]
    assert sorted(sizes(tab.locator(".largest"))) == sorted(row["bytes"] for row in rows)
    press(tab, "In memory")
    zoom(tab, rows[0]["name"])
    assert sorted(sizes(tab.locator(".largest"))) == sorted(row["vm_bytes"] for row in rows[0]["children"])


def test_a_diff_shows_growth_and_shrinkage(app, make_report, corpus, open_page, tmp_path):
    with zipfile.ZipFile(app.source) as new, zipfile.ZipFile(tmp_path / "old.apk", "w") as old:
        for member in new.infolist():
            if member.filename not in (ARM64, f"assets/{MODEL}"):
                old.writestr(member.filename, new.read(member), member.compress_type, 1)
        old.write(
            corpus("tflite-2.14.0.aar", ARM64.replace("lib/", "jni/", 1)), ARM64, zipfile.ZIP_DEFLATED, 1
        )
        old.writestr("assets/gone.bin", bytes(400_000))
    report = make_report("diff", tmp_path / "old.apk", app.source)
    tab = open_page(report, "size=bytes")
    before, after = report.source.stat().st_size, app.source.stat().st_size
    assert sizes(tab.locator(".hero"))[-3:] == [after - before, before, after]
    listed = {}
    for table, sign in (("grew", 1), ("shrank", -1)):
        changes = sizes(column(tab, table, "change"))
        assert all(sign * change > 0 for change in changes)
        listed |= zip(column(tab, table, "name").all_text_contents(), changes, strict=True)
    assert listed.items() <= {row["name"]: row["bytes"] for row in report.json["rows"]}.items()
    assert listed["assets/gone.bin"] == -400_000
    expect(tab.locator(".tile.smaller", has_text="gone.bin")).to_be_visible()
    expect(tab.locator(".tile.bigger", has_text="face_detection")).to_be_visible()

    tab.get_by_role("link", name=ARM64).click()
    library = next(each for each in report.json["libraries"] if each["path"] == ARM64)
    assert sorted(sizes(tab.locator(".largest"))) == sorted(row["bytes"] for row in library["sections"])
    tab.get_by_role("link", name="Ops").click()
    expect(tab.locator(".card", has_text=ARM64).locator("tr", has_text="HLO_SCATTER")).to_contain_text(
        "absent"
    )
    assert_accessible(tab, corpus)


def test_an_empty_diff_says_so(make_report, corpus, open_page):
    apk = corpus("appium-settings-2.4.0.apk")
    tab = open_page(make_report("diff", apk, apk, code=0))
    expect(tab.locator(".banner")).to_contain_text("No change")
    assert sizes(tab.locator(".hero strong")) == [0, 0]
    assert tabs_of(tab) == ["Overview", "Findings"]
    list(visit_each_view(tab))


def test_a_page_never_replaces_an_input(tare, corpus, tmp_path):
    model = shutil.copy(corpus(MODEL), tmp_path)
    for command in (["audit", model], ["size", model], ["diff", corpus(MODEL), model]):
        assert MODEL in tare(*command, "--html", model, code=2).stderr
    assert Path(model).read_bytes() == corpus(MODEL).read_bytes()


def test_the_page_does_not_depend_on_threads_and_keeps_its_licence(app, make_report):
    page = make_report("audit", app.source, "-j", "1").path.read_text()
    assert page == app.path.read_text()
    assert "Mike Bostock" in page
    assert "Redistribution and use in source and binary forms" in page


def test_a_saving_that_rests_on_a_condition_says_so(make_report, corpus, open_page, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.write(corpus("face_detection_short_range.tflite"), "assets/face.tflite")
    tab = open_page(make_report("audit", tmp_path / "a.zip"), "view=findings")
    expect(tab.locator('[data-rule="model-without-runtime"] .saves')).to_contain_text("May save")
