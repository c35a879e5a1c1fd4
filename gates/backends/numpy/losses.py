"""Each loss beside its gradient, as DL4J defines them. `a` is the output and `y` the label."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from gates.arrays import Floats

Terms = tuple[Any, Any]  # for each cell: the loss, and its gradient


class LossFunction(NamedTuple):
    terms: Callable[[Floats, Floats], Terms]
    skips_activation: bool = False  # the gradient is already with respect to z, not a


def _squared_error(a: Floats, y: Floats, scale: float = 1.0) -> Terms:
    error = a - y
    scaled = scale * error
    return scaled * error, scaled + scaled


def _binary_cross_entropy(a: Floats, y: Floats) -> Terms:
    clipped = a.clip(1e-5, 1 - 1e-5)
    rest = 1 - clipped
    return -np.log(np.where(y, clipped, rest)), (clipped - y) / (clipped * rest)


def _negative_log_likelihood(a: Floats, y: Floats) -> Terms:
    return -y * np.log(a.clip(1e-10, 1 - 1e-10)), a - y


def _squared_hinge(a: Floats, y: Floats) -> Terms:
    sign = 2 * y - 1
    shortfall = np.maximum(1 - sign * a, 0)
    return shortfall * shortfall, -2 * sign * shortfall


LOSSES = {
    "squared-error": LossFunction(_squared_error),
    "half-squared-error": LossFunction(lambda a, y: _squared_error(a, y, 0.5)),
    "mean-squared-error": LossFunction(lambda a, y: _squared_error(a, y, 1 / a.shape[1])),
    "binary-cross-entropy": LossFunction(_binary_cross_entropy),
    # a - y is the true gradient through a softmax, and until 0.6.0 DL4J used it through anything.
    "categorical-cross-entropy": LossFunction(_negative_log_likelihood, skips_activation=True),
    "nll-2016": LossFunction(_negative_log_likelihood, skips_activation=True),
    "squared-hinge": LossFunction(_squared_hinge),
}
