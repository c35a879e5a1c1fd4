"""Finds terms that predict an output. Gradients miss an XOR: none of its inputs does so alone.

All sums here are of ±1, so they are exact, in whatever order BLAS takes them.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from gates.arrays import Bits, Floats, numbers_of
from gates.driver import Run
from gates.limits import MAX_COMPLETE_INPUTS
from gates.solver.generalize.terms import Term

_MOST_OF_A_KIND = 32

Found = Iterator[tuple[float, Term]]  # with its strength, in standard deviations beyond luck


def screen(rows: Bits, labels: Bits, favourites: Sequence[int], run: Run) -> list[Term]:
    """The terms that correlate with `labels`, which are half 0 and half 1, the strongest first.

    It tries every input, pair and triple, and every subset of the first 20 `favourites`.
    """
    signs, target = 1 - 2 * rows.astype(np.float32), 1 - 2 * labels.astype(np.float32)
    subset = np.sort(favourites[:MAX_COMPLETE_INPUTS])
    found = [
        *_singles(signs, target),
        *_pairs(signs, target),
        *_triples(signs, target, run),
        # Any function of the favourites correlates with many of their subsets, so take few.
        *islice(_subsets(rows[:, subset], target, subset.tolist()), 2),
    ]
    return list(dict.fromkeys(term for _, term in sorted(found, reverse=True)))


def _strongest(sums: Floats, rows: int, tries: int) -> Iterator[tuple[float, int]]:
    """Entries of `sums` beyond the best of so many `tries` of noise, with their flat places."""
    luck = math.sqrt(2 * math.log(max(tries, 2))) + 0.3
    sizes = np.abs(sums.ravel())
    places = np.flatnonzero(sizes > luck * math.sqrt(rows))
    for place in places[np.argsort(-sizes[places], kind="stable")[:_MOST_OF_A_KIND]].tolist():
        yield float(sizes[place]) / math.sqrt(rows) - luck, place


def _singles(signs: Floats, target: Floats) -> Found:
    for strength, column in _strongest(target @ signs, *signs.shape):
        yield strength, (column,)


def _pairs(signs: Floats, target: Floats) -> Found:
    rows, inputs = signs.shape
    sums = np.triu((signs.T * target) @ signs, 1)
    for strength, place in _strongest(sums, rows, math.comb(inputs, 2)):
        yield strength, divmod(place, inputs)


def _triples(signs: Floats, target: Floats, run: Run) -> Found:
    rows, inputs = signs.shape
    every = signs.T @ signs
    for first in range(inputs - 2):
        run.report()
        if run.out_of_time:
            return
        # Weighting rows by ±1 is twice the sum over the + rows, less the sum over all.
        rest = slice(first + 1, None)
        agreeing = signs[signs[:, first] == target, rest]
        sums = 2 * (agreeing.T @ agreeing) - every[rest, rest]
        for strength, place in _strongest(np.triu(sums, 1), rows, math.comb(inputs, 3)):
            second, third = divmod(place, len(sums))
            yield strength, (first, first + 1 + second, first + 1 + third)


def _subsets(rows: Bits, target: Floats, columns: list[int]) -> Found:
    """The Walsh-Hadamard transform gives every subset's sum at once."""
    sums = np.bincount(numbers_of(rows), target, 1 << len(columns)).astype(np.float32)
    for _ in columns:
        low, high = sums.reshape(2, -1)
        sums = np.column_stack([low + high, low - high]).ravel()
    for strength, mask in _strongest(sums, len(rows), len(sums)):
        yield strength, tuple(c for bit, c in enumerate(columns[::-1]) if mask >> bit & 1)[::-1]
