"""Writes keras.onnx here: a half adder, as tf2onnx converts it. Needs tensorflow and tf2onnx."""

from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
import tf2onnx

ROWS = np.float32([[0, 0], [0, 1], [1, 0], [1, 1]])
CELLS = np.float32([[0, 0], [0, 1], [0, 1], [1, 0]])

keras.utils.set_random_seed(0)
network = keras.Sequential(
    [
        keras.Input([2]),
        keras.layers.Rescaling(2, -1),
        keras.layers.Dense(8, "tanh"),
        keras.layers.Dropout(0.01),
        keras.layers.Dense(8, "relu", use_bias=False),
        keras.layers.Dense(2, "sigmoid"),
    ]
)
network.compile(keras.optimizers.Adam(0.05), "binary_crossentropy")
for _ in range(200):
    network.train_on_batch(ROWS, CELLS)
tf2onnx.convert.from_function(
    tf.function(network),
    [tf.TensorSpec([None, 2])],
    output_path=str(Path(__file__).with_name("keras.onnx")),
)
