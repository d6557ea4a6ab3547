"""Runs `tare prune` for each of many models, and checks that the model then does exactly what it did before.

Every run is made on the original and on the pruned library:
  - a TensorFlow Lite model with seeded inputs;
  - an ONNX node test with its own inputs, with optimisation off and at the highest level, and once more with
    seeded inputs, which many ops refuse by throwing;
  - a stranger, a model that the library was not pruned for. It must not crash, and if it no longer runs,
    `tare audit` must say so, or warn of it.
Exits with 1 on a fault: other bits, another error, a new crash, or a silent audit.
Results are kept in the work folder as they come, and a second start goes on from there.
"""

import argparse
import importlib
import json
import os
import random
import subprocess
import sys
import tempfile
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parents[2]
OFF, HIGHEST = 0, 99
FAULTS = {"different", "another error", "crashed", "timed out", "tare failed", "stranger: fails unannounced"}
FAULTS.add("refused, though it runs")
DOUBTS = {"possibly-missing-op", "missing-optimizer-op"}

Records = list[list[bytes]]


class Run(NamedTuple):
    model: Path
    level: int


class Setting(NamedTuple):
    runner: list[str]  # the command
    threads: int
    xnnpack: bool = False


def write_node_tests(folder: Path, only: list[str]) -> None:
    """Each as NAME.onnx, and as NAME.given.onnx, whose inputs default to the test's values."""
    import onnx
    from onnx.backend.test.case import node

    warnings.simplefilter("ignore")
    for module in only:
        importlib.import_module(f"{node.__name__}.{module}")
    cases: Any = node._NodeTestCases if only else node.collect_testcases(None)  # type: ignore[arg-type, unused-ignore]
    for case in cases:
        model = case.model
        model.ir_version = max(
            4, min(model.ir_version, 9)
        )  # onnx stamps its newest, which runtimes lag behind
        onnx.save(model, folder / f"{case.name}.onnx")
        for port, value in zip(model.graph.input, case.data_sets[0][0], strict=False):
            if port.type.HasField("tensor_type"):
                tensor = value if isinstance(value, onnx.TensorProto) else onnx.numpy_helper.from_array(value)
                tensor.name = port.name
                model.graph.initializer.append(tensor)
        onnx.save(model, folder / f"{case.name}.given.onnx")


def is_model(path: Path, runtime: str) -> bool:
    if runtime == "onnxruntime":
        return path.suffix in (".onnx", ".ort") and not path.name.endswith(".given.onnx")
    with path.open("rb") as file:
        return file.read(8)[4:] == b"TFL3"


def find_models(arguments: argparse.Namespace) -> list[Path]:
    paths: list[Path] = list(arguments.models)
    if arguments.node_tests is not None:
        folder = arguments.node_folder or arguments.work / "node-tests"
        if not (folder / "complete").exists():
            folder.mkdir(exist_ok=True)
            write_node_tests(folder, arguments.node_tests)
            (folder / "complete").touch()
        paths.append(folder)
    files = [file for path in paths for file in (sorted(path.rglob("*")) if path.is_dir() else [path])]
    return [file.resolve() for file in files if file.is_file() and is_model(file, arguments.runtime)]


def runs_of(model: Path) -> Iterator[Run]:
    yield Run(model, HIGHEST)
    if model.suffix == ".onnx":
        given = model.with_suffix(".given.onnx")
        yield from [Run(given, OFF), Run(given, HIGHEST)] if given.exists() else [Run(model, OFF)]


def read_records(path: Path) -> Records:
    """As slimmer/runner/records.c writes them, without the timings."""
    data = path.read_bytes()
    records: Records = [[]]
    at = 0
    while at + 8 <= len(data):
        size = int.from_bytes(data[at : at + 8], "little")
        at += 8
        if size == 2**64 - 1:
            records.append([])
        else:
            records[-1].append(data[at : at + size])
            at += size
    return [record for record in records if record and record[0] != b"nanoseconds"]


class Sweep:
    def __init__(self, arguments: argparse.Namespace, scratch: Path) -> None:
        self.arguments = arguments
        self.scratch = scratch
        self.library = arguments.library.resolve()
        runner = self.runner_command("default")
        self.settings = [Setting(runner, threads) for threads in arguments.threads]
        if arguments.xnnpack:
            self.settings.append(Setting(runner, arguments.threads[-1], xnnpack=True))
        if arguments.old_cpu:
            self.settings.append(Setting(self.runner_command("old"), arguments.threads[0]))

    def runner_command(self, cpu: str) -> list[str]:
        command = [self.arguments.build / "tests/runner_command", self.library, self.scratch / cpu, cpu]
        return subprocess.check_output(command, text=True).splitlines()

    def tare(self, *words: str | Path) -> subprocess.CompletedProcess[str]:
        command = [self.arguments.build / "tare", *words, "-j", "1"]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    def run(self, setting: Setting, library: Path, runs: list[Run]) -> list[Records]:
        outputs = [self.scratch / f"records-{index}" for index in range(len(runs))]
        for output in outputs:
            output.write_bytes(b"")
        batch = self.scratch / "batch"
        batch.write_text("".join(f"{o}\t{r.model}\t{r.level}\n" for o, r in zip(outputs, runs, strict=True)))
        job = [self.scratch / "start", self.arguments.runtime, library, "-", "batch", batch]
        job += ["dynamic-size", self.arguments.open_axes]
        job += ["system", "android", "threads", setting.threads]
        job += ["setting", "tare.xnnpack", 1] if setting.xnnpack else []
        environment = os.environ | {"ORT_DISABLE_TELEMETRY": "1", "HOME": str(self.scratch)}
        subprocess.run([*setting.runner, *map(str, job)], env=environment, capture_output=True, check=False)
        return [read_records(output) for output in outputs]

    def judge(self, setting: Setting, run: Run, before: Records, after: Records) -> str:
        ending, new_ending = (records[-1][0] if records else b"signal" for records in (before, after))
        if [b"signal", b"Alarm clock"] in before:
            return "too slow"
        if ending == b"signal":
            return "crashes the original"
        if new_ending == b"signal":
            return "timed out" if [b"signal", b"Alarm clock"] in after else "crashed"
        if ending != b"done":
            return "same error" if before == after else "another error"
        if before == after:
            return "identical"
        is_random = new_ending == b"done" and self.run(setting, self.library, [run]) != [before]
        return "random in the original" if is_random else "different"

    def judge_stranger(self, setting: Setting, pruned: Path, stray: Run, after: Records) -> str:
        verdict = self.judge(setting, stray, self.run(setting, self.library, [stray])[0], after)
        if verdict in ("crashed", "timed out"):
            return verdict
        if verdict != "different" or after[-1][0] == b"done":
            return "stranger: runs, or fails as on the original"
        audit = self.tare("audit", pruned, "--model", stray.model, "--format", "json")
        if audit.returncode == 1:
            return "stranger: fails, as the audit says"
        is_warned = DOUBTS & {finding["rule"] for finding in json.loads(audit.stdout)["findings"]}
        return "stranger: fails, as the audit warns" if is_warned else "stranger: fails unannounced"

    def check(self, model: Path, stranger: Path) -> list[str]:
        runs = list(runs_of(model))
        pruned = self.scratch / self.library.name
        pruned.unlink(missing_ok=True)
        drop = ["--drop", self.arguments.drop] if self.arguments.drop else []
        code = self.tare(
            "prune", self.library, "--model", model, "-o", pruned, "--no-verify", *drop
        ).returncode
        if code != 0:
            works = self.run(self.settings[0], self.library, runs[-1:])[0][-1:] == [[b"done", b""]]
            if code not in (1, 2) or (works and code == 2):
                return ["tare failed"]
            return ["refused, though it runs" if works else "refused, and fails anyway"]
        verdicts = []
        stray = Run(stranger, HIGHEST)
        for setting in self.settings:
            before = self.run(setting, self.library, runs)
            *after, strays = self.run(setting, pruned, [*runs, stray])
            verdicts += [self.judge(setting, *each) for each in zip(runs, before, after, strict=True)]
            verdicts.append(self.judge_stranger(setting, pruned, stray, strays))
        return verdicts


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("runtime", choices=["tflite", "onnxruntime"])
    parser.add_argument("library", type=Path, help="an Android library")
    parser.add_argument("models", type=Path, nargs="*", help="models, or folders to search")
    parser.add_argument("--work", type=Path, required=True, help="a folder for the results")
    parser.add_argument("--node-tests", nargs="*", metavar="MODULE", help="ONNX's: all, or such as conv topk")
    parser.add_argument("--node-folder", type=Path, help="where those are written, to share between sweeps")
    parser.add_argument("--every", type=int, default=1, help="take only every Nth model")
    parser.add_argument("--threads", type=int, nargs="+", default=[1])
    parser.add_argument("--open-axes", type=int, default=32, help="the size for an input's open axes")
    parser.add_argument("--old-cpu", action="store_true", help="run once more, on an emulated old CPU")
    parser.add_argument("--xnnpack", action="store_true", help="run once more, with XNNPACK")
    parser.add_argument("--drop", metavar="NAME[,NAME...]", help="as for tare prune")
    parser.add_argument("--report", action="store_true", help="only print the results so far")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="tare's build folder")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    arguments.work.mkdir(parents=True, exist_ok=True)
    found = find_models(arguments)
    # Neighbours by name often use one op with other types: the strangers most likely to meet a cut.
    strangers = dict(zip(found, found[1:] + found[:1], strict=True))
    models = found[:: arguments.every]
    random.Random(0).shuffle(models)  # so that a sweep that is cut short is a fair sample
    log = arguments.work / "results.jsonl"
    log.touch()
    done: dict[str, list[str]] = {}
    for line in log.read_text().splitlines():
        done |= json.loads(line)
    if not arguments.report:
        with tempfile.TemporaryDirectory() as scratch, log.open("a") as file:
            sweep = Sweep(arguments, Path(scratch))
            for model in (model for model in models if str(model) not in done):
                done[str(model)] = sweep.check(model, strangers[model])
                print(json.dumps({str(model): done[str(model)]}), file=file, flush=True)
    counts = Counter(verdict for verdicts in done.values() for verdict in verdicts)
    faulty = sorted(model for model, verdicts in done.items() if FAULTS & set(verdicts))
    print(json.dumps({"models": len(models), "done": len(done), "runs": counts, "faulty": faulty}, indent=1))
    return 1 if faulty or not counts["identical"] else 0


if __name__ == "__main__":
    sys.exit(main())
