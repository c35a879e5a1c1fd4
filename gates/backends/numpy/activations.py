"""Each activation beside its derivative. At the kinks they follow DL4J.

Against a scalar, NumPy vectorises `clip` but not `maximum`, which is three times slower.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from gates.arrays import Floats


class Activation(NamedTuple):
    forward: Callable[[Floats, float], Any]  # (z, slope) -> a
    backward: Callable[[Floats, Floats, Floats, float], Any]  # (∂L/∂a, z, a, slope) -> ∂L/∂z


def _sigmoid(z: Floats, _: float) -> Floats:
    # The floor keeps exp finite in float32; the sigmoid is below 2e-38 there.
    a = z.clip(-87, np.inf)
    np.exp(np.negative(a, out=a), out=a)
    a += 1
    return np.asarray(np.divide(1, a, out=a))


def _softmax(z: Floats, _: float) -> Floats:
    exponentials = np.exp(z - z.max(axis=1, keepdims=True))
    return np.asarray(exponentials / exponentials.sum(axis=1, keepdims=True))


ACTIVATIONS = {
    "sigmoid": Activation(_sigmoid, lambda grad, z, a, _: grad * a * (1 - a)),
    "tanh": Activation(lambda z, _: np.tanh(z), lambda grad, z, a, _: grad * (1 - a * a)),
    "hardtanh": Activation(lambda z, _: z.clip(-1, 1), lambda grad, z, a, _: grad * (a == z)),
    "relu": Activation(lambda z, _: z.clip(0, np.inf), lambda grad, z, a, _: grad * (z > 0)),
    # DL4J rounds the slope to float32, even in a float64 network.
    "leaky-relu": Activation(
        lambda z, slope: np.where(z < 0, z * np.float32(slope), z),
        lambda grad, z, a, slope: np.where(z < 0, grad * np.float32(slope), grad),
    ),
    "identity": Activation(lambda z, _: z, lambda grad, z, a, _: grad),
    "softmax": Activation(
        _softmax, lambda grad, z, a, _: a * (grad - (grad * a).sum(axis=1, keepdims=True))
    ),
    "step": Activation(
        lambda z, _: (z > 0).astype(z.dtype), lambda grad, z, a, _: np.zeros_like(grad)
    ),
}
