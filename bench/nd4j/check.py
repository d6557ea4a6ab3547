"""Checks tare's ND4J answers against real runs and real libraries. Takes about two CPU minutes.

  check.py ops        each op that DL4J logs for a model is in the recipe's list for it
  check.py libraries  the ops and types found in stripped libraries, against their symbols before stripping

Needs Maven, a JDK 17 and LLVM's binutils. It also runs the models in $TARE_SHARED/models/dl4j, if any.
"""

import json
import os
import re
import subprocess
import sys
import zipfile
from collections import defaultdict
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
TARE = os.environ.get("TARE", str(ROOT / "build/tare"))
WORK = Path(os.environ.get("TARE_CACHE", Path.home() / ".cache/tare")) / "bench/nd4j"
MODELS = Path(os.environ.get("TARE_SHARED", ROOT.parent / "shared")) / "models/dl4j"

# The shape of one example, by a part of the model's name.
SHAPES = {
    "CNN_1": "3,28,28",
    "MLP_": "3",
    "LSTM_1": "3,5",
    "CNN1d": "77,20",
    "Cnn3d": "3,8,8,8",
    "Mnist": "784",
    "Moon": "2",
    "RnnCsv": "1,6",
}
LOGGED_TYPES = {"FLOAT": "float32", "HALF": "float16"}
# Types that a dense float network does without, as the demangler spells them in template arguments.
DROPPED = re.compile(r"[<,] ?(double|b?float16|signed char|short|unsigned \w+( long)?)[,>]")


def output(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True, errors="replace")


def tare(*arguments: str | Path) -> Any:
    return json.loads(output(TARE, *arguments, "--format", "json"))


def trace() -> str:
    log = WORK / "trace.log"
    if log.exists():
        return log.read_text(errors="replace")
    (WORK / "zoo").mkdir(parents=True, exist_ok=True)
    output(
        "mvn",
        "-q",
        "-B",
        "-f",
        HERE / "pom.xml",
        "dependency:copy-dependencies",
        f"-DoutputDirectory={WORK}/jars",
    )
    classes = f"{WORK}/classes:{WORK}/jars/*"
    output("javac", "-proc:none", "-nowarn", "-d", WORK / "classes", "-cp", classes, *HERE.glob("*.java"))
    given: list[str | Path] = []
    for model in sorted(MODELS.glob("*.zip")):
        given += [model, next(shape for part, shape in SHAPES.items() if part in model.name)]
    log.write_text(output("java", "-cp", classes, "TraceModels", WORK / "zoo", *given))
    return trace()


def listed(model: str, trains: bool) -> set[str]:
    """The ops that the recipe keeps, and its types."""
    folder = WORK / "recipe"
    recipe = tare("recipe", model, "-o", folder, *(["--training"] if trains else []))
    types = re.findall("datatypes=(.*)", (folder / "nd4j/libnd4j.properties").read_text())[0]
    return {op["name"] for op in recipe["runtimes"][0]["ops"]} | set(types.split(";"))


def check_ops() -> bool:
    logged: dict[tuple[str, bool], set[str]] = defaultdict(set)
    cut_short = []
    for phase in re.split(r"^## (?!failed)", trace(), flags=re.MULTILINE)[1:]:
        name, model = phase.partition("\n")[0].split(" ", 1)
        if failure := re.search("^## failed (.*)", phase, re.MULTILINE):
            cut_short.append(f"{Path(model).name}, {name}: {failure[1][:100]}")
        if name != "saving":
            types = {LOGGED_TYPES.get(each, each.lower()) for each in re.findall(r"; dtype: (\w+)", phase)}
            logged[model, "training" in name] |= set(re.findall(r"Executing op: \[(\w+)", phase)) | types
    failures = 0
    for (model, trains), needed in logged.items():
        if lacking := needed - listed(model, trains):
            failures += 1
            print(f"LACKS {Path(model).name}{' --training' * trains}: {' '.join(sorted(lacking))}")
    print("DL4J itself threw in these, so only their start was checked:", *cut_short, sep="\n  ")
    models = {model for model, _ in logged}
    given = sum(Path(model).parent == MODELS for model in models)
    print(f"{len(logged) - failures} of {len(logged)} lists hold all that was logged")
    print(f"{len(models)} models, {given} of them from {MODELS}")
    return failures == 0


def dropped_bytes(rows: list[dict[str, Any]]) -> int:
    kept = {"float32", "int32", "int64", "bool"}
    return sum(row["bytes"] for row in rows if row["name"][0] != "[" and set(row["name"].split(", ")) - kept)


def check_library(jar: str) -> bool:
    with zipfile.ZipFile(output(ROOT / "scripts/corpus", jar).strip()) as archive:
        whole = archive.extract(next(n for n in archive.namelist() if n.endswith("/libnd4jcpu.so")), WORK)
    stripped = WORK / "libnd4jcpu.so"
    output("llvm-strip-19", "-o", stripped, whole)
    ops, sizes = set(), {}
    for line in output("llvm-nm-19", "-p", "-C", "-S", "--defined-only", whole).splitlines():
        address, size, kind, name = line.split(" ", 3)
        ops.update(re.findall(r"^sd::ops::(?!Legacy|Declarable|LogicOp)(\w+)::validateAndExecute\(", name))
        if (
            kind in "tTW"
            and DROPPED.search(name.partition("(")[0])
            and re.search("sd::|functions::|Ops::", name)
        ):
            sizes[address] = int(size, 16)
    found = {op["name"] for op in tare("ops", stripped)["libraries"][0]["ops"]}
    code = next(
        row
        for row in tare("size", stripped, "-d", "sections,dtypes", "-n", "0")["rows"]
        if row["name"] == ".text"
    )
    unnamed = sum(row["bytes"] for row in code["children"] if "unnamed" in row["name"])
    print(f"{jar}: {len(found & ops)} of {len(ops)} ops found, and {len(found - ops)} others")
    print(f"  functions for types besides float32, int32, int64 and bool: {sum(sizes.values()):,} bytes")
    print(f"  stripped, code given those types: {dropped_bytes(code['children']):,}; unnamed: {unnamed:,}")
    return found == ops


def main() -> int:
    WORK.mkdir(parents=True, exist_ok=True)
    if sys.argv[1:] == ["ops"]:
        return not check_ops()
    if sys.argv[1:] == ["libraries"]:
        jars = [f"nd4j-1.0.0-M2.1-{platform}.jar" for platform in ("android-arm64", "linux-x86_64")]
        return sum(not check_library(jar) for jar in jars)
    print(__doc__)
    return 2


if __name__ == "__main__":
    sys.exit(main())
