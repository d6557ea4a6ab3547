"""Writes onnx_ops.tsv and onnx_functions.tsv, in runtimes/onnxruntime/data/, from upstream's wheels.

    python scripts/tables/onnx_tables.py OLDEST OLDER...

The newest wheels are this interpreter's. Each argument is a folder that holds earlier ones:
    pip install --target OLDEST onnxruntime==1.15.1 onnx==1.14.1 'numpy<2'
    pip install --target OLDER onnxruntime==1.21.0 onnx==1.17.0
"""

import json
import os
import subprocess
import sys
import tempfile
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnx
import onnxruntime
from onnx.backend.test.case import node as node_tests
from onnxruntime.capi import onnxruntime_pybind11_state as registry

DATA = Path(__file__).resolve().parents[2] / "runtimes" / "onnxruntime" / "data"
PROVIDER_ONLY_DOMAINS = ("com.microsoft.dml",)

# Python cannot see the bodies that ONNX Runtime gives its own ops. From contrib_defs.cc and bert_defs.cc.
CONTRIB_BODIES = {
    "com.microsoft:Gelu:1": ["Add", "Erf", "Mul"],
    "com.microsoft:FastGelu:1": ["Add", "Identity", "Mul", "Tanh"],
    "com.microsoft:QuickGelu:1": ["Mul", "Sigmoid"],
    "ai.onnx:LayerNormalization:1": ["Cast"],  # and, as for every op, what its other versions use
}


def key_of(domain: str, name: str, since: int) -> str:
    return f"{domain or 'ai.onnx'}:{name}:{since}"


def parameter_text(parameter: Any, allowed: dict[str, list[str]]) -> str:
    """T, T1=bool for a constraint that allows one type, _ for none; * marks one that repeats."""
    name = parameter.type_str if hasattr(parameter, "type_str") else parameter.typeStr
    shared = parameter.is_homogeneous if hasattr(parameter, "is_homogeneous") else parameter.isHomogeneous
    repeats = parameter.option.name == "Variadic"
    types = allowed.get(name, [name])
    text: str = name if name in allowed and (shared or not repeats) else "_"
    if len(types) == 1 and types[0].startswith("tensor("):
        text += "=" + types[0].removeprefix("tensor(").removesuffix(")")
    return text + "*" if repeats else text


def signature(schema: Any) -> list[str]:
    allowed = {each.type_param_str: list(each.allowed_type_strs) for each in schema.type_constraints}
    sides = (schema.inputs, schema.outputs)
    return [" ".join(parameter_text(each, allowed) for each in side) or "-" for side in sides]


def op_names(nodes: Iterable[onnx.NodeProto]) -> Iterator[str]:
    for node in nodes:
        if node.op_type != "Constant":
            yield f"{node.domain}:{node.op_type}" if node.domain else node.op_type
        for attribute in node.attribute:
            for graph in (attribute.g, *attribute.graphs):
                yield from op_names(graph.node)


def sample_calls() -> dict[str, list[tuple[bytes, list[bytes]]]]:
    """Each op's nodes in ONNX's own tests, with their input types: some bodies depend on both."""
    calls = defaultdict(list)
    for case in node_tests.collect_testcases(None):  # type: ignore[arg-type, unused-ignore]
        if case.model is not None and len(case.model.graph.node) == 1:
            node = case.model.graph.node[0]
            types = {value.name: value.type for value in case.model.graph.input}
            inputs = [types.get(name, onnx.TypeProto()).SerializeToString() for name in node.input]
            calls[node.op_type].append((node.SerializeToString(), inputs))
    return calls


def bodies_of(schema: Any, calls: list[tuple[bytes, list[bytes]]]) -> list[list[str]]:
    texts = [schema.get_function_with_opset_version(opset) for opset in schema.function_opset_versions]
    for opset in schema.context_dependent_function_opset_versions:
        for node, inputs in calls:
            try:
                texts.append(schema.get_context_dependent_function_with_opset_version(opset, node, inputs))
            except (ValueError, RuntimeError, IndexError):
                continue  # the test is for another version of the op
    return [sorted(set(op_names(onnx.FunctionProto.FromString(text).node))) for text in texts if text]


def has_float_kernel(key: str, calls: list[tuple[bytes, list[bytes]]], scratch: Path) -> bool:
    """Whether some float node of this op survives loading unexpanded."""
    domain, name, since = key.replace("ai.onnx:", ":").split(":")
    floats = onnx.helper.make_tensor_type_proto(onnx.TensorProto.FLOAT, [2]).SerializeToString()
    unary = onnx.helper.make_node(name, ["x"], ["y"], domain=domain).SerializeToString()
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.optimized_model_filepath = str(scratch / "loaded.onnx")
    options.log_severity_level = 4
    for node_text, type_texts in [(unary, [floats]), *calls]:
        node = onnx.NodeProto.FromString(node_text)
        types = [onnx.TypeProto.FromString(text) for text in type_texts]
        if not types or types[0].tensor_type.elem_type != onnx.TensorProto.FLOAT:
            continue
        inputs = [
            onnx.helper.make_value_info(*pair) for pair in zip(node.input, types, strict=True) if pair[0]
        ]
        graph = onnx.helper.make_graph([node], "one", inputs, [onnx.ValueInfoProto(name=node.output[0])])
        opsets = {"": 13, domain: int(since)}
        imports = [onnx.helper.make_opsetid(*pair) for pair in opsets.items()]
        model = onnx.helper.make_model(graph, opset_imports=imports, ir_version=8)
        try:
            onnxruntime.InferenceSession(model.SerializeToString(), options)
        except Exception:  # ONNX Runtime's errors share no narrower base
            continue
        return [each.op_type for each in onnx.load(options.optimized_model_filepath).graph.node] == [name]
    return False


def describe_wheels() -> dict[str, Any]:
    calls = sample_calls()
    standard: Sequence[Any] = onnx.defs.get_all_schemas_with_history()
    # Old wheels do not list their own schemas.
    contributed: list[Any] = getattr(registry, "get_all_operator_schema", list)()
    bodies = {key: [ops] for key, ops in CONTRIB_BODIES.items()} | {
        key_of(s.domain, s.name, s.since_version): bodies_of(s, calls[s.name])
        for s in standard
        if s.function_opset_versions or s.context_dependent_function_opset_versions
    }
    with tempfile.TemporaryDirectory() as scratch:
        kernels = [key for key in bodies if has_float_kernel(key, calls[key.split(":")[1]], Path(scratch))]
    return {
        "versions": f"{onnxruntime.__version__} (ONNX {onnx.__version__})",
        "signatures": {
            key_of(s.domain, s.name, s.since_version): signature(s) for s in [*contributed, *standard]
        },
        "float_kernels": kernels,
        "bodies": bodies,
    }


def write_table(name: str, comment: str, rows: dict[str, list[str]]) -> None:
    keyed = sorted((key.split(":")[:2], int(key.split(":")[2]), rest) for key, rest in rows.items())
    lines = [f"# {line.strip()}" for line in comment.strip().splitlines()]
    lines += ["\t".join([*op, str(since), *rest]) for op, since, rest in keyed]
    (DATA / name).write_text("\n".join(lines) + "\n")


def function_rows(releases: list[dict[str, Any]]) -> dict[str, list[str]]:
    bodies: dict[str, list[list[str]]] = defaultdict(list)
    for wheels in releases:
        for key, found in wheels["bodies"].items():
            bodies[key] += found
    rows = {}
    for key, found in bodies.items():
        op = key.rpartition(":")[0]
        siblings = [body for other in bodies if other.rpartition(":")[0] == op for body in bodies[other]]
        always = set.intersection(*map(set, found)) if found else set()
        sometimes = set().union(*siblings) - always
        has_kernel = all(key in wheels["float_kernels"] for wheels in releases)
        columns = [" ".join(sorted(ops)) or "-" for ops in (always, sometimes)]
        rows[key] = ["yes" if has_kernel else "no", *columns]
    return rows


def main() -> None:
    warnings.simplefilter("ignore")
    if sys.argv[1:] == ["--describe"]:
        json.dump(describe_wheels(), sys.stdout)
        return
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    command = [sys.executable, __file__, "--describe"]
    releases = [
        json.loads(subprocess.check_output(command, env=os.environ | {"PYTHONPATH": folder}))
        for folder in [*sys.argv[1:], ""]
    ]
    versions = ", ".join(wheels["versions"] for wheels in releases)
    source = f"ONNX Runtime\n{versions}. Written by scripts/tables/onnx_tables.py."
    signatures = {key: row for wheels in releases for key, row in wheels["signatures"].items()}
    write_table(
        "onnx_ops.tsv",
        f"""Every op schema of {source}
        A parameter is its type constraint (_ for none), =TYPE if only one is allowed, and * if it repeats.
        domain\top\tsince version\tinputs\toutputs""",
        {key: row for key, row in signatures.items() if not key.startswith(PROVIDER_ONLY_DOMAINS)},
    )
    write_table(
        "onnx_functions.tsv",
        f"""The ops that are expanded into others where no kernel fits, in {source}
        domain\top\tsince version\tall have a float kernel\tops in every body\tops in some""",
        function_rows(releases),
    )


if __name__ == "__main__":
    main()
