"""A network from plain arrays, in the order of Keras's `get_weights`."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from gates.arrays import Floats
from gates.errors import InputError
from gates.limits import MAX_PARAMETERS, check_limit
from gates.network import Layer, Network, check_network_size

_KERAS_NAMES = {"linear": "identity", "hard_tanh": "hardtanh", "leaky_relu": "leaky-relu"}


def read(weights: Sequence[ArrayLike], activations: Sequence[str], slope: float | None) -> Network:
    arrays = [_numbers(values, index) for index, values in enumerate(weights)]
    check_limit(sum(array.size for array in arrays), MAX_PARAMETERS, "parameters", "weights")
    narrow = all(array.dtype in (np.float16, np.float32) for array in arrays)
    matrices: list[Floats] = []
    biases: dict[int, Floats] = {}
    for index, array in enumerate(arrays):
        # Always a copy: a model freezes its arrays, and the caller may go on training.
        array = array.astype(np.float32 if narrow else np.float64, "C")
        if array.ndim == 2:
            matrices.append(array)
        elif array.ndim == 1 and index and arrays[index - 1].ndim == 2:
            biases[len(matrices) - 1] = array
        else:
            raise InputError(
                f"weights[{index}] has shape {array.shape}; each layer must be dense: "
                "a matrix [inputs, units], then its biases [units] if it has any",
                "weights",
            )

    if isinstance(activations, str) or len(activations) != len(matrices):
        raise InputError(f"give a list of {len(matrices)} activations, one a layer", "activations")
    names = [_KERAS_NAMES.get(name, name) for name in activations]
    if "leaky-relu" in names and (slope is None or not np.isfinite(slope)):
        raise InputError("give the slope of leaky-relu: libraries differ on it", "slope")
    settings = {} if slope is None else {"slope": float(slope)}
    network = Network(
        tuple(
            Layer(matrix, biases.get(index), name, **settings)
            for index, (matrix, name) in enumerate(zip(matrices, names, strict=True))
        )
    )
    check_network_size(network.widths, "weights")
    return network


def _numbers(values: ArrayLike, index: int) -> Floats:
    try:
        if (array := np.asarray(values)).dtype.kind in "buif":
            return array
    except ValueError:
        pass
    raise InputError(f"weights[{index}] is not a rectangular array of numbers", "weights")
