"""Moving arrays between NumPy and ND4J, in bulk."""

from typing import Any

import jpype
import numpy as np
from numpy.typing import ArrayLike

from gates.arrays import Floats
from gates.backends.dl4j.worker.jvm import note_garbage
from gates.network import Network

INDArray = Any

org = jpype.JPackage("org")
Nd4j = org.nd4j.linalg.factory.Nd4j
DataType = org.nd4j.linalg.api.buffer.DataType

DATA_TYPES = {np.dtype(np.float32): DataType.FLOAT, np.dtype(np.float64): DataType.DOUBLE}
_Shape = jpype.JArray(jpype.JLong)


class Buffer:
    """An ND4J array that is filled from NumPy. Filling it again costs far less than a new one."""

    def __init__(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        self._array = Nd4j.createUninitialized(DATA_TYPES[dtype], _Shape(shape), "c")
        self._values = _memory(self._array, dtype).reshape(shape)
        note_garbage(self._values.nbytes)

    def fill(self, values: ArrayLike) -> INDArray:
        self._values[...] = values
        return self._array


def to_java(values: Floats) -> INDArray:
    return Buffer(values.shape, values.dtype).fill(values)


def to_numpy(array: INDArray, dtype: np.dtype[Any]) -> Floats:
    copy = array.dup("c")
    values = _memory(copy, dtype).reshape(tuple(copy.shape())).copy()
    note_garbage(2 * values.nbytes)
    return values


def _memory(array: INDArray, dtype: np.dtype[Any]) -> Floats:
    """A whole array's native memory, which is valid only while the caller holds `array`."""
    buffer = array.data().pointer().asByteBuffer()
    return np.frombuffer(memoryview(buffer), dtype, array.length())


def to_dl4j_order(vector: Floats, shape: Network) -> Floats:
    """From the order of `Network.parameters` to DL4J's, which has weights column by column."""
    layers = shape.with_parameters(vector.astype(shape.dtype, copy=False)).layers
    return np.concatenate([array.ravel("F") for layer in layers for array in layer.arrays])


def from_dl4j_order(vector: Floats, shape: Network) -> Floats:
    layers = shape.with_parameters(vector).layers
    parts = (array.reshape(array.shape[::-1]).T for layer in layers for array in layer.arrays)
    return np.concatenate([part.ravel() for part in parts])
