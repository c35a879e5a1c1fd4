"""The one form that every table takes."""

import hashlib
import json
import string
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gates.arrays import (
    DONT_CARE,
    Bits,
    Cells,
    Indices,
    Mask,
    all_rows,
    as_matrix,
    as_rows,
    as_text,
    require_cells,
    sort_keys,
)
from gates.errors import InputError, quoted
from gates.limits import MAX_COMPLETE_INPUTS, MAX_NAME_LENGTH, check_limit, check_table_size

_CELLS = {0, 1, DONT_CARE}
_FEW_CELLS = 64  # up to here, Python checks them sooner than NumPy starts
_SHARED_INPUTS = 12
_shared_rows = cache(all_rows)


@dataclass(frozen=True, eq=False, repr=False)
class TruthTable:
    """Named inputs and outputs, with a 0, a 1 or `DONT_CARE` for each listed row and output.

    Rows are distinct and count upward, the first input being the most significant bit. A row that
    is not listed is a don't-care. Build a table with `from_arrays`, which establishes all this.
    """

    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    rows: Bits  # [N, inputs]
    cells: Cells  # [N, outputs]
    reading: tuple[str, ...] = ()  # how the source was understood, a sentence each
    # What reading a file of rules found. A saved model keeps neither.
    filled: Mask | None = None  # [N]: the rows that are 0 only because no rule covers them
    idle_rules: tuple[str, ...] = ()  # the rules that never fire, by their place in the file

    def __post_init__(self) -> None:
        _check_names(self.inputs, self.rows.shape[1], "input")
        _check_names(self.outputs, self.cells.shape[1], "output")
        # A model's claim to be exact is about these very cells.
        self.rows.flags.writeable = self.cells.flags.writeable = False

    @classmethod
    def from_arrays(
        cls,
        rows: ArrayLike | None,
        cells: ArrayLike,
        *,
        inputs: Sequence[str] | None = None,
        outputs: Sequence[str] | None = None,
        reading: Sequence[str] = (),
    ) -> Self:
        """Make a table of `rows` [N, inputs], in any order, and `cells` [N, outputs] or [N].

        A cell is 0, 1, or a don't-care: `DONT_CARE` (-1) or NaN. Rows may repeat if they agree.
        With `rows=None`, the cells are those of every row, counting upward.
        """
        given = as_matrix(cells, "cells", column_allowed=True)
        if not given.size:
            raise InputError("a table needs at least one row and one output", "cells")
        count, width = given.shape
        if rows is None:
            input_count = inputs_of_complete(count, "rows")
            check_table_size(input_count, width)
            listed, values = _complete_rows(input_count), _as_cells(given)
        else:
            matrix = as_matrix(rows, "rows")
            if len(matrix) != count:
                raise InputError(f"there are {len(matrix)} rows, but cells for {count}", "cells")
            if not matrix.size:
                raise InputError("a table needs at least one input", "rows")
            check_table_size(matrix.shape[1], width, count)
            listed, values = _sorted_and_merged(as_rows(matrix), _as_cells(given))
        return cls(
            default_inputs(listed.shape[1]) if inputs is None else tuple(inputs),
            default_outputs(width) if outputs is None else tuple(outputs),
            listed,
            values,
            tuple(reading),
        )

    def __len__(self) -> int:
        return len(self.rows)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TruthTable) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def __repr__(self) -> str:
        return (
            f"<TruthTable: {len(self.inputs)} inputs, {len(self.outputs)} outputs, "
            f"{len(self):,} rows>"
        )

    def _repr_html_(self) -> str:
        from gates.tables.notebook import table_html

        return table_html(self)

    @property
    def is_complete(self) -> bool:
        return len(self) == 1 << len(self.inputs)

    @property
    def ones(self) -> list[int]:
        """The number of 1s in each output."""
        return [int(count) for count in (self.cells == 1).sum(axis=0)]

    @property
    def dont_cares(self) -> list[int]:
        """The number of don't-cares in each output. Up to 20 inputs, unlisted rows count too."""
        countable = len(self.inputs) <= MAX_COMPLETE_INPUTS
        unlisted = (1 << len(self.inputs)) - len(self) if countable else 0
        return [int(count) + unlisted for count in (self.cells == DONT_CARE).sum(axis=0)]

    @cached_property
    def digest(self) -> str:
        """A SHA-256 of the names and the specified cells, whatever format they came in."""
        specified = (self.cells != DONT_CARE).any(axis=1)
        digest = hashlib.sha256(json.dumps([self.inputs, self.outputs]).encode())
        digest.update(np.packbits(self.rows[specified]).tobytes())
        digest.update(self.cells[specified].tobytes())
        return digest.hexdigest()

    def find(self, rows: Bits) -> Indices:
        """Where each of `rows` [N, inputs] stands in this table, or -1 if it is not listed."""
        wanted = sort_keys(rows)
        places = np.searchsorted(self._keys, wanted).clip(max=len(self) - 1)
        return np.where(self._keys[places] == wanted, places, -1)

    @cached_property
    def _keys(self) -> NDArray[Any]:
        return sort_keys(self.rows)


@lru_cache(maxsize=32)
def default_inputs(count: int) -> tuple[str, ...]:
    if count <= MAX_COMPLETE_INPUTS:
        return tuple(string.ascii_lowercase[:count])
    return tuple(f"x{index}" for index in range(count))


@lru_cache(maxsize=32)
def default_outputs(count: int) -> tuple[str, ...]:
    return ("y",) if count == 1 else tuple(f"y{index}" for index in range(count))


def inputs_of_complete(count: int, what: str) -> int:
    """The number of inputs of a complete table with `count` rows."""
    if count < 2 or count & (count - 1):
        raise InputError(f"a complete table has 2, 4, 8, 16, … {what}, but this has {count:,}")
    return count.bit_length() - 1


def _check_names(names: tuple[str, ...], count: int, side: str) -> None:
    if count and names is (default_inputs if side == "input" else default_outputs)(count):
        return
    field = f"{side}s"
    if len(names) != count:
        raise InputError(f"the table has {count} {field}, but {len(names)} {side} names", field)
    if not all(isinstance(name, str) and name for name in names):
        raise InputError(f"every {side} needs a name that is text and not empty", field)
    check_limit(max(map(len, names)), MAX_NAME_LENGTH, f"characters in an {side}'s name", field)
    if len(set(names)) < count:
        [(repeated, _)] = Counter(names).most_common(1)
        raise InputError(f"two {field} are named {quoted(repeated)}", field)


def _complete_rows(inputs: int) -> Bits:
    """Tables never change their rows, so a batch of small ones shares a single array."""
    return _shared_rows(inputs) if inputs <= _SHARED_INPUTS else all_rows(inputs)


def _as_cells(matrix: NDArray[Any]) -> Cells:
    if (
        matrix.dtype.kind in "bui"
        and matrix.size <= _FEW_CELLS
        and set(matrix.ravel().tolist()) <= _CELLS
    ):
        return matrix.astype(np.int8, order="C")
    if matrix.dtype.kind == "f":
        matrix = np.where(np.isnan(matrix), DONT_CARE, matrix)
    valid = (matrix == 0) | (matrix == 1) | (matrix == DONT_CARE)
    require_cells(matrix, valid, "cells", "0, 1, or -1 or NaN for a don't-care")
    return matrix.astype(np.int8, order="C")


def _sorted_and_merged(rows: Bits, cells: Cells) -> tuple[Bits, Cells]:
    """Sort the rows and merge repeats, where a 0 or a 1 fills in a don't-care."""
    keys = sort_keys(rows)
    order = np.argsort(keys, kind="stable")
    keys, cells = keys[order], cells[order]
    starts = np.flatnonzero(np.r_[True, keys[1:] != keys[:-1]])
    if len(starts) == len(rows):
        return rows[order], cells
    merged = np.maximum.reduceat(cells, starts)
    expected = np.repeat(merged, np.diff(starts, append=len(cells)), axis=0)
    clashes = (cells == 0) & (expected == 1)
    if clashes.any():
        zero, output = np.unravel_index(clashes.argmax(), clashes.shape)
        one = np.argmax((keys == keys[zero]) & (cells[:, output] == 1))
        first, second = sorted((int(order[zero]), int(order[one])))
        [row] = as_text(rows[[first]])
        raise InputError(
            f"rows[{first}] and rows[{second}] are both {quoted(row)}, "
            f"but disagree on output {output}",
            "rows",
        )
    return rows[order[starts]], merged
