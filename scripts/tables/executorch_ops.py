"""Prints runtimes/executorch/data/ops.tsv, from the executorch wheel that is named."""

import re
import sys
import zipfile

with zipfile.ZipFile(sys.argv[1]) as wheel:
    metadata = next(name for name in wheel.namelist() if name.endswith(".dist-info/METADATA"))
    version = re.findall(r"^Version: (\S+)", wheel.read(metadata).decode(), re.MULTILINE)[0]
    lists = ("portable/functions.yaml", "quantized/quantized.yaml")
    text = "\n".join(wheel.read(f"executorch/kernels/{name}").decode() for name in lists)
names = re.findall(r"^- (?:op|func): ([\w:.]+)", text, re.MULTILINE)
print(f"# ExecuTorch {version}'s portable and quantized ops. Written by scripts/tables/executorch_ops.py.")
print("\n".join(sorted({name if "::" in name else f"aten::{name}" for name in names})))
