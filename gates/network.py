"""A network as plain arrays: the same value on every backend and in every export."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np

from gates.arrays import Floats
from gates.errors import InputError, require_one_of
from gates.limits import MAX_LAYERS, MAX_PARAMETERS, check_limit

ACTIVATIONS = ("sigmoid", "tanh", "hardtanh", "relu", "leaky-relu", "identity", "softmax", "step")
DTYPES = ("float32", "float64")
LEAKY_SLOPE = 0.01


@dataclass(frozen=True, eq=False)
class Layer:
    """`activation(x @ weights + biases)`."""

    weights: Floats  # [inputs, units]
    biases: Floats | None  # [units]
    activation: str
    slope: float = LEAKY_SLOPE  # of leaky-relu, below zero

    @property
    def units(self) -> int:
        return int(self.weights.shape[1])

    @property
    def arrays(self) -> tuple[Floats, ...]:
        return (self.weights,) if self.biases is None else (self.weights, self.biases)


@dataclass(frozen=True, eq=False)
class Network:
    """Dense layers that take 0/1 inputs. An output bit is 1 when its value is above 0.5."""

    layers: tuple[Layer, ...]

    def __post_init__(self) -> None:
        if not self.layers:
            raise InputError("a network needs at least one layer")
        dtype, width = self.dtype, None
        require_one_of(dtype.type.__name__, DTYPES, "dtype")
        for number, layer in enumerate(self.layers, 1):
            require_one_of(layer.activation, ACTIVATIONS, "activation")
            shape = layer.weights.shape
            if len(shape) != 2 or 0 in shape or width not in (None, shape[0]):
                wanted = f"[{width or 'inputs'}, units]"
                raise InputError(f"layer {number} has weights of shape {shape}, not {wanted}")
            width = shape[1]
            if layer.biases is not None and layer.biases.shape != (width,):
                raise InputError(f"layer {number} has {width} units, not {layer.biases.shape}")
            if not dtype == layer.weights.dtype == layer.arrays[-1].dtype:
                raise InputError(f"layer {number} is not all {dtype}")

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.layers[0].weights.dtype

    @property
    def widths(self) -> list[int]:
        """From the inputs to the outputs, such as `[2, 4, 1]`."""
        return [len(self.layers[0].weights)] + [layer.weights.shape[1] for layer in self.layers]

    @cached_property
    def parameter_count(self) -> int:
        return sum(array.size for layer in self.layers for array in layer.arrays)

    @property
    def is_finite(self) -> bool:
        return all(np.isfinite(array).all() for layer in self.layers for array in layer.arrays)

    def parameters(self) -> Floats:
        """A copy of everything as one vector: layer by layer, weights row by row, then biases."""
        return np.concatenate([array.ravel() for layer in self.layers for array in layer.arrays])

    def with_parameters(self, vector: Floats) -> Self:
        """This network's shape, as views of `vector`. It splits a gradient into layers too."""
        layers, start = [], 0
        for layer in self.layers:
            middle = start + layer.weights.size
            weights = vector[start:middle].reshape(layer.weights.shape)
            start = middle if layer.biases is None else middle + layer.units
            biases = None if layer.biases is None else vector[middle:start]
            layers.append(Layer(weights, biases, layer.activation, layer.slope))
        return type(self)(tuple(layers))


def count_parameters(widths: Sequence[int]) -> int:
    """How many weights and biases a network of these widths has."""
    return sum((inputs + 1) * units for inputs, units in pairwise(widths))


def check_network_size(widths: Sequence[int], field: str | None = None) -> None:
    check_limit(len(widths) - 1, MAX_LAYERS, "layers", field)
    check_limit(count_parameters(widths), MAX_PARAMETERS, "parameters", field)
