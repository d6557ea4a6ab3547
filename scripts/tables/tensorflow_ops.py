"""Prints runtimes/tensorflow/data/ops.tsv, from the answers of bench/tensorflow/oracle.py that are named."""

import json
import sys
from pathlib import Path

answers = [json.loads(Path(path).read_bytes()) for path in sys.argv[1:]]
versions = " and ".join(answer["version"] for answer in answers)
print(f"# The ops that TensorFlow {versions} register. Written by scripts/tables/tensorflow_ops.py.")
print("\n".join(sorted({op for answer in answers for op in answer["ops"]})))
