"""Rows to predict and their answers, as text or packed."""

from dataclasses import dataclass

import numpy as np

from gates.arrays import Bits, Floats, as_rows, as_text
from gates.errors import InputError, LimitError
from gates.limits import MAX_ROWS
from gates.v1 import gates_pb2 as pb
from gates.verification import to_bits
from gates.wire import MAX_RESPONSE_BYTES
from gates.wire.bits import pack, unpack

_PACKED_VALUE = np.dtype("<f8")
_BYTES_AROUND_A_STRING = 3  # its tag and its length


@dataclass(frozen=True, eq=False)
class Prediction:
    version: int  # the one that answered
    bits: Bits  # [N, outputs]
    values: Floats  # [N, outputs], or [N, 0] if they were not asked for


def most_rows(columns: int, *, packed: bool, values: bool) -> int:
    """How many rows of this width fit in one response."""
    row_bits = columns if packed else 8 * (columns + _BYTES_AROUND_A_STRING)
    if values:
        row_bits += 64 * columns
    return min(MAX_ROWS, 8 * MAX_RESPONSE_BYTES // row_bits)


def rows_of(request: pb.PredictRequest, inputs: int, outputs: int) -> Bits:
    """The request's rows, once it is certain that a client can receive their answers."""
    texts, packed = request.rows, request.HasField("packed_rows")
    if packed == bool(texts):
        raise InputError("give either rows or packed_rows", "rows")
    field, count = ("packed_rows", request.packed_rows.rows) if packed else ("rows", len(texts))
    if count > (most := most_rows(outputs, packed=packed, values=request.include_values)):
        raise LimitError(
            f"too many rows for one response: {count:,}; send at most {most:,} in each call", field
        )
    if not packed:
        return as_rows(texts[:], inputs)
    matrix = request.packed_rows
    if matrix.columns != inputs:
        raise InputError(f"each row needs {inputs} inputs, not {matrix.columns}", field)
    return unpack(matrix, field)


def predict_response(
    request: pb.PredictRequest, version: int, values: Floats
) -> pb.PredictResponse:
    bits = to_bits(values)
    if request.rows:
        response = pb.PredictResponse(version=version, bits=as_text(bits))
        if request.include_values:
            response.values.extend(values.ravel().tolist())
    else:
        response = pb.PredictResponse(version=version, packed_bits=pack(bits))
        if request.include_values:
            response.packed_values = values.astype(_PACKED_VALUE).tobytes()
    return response


def prediction_of(response: pb.PredictResponse) -> Prediction:
    texts = response.bits[:]
    bits = as_rows(texts, len(texts[0])) if texts else unpack(response.packed_bits, "packed_bits")
    values = response.values[:] if texts else np.frombuffer(response.packed_values, _PACKED_VALUE)
    shape = bits.shape if len(values) or not len(bits) else (len(bits), 0)
    return Prediction(response.version, bits, np.array(values, np.float64).reshape(shape))
