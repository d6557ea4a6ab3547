"""Help, slips, shell completion and progress."""

import os
import pty
import re
import select
import shlex
import subprocess
import time
import zipfile

import pytest


@pytest.fixture(scope="module")
def commands(tare):
    listed = tare("--help").stdout.split("Subcommands:")[1].split("\n\n")[0]
    names = re.findall(r"^  (\w+)", listed, re.MULTILINE)
    assert {"audit", "size", "ops", "diff", "recipe", "build", "verify", "repack"} <= set(names)
    return names


@pytest.fixture
def shell_environment(tare):
    return {**os.environ, "PATH": f"{tare.program.parent}:{os.environ['PATH']}", "TERM": "xterm"}


def read_until(terminal, wanted, seconds=30):
    text, deadline = b"", time.monotonic() + seconds
    while wanted not in text:
        assert select.select([terminal], [], [], max(0, deadline - time.monotonic()))[0], text
        text += os.read(terminal, 4096)
    return text


def test_version(tare):
    assert re.fullmatch(r"tare \d+\.\d+\.\d+\n", tare("--version").stdout)


def test_every_example_in_the_help_parses(tare, commands, tmp_path):
    for command in commands:
        text = tare("help", command).stdout
        assert "Examples:" in text
        for example in re.findall(r"^  tare (.*?)(?: [>|#].*)?$", text.split("Examples:")[1], re.MULTILINE):
            # Its files are absent, so it gets as far as naming one.
            code = 0 if command == "completion" else 2
            message = tare(*shlex.split(example), cwd=tmp_path, code=code).stderr
            assert not re.search(r"see --help|has no option|no command", message), example


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["adit", "a.apk"], "did you mean audit?"),
        (["audit", "a.apk", "--formt=json"], "audit has no option --formt; did you mean --format?"),
        (["audit"], "INPUT is required"),
    ],
)
def test_a_slip_gets_a_hint(tare, words, message):
    assert message in tare(*words, code=2).stderr


@pytest.mark.parametrize(
    ("typed", "completed"),
    [
        ("tare aud", "tare audit"),
        ("tare help pru", "tare help prune"),
        ("tare diff --budget-f", "tare diff --budget-file"),
        ("tare audit --format mark", "tare audit --format markdown"),
        ("tare size -d entries,sym", "tare size -d entries,symbols"),
        ("tare audit --exact my-a", "tare audit --exact my-app.apk"),
    ],
)
def test_completion_in_bash(tool, shell_environment, tmp_path, typed, completed):
    (tmp_path / "my-app.apk").touch()
    ours, theirs = pty.openpty()
    options = {"stdin": theirs, "stdout": theirs, "stderr": theirs, "env": shell_environment, "cwd": tmp_path}
    shell = subprocess.Popen([tool("bash"), "--norc", "-i"], start_new_session=True, **options)
    try:
        # Ctrl-A goes back to the line's start, to print what Tab made of it.
        os.write(
            ours, f"unset HISTFILE; source <(tare completion bash)\n{typed}\t\x01printf '%s_' \n".encode()
        )
        read_until(ours, completed.replace(" ", "_").encode() + b"_")
    finally:
        shell.kill()
        shell.wait()


def test_completion_of_a_value_after_an_equals_sign_as_zsh_and_fish_pass_it(tare):
    assert tare("__complete", "audit", "--format=j").stdout == "--format=json\n"


def test_the_suggested_recipe_command_keeps_the_audits_options(tare, corpus):
    options = "--training --runtime tflite --min-sdk 26"
    model = corpus("face_detection_short_range.tflite")
    library = corpus("tflite-2.14.0.aar", "jni/arm64-v8a/libtensorflowlite_jni.so")
    assert (
        f"{options} -o recipe" in tare("audit", library, model, *options.split(), "--format", "json").stdout
    )


@pytest.mark.parametrize(
    ("words", "step"),
    [
        ("why slow main", b"Reading"),
        ("prune slow -o out", b"Pruning"),
        ("repack slow --replace . -o out", b"Repacking"),
        ("verify slow slow", b"Verifying"),
    ],
)
def test_a_slow_step_is_named(tare, shell_environment, tmp_path, words, step):
    os.mkfifo(tmp_path / "slow")
    ours, theirs = pty.openpty()
    command = [tare.program, *words.split()]
    with subprocess.Popen(command, stderr=theirs, env=shell_environment, cwd=tmp_path) as process:
        try:
            assert step + b"... 1 s" in read_until(ours, b"1 s")
        finally:
            process.terminate()


def test_progress_shows_on_a_terminal_only(tare, shell_environment, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a", "a")
    os.mkfifo(tmp_path / "slow.zip")
    ours, theirs = pty.openpty()
    command = [tare.program, "audit", tmp_path / "slow.zip"]
    for stderr in (theirs, subprocess.PIPE):
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=stderr, env=shell_environment
        ) as process:
            with (tmp_path / "slow.zip").open("wb") as slow:
                if stderr == theirs:
                    read_until(ours, b"Reading... 1 s")
                else:
                    time.sleep(1.3)
                slow.write((tmp_path / "a.zip").read_bytes())
            report, log = process.communicate()
        assert process.returncode == 0
        assert b"Reading" not in report
        assert not log
