"""Rows to predict and their answers, as text or packed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gates.arrays import DONT_CARE, Bits, Cells, Floats, Mask, as_rows, as_text
from gates.errors import InputError, LimitError, require_one_of
from gates.limits import MAX_ROWS
from gates.queries import Standing, parse_row_file, parse_rows
from gates.tables.read import GRID_FORMATS
from gates.v1 import gates_pb2 as pb
from gates.verification import to_bits
from gates.wire import MAX_RESPONSE_BYTES
from gates.wire.bits import pack, unpack
from gates.wire.errors import blaming

_FORMS = ("rows", "named_rows", "file", "packed_rows")
_FEW_NAMES_BYTES = 2**14
_PACKED_VALUE = np.dtype("<f8")
_BYTES_AROUND_A_STRING = 3  # its tag and its length
_BYTES_AROUND_A_GUESS = 12  # the same twice, a row's number, and a flag


class Guesses(NamedTuple):
    absent: Mask  # [N]: the rows that the model's table does not list
    dont_cares: Mask  # [N, outputs]: the cells that it does not specify, as in those rows


@dataclass(frozen=True, eq=False)
class Prediction:
    version: int  # the one that answered
    bits: Bits  # [N, outputs]
    values: Floats  # [N, outputs], or [N, 0] if they were not asked for
    absent: Mask  # as in `Guesses`
    dont_cares: Mask

    @property
    def marked_bits(self) -> Cells:
        """`bits`, with `DONT_CARE` for each that is a guess."""
        return _marked(self.bits, self.dont_cares)

    @property
    def standings(self) -> list[Standing]:
        """What the model's table says of each row."""
        ranks = np.where(self.absent, 2, self.dont_cares.any(axis=1))
        return list(map(list(Standing).__getitem__, ranks.tolist()))


def most_rows(columns: int, *, packed: bool, values: bool, guesses: bool = True) -> int:
    """How many rows of this width fit in one response, even if each is a guess."""
    row_bits = columns if packed else 8 * (columns + _BYTES_AROUND_A_STRING)
    if guesses:
        row_bits += columns + 1 if packed else 8 * (columns + _BYTES_AROUND_A_GUESS)
    if values:
        row_bits += 64 * columns
    return min(MAX_ROWS, 8 * MAX_RESPONSE_BYTES // row_bits)


def form_of(request: pb.PredictRequest) -> str:
    """The one field that holds the request's rows."""
    forms = [field.name for field, _ in request.ListFields() if field.name in _FORMS]
    if len(forms) != 1:
        raise InputError("give just one of rows, named_rows, file and packed_rows", "rows")
    if request.sheet and forms != ["file"]:
        raise InputError("only a file has sheets", "sheet")
    return forms[0]


def check_row_count(request: pb.PredictRequest, form: str, most: int) -> None:
    """Refuse too many rows before looking at any. A file's are counted once it is read."""
    _check_count(
        request.packed_rows.rows or len(request.rows) + len(request.named_rows), most, form
    )


def is_slow_to_read(request: pb.PredictRequest, form: str) -> bool:
    """Whether it holds a file, or many names to match."""
    named = form == "named_rows" or _has_names(request.rows)
    return form == "file" or (named and request.ByteSize() > _FEW_NAMES_BYTES)


def rows_of(request: pb.PredictRequest, form: str, inputs: Sequence[str], most: int) -> Bits:
    """The rows of a request that `check_row_count` has passed."""
    if form == "file":
        file, sheet = request.file, request.sheet or None
        with blaming("file.content", format="file.format", sheet="sheet"):
            if file.format:
                require_one_of(file.format, GRID_FORMATS, "format")
            rows = parse_row_file(file.content, inputs, file.format or None, sheet)
        _check_count(len(rows), most, form)
        return rows
    if form == "packed_rows":
        matrix = request.packed_rows
        if matrix.columns != len(inputs):
            raise InputError(f"each row needs {len(inputs)} inputs, not {matrix.columns}", form)
        return unpack(matrix, form)
    if form == "rows":
        texts = request.rows[:]
        return parse_rows(texts, inputs) if _has_names(texts) else as_rows(texts, len(inputs))
    with blaming(form):
        return parse_rows([dict(row.inputs) for row in request.named_rows], inputs)


def predict_response(
    request: pb.PredictRequest, version: int, values: Floats, guesses: Guesses | None
) -> pb.PredictResponse:
    bits = to_bits(values)
    if request.HasField("packed_rows"):
        response = pb.PredictResponse(version=version, packed_bits=pack(bits))
        if request.include_values:
            response.packed_values = values.astype(_PACKED_VALUE).tobytes()
        if guesses:
            response.packed_dont_cares.CopyFrom(pack(guesses.dont_cares))
        if guesses and guesses.absent.any():
            response.packed_absent.CopyFrom(pack(guesses.absent[:, None]))
        return response
    response = pb.PredictResponse(version=version, bits=as_text(bits))
    if request.include_values:
        response.values.extend(values.ravel().tolist())
    if guesses:
        marked = as_text(_marked(bits, guesses.dont_cares))
        for row, (text, absent) in enumerate(zip(marked, guesses.absent.tolist(), strict=True)):
            if "-" in text:
                response.guesses.add(row=row, absent=absent, bits=text)
    return response


def bits_of(response: pb.PredictResponse) -> Bits:
    texts = response.bits[:]
    return as_rows(texts, len(texts[0])) if texts else unpack(response.packed_bits, "packed_bits")


def prediction_of(responses: Sequence[pb.PredictResponse]) -> Prediction:
    """From the answers to the parts of one batch."""
    parts = [_arrays_of(response) for response in responses]
    whole = parts[0] if len(parts) == 1 else map(np.concatenate, zip(*parts, strict=True))
    return Prediction(responses[0].version, *whole)


def _arrays_of(response: pb.PredictResponse) -> tuple[Any, ...]:
    bits = bits_of(response)
    values = response.values[:] or np.frombuffer(response.packed_values, _PACKED_VALUE)
    shape = bits.shape if len(values) or not len(bits) else (len(bits), 0)
    return bits, np.array(values, np.float64).reshape(shape), *_guesses_of(response, bits)


def _guesses_of(response: pb.PredictResponse, bits: Bits) -> Guesses:
    absent, dont_cares = np.zeros(len(bits), bool), np.zeros(bits.shape, bool)
    if response.HasField("packed_absent"):
        absent[:] = unpack(response.packed_absent, "packed_absent")[:, 0]
    if response.HasField("packed_dont_cares"):
        dont_cares[:] = unpack(response.packed_dont_cares, "packed_dont_cares")
    for guess in response.guesses:
        absent[guess.row], dont_cares[guess.row] = guess.absent, [bit == "-" for bit in guess.bits]
    return Guesses(absent, dont_cares)


def _has_names(texts: Iterable[str]) -> bool:
    return "=" in "".join(texts)


def _marked(bits: Bits, dont_cares: Mask) -> Cells:
    return np.where(dont_cares, np.int8(DONT_CARE), bits.view(np.int8))


def _check_count(count: int, most: int, field: str) -> None:
    if count > most:
        raise LimitError(
            f"too many rows for one response: {count:,}; send at most {most:,} in each call", field
        )
