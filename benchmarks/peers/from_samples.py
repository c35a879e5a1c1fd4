"""scikit-learn's boosted trees and MLP, each tuned on a tenth of the training rows."""

import warnings
from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV, ShuffleSplit
from sklearn.neural_network import MLPClassifier

import gates

PEERS = {
    "trees": (
        HistGradientBoostingClassifier(
            max_iter=300, learning_rate=0.2, min_samples_leaf=5, early_stopping=True, random_state=0
        ),
        {"max_leaf_nodes": [8, 32, 128]},
    ),
    "MLP": (
        MLPClassifier(max_iter=60, learning_rate_init=0.003, random_state=0),
        [
            {"hidden_layer_sizes": [(64,)], "alpha": [0.3]},
            {"hidden_layer_sizes": [(128, 64)], "alpha": [0.003, 0.1, 0.5]},
        ],
    ),
}


def accuracy(peer: str, training: gates.TruthTable, test: gates.TruthTable) -> float:
    """With the best setting, trained again on all the rows."""
    search = GridSearchCV(*PEERS[peer], cv=ShuffleSplit(1, test_size=0.1, random_state=0))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return float(search.fit(*_arrays(training)).score(*_arrays(test)))


def _arrays(table: gates.TruthTable) -> tuple[Any, Any]:
    return 2 * table.rows.astype(np.float32) - 1, table.cells[:, 0]
