"""Prints runtimes/onnxruntime/data/limits.tsv, by asking each release on PyPI which models it will load.

Takes the releases as arguments, such as 1.15.1 1.16.3. The probes run with no network.
"""

import os
import subprocess
import sys
import tempfile

# Runs with one release on its path, and so writes the model without the onnx package.
PROBE = """
import sys, onnxruntime
onnxruntime.set_default_logger_severity(4)

def field(number, value):
    if isinstance(value, int):
        return bytes([number << 3, value])
    return bytes([number << 3 | 2, len(value)]) + value

def loads(ir_version, opset):
    value = lambda name: field(1, name) + field(2, field(1, field(1, 1)))
    node = field(1, b"x") + field(2, b"y") + field(4, b"Relu")
    graph = field(1, node) + field(2, b"g") + field(11, value(b"x")) + field(12, value(b"y"))
    model = field(1, ir_version) + field(7, graph) + field(8, field(2, opset))
    try:
        return bool(onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"]))
    except Exception:
        return False

print(max(n for n in range(7, 40) if loads(n, 14)), max(n for n in range(14, 60) if loads(7, n)), sep="\\t")
"""


def limits(release: str) -> str:
    series = tuple(int(part) for part in release.split(".")[:2])
    numpy = "numpy<2" if series < (1, 19) else "numpy"
    with tempfile.TemporaryDirectory() as folder:
        install = ["pip", "install", "--quiet", "--no-deps", "--no-compile", "--target", folder]
        subprocess.run([sys.executable, "-m", *install, f"onnxruntime=={release}", numpy], check=True)
        environment = {**os.environ, "PYTHONPATH": folder, "ORT_DISABLE_TELEMETRY": "1"}
        probe = ["unshare", "--net", "--map-root-user", sys.executable, "-c", PROBE]
        return subprocess.check_output(probe, env=environment, text=True).strip()


def main() -> None:
    print("# The newest .onnx that each series of ONNX Runtime loads. Measured by scripts/tables/.")
    print("# release\tIR version\tai.onnx opset")
    for release in sys.argv[1:]:
        print(f"{release}\t{limits(release)}", flush=True)


if __name__ == "__main__":
    main()
