"""Prunes a library for each of many models, and checks that each model then does exactly what it did before.

Models that keep the same kernels share one pruned library. Every run is made on the original and on that:
  - a TensorFlow Lite model with seeded inputs;
  - an ONNX node test with its own inputs, with optimisation off and at the highest level, and once more with
    seeded inputs, which many ops refuse by throwing;
  - one model of another group, which must run or be refused, and not crash.
Exits with 1 if a run that worked no longer gives the same bits, or if only the pruned library crashes.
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
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parents[2]
OFF, HIGHEST = 0, 99
FAULTS = {"different", "crashed", "timed out"}

Records = list[list[bytes]]


class Run(NamedTuple):
    model: Path
    level: int


class Setting(NamedTuple):
    runner: list[str]  # the command
    threads: int
    xnnpack: bool = False


class Driver:
    def __init__(self, program: Path, library: Path) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen([program, library], stdin=pipe, stdout=pipe, text=True)

    def ask(self, *words: object) -> list[str]:
        """Raises ValueError with the reason, if tare refuses."""
        assert self.process.stdin and self.process.stdout
        print(*words, sep="\t", file=self.process.stdin, flush=True)
        status, *answer = self.process.stdout.readline().rstrip("\n").split("\t")
        if status == "error":
            raise ValueError(answer[0])
        if status != "ok":
            sys.exit("prune_driver stopped")
        return answer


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
        self.driver = Driver(arguments.driver.resolve(), self.library)
        runner = self.driver.ask("runner", scratch / "default", "default")
        self.settings = [Setting(runner, threads) for threads in arguments.threads]
        if arguments.xnnpack:
            self.settings.append(Setting(runner, arguments.threads[-1], xnnpack=True))
        if arguments.old_cpu:
            self.settings.append(
                Setting(self.driver.ask("runner", scratch / "old", "old"), arguments.threads[0])
            )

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

    def check_group(self, plan: str, models: list[Path], stranger: Path) -> dict[str, list[str]]:
        pruned = self.scratch / self.library.name
        self.driver.ask("prune", plan, pruned, *(["shrink"] if self.arguments.shrink else []))
        runs = [run for model in models for run in runs_of(model)]
        results: dict[str, list[str]] = defaultdict(list)
        stray = Run(stranger, HIGHEST)
        for setting in self.settings:
            before = self.run(setting, self.library, runs)
            *after, strays = self.run(setting, pruned, [*runs, stray])
            for run, old, new in zip(runs, before, after, strict=True):
                results[str(run.model).replace(".given.onnx", ".onnx")].append(
                    self.judge(setting, run, old, new)
                )
            verdict = "another group's model: no crash"
            if not strays or strays[-1][0] == b"signal":
                verdict = self.judge(setting, stray, self.run(setting, self.library, [stray])[0], strays)
            results[str(models[0])].append(verdict)
        return results

    def check_refused(self, models: list[Path]) -> dict[str, list[str]]:
        runs = [list(runs_of(model))[-1] for model in models]
        ran = [records[-1:] == [[b"done", b""]] for records in self.run(self.settings[0], self.library, runs)]
        verdicts = ["refused, though it runs" if works else "refused, and fails anyway" for works in ran]
        return {str(model): [verdict] for model, verdict in zip(models, verdicts, strict=True)}

    def results(self, models: list[Path]) -> Iterator[dict[str, list[str]]]:
        groups = defaultdict(list)
        refused = []
        for model in models:
            try:
                groups[self.driver.ask("plan", model)[0]].append(model)
            except ValueError:
                refused.append(model)
        yield self.check_refused(refused) if refused else {}
        # In no order, so that a sweep that is cut short is a fair sample.
        plans = random.Random(0).sample(sorted(groups), len(groups))
        for index, plan in enumerate(plans):
            yield self.check_group(plan, groups[plan], groups[plans[index - 1]][0])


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
    parser.add_argument("--shrink", action="store_true")
    parser.add_argument("--report", action="store_true", help="only print the results so far")
    parser.add_argument("--driver", type=Path, default=ROOT / "build/tests/prune_driver")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    arguments.work.mkdir(parents=True, exist_ok=True)
    models = find_models(arguments)[:: arguments.every]
    log = arguments.work / "results.jsonl"
    log.touch()
    done: dict[str, list[str]] = {}
    for line in log.read_text().splitlines():
        done |= json.loads(line)
    if not arguments.report:
        with tempfile.TemporaryDirectory() as scratch, log.open("a") as file:
            sweep = Sweep(arguments, Path(scratch))
            for results in sweep.results([model for model in models if str(model) not in done]):
                print(json.dumps(results), file=file, flush=True)
                done |= results
    counts = Counter(verdict for verdicts in done.values() for verdict in verdicts)
    faulty = sorted(model for model, verdicts in done.items() if FAULTS & set(verdicts))
    print(json.dumps({"models": len(models), "done": len(done), "runs": counts, "faulty": faulty}, indent=1))
    return 1 if faulty or not counts["identical"] else 0


if __name__ == "__main__":
    sys.exit(main())
