"""Will the app install, and its libraries load? Each fault has a control that differs only in that."""

import io
import subprocess
import zipfile

import pytest
from packing import aar, apk, bundle, field, manifest, zipped

LIB = "lib/arm64-v8a/"
JNI = "jni/arm64-v8a/"
ENTRY = "int JNI_OnLoad(void) { return NAME(); }"
HELPER = "int helper(void) { return 1; }"
STORED = zipfile.ZIP_STORED


def calling(name, attribute=""):
    return f"{attribute} int {name}(void);" + ENTRY.replace("NAME", name)


@pytest.fixture
def build(llvm, tmp_path):
    """build(soname, source, flags...) also leaves the library for later ones to link by -l."""

    def run(name, source, *flags, target="aarch64-linux-android21", soname=None):
        (tmp_path / "a.c").write_text(source)
        common = [
            "-shared",
            "-fPIC",
            "-nostdlib",
            "-fno-builtin",
            "-w",
            "-fuse-ld=lld",
            "-s",
            f"-L{tmp_path}",
        ]
        common += [f"-Wl,-soname,{soname or name},-z,max-page-size=16384"]
        llvm.run("clang", f"--target={target}", *common, tmp_path / "a.c", *flags, "-o", tmp_path / name)
        return {LIB + name: (tmp_path / name).read_bytes()}

    return run


@pytest.fixture
def judge(tare, tmp_path):
    """The severity of each rule that says that something may break. It also checks the verdict."""

    def run(package, rule):
        (tmp_path / "input").write_bytes(package)
        report = tare.json("audit", tmp_path / "input", "--fail-on", "never")
        run.findings = [each for each in report["findings"] if each["rule"] == rule]
        errors = {each["rule"] for each in report["findings"] if each["severity"] == "error"}
        assert errors <= {rule}
        assert not run.findings or report["overview"]["health"] != "good"
        return run.findings[0]["severity"] if run.findings else None

    return run


def member(corpus, package, name):
    return {LIB + name: corpus(package, JNI + name).read_bytes()}


@pytest.mark.parametrize(("target", "severity"), [(29, None), (30, "error")])
def test_a_resource_table_must_be_stored_and_aligned(judge, corpus, tool, tmp_path, target, severity):
    files = {"resources.arsc": corpus("appium-settings-2.4.0.apk", "resources.arsc").read_bytes()}
    assert judge(apk(files, target_sdk=target), "uninstallable-packing") == severity
    stored = [apk({"x" * pad: ""} | files, STORED, target_sdk=target) for pad in (1, 2)]
    assert severity in [judge(each, "uninstallable-packing") for each in stored]
    (tmp_path / "a.apk").write_bytes(stored[0])
    subprocess.run([tool("zipalign"), "4", "a.apk", "b.apk"], cwd=tmp_path, check=True)
    assert judge((tmp_path / "b.apk").read_bytes(), "uninstallable-packing") is None


def test_a_library_that_is_not_extracted_must_be_stored_on_a_page(judge, build, tool, tmp_path):
    files, kept = build("liba.so", HELPER), '<application android:extractNativeLibs="false"/>'
    assert judge(apk(files), "uninstallable-packing") is None
    assert judge(apk(files, inside=kept), "uninstallable-packing") == "error"
    (tmp_path / "a.apk").write_bytes(apk(files, STORED, inside=kept))
    assert judge((tmp_path / "a.apk").read_bytes(), "uninstallable-packing") == "error"
    subprocess.run([tool("zipalign"), "-p", "4", "a.apk", "b.apk"], cwd=tmp_path, check=True)
    assert judge((tmp_path / "b.apk").read_bytes(), "uninstallable-packing") is None
    in_bundle = {"base/" + name: content for name, content in files.items()}
    assert judge(bundle(in_bundle, inside=kept), "uninstallable-packing") is None


def test_a_bundle_that_leaves_its_alignment_unset_gets_large_pages(judge, build):
    files = {"base/" + name: content for name, content in build("liba.so", HELPER).items()}
    assert judge(bundle(files, field(2, field(2, field(1, 1))), target_sdk=36), "page-size-16k") is None


def test_a_needed_library(judge, build):
    helper = build("libhelper.so", HELPER)
    user = build("liba.so", calling("helper"), "-lhelper")
    assert judge(apk(user | helper), "missing-library") is None
    assert judge(apk(user), "missing-library") == "error"
    assert "libhelper.so" in judge.findings[0]["message"]
    assert judge(apk(user | {"assets/libhelper.so.xz": ""}), "missing-library") == "warning"
    assert judge(aar({JNI + "liba.so": user[LIB + "liba.so"]}), "missing-library") is None
    other_abi = build("libhelper.so", HELPER, target="x86_64-linux-android21")[LIB + "libhelper.so"]
    assert judge(apk(user | {"lib/x86_64/libhelper.so": other_abi}), "missing-library") == "error"


@pytest.mark.parametrize(("delivery", "severity"), [("install-time", None), ("on-demand", "warning")])
def test_a_needed_library_in_another_module(judge, build, delivery, severity):
    (helper,) = build("libhelper.so", HELPER).values()
    (user,) = build("liba.so", calling("helper"), "-lhelper").values()
    module = f"<dist:module><dist:delivery><dist:{delivery}/></dist:delivery></dist:module>"
    files = {f"base/{LIB}liba.so": user, f"more/{LIB}libhelper.so": helper}
    files["more/manifest/AndroidManifest.xml"] = manifest(root='split="more"', inside=module)
    assert judge(bundle(files), "missing-library") == severity


def test_a_needed_library_in_a_split(judge, build):
    helper = build("libhelper.so", HELPER)
    base = apk(build("liba.so", calling("helper"), "-lhelper"))
    assert (
        judge(
            zipped({"base.apk": base, "b.apk": apk(helper, root='split="config.arm64_v8a"')}),
            "missing-library",
        )
        is None
    )


def test_a_path_on_the_machine_that_built_it(judge, build):
    helper = build("libhelper.so", HELPER, soname="C:/build/libhelper.so")
    files = helper | build("liba.so", calling("helper"), "-lhelper")
    assert judge(apk(files), "missing-library") == "error"
    assert judge(apk(files, min_sdk=21, target_sdk=22), "missing-library") is None


def test_public_private_and_vendor_libraries(judge, build):
    def app(needed, symbol, **facts):
        build(f"lib{needed}.so", HELPER.replace("helper", symbol))
        return apk(build("liba.so", calling(symbol), f"-l{needed}"), **facts)

    assert judge(app("log", "__android_log_print"), "missing-library") is None
    assert judge(app("cutils", "property_get"), "missing-library") == "error"
    assert judge(app("OpenCL", "clFinish"), "missing-library") == "error"
    declared = '<application><uses-native-library android:name="libOpenCL.so"/></application>'
    assert judge(app("OpenCL", "clFinish", inside=declared), "missing-library") is None
    assert judge(app("OpenCL", "clFinish", target_sdk=30), "missing-library") == "warning"
    assert judge(app("aaudio", "AAudio_createStreamBuilder", min_sdk=24), "needs-newer-android") == "warning"
    assert judge(app("aaudio", "AAudio_createStreamBuilder", min_sdk=26), "needs-newer-android") is None


def test_an_import_that_nothing_exports(judge, build):
    assert judge(apk(build("liba.so", calling("helper"))), "missing-symbol") == "error"
    assert judge(apk(build("liba.so", calling("helper", "__attribute__((weak))"))), "missing-symbol") is None
    assert judge(apk(build("liba.so", calling("getpid"))), "missing-symbol") is None
    build("libc.so", ""), build("libm.so", "")
    assert judge(apk(build("liba.so", calling("log10f"), "-lc")), "missing-symbol") == "error"
    assert judge(apk(build("liba.so", calling("log10f"), "-lc", "-lm")), "missing-symbol") is None
    unlinked = build("liba.so", calling("helper")) | build("libhelper.so", HELPER)
    assert judge(apk(unlinked), "missing-symbol") == "warning"


def test_a_library_sees_the_symbols_of_the_one_that_loads_it(judge, build):
    inner = build("libinner.so", "int helper(void); int inner(void) { return helper(); }")
    assert (
        judge(apk(inner | build("liba.so", HELPER + calling("inner"), "-linner")), "missing-symbol") is None
    )


def test_symbol_versions(judge, build, tmp_path):
    def helper(version):
        (tmp_path / "v.map").write_text(f"{version} {{ global: helper; local: *; }};")
        return build("libhelper.so", HELPER, f"-Wl,--version-script,{tmp_path}/v.map")

    first = helper("ONE")
    user = build("liba.so", calling("helper"), "-lhelper")
    assert judge(apk(user | first), "symbol-version") is None
    assert judge(apk(user | helper("TWO")), "symbol-version") == "error"
    assert judge(apk(user | build("libhelper.so", HELPER)), "symbol-version") is None
    assert judge(apk(user | build("libhelper.so", HELPER, soname="libother.so")), "symbol-version") == "error"


def test_two_sdks_that_each_bring_onnx_runtime(judge, corpus):
    old = member(corpus, "sherpa-onnx-1.10.35.aar", "libonnxruntime.so")
    assert (
        judge(
            apk(old | member(corpus, "onnxruntime-1.29.0.aar", "libonnxruntime4j_jni.so")), "symbol-version"
        )
        == "error"
    )
    assert "VERS_1.29.0" in judge.findings[0]["message"]
    assert (
        judge(apk(old | member(corpus, "sherpa-onnx-1.10.35.aar", "libsherpa-onnx-jni.so")), "symbol-version")
        is None
    )


@pytest.mark.parametrize(
    ("version", "min_sdk", "severity"), [("2.14.0", 25, "error"), ("2.14.0", 26, None), ("2.16.1", 21, None)]
)
def test_a_c_library_function_newer_than_min_sdk(judge, corpus, version, min_sdk, severity):
    files = member(corpus, f"tflite-{version}.aar", "libtensorflowlite_jni.so")
    assert judge(apk(files, min_sdk=min_sdk), "needs-newer-android") == severity


def test_forms_that_the_linker_refuses(judge, build, llvm, tmp_path):
    pointer = '__asm__(".text; .quad helper");' + HELPER
    assert judge(apk(build("liba.so", pointer, "-Wl,-z,notext")), "malformed-library") == "error"
    assert judge(apk(build("liba.so", HELPER, "-Wl,-N")), "malformed-library") == "error"
    assert judge(apk(build("liba.so", HELPER)), "malformed-library") is None
    bare = llvm.copy(tmp_path / "liba.so", tmp_path / "bare.so", "--strip-sections").read_bytes()
    assert judge(apk({LIB + "liba.so": bare}), "malformed-library") == "error"
    hashed = build("liba.so", HELPER, "-Wl,--hash-style=gnu")
    assert [judge(apk(hashed, min_sdk=each), "needs-newer-android") for each in (22, 23)] == ["warning", None]


def test_a_desktop_runtime_in_an_abi_folder_is_an_error_and_no_waste(tare, corpus, tmp_path):
    files = {"lib/x86_64/libonnxruntime.so": corpus("onnxruntime-1.15.1-linux.so").read_bytes()}
    (tmp_path / "a.apk").write_bytes(
        apk(files | {"assets/a.ort": corpus("test_types_float.ort").read_bytes()}, STORED)
    )
    report = tare.json("audit", tmp_path / "a.apk", code=1)
    assert [each["rule"] for each in report["findings"]] == ["desktop-library"]
    assert (report["overview"]["actions"], report["savings"]["bytes"]) == ([], 0)
    assert "desktop Linux" in tare("prune", tmp_path / "a.apk", "-o", tmp_path / "b.apk", code=1).stderr


def test_a_class_that_only_native_code_uses(judge, corpus, tool, tmp_path):
    def app(names):
        folder = tmp_path / str(len(names))
        folder.mkdir()
        for i, name in enumerate(names):
            (folder / f"{i}.smali").write_text(f".class public L{name};\n.super Ljava/lang/Object;\n")
        subprocess.run([tool("smali"), "a", "-o", "classes.dex", "."], cwd=folder, check=True)
        return apk(files | {"classes.dex": (folder / "classes.dex").read_bytes()})

    files = member(corpus, "onnxruntime-1.29.0.aar", "libonnxruntime4j_jni.so")
    jar = zipfile.ZipFile(io.BytesIO(corpus("onnxruntime-1.29.0.aar", "classes.jar").read_bytes()))
    classes = [name.removesuffix(".class") for name in jar.namelist() if name.endswith(".class")]
    files |= member(corpus, "onnxruntime-1.29.0.aar", "libonnxruntime.so")
    assert judge(app(classes), "missing-jni-class") is None
    assert (
        judge(app([name for name in classes if not name.endswith("/TensorInfo")]), "missing-jni-class")
        == "warning"
    )
    assert judge.findings[0]["evidence"] == ["ai.onnxruntime.TensorInfo"]
    assert judge.findings[0]["snippet"] == "-keep class ai.onnxruntime.** { *; }"


@pytest.mark.parametrize(("symbol", "cause"), [("helper", "imports helper"), ("aligned_alloc", "API 28")])
def test_repack_refuses_a_library_that_would_not_load(tare, build, tmp_path, symbol, cause):
    (tmp_path / "a.apk").write_bytes(apk(build("liba.so", calling("getpid"))))
    (tmp_path / "slim/arm64-v8a").mkdir(parents=True)
    (tmp_path / "slim/arm64-v8a/liba.so").write_bytes(build("liba.so", calling(symbol))[LIB + "liba.so"])
    result = tare(
        "repack", tmp_path / "a.apk", "--replace", tmp_path / "slim", "-o", tmp_path / "b.apk", code=1
    )
    assert cause in result.stderr
    assert not (tmp_path / "b.apk").exists()


def test_the_verdict_says_what_it_could_not_check(tare, build, tmp_path):
    (tmp_path / "a.aar").write_bytes(aar({JNI + "liba.so": build("liba.so", HELPER)[LIB + "liba.so"]}))
    assert "an app must supply" in tare.json("audit", tmp_path / "a.aar")["overview"]["not_checked"][0]
    (tmp_path / "a.apk").write_bytes(apk(build("liba.so", HELPER)))
    assert tare.json("audit", tmp_path / "a.apk")["overview"]["not_checked"] == []
