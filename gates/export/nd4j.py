"""Arrays as `Nd4j.write` stores them: a buffer that describes the shape, then one of values."""

import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gates.arrays import Floats
from gates.errors import InputError, quoted

_ALLOCATION = "MIXED_DATA_TYPES"
_DTYPES = {"LONG": ">i8", "FLOAT": ">f4", "DOUBLE": ">f8"}
_FLAGS = {"FLOAT": 8192, "DOUBLE": 16384}


def type_name(dtype: np.dtype[Any]) -> str:
    return "DOUBLE" if dtype == np.float64 else "FLOAT"


def encode_vector(vector: Floats) -> bytes:
    name = type_name(vector.dtype)
    # Rank, length, stride, type flags, element stride, order.
    shape = np.array([1, len(vector), 1, _FLAGS[name], 1, ord("c")])
    return _buffer(shape, "LONG") + _buffer(vector, name)


def _buffer(values: NDArray[Any], name: str) -> bytes:
    header = _text(_ALLOCATION) + struct.pack(">q", len(values)) + _text(name)
    return header + values.astype(_DTYPES[name]).tobytes()


def _text(text: str) -> bytes:
    return struct.pack(">H", len(text)) + text.encode()


class DataInput:
    """Reads what a Java `DataOutputStream` wrote, never past the bytes that are there."""

    def __init__(self, data: bytes, name: str) -> None:
        self._rest, self._name = memoryview(data), name

    def unpack(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack(layout, self._take(struct.calcsize(layout)))

    def text(self) -> str:
        [length] = self.unpack(">H")
        return str(self._take(length), "utf-8", "replace")

    def vector(self) -> Floats:
        shape, values = self._buffer(), self._buffer()
        if (shape.dtype.kind, values.dtype.kind) != ("i", "f"):
            raise InputError(f"{self._name} does not hold an array of floats")
        return values

    def _buffer(self) -> NDArray[Any]:
        if self.text() != _ALLOCATION:
            raise InputError(f"{self._name} is damaged, or from a DL4J before 1.0.0-beta4")
        [count], name = self.unpack(">q"), self.text()
        if name not in _DTYPES:
            raise InputError(f"{self._name} holds {quoted(name)} numbers, not FLOAT or DOUBLE")
        dtype = np.dtype(_DTYPES[name])
        values = np.frombuffer(self._take(count * dtype.itemsize), dtype)
        return values.astype(dtype.newbyteorder("="))

    def _take(self, count: int) -> memoryview:
        if not 0 <= count <= len(self._rest):
            raise InputError(f"{self._name} is cut short")
        taken, self._rest = self._rest[:count], self._rest[count:]
        return taken
