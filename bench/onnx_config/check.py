"""Checks tare's ONNX Runtime configs and missing-op errors against this interpreter's onnxruntime.

Each model is loaded at every optimisation level and saved as .ort, which names the kernels that it took.
Upstream's own tools read those files and parse tare's configs. Exits with 1 if:
  - the config for a .onnx lacks one of those kernels;
  - the config for an .ort differs from upstream's in its ops, or allows fewer types;
  - tare audit reports an error for a model that loads.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnx
import onnxruntime
from onnx.backend.test.case import node as node_tests
from onnxruntime.tools.ort_format_model import OperatorTypeUsageManager, OrtFormatModelProcessor
from onnxruntime.tools.reduced_build_config_parser import parse_config
from patterns import pattern_models

Kernel = tuple[str, str, int]  # domain, op, since version

LEVELS = onnxruntime.GraphOptimizationLevel
OPTIONS = {"session.qdqisint8allowed": "1", "optimization.enable_gelu_approximation": "1"}
# The level, session options and disabled passes. Folding hides the kernels that it runs.
SETTINGS: dict[str, tuple[Any, dict[str, str], list[str]]] = {
    "off": (LEVELS.ORT_DISABLE_ALL, {}, []),
    "basic": (LEVELS.ORT_ENABLE_BASIC, {}, []),
    "extended": (LEVELS.ORT_ENABLE_EXTENDED, {}, []),
    "all": (LEVELS.ORT_ENABLE_ALL, {}, []),
    "unfolded": (LEVELS.ORT_ENABLE_BASIC, {}, ["ConstantFolding"]),
    "as-on-arm": (LEVELS.ORT_ENABLE_ALL, OPTIONS, ["NchwcTransformer"]),
}


def gather_models(arguments: argparse.Namespace, folder: Path) -> Iterator[Path]:
    for path in arguments.models:
        yield from sorted(path.rglob("*.onnx")) if path.is_dir() else [path]
    generated = list(pattern_models()) if arguments.patterns else []
    if arguments.node_tests:
        cases = node_tests.collect_testcases(None)  # type: ignore[arg-type, unused-ignore]
        generated += [(case.name, case.model) for case in cases if case.model is not None]
    for name, model in generated[:: arguments.every]:
        model.ir_version = min(model.ir_version, 9)  # onnx stamps its newest, which runtimes lag behind
        onnx.save(model, folder / f"{name}.onnx")
        yield folder / f"{name}.onnx"


def save_optimised(model: Path, setting: str, output: Path) -> str | None:
    """The runtime's error, if it refuses the model."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level, entries, disabled = SETTINGS[setting]
    options.optimized_model_filepath = str(output)
    options.log_severity_level = 4
    options.intra_op_num_threads = 1
    for entry in entries.items():
        options.add_session_config_entry(*entry)
    try:
        onnxruntime.InferenceSession(
            str(model), options, ["CPUExecutionProvider"], disabled_optimizers=disabled
        )
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        return str(error)
    return None


def flatten(ops: dict[str, dict[int, set[str]]]) -> set[Kernel]:
    return {(domain, op, opset) for domain in ops for opset, names in ops[domain].items() for op in names}


class AnyTypes:
    """Stands in for upstream's type tracker, which fails on types that a config cannot name."""

    def process_node(self, *_: Any) -> None:
        pass


def kernels_in(ort: Path, types: Any) -> set[Kernel]:
    ops: dict[str, dict[int, set[str]]] = {}
    OrtFormatModelProcessor(str(ort), ops, types).process()
    return flatten(ops)


def tare_config(tare: Path, model: Path, scratch: Path) -> Path:
    subprocess.run(
        [tare, "recipe", model, "-o", scratch / "recipe", "--force"], check=True, capture_output=True
    )
    return scratch / "recipe" / "onnxruntime" / "required_operators.config"


def compare_ort_config(tare: Path, ort: Path, scratch: Path, counts: Counter[str]) -> Iterator[str]:
    upstream = OperatorTypeUsageManager()
    try:
        kernels = kernels_in(ort, upstream)
    except (KeyError, AttributeError):
        counts["ort files that upstream's generator fails on"] += 1
        return
    config = tare_config(tare, ort, scratch)
    listed, limits = parse_config(str(config), enable_type_reduction=True)
    counts["ort configs compared"] += 1
    if flatten(listed) != kernels:
        yield f"its .ort config differs in {flatten(listed) ^ kernels}"
    ours = set(limits.get_cpp_entries()) if limits else set()
    theirs = set(upstream.make_op_type_impl_filter().get_cpp_entries())
    if ours - theirs:
        yield f"its .ort config has limits that upstream's has not: {ours - theirs}"
    counts["ort configs with upstream's very types"] += ours == theirs


def check_model(
    tare: Path, model: Path, scratch: Path, counts: Counter[str], added: set[str]
) -> Iterator[str]:
    needed: dict[Kernel, str] = {}
    for setting in SETTINGS:
        if save_optimised(model, setting, scratch / f"{setting}.ort") is None:
            for kernel in kernels_in(scratch / f"{setting}.ort", AnyTypes()):
                needed.setdefault(kernel, setting)
            if setting == "extended":
                yield from compare_ort_config(tare, scratch / "extended.ort", scratch, counts)
    listed = flatten(parse_config(str(tare_config(tare, model, scratch)))[0])
    for kernel in sorted(needed.keys() - listed):
        yield f"the config loses {kernel}, needed at level {needed[kernel]}"
    added.update(f"{domain}:{op}" for (domain, op, _), setting in needed.items() if setting != "off")
    counts["kernels needed"] += len(needed)
    counts["kernels listed"] += len(listed)


def audit(tare: Path, library: Path, models: list[Path]) -> Any:
    flags = [word for model in models for word in ("--model", str(model))]
    command = [str(tare), "audit", str(library), *flags, "--format", "json", "--fail-on", "never"]
    return json.loads(subprocess.check_output(command))


def false_errors(report: Any) -> list[str]:
    if not report["libraries"][0]["ops"]:
        return ["tare found no kernel in the library"]
    return [finding["message"] for finding in report["findings"] if finding["severity"] == "error"]


def count_reported(report: Any) -> int:
    return len({model for op in report["libraries"][0]["missing_ops"] for model in op["needed_by"]})


def parse_arguments() -> argparse.Namespace:
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    options.add_argument("models", nargs="*", type=Path, help=".onnx files, or folders of them")
    options.add_argument("--node-tests", action="store_true", help="add the node tests of the onnx package")
    options.add_argument("--patterns", action="store_true", help="add the graphs of patterns.py")
    options.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth of those two sets")
    options.add_argument("--library", type=Path, help="a libonnxruntime.so of the same version, to audit")
    options.add_argument("--tare", type=Path, default=Path(__file__).resolve().parents[2] / "build" / "tare")
    return options.parse_args()


def main() -> int:
    warnings.simplefilter("ignore")
    onnxruntime.set_default_logger_severity(4)
    arguments = parse_arguments()
    counts: Counter[str] = Counter()
    added: set[str] = set()
    faults, loaded, kernelless = [], [], []
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for model in gather_models(arguments, scratch):
            if error := save_optimised(model, "all", scratch / "all.ort"):
                counts["models refused"] += 1
                kernelless += [model] if "NOT_IMPLEMENTED" in error else []
                continue
            loaded.append(model)
            faults += [
                f"{model}: {fault}" for fault in check_model(arguments.tare, model, scratch, counts, added)
            ]
        if arguments.library:
            faults += false_errors(audit(arguments.tare, arguments.library, loaded))
            counts["models refused for want of a kernel"] = len(kernelless)
            reported = count_reported(audit(arguments.tare, arguments.library, kernelless))
            counts["models refused for want of a kernel, that tare reports"] = reported
    print(f"ONNX Runtime {onnxruntime.__version__}, ONNX {onnx.__version__}")
    print(f"{len(loaded):7} models loaded")
    for name, count in sorted(counts.items()):
        print(f"{count:7} {name}")
    print(f"{len(added):7} ops needed only with optimisation on: {' '.join(sorted(added))}")
    print(f"{len(faults):7} faults", *faults, sep="\n")
    return 1 if faults or not loaded else 0


if __name__ == "__main__":
    sys.exit(main())
