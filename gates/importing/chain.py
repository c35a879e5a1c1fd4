"""Other programs' operations, one after another, gathered into dense layers."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gates.arrays import Floats
from gates.errors import InputError
from gates.network import LEAKY_SLOPE, Layer, Network, check_network_size


class Chain:
    """A network under construction. Scaling and shifting fold into the nearest weights.

    At any time the value is `(x @ weights) * factor + shift`, where x is the output of the finished
    layers, and each of the three parts may be absent.
    """

    def __init__(self, inputs: int, dtype: np.dtype[Any]) -> None:
        check_network_size([inputs, 1])
        self.width = inputs
        self._dtype, self._widths = dtype, [inputs]
        self._layers: list[Layer] = []
        self._weights: Floats | None = None
        self._factor: Floats | None = None
        self._shift: Floats | None = None

    def multiply(self, weights: Floats) -> None:
        """Multiply by a matrix [width, units]."""
        if weights.ndim != 2 or len(weights) != self.width:
            raise InputError(f"its weights have shape {weights.shape}, not [{self.width}, units]")
        if self._weights is not None:
            self._finish("identity")
        check_network_size([*self._widths, weights.shape[1]])
        self._weights = weights if self._factor is None else weights * self._factor[:, None]
        self._shift = None if self._shift is None else self._shift @ weights
        self._factor, self.width = None, weights.shape[1]

    def scale(self, factor: ArrayLike) -> None:
        vector = self._for_each_unit(factor)
        if (vector != 1).any():
            self._factor = vector if self._factor is None else self._factor * vector
            self._shift = None if self._shift is None else self._shift * vector

    def add(self, shift: ArrayLike) -> None:
        vector = self._for_each_unit(shift)
        self._shift = vector if self._shift is None else self._shift + vector

    def activate(self, activation: str, slope: float = LEAKY_SLOPE) -> None:
        if not np.isfinite(np.float32(slope)):
            raise InputError(f"its slope is {slope}")
        if activation != "identity":
            self._finish(activation, slope)

    def clip(self, low: float, high: float) -> None:
        if (low, high) == (-1, 1):
            self.activate("hardtanh")
        elif low == 0 and high >= np.finfo(np.float32).max:
            self.activate("relu")
        elif low == 0 < high:
            # Two layers, since one hardtanh would need a shift that large weights round away.
            self.activate("relu")
            self.scale(1 / high)
            self.activate("hardtanh")
            self.scale(high)
        else:
            raise InputError(f"it clips to [{low:g}, {high:g}], not to [-1, 1] or from 0 upward")

    def hard_sigmoid(self, slope: float = 0.2, middle: float = 0.5) -> None:
        """`slope * x + middle`, clipped to [0, 1]."""
        self.scale(2 * slope)
        self.add(2 * middle - 1)
        self.activate("hardtanh")
        self.scale(0.5)
        self.add(0.5)

    def network(self) -> Network:
        if any(part is not None for part in (self._weights, self._factor, self._shift)):
            self._finish("identity")
        return Network(tuple(self._layers))

    def _finish(self, activation: str, slope: float = LEAKY_SLOPE) -> None:
        self._widths.append(self.width)
        check_network_size(self._widths)
        weights = np.eye(self.width, dtype=self._dtype) if self._weights is None else self._weights
        if self._factor is not None:
            weights = weights * self._factor
        biases = None if self._shift is None else self._shift.astype(self._dtype)
        self._layers.append(Layer(weights.astype(self._dtype, "C"), biases, activation, slope))
        self._weights = self._factor = self._shift = None

    def _for_each_unit(self, values: ArrayLike) -> Floats:
        array = np.asarray(values)
        if array.shape not in ((), (1,), (1, 1), (self.width,), (1, self.width)):
            raise InputError(f"it has values of shape {array.shape} for {self.width} units")
        return np.broadcast_to(array.ravel().astype(np.float64), self.width)
