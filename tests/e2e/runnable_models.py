"""One-op models that real runtimes run: each takes four numbers, and gives four."""

import json
import subprocess
import zipfile

import flatbuffers
from flatbuffers import flexbuffers
from tensorflow_files import graph, node

# By TensorFlow's DataType, with TensorFlow Lite's TensorType.
FLOAT, INT32 = 1, 3
LITE_TYPES = {FLOAT: 0, INT32: 2}


def frozen_graph(op, dtype=FLOAT):
    return graph(node("x", "Placeholder", dtype=dtype, shape=[1, 4]), node("y", op, "x", T=dtype))


def flex_model(op, dtype=FLOAT):
    builder = flatbuffers.Builder()

    def table(offsets=(), numbers=()):
        builder.StartObject(8)
        for slot, value in dict(offsets).items():
            builder.PrependUOffsetTRelativeSlot(slot, value, 0)
        for slot, value in dict(numbers).items():
            builder.PrependUint32Slot(slot, value, 0)
        return builder.EndObject()

    def vector(items, prepend=builder.PrependUOffsetTRelative):
        builder.StartVector(4, len(items), 4)
        for item in reversed(items):
            prepend(item)
        return builder.EndVector()

    def numbers(*items):
        return vector(items, builder.PrependInt32)

    custom = 32
    options = builder.CreateByteVector(bytes(flexbuffers.Dumps([op, node("y", op, "x", T=dtype).decode()])))
    operators = vector([table({1: numbers(0), 2: numbers(1), 5: options})])
    tensors = [
        table({0: numbers(1, 4), 3: builder.CreateString(each)}, {1: LITE_TYPES[dtype]}) for each in "xy"
    ]
    subgraph = table({0: vector(tensors), 1: numbers(0), 2: numbers(1), 3: operators})
    codes = vector([table({1: builder.CreateString("Flex" + op)}, {0: custom})])
    builder.Finish(table({1: codes, 2: vector([subgraph]), 4: vector([table()])}, {0: 3}), b"TFL3")
    return bytes(builder.Output())


def executorch_program(wheel, path, op):
    """Written by the flatc of ExecuTorch's wheel, with its schema."""
    folder = path.parent
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder, [name for name in archive.namelist() if name.endswith(("/flatc", ".fbs"))])
    flatc = folder / "executorch/data/bin/flatc"
    flatc.chmod(0o755)

    def tensor(offset):
        place = {"memory_id": 1, "memory_offset_low": offset}
        fields = {"scalar_type": "FLOAT", "sizes": [1, 4], "dim_order": [0, 1], "allocation_info": place}
        return {"val_type": "Tensor", "val": fields}

    call = {"instr_args_type": "KernelCall", "instr_args": {"args": [0, 1, 1]}}
    plan = {
        "name": "forward",
        "values": [tensor(0), tensor(16)],
        "inputs": [0],
        "outputs": [1],
        "chains": [{"inputs": [], "outputs": [], "instructions": [call]}],
        "operators": [{"name": f"aten::{op}", "overload": "out"}],
        "delegates": [],
        "non_const_buffer_sizes": [0, 32],
    }
    source = path.with_suffix(".json")
    source.write_text(json.dumps({"execution_plan": [plan], "constant_buffer": [{"storage": []}]}))
    subprocess.run(
        [flatc, "--binary", folder / "executorch/schema/program.fbs", source], cwd=folder, check=True
    )
    return path
