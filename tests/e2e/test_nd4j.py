"""DL4J and ND4J. bench/nd4j/check.py holds the checks on real runs and on the real, very large, library."""

import json
import os
import shutil
import struct
import subprocess
import xml.etree.ElementTree
import zipfile
from pathlib import Path

import flatbuffers
import pytest
from packing import apk

FIXTURES = Path(__file__).parent / "fixtures"
LAYERS = "org.deeplearning4j.nn.conf.layers."
LOG = """12:00:01 loading the model; this line is the app's own
Executing op: [matmul]
About to get variable in  execute output
node_1:0 result shape: [1, 3]; dtype: FLOAT; first values [-0.1, -0.5, 0.4]
I/stdout: Executing op: [add]
Executing op: [softmax]
"""
# What DL4J 1.0.0-M2.1 logged for each, besides arithmetic: in output(), and in fit() as well.
LOGGED = {
    "050_ModelSerializer_Regression_CNN_1": ("im2col maxpool2d", ""),
    "050_ModelSerializer_Regression_MLP_2": ("", "flatten lrelu_bp rms_prop_updater"),
    "080_ModelSerializer_Regression_MLP_2": ("", "clipbyvalue flatten lrelu_bp rms_prop_updater"),
    "080_ModelSerializer_Regression_CG_LSTM_1": ("softmax", ""),
    "CNN1dCharacterTestCase": ("conv1d conv2d maxpool2d softmax", ""),
    "Cnn3dSynthetic": ("conv3dnew maxpool3dnew softmax", "conv3dnew_bp maxpool3dnew_bp nesterovs_updater"),
    "LenetMnist": ("argmax im2col maxpool2d softmax", "col2im maxpool2d_bp nesterovs_updater relu_bp"),
    "RnnCsvSequenceClassification2": ("concat softmax", "adam_updater tanh_bp"),
}


def layer(name, activation="ReLU", **settings):
    return {
        "@class": name if "." in name else LAYERS + name,
        "activationFn": {"@class": f"org.nd4j.linalg.activations.impl.Activation{activation}"},
        "iupdater": {"@class": "org.nd4j.linalg.learning.config.Adam"},
        **settings,
    }


def write_network(path, *layers, stored="FLOAT", configuration=None):
    def text(word):
        return struct.pack(">H", len(word)) + word.encode()

    head = text("MIXED_DATA_TYPES") + struct.pack(">q", 1)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        described = json.dumps({"confs": [{"layer": each} for each in layers]})
        archive.writestr("configuration.json", configuration or described)
        archive.writestr("coefficients.bin", head + text("LONG") + bytes(8) + head + text(stored) + bytes(8))
    return path


def write_samediff(path, *nodes):
    """Each node is its kind and its op's name."""
    builder = flatbuffers.Builder()

    def table(offsets, numbers):
        builder.StartObject(24)
        for slot, offset in offsets.items():
            builder.PrependUOffsetTRelativeSlot(slot, offset, 0)
        for slot, number in numbers.items():
            builder.PrependUint8Slot(slot, number, 0)
        return builder.EndObject()

    def vector(offsets):
        builder.StartVector(4, len(offsets), 4)
        for offset in offsets:
            builder.PrependUOffsetTRelative(offset)
        return builder.EndVector()

    text = builder.CreateString
    variables = vector([table({0: table({}, {}), 1: text("weights" * 40)}, {2: 6})])
    tables = vector([table({1: text("node"), 16: text(name)}, {2: kind}) for kind, name in nodes])
    builder.Finish(table({1: variables, 2: tables}, {}))
    path.write_bytes(builder.Output())
    return path


@pytest.fixture
def dense(tmp_path):
    return write_network(tmp_path / "mlp.zip", layer("DenseLayer"), layer("OutputLayer", "Softmax"))


@pytest.fixture
def log(tmp_path):
    (tmp_path / "run.log").write_text(LOG)
    return tmp_path / "run.log"


@pytest.fixture
def lists(tare, tmp_path):
    """Writes tmp_path/recipe, and gives its operations and datatypes."""

    def run(*arguments):
        tare("recipe", *arguments, "-o", tmp_path / "recipe")
        lines = (tmp_path / "recipe/nd4j/libnd4j.properties").read_text().splitlines()
        values = dict(line.split("=") for line in lines if not line.startswith("#"))
        return [set(values[f"libnd4j.{key}"].split(";")) - {""} for key in ("operations", "datatypes")]

    return run


@pytest.fixture(scope="module")
def link(tool, tmp_path_factory):
    def run(*defines):
        library = tmp_path_factory.mktemp("nd4j") / "libnd4jcpu.so"
        target = ["--target=aarch64-linux-android21", "-std=c++20", "-O0", "-fPIC", "-fvisibility=hidden"]
        linking = ["-shared", "-nostdlib", "-fuse-ld=lld", "-s", "-Wl,-z,max-page-size=4096"]
        source = [*(f"-D{each}" for each in defines), FIXTURES / "tiny_nd4j.cpp"]
        subprocess.run([tool("clang++-19", "clang++"), *target, *linking, *source, "-o", library], check=True)
        return library

    return run


@pytest.fixture(scope="module")
def full(link):
    return link("SD_ALL_OPS", "HAS_DOUBLE")


@pytest.fixture(scope="module")
def slim(link):
    return link("OP_add", "OP_matmul", "OP_softmax")


def test_a_log_and_a_dense_network_give_three_ops_and_three_types(lists, log, dense):
    assert lists("--ops", log) == [{"add", "matmul", "softmax"}, {"float32", "int32", "int64"}]
    operations, types = lists(dense)
    assert operations >= {"add", "matmul", "softmax"}
    assert not operations & {"relu", "adam_updater"}
    assert types == {"float32", "int32", "int64"}
    assert lists(dense, "--training")[0] >= operations | {"relu", "adam_updater"}


def test_the_log_in_the_forum_thread_is_read_as_it_stands(lists, shared):
    (post,) = shared("seeds").glob("001_*")
    assert lists("--ops", post) == [{"add", "matmul", "softmax"}, {"float32", "int32", "int64"}]


@pytest.mark.parametrize("name", LOGGED)
def test_real_models_keep_what_real_runs_logged(tare, shared, tmp_path, name):
    needed = {"add", "matmul"}
    for logged, flags in zip(LOGGED[name], ([], ["--training"]), strict=True):
        needed |= set(logged.split())
        recipe = tare.json("recipe", shared(f"models/dl4j/{name}.zip"), "-o", tmp_path, *flags)
        assert {op["name"] for op in recipe["runtimes"][0]["ops"]} >= needed


def test_layers_are_read_in_the_forms_of_every_age(tare, tmp_path):
    forms = [
        layer("SubsamplingLayer", "ELU", poolingType="AVG"),
        {"subsampling": {"activationFn": {"ELU": {}}, "poolingType": "AVG"}},
        {"subsampling": {"activationFunction": "elu", "poolingType": "AVG", "updater": "NESTEROVS"}},
        layer("FrozenLayer", layer=layer("SubsamplingLayer", "ELU", poolingType="AVG")),
    ]
    for form in forms:
        graph = json.dumps({"vertices": {"a": {"LayerVertex": {"layerConf": {"layer": form}}}}})
        for configuration in (None, graph):
            path = write_network(tmp_path / "net.zip", form, configuration=configuration)
            (model,) = tare.json("ops", path)["models"]
            names = {op["name"] for op in model["ops"]}
            assert (model["format"], names & {"elu", "avgpool2d", "maxpool2d"}) == (
                "dl4j",
                {"elu", "avgpool2d"},
            )


def test_the_stored_type_is_kept(lists, tmp_path):
    model = write_network(tmp_path / "net.zip", layer("DenseLayer"), stored="DOUBLE")
    assert lists(model)[1] == {"double", "float32", "int32", "int64"}


def test_an_unknown_layer_makes_the_answer_unknown(tare, full, log, lists, tmp_path):
    model = write_network(tmp_path / "net.zip", layer("DenseLayer"), layer("com.example.DenseLayer"))
    report = tare.json("audit", full, "--model", model)
    (library,) = report["libraries"]
    assert "unused" not in {op["status"] for op in library["ops"]}
    assert library["savings"] is None
    assert any("com.example.DenseLayer" in each["message"] for each in report["diagnostics"])
    assert "com.example.DenseLayer" in tare("recipe", model, "-o", tmp_path / "r", code=1).stderr
    assert "softmax" in lists(model, "--ops", log)[0]


def test_an_unknown_loss_matters_only_in_training(tare, lists, tmp_path):
    model = write_network(tmp_path / "net.zip", layer("OutputLayer", lossFn={"@class": "com.example.Loss"}))
    assert "matmul" in lists(model)[0]
    assert "com.example.Loss" in tare("recipe", model, "--training", "-o", tmp_path / "r", code=1).stderr


@pytest.mark.parametrize("configuration", ["{", "{}"])
def test_a_damaged_configuration_is_named(tare, tmp_path, configuration):
    model = write_network(tmp_path / "net.zip", configuration=configuration)
    assert "configuration.json" in tare("ops", model, code=2).stderr


def test_samediff_lists_its_custom_ops_and_types(tare, lists, tmp_path):
    graph = write_samediff(tmp_path / "graph.fb", (21, "mmul"), (4, "tanh"), (119, "enter"), (21, "svd"))
    assert lists(graph) == [{"matmul", "svd"}, {"double", "float32", "int32", "int64"}]
    assert "gradient of svd" in tare("recipe", graph, "--training", "-o", tmp_path / "r", code=1).stderr
    graph = write_samediff(tmp_path / "graph.fb", (21, "matmul"), (4, "tanh"))
    assert lists(graph, "--training")[0] >= {"matmul", "tanh", "adam_updater"}


@pytest.mark.parametrize(
    ("names", "guards"),
    [
        ("Pack, sub", "stack subtract"),
        ("conv1d", "conv1d conv2d im2col col2im"),
        ("relu_layer", "relu_layer xw_plus_b matmul"),
        ("ada_grad_updater; gather", "ada_grad_updater adagrad_updater gather scatter"),
        ("reduce_norm2_bp", "reduce_norm2 reduce_norm2_bp"),
    ],
)
def test_the_list_is_closed_over_synonyms_helpers_and_calls(lists, tmp_path, names, guards):
    (tmp_path / "ops.txt").write_text(names)
    assert lists("--ops", tmp_path / "ops.txt", "--runtime", "nd4j") == [set(guards.split()), set()]


def test_a_stripped_library_shrinks_as_predicted(tare, link, full, slim, log):
    report = tare.json("audit", full, "--ops", log)
    (library,) = report["libraries"]
    (finding,) = (each for each in report["findings"] if each["rule"] == "unused-dtypes")
    assert "the types double;" in finding["message"]
    assert library["runtime"]["name"] == "nd4j"
    assert {op["name"] for op in library["ops"] if op["status"] == "unused"} == {"im2col", "svd"}
    assert len(library["ops"]) == 6
    after = {rung["lever"]: rung["bytes_after"] for rung in library["ladder"]}
    for lever, rebuilt in {
        "ops": link("OP_add", "OP_matmul", "OP_softmax", "HAS_DOUBLE"),
        "dtypes": slim,
    }.items():
        saved = library["bytes"] - rebuilt.stat().st_size
        assert library["bytes"] - after[lever] == pytest.approx(saved, rel=0.05)
    rows = {row["name"]: row["bytes"] for row in tare.json("size", full, "-d", "dtypes", "-n", 0)["rows"]}
    assert rows["double"] == pytest.approx(after["ops"] - after["dtypes"], rel=0.01)


def test_the_totals_count_the_types(tare, full, slim, log):
    saved = pytest.approx(full.stat().st_size - slim.stat().st_size, rel=0.05)
    report = tare.json("audit", full, "--ops", log)
    assert report["savings"]["bytes"] == saved
    # The recipe's compiler flags save more than the two lists.
    (library,) = report["libraries"]
    assert library["bytes"] - library["rebuild"]["bytes_after"] > report["savings"]["bytes"]


def test_only_what_is_sure_to_fail_is_an_error(tare, slim, dense, tmp_path):
    def errors(model, code):
        findings = tare.json("audit", slim, "--model", model, code=code)["findings"]
        return " ".join(each["message"] for each in findings if each["severity"] == "error")

    assert not errors(dense, 0)
    assert "im2col" in errors(write_network(tmp_path / "a.zip", layer("ConvolutionLayer")), 1)
    assert "double" in errors(write_network(tmp_path / "b.zip", layer("DenseLayer"), stored="DOUBLE"), 1)


def test_a_model_in_an_app_is_found(tare, full, dense, tmp_path):
    with zipfile.ZipFile(tmp_path / "app.apk", "w") as app:
        app.write(full, "lib/arm64-v8a/libnd4jcpu.so")
        app.write(dense, "res/raw/net")
    report = tare.json("audit", tmp_path / "app.apk", "--fail-on", "never")
    assert [model["path"] for model in report["models"]] == ["res/raw/net"]
    assert report["libraries"][0]["savings"]["bytes"] > 0


@pytest.fixture
def checkout(tmp_path):
    ops = tmp_path / "checkout/libnd4j/include/ops"
    ops.mkdir(parents=True)
    (tmp_path / "checkout/libnd4j/buildnativeoperations.sh").touch()
    shutil.copy(FIXTURES / "tiny_nd4j.cpp", ops)
    (ops / "flatten.cpp").write_text("#if NOT_EXCLUDED(OP_)\n")
    (ops / "others.cpp").write_text("#if NOT_EXCLUDED(op_Switch) && NOT_EXCLUDED(svd)\n")
    (ops / "col2im.cpp").write_text("#if NOT_EXCLUDED(OP_col2im)\nvoid col2im();\n")
    return tmp_path / "checkout"


@pytest.fixture
def build(tare, checkout, tmp_path):
    (tmp_path / "bin").mkdir()
    for name in ("mvn", "javac"):
        (tmp_path / "bin" / name).symlink_to(FIXTURES / "mock_mvn")

    def run(*arguments, path=f"{tmp_path}/bin:{os.environ['PATH']}", **options):
        folders = ["--source", checkout, "--build-dir", tmp_path / "trees", "-o", tmp_path / "slim"]
        result = tare(
            "build", tmp_path / "recipe", *folders, *arguments, env={**os.environ, "PATH": path}, **options
        )
        return result.stdout + result.stderr

    return run


def test_the_scripts_are_sound_and_correct_the_mistyped_guards(lists, dense, checkout, tool, tmp_path):
    lists(dense)
    assert not (tmp_path / "recipe/nd4j/fix_guards.sh").exists()
    lists(dense, "--training")
    subprocess.run([tool("shellcheck"), *(tmp_path / "recipe/nd4j").glob("*.sh")], check=True)
    readme = (tmp_path / "recipe/README.md").read_text()
    dependencies = readme.split("```xml")[1].split("```")[0]
    assert (
        xml.etree.ElementTree.fromstring(f"<a>{dependencies}</a>").findtext(".//classifier")
        == "android-arm64"
    )
    subprocess.run([tmp_path / "recipe/nd4j/fix_guards.sh", checkout], check=True)
    ops = checkout / "libnd4j/include/ops"
    assert (ops / "flatten.cpp").read_text() == "#if NOT_EXCLUDED(OP_flatten)\n"
    assert (ops / "others.cpp").read_text() == "#if NOT_EXCLUDED(OP_Switch) && NOT_EXCLUDED(OP_svd)\n"


def test_a_dry_run_prints_mavens_command(lists, log, build, tmp_path):
    lists("--ops", log, "--abi", "armeabi-v7a")
    (tmp_path / "ndk/build/cmake").mkdir(parents=True)
    (tmp_path / "ndk/build/cmake/android.toolchain.cmake").touch()
    printed = build("--dry-run", "--ndk", tmp_path / "ndk").replace("\\", "")
    for flag in (
        "operations=add;matmul;softmax",
        "datatypes=float32;int32;int64",
        "lto=ON",
        "platform=android-arm",
    ):
        assert f" -Dlibnd4j.{flag} " in printed
    assert "/armv7a-linux-androideabi21-clang++" in printed
    assert not (tmp_path / "trees").exists()


def test_every_missing_tool_is_named(lists, log, build, tool, tmp_path):
    lists("--ops", log)
    (tmp_path / "bare").mkdir()
    for name in ("bash", "dirname", "getconf"):
        (tmp_path / "bare" / name).symlink_to(tool(name))
    printed = build("--dry-run", path=str(tmp_path / "bare"), code=1)
    for name in ("the Android NDK", "mvn", "javac", "cmake", "make"):
        assert f"missing: {name}" in printed


def test_a_version_with_no_op_list_is_refused(tare, log, tmp_path):
    result = tare("recipe", "--ops", log, "--runtime-version", "1.0.0-beta7", "-o", tmp_path / "r", code=1)
    assert "1.0.0-M2" in result.stderr


def test_a_build_delivers_both_libraries_or_names_the_guard_that_it_lacks(lists, log, build, tmp_path):
    lists("--ops", log)
    build("--host")
    assert {path.name for path in (tmp_path / "slim").glob("*/*.so")} == {"libnd4jcpu.so", "libjnind4jcpu.so"}
    properties = tmp_path / "recipe/nd4j/libnd4j.properties"
    properties.write_text(properties.read_text().replace("=add;", "=im2col;add;"))
    assert "guards: col2im" in build("--host", code=1)


def test_an_apps_own_array_code_is_a_sign_of_more_needs(tare, link, dense, log, tmp_path):
    app = tmp_path / "app.apk"
    members = {"lib/arm64-v8a/libnd4jcpu.so": link().read_bytes(), "assets/mlp.zip": dense.read_bytes()}
    app.write_bytes(apk(members))
    assert "calls on arrays" in tare("recipe", app, "-o", tmp_path / "recipe", code=1).stderr
    tare("recipe", app, "--ops", log, "-o", tmp_path / "logged")
    tare("recipe", app, "--all-models", "-o", tmp_path / "vouched")
