"""Cubes: rows in which an input may be a don't-care, so that one cube covers many rows."""

from collections.abc import Iterator

import numpy as np

from gates.arrays import DONT_CARE, Bits, Cells, Indices, Mask, all_rows, numbers_of, sort_keys
from gates.limits import MAX_COMPLETE_INPUTS, MAX_ROWS, check_limit, check_table_size

MAX_COVERED_ROWS = 2**30  # summed over the cubes, which may overlap


def paint(cubes: Cells, marks: Mask, *, every_row: bool) -> tuple[Bits, Mask]:
    """Give each row the OR of the marks of the cubes that cover it.

    `cubes` is [C, inputs] and `marks` is [C, kinds, outputs]. The result is the rows, in order, and
    their marks: every row of the table, or only those that some cube covers.
    """
    inputs, (_, kinds, outputs) = cubes.shape[1], marks.shape
    free_counts = np.bincount((cubes == DONT_CARE).sum(axis=1))
    covered = sum(int(count) << free for free, count in enumerate(free_counts))
    words = _packed_words(marks.reshape(len(cubes), kinds * outputs))

    if every_row or (inputs <= MAX_COMPLETE_INPUTS and covered > MAX_ROWS):
        check_table_size(inputs, outputs)
        check_limit(covered, MAX_COVERED_ROWS, "rows covered by all the cubes together")
        rows, spans = all_rows(inputs), _numbered_spans(cubes)
    else:
        check_limit(min(covered, 10**18), MAX_ROWS, "rows covered by the cubes")
        rows, spans = _listed_spans(cubes)
        check_table_size(inputs, outputs, len(rows))

    painted = np.zeros((words.shape[1], len(rows)), np.uint64)
    seen = np.full(len(rows), every_row)
    for owners, places in spans:
        seen[places] = True
        for plane, word in zip(painted, words.T, strict=True):
            np.bitwise_or.at(plane, places, word[owners])
    packed = np.ascontiguousarray(painted.T[seen]).view(np.uint8)
    unpacked = np.unpackbits(packed, axis=1, count=kinds * outputs)
    return rows[seen], unpacked.view(bool).reshape(-1, kinds, outputs)


def covering(cubes: Cells, row: Bits) -> Mask:
    """Which of the cubes cover this one row."""
    return np.asarray(((cubes == row) | (cubes == DONT_CARE)).all(axis=1))


def _packed_words(marks: Mask) -> np.ndarray[tuple[int, ...], np.dtype[np.uint64]]:
    packed = np.packbits(marks, axis=1)
    padded = np.pad(packed, ((0, 0), (0, -packed.shape[1] % 8)))
    return np.ascontiguousarray(padded).view(np.uint64)


def _groups(cubes: Cells) -> Iterator[tuple[Indices, Indices]]:
    """Cubes of one size, in bounded groups: their indices [G] and their free inputs [G, free]."""
    is_free = cubes == DONT_CARE
    sizes = is_free.sum(axis=1)
    for size in np.unique(sizes).tolist():
        members = np.flatnonzero(sizes == size)
        for start in range(0, len(members), MAX_ROWS >> size):
            group = members[start : start + (MAX_ROWS >> size)]
            yield group, np.nonzero(is_free[group])[1].reshape(len(group), size)


def _numbered_spans(cubes: Cells) -> Iterator[tuple[Indices, Indices]]:
    """Pairs of a cube and the number of a row that it covers."""
    for group, free in _groups(cubes):
        numbers = numbers_of((cubes[group] == 1).view(np.uint8))[:, None]
        for column in free.T[::-1]:
            bit = 1 << (cubes.shape[1] - 1 - column)
            numbers = np.hstack([numbers, numbers | bit[:, None]])
        yield np.repeat(group, numbers.shape[1]), numbers.ravel()


def _listed_spans(cubes: Cells) -> tuple[Bits, Iterator[tuple[Indices, Indices]]]:
    """The distinct rows that the cubes cover, and pairs of a cube and a place among those rows."""
    owners, expanded = [], []
    for group, free in _groups(cubes):
        size = free.shape[1]
        rows = np.repeat((cubes[group] == 1).view(np.uint8)[:, None], 1 << size, axis=1)
        if size:
            np.put_along_axis(rows, free[:, None, :], all_rows(size)[None], axis=2)
        owners.append(np.repeat(group, 1 << size))
        expanded.append(rows.reshape(-1, cubes.shape[1]))
    every = np.concatenate(expanded)
    _, firsts, places = np.unique(sort_keys(every), return_index=True, return_inverse=True)
    return every[firsts], iter([(np.concatenate(owners), places)])
