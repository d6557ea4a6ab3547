"""seeds.py TARE FOLDER: writes FOLDER/<target>/, the inputs from which each fuzzer starts."""

import gzip
import io
import json
import os
import struct
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

from elf_seeds import elf_seeds

ROOT = Path(__file__).resolve().parents[2]
CORPUS = Path(os.environ.get("TARE_CACHE") or Path.home() / ".cache" / "tare") / "corpus"
SHARED = Path(os.environ.get("TARE_SHARED") or ROOT.parent / "shared")
FACE = CORPUS / "face_detection_short_range.tflite"
TEXT_MANIFEST = ROOT / "samples" / "app" / "AndroidManifest.xml"


def opened(content):
    return zipfile.ZipFile(io.BytesIO(content))


def member(file, *names):
    content = file.read_bytes()
    for name in names:
        content = opened(content).read(name)
    return content


def output_of(*command, name):
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        return (
            member(Path(folder) / "out", name)
            if Path(folder, "out").is_file()
            else Path(folder, "out", name).read_bytes()
        )


def made_up_models():
    """The formats that have no small real file: TVM's graph and parameters, and a SavedModel."""
    call = {"op": "tvm_op", "name": "f", "attrs": {"func_name": "fused_add"}, "inputs": [[0, 0, 0]]}
    graph = {
        "nodes": [{"op": "null", "name": "p0", "inputs": []}, call],
        "arg_nodes": [0],
        "node_row_ptr": [0, 1, 2],
        "attrs": {"dltype": ["list_str", ["float32"] * 2], "shape": ["list_shape", [[1, 2]] * 2]},
    }
    parameters = struct.pack("<QQQQ2sQ", 0xF7E58D4F05049CB7, 0, 1, 2, b"p0", 1)
    parameters += struct.pack("<QQiiiBBHqqQ8x", 0xDD5E40F096B4A13F, 0, 1, 0, 2, 2, 32, 1, 1, 2, 8)

    def field(number, content):
        return bytes([number << 3 | 2, len(content)]) + content

    float_type = field(5, field(1, b"T") + field(2, b"\x30\x01"))
    nodes = field(1, field(1, b"x") + field(2, b"Placeholder"))
    nodes += field(1, field(1, b"y") + field(2, b"Relu") + field(3, b"x") + float_type)
    return [json.dumps(graph).encode(), parameters, b"\x08\x01" + field(2, field(2, nodes))]


def tarred(members, compression):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=f"w:{compression}") as archive:
        for name, content in members.items():
            header = tarfile.TarInfo(name)
            header.size = len(content)
            archive.addfile(header, io.BytesIO(content))
    return buffer.getvalue()


def seeds(tare):
    demos, small = CORPUS / "api-demos.apk", CORPUS / "appium-settings-2.4.0.apk"
    link = [
        "aapt2",
        "link",
        "-I",
        "/usr/share/android-framework-res/framework-res.apk",
        "-o",
        "out",
        "--manifest",
    ]
    with tempfile.NamedTemporaryFile("w") as bare:
        bare.write(TEXT_MANIFEST.read_text().replace("@string/", ""))
        bare.flush()
        protobuf = output_of(*link, bare.name, "--proto-format", name="AndroidManifest.xml")
    models = [FACE, *CORPUS.glob("*.ort"), *(SHARED / "models").glob("*/*")]
    jar = opened(member(CORPUS / "tflite-gpu-2.14.0.aar", "classes.jar"))
    classes = [jar.read(name) for name in jar.namelist() if name.endswith(".class")]
    return {
        "zip": [small.read_bytes(), member(demos, "assets/HelloActivity.apk")],
        "manifest": [member(small, "AndroidManifest.xml"), protobuf, TEXT_MANIFEST.read_bytes()],
        "dex": [
            member(small, "classes.dex"),
            member(demos, "assets/HelloActivity.apk", "classes.dex"),
            *classes,
        ],
        "models": [file.read_bytes() for file in models if file.is_file() and file.stat().st_size < 250_000]
        + made_up_models(),
        "op_lists": [
            b"# ops\nCONV_2D, ADD; custom:Mine\n",
            "Relu\r\nMatMul\r\n".encode("utf-16"),
            b'ai.onnx;13,14;Add{"inputs": {"0": ["float"]}},Relu\ncom.microsoft;1;FusedConv\n',
            b'#define SHOULD_REGISTER_OP(op) ShouldRegisterOp(op)\n  || isequal(op, "Add")\n',
            b"I/System.out: Executing op: [matmul]\n",
        ],
        "packed_files": [
            gzip.compress(b"\x0anet.tflite\0 'https://example.org/net.onnx?v=2'"),
            *(
                tarred({"net.ort": ort.read_bytes()}, way)
                for ort in CORPUS.glob("*.ort")
                for way in ("", "xz", "bz2")
            ),
        ],
        "budgets": [
            b"version = 1\ntotal = 30 MB\nabi arm64-v8a download growth = 2%\npath lib/**/*.so = 1.5MiB\n"
            b"fail-on = warning\nsuppress = extra-abis\n"
        ],
        "reports": [
            subprocess.run([tare, *words, small, "--format", "json"], capture_output=True, check=False).stdout
            for words in (["audit"], ["size", "-d", "entries,packages"])
        ],
        "traces": [
            b"  #00 pc 0000000000001234  /data/app/x/base.apk!liba.so (offset 0x4000) (BuildId: 0a1b)\n"
            b"F DEBUG   :  #01  pc 0x0000000000002000  /lib/arm64/liba.so (f+12)\r\n"
        ],
        "audit": [small.read_bytes()],
        "recipes": [output_of(tare, "recipe", FACE, "-o", "out", name="recipe.json")],
    }


if __name__ == "__main__":
    groups = [*seeds(Path(sys.argv[1]).resolve()).items(), *elf_seeds().items()]
    for group, (target, files) in enumerate(groups):
        folder = Path(sys.argv[2]) / target
        folder.mkdir(parents=True, exist_ok=True)
        for number, content in enumerate(files):
            (folder / f"seed-{group}-{number}").write_bytes(content)
