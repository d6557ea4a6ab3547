"""The model readers on real files, against each format's own library."""

import gzip
import zipfile

import pytest

ONNX_MODELS = ["silero_vad_v5.onnx", "silero_vad_legacy.onnx", "ch_PP-OCRv4_rec_infer.onnx"]
FACE = "face_detection_short_range.tflite"
# What TensorFlow's own selective build keeps for it.
FACE_OPS = {
    "ADD",
    "CONCATENATION",
    "CONV_2D",
    "DEPTHWISE_CONV_2D",
    "DEQUANTIZE",
    "MAX_POOL_2D",
    "PAD",
    "RELU",
    "RESHAPE",
}


def names(model):
    return {op["name"] for op in model["ops"]}


def onnx_ops(graph):
    for node in graph.node:
        yield node.op_type
        for attribute in node.attribute:
            for subgraph in (attribute.g, *attribute.graphs):
                yield from onnx_ops(subgraph)


def write_apk(path, entries):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return path


def statuses(report):
    return {op["name"]: op["status"] for op in report["libraries"][0]["ops"]}


def findings(report):
    return {finding["rule"]: finding for finding in report["findings"]}


@pytest.fixture
def tflite(corpus):
    return corpus("tflite-2.14.0.aar", "jni/arm64-v8a/libtensorflowlite_jni.so")


@pytest.mark.parametrize("name", ONNX_MODELS)
def test_onnx_ops_are_those_that_onnx_reads(tare, corpus, name):
    onnx = pytest.importorskip("onnx")
    (model,) = tare.json("ops", corpus(name))["models"]
    assert names(model) == set(onnx_ops(onnx.load(corpus(name)).graph))


def test_ort_format_4(tare, corpus):
    (model,) = tare.json("ops", corpus("test_types_int8.ort"))["models"]
    assert (model["format"], names(model)) == ("ort", {"Slice"})


def test_models_inside_other_files(tare, corpus):
    assert len(tare.json("ops", corpus("hands_solution_packed_assets.data"))["models"]) == 2
    assert len(tare.json("ops", corpus("pose_landmarker_full.task"))["models"]) == 2


def test_a_truncated_task_file_is_an_unreadable_model(tare, corpus, tflite, tmp_path):
    task = corpus("pose_landmarker_full.task").read_bytes()
    # Cut inside the second entry's header: the first model is whole, and nothing of the second is left.
    cut = task[: task.index(b"pose_landmarks_detector.tflite")]
    apk = write_apk(
        tmp_path / "app.apk", {"lib/arm64-v8a/libx.so": tflite.read_bytes(), "assets/pose.task": cut}
    )
    assert "unused" not in statuses(tare.json("audit", apk)).values()


@pytest.mark.parametrize("name", [FACE, "ch_ppocr_mobile_v2.0_cls_infer.onnx"])
def test_a_gzipped_model_is_read_under_any_name(tare, corpus, tmp_path, name):
    entries = {"assets/a": gzip.compress(corpus(name).read_bytes()), "assets/b": gzip.compress(b"text")}
    report = tare.json("audit", write_apk(tmp_path / "app.apk", entries))
    assert [model["path"] for model in report["models"]] == ["assets/a!/a"]
    assert report["models"][0]["ops"] == tare.json("ops", corpus(name))["models"][0]["ops"]


def test_a_model_linked_into_a_library_counts(tare, corpus, tflite, tmp_path):
    library = tmp_path / "libapp.so"
    library.write_bytes(tflite.read_bytes() + b"\0" + corpus(FACE).read_bytes())
    assert {
        name for name, status in statuses(tare.json("audit", library)).items() if status == "used"
    } == FACE_OPS


@pytest.mark.parametrize("name", ["api-demos.apk", "tflite-2.16.1.aar", "onnxruntime-1.15.1-linux.so"])
def test_ordinary_files_hold_no_model(tare, corpus, name):
    assert tare.json("audit", corpus(name))["models"] == []


def test_an_encrypted_model_claims_no_saving_until_its_copy_is_given(tare, corpus, tflite, tmp_path):
    face = corpus(FACE).read_bytes()
    entries = {
        "lib/arm64-v8a/libtensorflowlite_jni.so": tflite.read_bytes(),
        "assets/open": face,
        f"assets/{FACE}.enc": bytes(byte ^ 0x5A for byte in face),
    }
    apk = write_apk(tmp_path / "app.apk", entries)
    report = tare.json("audit", apk)
    assert set(statuses(report).values()) == {"used", "unknown"}
    assert report["libraries"][0]["savings"] is None
    assert f"{FACE}.enc" in findings(report)["ops-unknown"]["message"]
    assert "unused-ops" in findings(tare.json("audit", apk, "--model", corpus(FACE)))


def test_a_custom_op_is_a_warning(tare, corpus, tflite):
    report = tare.json("audit", tflite, "--model", corpus("selfie_segmentation.tflite"))
    assert findings(report)["custom-op"]["severity"] == "warning"
    assert "Convolution2DTransposeBias" in findings(report)["custom-op"]["message"]


def test_an_op_list_from_windows(tare, tflite, tmp_path):
    ops = tmp_path / "ops.txt"
    ops.write_text("conv_2d; Softmax\r\n", encoding="utf-16")
    report = tare.json("audit", tflite, "--ops", ops)
    assert {name for name, status in statuses(report).items() if status == "used"} == {"CONV_2D", "SOFTMAX"}
    ops.write_text("CONV_2D\nSOFTMAXX\n")
    assert (
        f"{ops}: line 2: unknown op 'SOFTMAXX'; did you mean SOFTMAX?"
        in tare("audit", tflite, "--ops", ops, code=2).stderr
    )
