"""Writes a frozen graph and a Flex model for each common op, and one that trains, with TensorFlow's tools.

Usage: export_tensorflow.py FOLDER
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

IMAGE = tf.TensorSpec([1, 8, 8, 4], name="x")


def weights(*shape: int) -> Any:
    return np.random.default_rng(0).uniform(-1, 1, shape).astype("float32")


def whole(x: Any, dtype: Any) -> Any:
    return tf.cast(x * 100, dtype)


ONE_OP: dict[str, Callable[[Any], Any]] = {
    "add": lambda x: tf.raw_ops.Add(x=x, y=weights(4)),
    "add_int32": lambda x: tf.raw_ops.Add(x=whole(x, tf.int32), y=3),
    "arg_max": lambda x: tf.argmax(x, 3),
    "as_string": tf.as_string,
    "avg_pool": lambda x: tf.nn.avg_pool2d(x, 2, 2, "SAME"),
    "batch_matmul": lambda x: tf.raw_ops.BatchMatMul(x=x, y=x, adj_y=True),
    "batch_norm": lambda x: tf.raw_ops.FusedBatchNorm(
        x=x, scale=weights(4), offset=weights(4), mean=weights(4), variance=abs(weights(4)), is_training=False
    )[0],
    "bias_add": lambda x: tf.nn.bias_add(x, weights(4)),
    "concat": lambda x: tf.concat([x, x], 1),
    "conv2d": lambda x: tf.nn.conv2d(x, weights(3, 3, 4, 2), 1, "SAME"),
    "conv2d_transpose": lambda x: tf.nn.conv2d_transpose(x, weights(3, 3, 2, 4), [1, 16, 16, 2], 2),
    "depthwise_conv": lambda x: tf.nn.depthwise_conv2d(x, weights(3, 3, 4, 2), [1] * 4, "SAME"),
    "exp": tf.exp,
    "fft": lambda x: tf.abs(tf.signal.rfft(x)),
    "gather": lambda x: tf.gather(x, [3, 1], axis=1),
    "lrn": tf.nn.local_response_normalization,
    "matmul": lambda x: tf.reshape(x, [64, 4]) @ weights(4, 3),
    "max_pool": lambda x: tf.nn.max_pool2d(x, 2, 2, "SAME"),
    "mean": lambda x: tf.reduce_mean(x, [1, 2]),
    "mul": lambda x: x * weights(4),
    "mul_int64": lambda x: whole(x, tf.int64) * 3,
    "non_max_suppression": lambda x: tf.image.non_max_suppression(tf.reshape(x, [64, 4]), weights(64), 5),
    "one_hot": lambda x: tf.one_hot(whole(x, tf.int32), 5),
    "pad": lambda x: tf.pad(x, [[0, 0], [1, 1], [1, 1], [0, 0]]),
    "quantize": lambda x: tf.quantization.dequantize(*tf.quantization.quantize(x, -1.0, 1.0, tf.quint8)),
    "relu": tf.nn.relu,
    "resize": lambda x: tf.compat.v1.image.resize_bilinear(x, [5, 5]),
    "select": lambda x: tf.compat.v1.where(x > 0, x, -x),
    "sigmoid": tf.sigmoid,
    "softmax": lambda x: tf.nn.softmax(tf.reshape(x, [64, 4])),
    "split": lambda x: tf.split(x, 2, 3)[1],
    "strided_slice": lambda x: x[:, 1::2, :3],
    "string_lower": lambda x: tf.strings.lower(tf.as_string(x, scientific=True), encoding="utf-8"),
    "sum": lambda x: tf.reduce_sum(x, 3),
    "tanh": tf.tanh,
    "top_k": lambda x: tf.nn.top_k(x, 2)[0],
    "transpose": lambda x: tf.transpose(x, [0, 3, 1, 2]),
    "unicode_transcode": lambda x: tf.strings.unicode_transcode(tf.as_string(x), "ISO-8859-2", "UTF-16-BE"),
    "while": lambda x: tf.while_loop(lambda i, _: i < 3, lambda i, y: (i + 1, y * x), (0, x))[1],
}


def frozen_graph(function: Any) -> bytes:
    """Without default attributes, which an older runtime would not know."""
    graph = convert_variables_to_constants_v2(function).graph.as_graph_def()
    with tf.Graph().as_default():
        meta_graph = tf.compat.v1.train.export_meta_graph(graph_def=graph, strip_default_attrs=True)
    return bytes(meta_graph.graph_def.SerializeToString())


def flex_model(function: Any) -> bytes:
    converter = tf.lite.TFLiteConverter.from_concrete_functions([function], tf.Module())
    converter.target_spec.supported_ops = [tf.lite.OpsSet.SELECT_TF_OPS]
    converter.target_spec.experimental_select_user_tf_ops = [
        op.type for op in function.graph.get_operations()
    ]
    return bytes(converter.convert())


def training_model(folder: Path) -> bytes:
    """It has the signatures and the Flex ops of TensorFlow's guide to on-device training."""
    model = tf.Module()
    model.hidden, model.last = tf.Variable(weights(16, 8)), tf.Variable(weights(8, 3))
    variables = {"hidden": model.hidden, "last": model.last}

    def infer(x: Any) -> dict[str, Any]:
        return {"logits": tf.nn.relu(x @ model.hidden) @ model.last}

    def train(x: Any, y: Any) -> dict[str, Any]:
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.square(infer(x)["logits"] - y))
        for name, gradient in tape.gradient(loss, variables).items():
            variables[name].assign_sub(0.1 * gradient)
        return {"loss": loss}

    def save(path: Any) -> dict[str, Any]:
        data = [each.read_value() for each in variables.values()]
        tf.raw_ops.Save(filename=path, tensor_names=list(variables), data=data)
        return {"path": path}

    def restore(path: Any) -> dict[str, Any]:
        return {
            name: each.assign(tf.raw_ops.Restore(file_pattern=path, tensor_name=name, dt=tf.float32))
            for name, each in variables.items()
        }

    features, labels, path = tf.TensorSpec([None, 16]), tf.TensorSpec([None, 3]), tf.TensorSpec([], tf.string)
    signatures = {
        "infer": tf.function(infer).get_concrete_function(features),
        "train": tf.function(train).get_concrete_function(features, labels),
        "save": tf.function(save).get_concrete_function(path),
        "restore": tf.function(restore).get_concrete_function(path),
    }
    tf.saved_model.save(model, str(folder), signatures=signatures)
    converter = tf.lite.TFLiteConverter.from_saved_model(str(folder))
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS, tf.lite.OpsSet.SELECT_TF_OPS]
    return bytes(converter.convert())


def main() -> None:
    folder = Path(sys.argv[1])
    for name, body in ONE_OP.items():
        function = tf.function(body, autograph=False).get_concrete_function(IMAGE)
        (folder / f"{name}.pb").write_bytes(frozen_graph(function))
        if name != "while":  # a loop is a builtin op
            (folder / f"{name}.tflite").write_bytes(flex_model(function))
    (folder / "training.tflite").write_bytes(training_model(folder / "saved"))


if __name__ == "__main__":
    main()
