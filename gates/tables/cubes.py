"""Cubes: rows in which an input may be a don't-care, so that one cube covers many rows."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gates.arrays import DONT_CARE, Bits, Cells, Indices, Mask, all_rows, numbers_of, sort_keys
from gates.errors import LimitError
from gates.limits import MAX_COMPLETE_INPUTS, MAX_ROWS, check_limit, check_table_size

# A few cubes can stand for a great many rows, so a short file is no bound on the work.
MAX_COVERED_ROWS = 2**29  # summed over the cubes, which may overlap
MAX_EXPANDED_BITS = 2**27  # rows × inputs

_Span = tuple[Indices, Indices]  # pairs of a cube and the place of a row that it covers


class Cover:
    """The rows that `cubes` [C, inputs] cover, in order.

    With `every_row`, or where that is the cheaper way, `rows` are all those of a complete table.
    """

    def __init__(self, cubes: Cells, outputs: int, *, every_row: bool) -> None:
        self.cubes, inputs = cubes, cubes.shape[1]
        self._sizes = (cubes == DONT_CARE).sum(axis=1, dtype=np.int16)
        counts = np.bincount(self._sizes).tolist()
        self._total = total = sum(count << size for size, count in enumerate(counts))
        self._listed: _Span | None = None
        if every_row or (inputs <= MAX_COMPLETE_INPUTS and total >= 1 << inputs):
            check_table_size(inputs, outputs)
            passes = -(-outputs // 32)  # `paint` takes a pass for each word of marks
            check_limit(total, MAX_COVERED_ROWS // passes, "rows covered by all the cubes together")
            self.rows = all_rows(inputs)
        else:
            # Repeats of a listed row cost no more than the file did.
            most = max(min(MAX_ROWS, MAX_EXPANDED_BITS // inputs), len(cubes))
            if total > most:
                raise LimitError(f"too many rows: the cubes cover more than the limit of {most:,}")
            self.rows, self._listed = self._expand()
            check_table_size(inputs, outputs, len(self.rows))

    @cached_property
    def earliest(self) -> Indices:
        """The first cube that covers each row, or C where none does."""
        earliest = np.full(len(self.rows), len(self.cubes))
        for owners, places in self.spans():
            np.minimum.at(earliest, places, owners)
        return earliest

    @property
    def is_covered(self) -> Mask:
        return self.earliest < len(self.cubes)

    @property
    def overlaps(self) -> bool:
        return self._total > int(self.is_covered.sum())

    def paint(self, marks: Mask) -> Mask:
        """Give each row the OR of the `marks` [C, kinds, outputs] of the cubes that cover it."""
        _, kinds, outputs = marks.shape
        words = packed_words(marks)
        painted = np.zeros((words.shape[1], len(self.rows)), np.uint64)
        for owners, places in self.spans():
            for plane, word in zip(painted, words.T, strict=True):
                np.bitwise_or.at(plane, places, word[owners])
        packed = np.ascontiguousarray(painted.T).view(np.uint8)
        unpacked = np.unpackbits(packed, axis=1, count=kinds * outputs)
        return unpacked.view(bool).reshape(-1, kinds, outputs)

    def spans(self) -> Iterator[_Span]:
        """Every pair of a cube and a row that it covers, a bounded number at a time."""
        if self._listed:
            yield self._listed
            return
        lowest = numbers_of((self.cubes == 1).view(np.uint8))
        for group, free in self._groups():
            numbers = lowest[group, None]
            for column in free.T[::-1]:
                bit = 1 << (self.cubes.shape[1] - 1 - column)
                numbers = np.hstack([numbers, numbers | bit[:, None]])
            yield np.repeat(group, numbers.shape[1]), numbers.ravel()

    def _groups(self) -> Iterator[tuple[Indices, Indices]]:
        """Cubes of one size, in bounded groups: their indices [G] and free inputs [G, size]."""
        for size in np.flatnonzero(np.bincount(self._sizes)).tolist():
            members = np.flatnonzero(self._sizes == size)
            for start in range(0, len(members), MAX_ROWS >> size):
                group = members[start : start + (MAX_ROWS >> size)]
                free = np.nonzero(self.cubes[group] == DONT_CARE)[1] if size else group[:0]
                yield group, free.reshape(len(group), size)

    def _expand(self) -> tuple[Bits, _Span]:
        owners, expanded = [], []
        for group, free in self._groups():
            size = free.shape[1]
            rows = np.repeat((self.cubes[group] == 1).view(np.uint8)[:, None], 1 << size, axis=1)
            if size:
                np.put_along_axis(rows, free[:, None, :], all_rows(size)[None], axis=2)
            owners.append(np.repeat(group, 1 << size))
            expanded.append(rows.reshape(-1, self.cubes.shape[1]))
        every = np.concatenate(expanded)
        _, firsts, places = np.unique(sort_keys(every), return_index=True, return_inverse=True)
        return every[firsts], (np.concatenate(owners), places)


def covering(cubes: Cells, row: Bits) -> Mask:
    """Which of the cubes cover this one row."""
    return np.asarray(((cubes == row) | (cubes == DONT_CARE)).all(axis=1))


def packed_words(marks: Mask) -> NDArray[np.uint64]:
    """[C, kinds, outputs] as [C, words]."""
    count, kinds, outputs = marks.shape
    packed = np.packbits(marks.reshape(count, kinds * outputs), axis=1)
    padded = np.pad(packed, ((0, 0), (0, -packed.shape[1] % 8)))
    return np.ascontiguousarray(padded).view(np.uint64)
