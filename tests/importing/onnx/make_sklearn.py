"""Writes sklearn-*.onnx here, as skl2onnx converts them. Needs scikit-learn and skl2onnx."""

from pathlib import Path

import numpy as np
from skl2onnx import to_onnx
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

ROWS = np.float32([[0, 0], [0, 1], [1, 0], [1, 1]])
XOR, HALF_ADDER = [0, 1, 1, 0], [[0, 0], [0, 1], [0, 1], [1, 0]]
SETTINGS = {"hidden_layer_sizes": 8, "activation": "tanh", "solver": "lbfgs", "random_state": 0}


def export(name, estimator, targets, rows=ROWS, **options):
    model = to_onnx(estimator.fit(rows, targets), rows, options=options or None)
    Path(__file__).with_name(f"sklearn-{name}.onnx").write_bytes(model.SerializeToString())


export("binary", MLPClassifier(**SETTINGS), XOR)
export("scaled", make_pipeline(StandardScaler(), MLPClassifier(**SETTINGS)), XOR, zipmap=False)
export("multilabel", MLPClassifier(**SETTINGS), HALF_ADDER, zipmap=False)
export("multiclass", MLPClassifier(**SETTINGS), [0, 1, 2, 3])
regressor = make_pipeline(MinMaxScaler((-1, 1)), MLPRegressor(**SETTINGS))
export("regressor", regressor, XOR, ROWS.astype(np.float64))
export("regressor-2", MLPRegressor(**SETTINGS), HALF_ADDER)
