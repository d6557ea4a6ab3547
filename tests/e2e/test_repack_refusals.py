"""`tare repack` writes no package whose new library cannot load, or lacks a function that is called."""

import subprocess

import pytest
from packing import aar, apk
from test_findings import ARM64, build  # noqa: F401
from test_repack import write_folder


def exporting(*names):
    return "static int counter; int* _address = &counter;" + "".join(
        f'extern "C" int {name}() {{ return ++*_address; }}' for name in names
    )


FULL = exporting("run_net", "tune_net", "Java_Net_run", "JNI_OnLoad")


@pytest.fixture
def repack(tare, tmp_path):
    """The messages of a run. What is refused is written with --force."""

    def run(package, library, code, entry="arm64-v8a/liba.so"):
        (tmp_path / "package").write_bytes(package)
        output = tmp_path / "out"
        output.unlink(missing_ok=True)
        folder = write_folder(tmp_path / "slim", {entry: library})
        command = ["repack", tmp_path / "package", "--replace", folder, "-o", output]
        messages = tare(*command, code=code).stderr
        assert output.exists() == (code == 0)
        if code == 1:
            tare(*command, "--force")
            assert output.exists()
        return messages

    return run


@pytest.fixture
def android(build, tmp_path):  # noqa: F811
    """android(source, flags..., needs=[...]) is a library that is linked against Android's."""

    def link(source, *flags, needs=(), abi="arm64-v8a"):
        for name in ("libc.so", *needs):
            (tmp_path / name).write_bytes(build("", f"-Wl,-soname,{name}", abi=abi))
        stubs = ",".join(str(tmp_path / name) for name in ("libc.so", *needs))
        return build(source, f"-Wl,{stubs}", *flags, abi=abi)

    return link


def test_a_linux_library_in_place_of_an_android_one(repack, android, tool):
    package, entry = apk({"lib/x86_64/liba.so": android(FULL, abi="x86_64")}), "x86_64/liba.so"
    flags = ["-xc++", "-", "-shared", "-fPIC", "-fuse-ld=lld", "-Wl,-z,max-page-size=16384", "-o", "-"]
    linux = subprocess.check_output([tool("clang-19", "clang"), *flags], input=FULL.encode())
    assert "was not built for Android" in repack(package, linux, 1, entry)
    assert repack(package, android(FULL, "-Os", abi="x86_64"), 0, entry) == ""


def test_a_dependency_that_the_package_lacks(repack, android):
    slim = android(FULL, needs=["libc++_shared.so", "liblog.so"])
    assert "needs libc++_shared.so" in repack(apk({ARM64: android(FULL)}), slim, 1)
    repack(apk({ARM64: android(FULL), "lib/arm64-v8a/libc++_shared.so": android("")}), slim, 0)


def test_a_library_that_no_longer_suits_16_kb_pages(repack, android):
    small_pages = android(FULL, "-Wl,-z,max-page-size=4096")
    assert "16 KB pages" in repack(apk({ARM64: android(FULL)}), small_pages, 1)
    repack(apk({ARM64: small_pages}), small_pages, 0)


def test_relocations_that_are_too_new_for_the_app(repack, android):
    slim = android(FULL, "-Wl,--pack-dyn-relocs=relr")
    assert "need API 30, and minSdk is 24" in repack(apk({ARM64: android(FULL)}, min_sdk=24), slim, 1)
    repack(apk({ARM64: android(FULL)}, min_sdk=30), slim, 0)


@pytest.mark.parametrize("lost", ["Java_Net_run", "JNI_OnLoad"])
def test_a_lost_jni_function(repack, android, lost):
    package = apk({ARM64: android(FULL), "lib/arm64-v8a/libb.so": android(exporting("JNI_OnLoad"))})
    assert f"{lost}, which Java code calls" in repack(package, android(FULL.replace(lost, "other")), 1)


def test_a_lost_c_function_is_refused_if_anything_may_call_it(repack, android):
    files, slim = {ARM64: android(FULL)}, android(FULL.replace("tune_net", "other"))
    assert "no other file in the package names" in repack(apk(files), slim, 0)
    caller = android('extern "C" int tune_net(); int call() { return tune_net(); }')
    assert "another library imports" in repack(apk(files | {"lib/arm64-v8a/libb.so": caller}), slim, 1)
    metadata = {"assets/global-metadata.dat": b"\0tune_net\0"}
    assert "tune_net, which assets/global-metadata.dat names" in repack(apk(files | metadata), slim, 1)
    assert "this AAR" in repack(aar({"jni/arm64-v8a/liba.so": files[ARM64]}), slim, 1)


def test_a_library_with_none_of_the_exports(repack, android):
    package = apk({ARM64: android(exporting("run_net"))})
    assert "leaves nothing of its API" in repack(package, android(exporting("other")), 1)
