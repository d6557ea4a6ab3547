"""A model's own bytes, checked against the onnx and tflite packages and against real conversions."""

import re
import subprocess
import sys
from collections import Counter

import numpy as np
import onnx
import onnxruntime
import pytest
import tflite
from onnx import helper, numpy_helper
from packing import apk
from small_library import sizes
from tensorflow_files import FLOAT, field, graph, node
from test_will_it_run import onnx_model


def named(report):
    return {name: size for name, size in sizes(report).items() if not name.startswith("[")}


def matrix(name, seed, side=256):
    return numpy_helper.from_array(np.random.default_rng(seed).normal(size=(side, side)).astype("f"), name)


def stored_tensors(graph):
    yield from ((each.name, each) for each in graph.initializer)
    for each in graph.node:
        for attribute in each.attribute:
            if each.op_type == "Constant" and attribute.HasField("t"):
                yield each.output[0], attribute.t
            if attribute.HasField("g"):
                yield from stored_tensors(attribute.g)


@pytest.mark.parametrize("name", ["silero_vad_v5.onnx", "ch_PP-OCRv4_det_infer.onnx"])
def test_onnx_tensors(size, corpus, name):
    expected = Counter()
    for key, tensor in stored_tensors(onnx.load(corpus(name)).graph):
        if tensor.raw_data or tensor.float_data:
            expected[key] += numpy_helper.to_array(tensor).nbytes
    report = size(corpus(name), "tensors")
    assert len(expected) > 20
    assert {key: named(report)[key] for key in expected} == expected
    assert sum(sizes(report).values()) == corpus(name).stat().st_size


@pytest.mark.parametrize("name", ["face_detection_short_range.tflite", "hand_landmark_lite.tflite"])
def test_tflite_tensors_types_and_ops(size, corpus, name):
    model = tflite.Model.GetRootAs(corpus(name).read_bytes())
    subgraph = model.Subgraphs(0)
    type_names = {code: name.lower() for name, code in vars(tflite.TensorType).items()}
    tensors = [subgraph.Tensors(i) for i in range(subgraph.TensorsLength())]
    lengths = [model.Buffers(each.Buffer()).DataLength() for each in tensors]
    by_name, by_type, by_op = Counter(), Counter(), Counter()
    for tensor, length in zip(tensors, lengths, strict=True):
        by_name[tensor.Name().decode()] += length
        by_type[type_names[tensor.Type()]] += length
    for operator in map(subgraph.Operators, range(subgraph.OperatorsLength())):
        op = tflite.opcode2name(model.OperatorCodes(operator.OpcodeIndex()).BuiltinCode())
        by_op[op] += sum(lengths[i] for i in operator.InputsAsNumpy() if i >= 0)
    assert named(size(corpus(name), "tensors")) == +by_name
    assert named(size(corpus(name), "dtypes")) == +by_type
    assert named(size(corpus(name), "ops"))["DEQUANTIZE"] == by_op["DEQUANTIZE"]
    assert size(corpus(name), "ops")["bytes"] == corpus(name).stat().st_size


def test_an_ort_file_has_the_tensors_of_its_source(size, tmp_path):
    model = onnx_model([helper.make_node("MatMul", "xw", "y")], [matrix("w", 1)], (256, 256))
    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath = str(tmp_path / "m.ort")
    onnxruntime.InferenceSession(model.SerializeToString(), options)
    (row, *_) = size(tmp_path / "m.ort", "ops,dtypes,tensors")["rows"]
    path = [row["name"], row["children"][0]["name"], row["children"][0]["children"][0]["name"]]
    assert (path, row["bytes"]) == (["MatMul", "float", "w"], 4 * 256 * 256)


def test_external_weights_count_in_their_own_file(size, tmp_path):
    model = onnx_model([helper.make_node("MatMul", "xw", "y")], [matrix("w", 1)], (256, 256))
    onnx.save(model, tmp_path / "m.onnx", save_as_external_data=True, location="m.data")
    rows = {row["name"]: sizes(row, "children") for row in size(tmp_path, "entries,tensors")["rows"]}
    assert rows == {
        "m.data": {"w": 4 * 256 * 256},
        "m.onnx": {"[graph]": (tmp_path / "m.onnx").stat().st_size},
    }


def test_graphdef_constants_go_to_the_op_behind_their_identity(size, tmp_path):
    value = field(5, field(1, "value") + field(2, field(8, field(1, FLOAT) + field(4, bytes(4000)))))
    nodes = [node("x", "Placeholder", dtype=FLOAT), node("w", "Const", dtype=FLOAT) + value]
    nodes += [node("read", "Identity", "w", T=FLOAT), node("y", "MatMul", "x", "read", T=FLOAT)]
    (tmp_path / "m.pb").write_bytes(graph(*nodes))
    assert named(size(tmp_path / "m.pb", "ops")) == {"MatMul": 4000}


def test_executorch_constants(size, shared):
    path = shared("models/executorch/ModuleLinear-no-constant-segment.pte")
    report = size(path, "dtypes")
    assert named(report) == {"Float": 2 * 4 * 4}  # two constants of 2 by 2
    assert report["bytes"] == path.stat().st_size


def test_a_model_alone_is_shown_and_compared_by_tensor(tare, tmp_path):
    for name, side in (("old", 16), ("new", 32)):
        onnx.save(
            onnx_model([helper.make_node("MatMul", "xw", "y")], [matrix("w", 1, side)]),
            tmp_path / f"{name}.onnx",
        )
    assert named(tare.json("size", tmp_path / "new.onnx")) == {"w": 4096}
    rows = tare("diff", tmp_path / "old.onnx", tmp_path / "new.onnx", "-d", "tensors").stdout
    assert re.search(r"\+3\.07 KB.* w$|\bw .*\+3\.07 KB", rows, re.MULTILINE)


def run_snippet(finding, folder):
    subprocess.run([sys.executable, "-c", finding["snippet"]], cwd=folder, check=True, capture_output=True)


def test_waste_is_what_the_suggested_command_removes(tare, tmp_path):
    nodes = [
        helper.make_node("MatMul", "xa", "t"),
        helper.make_node("MatMul", "tb", "y", doc_string="File a.py, line 1\n" * 4000),
    ]
    model = onnx_model(nodes, [matrix("a", 1), matrix("b", 1), matrix("c", 2, 128)], (256, 256))
    onnx.save(model, tmp_path / "model.onnx")
    findings = {each["rule"]: each for each in tare.json("audit", tmp_path / "model.onnx")["findings"]}
    saved = {rule: each["saved_bytes"] for rule, each in findings.items()}
    assert saved == {
        "identical-tensors": 4 * 256**2,
        "unused-weights": 4 * 128**2,
        "model-debug-text": 18 * 4000,
    }
    run_snippet(findings["unused-weights"], tmp_path)
    gone = (tmp_path / "model.onnx").stat().st_size - (tmp_path / "smaller.onnx").stat().st_size
    assert gone == pytest.approx(sum(saved.values()), rel=0.01)
    assert tare.json("audit", tmp_path / "smaller.onnx")["findings"] == []


@pytest.mark.parametrize("name", ["ch_PP-OCRv4_det_infer.onnx", None])
def test_float16_and_int8_sizes_are_those_of_the_suggested_command(tare, corpus, tmp_path, name):
    nodes = [helper.make_node("MatMul", "xa", "t"), helper.make_node("MatMul", "tb", "y")]
    model = (
        onnx.load(corpus(name))
        if name
        else onnx_model(nodes, [matrix("a", 1, 600), matrix("b", 2, 600)], (600, 600))
    )
    onnx.save(model, tmp_path / "model.onnx")
    (tmp_path / "a.apk").write_bytes(apk({"assets/model.onnx": model.SerializeToString()}))
    report = tare.json("audit", tmp_path / "a.apk")
    (finding,) = (each for each in report["findings"] if each["rule"] == "float32-weights")
    assert (finding["conditional"], report["savings"]["bytes"]) == (True, 0)
    run_snippet(finding, tmp_path)
    assert len(finding["evidence"]) == 2
    for line in finding["evidence"]:
        kind, estimate = re.match(r"as (\w+),.* ([\d,]+) bytes", line).groups()
        assert int(estimate.replace(",", "")) == pytest.approx(
            (tmp_path / f"{kind}.onnx").stat().st_size, rel=0.05
        )
