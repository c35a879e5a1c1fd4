"""The array types that Gates passes around, and rows of bits in their several forms."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gates.errors import InputError, quoted

Bits = NDArray[np.uint8]
Cells = NDArray[np.int8]
Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

DONT_CARE = -1


def bits_of(numbers: NDArray[np.integer[Any]], width: int) -> Bits:
    """[N] numbers below 2^32 as [N, width] bits, most significant first."""
    leading = (numbers.astype(np.uint32) << np.uint32(32 - width)).astype(">u4")
    return np.unpackbits(leading.view(np.uint8).reshape(-1, 4), axis=1, count=width)


def numbers_of(rows: Bits) -> Indices:
    """The inverse of `bits_of`."""
    numbers = np.zeros(len(rows), np.intp)
    for column in rows.T:
        numbers <<= 1
        numbers |= column
    return numbers


def all_rows(inputs: int) -> Bits:
    """Every row of a complete table, counting upward."""
    return bits_of(np.arange(1 << inputs), inputs)


def sort_keys(rows: Bits) -> NDArray[Any]:
    """One value for each row, of any width, that sorts and compares as the row does."""
    if rows.shape[1] < 63:
        return numbers_of(rows)
    return byte_keys(rows)


def byte_keys(rows: Bits) -> NDArray[Any]:
    """A string of bytes for each row, which sorts as the row does."""
    packed = np.ascontiguousarray(np.packbits(rows, axis=1))
    return packed.view(f"S{packed.shape[1]}")[:, 0]


def as_text(cells: Bits | Cells) -> list[str]:
    """A string such as `01-` for each row."""
    characters = np.frombuffer(b"01-", np.uint8)[cells]
    return [row.tobytes().decode() for row in characters]


def as_matrix(values: ArrayLike, field: str, *, column_allowed: bool = False) -> NDArray[Any]:
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"{field} must all have the same length", field) from None
    if column_allowed and array.ndim == 1:
        array = array[:, None]
    if array.ndim != 2 or array.dtype.kind not in "buif":
        raise InputError(
            f"{field} must be a two-dimensional array of numbers, "
            f"not shape {array.shape} of {array.dtype}",
            field,
        )
    return array


def as_rows(rows: ArrayLike | Sequence[str], width: int | None = None) -> Bits:
    """Check a user's rows, given as [N, width] of 0 and 1 or as strings such as `011`."""
    if isinstance(rows, list | tuple) and width and all(isinstance(row, str) for row in rows):
        return _parse_rows(rows, width)
    array = as_matrix(rows, "rows")
    if width is not None and array.shape[1] != width:
        raise InputError(f"each row needs {width} inputs, not {array.shape[1]}", "rows")
    if array.dtype.kind not in "bu" or array.max(initial=0) > 1:
        require_cells(array, (array == 0) | (array == 1), "rows", "0 or 1")
    return np.ascontiguousarray(array, np.uint8)


def require_cells(array: NDArray[Any], valid: Mask, field: str, expected: str) -> None:
    if not valid.all():
        row, column = np.unravel_index(valid.argmin(), valid.shape)
        found = array[row, column]
        raise InputError(f"{field}[{row}, {column}] is {found}; it must be {expected}", field)


def _parse_rows(rows: Sequence[str], width: int) -> Bits:
    for number, row in enumerate(rows, 1):
        if len(row) != width or row.strip("01"):
            raise InputError(
                f"row {number} is {quoted(row)}; a row is {width} digits, each 0 or 1", "rows"
            )
    digits = np.frombuffer("".join(rows).encode(), np.uint8).reshape(-1, width)
    return digits & np.uint8(1)
