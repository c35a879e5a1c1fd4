"""Moving arrays between NumPy and ND4J, in bulk."""

from typing import Any

import jpype
import numpy as np

from gates.arrays import Floats
from gates.backends.dl4j.worker.jvm import note_garbage
from gates.network import Network

INDArray = Any

org = jpype.JPackage("org")
Nd4j = org.nd4j.linalg.factory.Nd4j
DataType = org.nd4j.linalg.api.buffer.DataType

DATA_TYPES = {np.dtype(np.float32): DataType.FLOAT, np.dtype(np.float64): DataType.DOUBLE}
_Shape = jpype.JArray(jpype.JLong)


def to_java(values: Floats) -> INDArray:
    array = Nd4j.createUninitialized(DATA_TYPES[values.dtype], _Shape(values.shape), "c")
    note_garbage(values.nbytes)
    _memory(array, values.dtype)[:] = values.ravel()
    return array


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
