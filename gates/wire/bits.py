"""Matrices of bits, eight to a byte."""

import numpy as np

from gates.arrays import Bits, Mask
from gates.errors import InputError
from gates.limits import MAX_INPUTS, MAX_OUTPUTS, MAX_ROWS, check_limit
from gates.v1 import gates_pb2 as pb


def pack(bits: Bits | Mask) -> pb.BitMatrix:
    rows, columns = bits.shape
    return pb.BitMatrix(rows=rows, columns=columns, data=np.packbits(bits).tobytes())


def unpack(matrix: pb.BitMatrix, field: str) -> Bits:
    rows, columns, data = matrix.rows, matrix.columns, matrix.data
    if rows < 0 or columns < 1:
        raise InputError(f"a matrix cannot have {rows} rows and {columns} columns", field)
    check_limit(rows, MAX_ROWS, "rows", field)
    check_limit(columns, max(MAX_INPUTS, MAX_OUTPUTS), "columns", field)
    if len(data) != (size := (rows * columns + 7) // 8):
        raise InputError(
            f"{rows:,} rows of {columns:,} bits take {size:,} bytes, with no padding between "
            f"rows, but the data has {len(data):,}",
            field,
        )
    return np.unpackbits(np.frombuffer(data, np.uint8), count=rows * columns).reshape(rows, columns)
