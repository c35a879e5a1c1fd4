"""Run by MLServer's own Python: makes each FOLDER/NAME/weights.npz a scikit-learn model."""

import json
import sys
from pathlib import Path

import joblib
import numpy as np
from sklearn.neural_network import MLPClassifier


def classifier(arrays: list[np.ndarray]) -> MLPClassifier:
    """ReLU layers and sigmoid outputs, with these weights and biases in turn."""
    weights, biases = arrays[::2], arrays[1::2]
    labels = np.array([[0], [1]]).repeat(len(biases[-1]), axis=1).squeeze()
    model = MLPClassifier([len(layer) for layer in biases[:-1]], tol=1e9, n_iter_no_change=1)
    model.fit(np.zeros((2, len(weights[0])), np.float32), labels)  # only to set it up
    model.coefs_, model.intercepts_ = weights, biases
    return model


def main() -> None:
    for path in Path(sys.argv[1]).glob("*/weights.npz"):
        joblib.dump(classifier(list(np.load(path).values())), path.with_name("model.joblib"))
        settings = {"name": path.parent.name, "implementation": "mlserver_sklearn.SKLearnModel"}
        path.with_name("model-settings.json").write_text(json.dumps(settings))


if __name__ == "__main__":
    main()
