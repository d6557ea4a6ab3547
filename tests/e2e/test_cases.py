"""Cuts inside the code that stays: the cases of types that no model has, and optional parts."""

import random
import subprocess

import pytest
from test_relink import EMULATORS, FIXTURES, TRIPLES, builder, driver  # noqa: F401
from test_verify import ABS, checks, tflite_model

FACE = "face_detection_short_range.tflite"
KERNELS, REFUSED = 24, 7777
INT16 = 7


def random_kernels(dice):
    """Switches of every density, with shared cases, inner switches, loops and exceptions."""
    lines = [
        "#define APART __attribute__((noinline))",
        '#define EXPORT extern "C" __attribute__((visibility("default")))',
        "volatile unsigned seen;",
        "struct Guard { APART ~Guard() { seen = seen + 1; } };",
        "__attribute__((weak)) unsigned refuse(unsigned type, unsigned mark) { seen = type; return mark; }",
        'APART unsigned risky(unsigned x) { if (x % 3 == 0) throw "no"; return x + 5; }',
    ]
    bodies = [
        "return work{n}(x) + {n};",
        "x = work{n}(x); break;",
        "for (unsigned i = 0; i < x; ++i) seen = work{n}(i); x += {n}; break;",
        "try {{ Guard guard; x = risky(work{n}(x)); }} catch (const char*) {{ x = {n}; }} break;",
        "switch (x) {{ case 0: return work{n}(1); case 1: x = 9; break; case 2: seen = 1; break;"
        " case 3: return work{n}(x) * 3; case 4: seen = 4; return 8; case 5: x = work{n}(7); }} break;",
    ]
    for kernel in range(KERNELS):
        types, cases = dice.sample(range(20), dice.choice([2, 3, 5, 9, 14])), ""
        for type_ in types:
            n = kernel * 100 + type_
            lines.append(f"APART unsigned work{n}(unsigned x) {{ seen = x; return x * {2 * n + 3} + {n}; }}")
            is_shared = type_ != types[-1] and dice.random() < 0.2
            cases += f"case {type_}: {'' if is_shared else dice.choice(bodies).format(n=n)}\n"
        lines.append(
            f"EXPORT unsigned kernel{kernel}(unsigned* type, unsigned x)"
            f" {{ switch (*type) {{ {cases} default: return refuse(*type, {REFUSED}) - 1; }} return x ^ 1; }}"
        )
    return "\n".join(lines)


@pytest.mark.parametrize("form", ["O2", "Oz-folded", "gcc-O2", "gcc-Os"])
@pytest.mark.parametrize("cpu", ["arm64", "x86_64"])
def test_a_wanted_case_runs_as_before_and_any_other_may_be_refused(
    builder,  # noqa: F811
    driver,  # noqa: F811
    tool,
    tmp_path,
    cpu,
    form,
):
    dice = random.Random(f"{cpu} {form}")
    (tmp_path / "kernels.cpp").write_text(random_kernels(dice))
    _, library = builder.link(cpu, form, "switches", tmp_path / "kernels.cpp")
    runner = tmp_path / "run"
    subprocess.run([tool(f"{TRIPLES[cpu]}-gcc"), FIXTURES / "run_switches.c", "-o", runner], check=True)

    def run(path):
        emulator = [tool(EMULATORS[cpu]), "-L", f"/usr/{TRIPLES[cpu]}"] if cpu in EMULATORS else []
        lines = subprocess.check_output([*emulator, runner, path, str(KERNELS)], text=True).splitlines()
        rows = [tuple(map(int, line.split())) for line in lines]
        return {row[:2]: row[2:] for row in rows}

    before, refusal = run(library), (REFUSED - 1,) * 8
    unwanted = refused = 0
    for _ in range(3):
        masks = [dice.getrandbits(20) & dice.getrandbits(20) for _ in range(KERNELS)]
        cuts = [f"cases:kernel{kernel}:{mask}" for kernel, mask in enumerate(masks)]
        subprocess.run([driver, library, tmp_path / "out.so", *cuts], check=True)
        for (kernel, type_), results in run(tmp_path / "out.so").items():
            if masks[kernel] >> type_ & 1 or before[kernel, type_] == refusal:
                assert results == before[kernel, type_], (kernel, type_)
            else:
                assert results in (before[kernel, type_], refusal), (kernel, type_)
                unwanted += 1
                refused += results == refusal
    # At -Oz the refusal is outlined on arm64, and then not recognised.
    assert refused > unwanted / 4 or (cpu, form) == ("arm64", "Oz-folded")


@pytest.fixture(params=["x86_64", "arm64-v8a"])
def tflite(request, corpus):
    return corpus("tflite-2.16.1.aar", f"jni/{request.param}/libtensorflowlite_jni.so")


def test_a_removed_type_fails_the_audit_and_gets_the_kernels_own_error(offline_tare, llvm, tflite, tmp_path):
    floats = tflite_model(tmp_path / "floats.tflite", {"run": ABS})
    shorts = tflite_model(tmp_path / "shorts.tflite", {"run": ABS}, INT16, INT16)
    pruned = tmp_path / "pruned.so"
    offline_tare("prune", tflite, "--model", floats, "-o", pruned)
    report = offline_tare.json("audit", pruned, "--model", shorts, code=1)
    assert [each["rule"] for each in report["findings"] if each["severity"] == "error"] == ["missing-op-type"]

    # Without its note, only a run can tell.
    bare = llvm.copy(pruned, tmp_path / "bare.so", "--remove-section=.note.tare")
    (check,) = checks(offline_tare.json("verify", tflite, bare, "--model", shorts, code=1))
    assert "failed while running" in check["message"]
    assert "INT16 is not supported" in check["message"]

    offline_tare("prune", tflite, "--model", floats, "--model", shorts, "-o", pruned)


def test_an_op_list_states_no_types_so_all_stay(offline_tare, tflite, tmp_path):
    (tmp_path / "ops.txt").write_text("ABS")
    shorts = tflite_model(tmp_path / "shorts.tflite", {"run": ABS}, INT16, INT16)
    offline_tare("prune", tflite, "--ops", tmp_path / "ops.txt", "-o", tmp_path / "out.so", "--no-verify")
    offline_tare("verify", tflite, tmp_path / "out.so", "--model", shorts, "--runs", 1)


def test_dropped_delegates_are_gone_and_the_model_still_runs(offline_tare, corpus, tflite, tmp_path):
    def download_after(*flags):
        arguments = [tflite, "--model", corpus(FACE), "-o", tmp_path / "out.so", *flags]
        return offline_tare.json("prune", *arguments)["libraries"][0]["new_download_bytes"]

    assert download_after("--no-verify") * 0.7 > download_after("--drop", "xnnpack,nnapi")
    features = offline_tare.json("audit", tmp_path / "out.so")["libraries"][0]["runtime"]["features"]
    assert features == ["c", "jni"]


def test_a_part_that_cannot_be_found_is_refused(tare, corpus, tmp_path):
    library = corpus("tflite-2.16.1.aar", "jni/x86_64/libtensorflowlite_jni.so").read_bytes()
    (tmp_path / "odd.so").write_bytes(library.replace(b"TfLiteNnapiDelegate\0", b"TfLiteNnapiDelegat_\0"))
    arguments = [tmp_path / "odd.so", "--model", corpus(FACE), "-o", tmp_path / "out.so", "--no-verify"]
    assert "cannot take nnapi out" in tare("prune", *arguments, "--drop", "nnapi", code=1).stderr
    assert not (tmp_path / "out.so").exists()
    tare("prune", *arguments, "--drop", "xnnpack,webgpu")
