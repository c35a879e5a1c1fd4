"""Whether one threshold unit can compute an output: its weights, or the rows that rule it out.

Linear programs in floating point only suggest an answer. Each is checked in whole numbers.
"""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linprog

from gates.arrays import DONT_CARE, Bits, Cells, Floats, Indices

_FIRST_ROWS = 64  # of the program, besides a few for each input

Clock = Callable[[], float]  # the seconds that are left


@dataclass(frozen=True)
class Threshold:
    """The output is 1 exactly where `row @ weights >= threshold`."""

    weights: tuple[int, ...]
    threshold: int


@dataclass(frozen=True)
class Conflict:
    """Rows that no threshold unit can all get right.

    Take each row `counts` times. Then there are as many rows that give 1 as rows that give 0, and
    each input is on equally often in the two groups. So any weights give both groups the same
    total, which cannot be above the threshold on every row of one and below it on the other.
    """

    places: tuple[int, ...]  # in the rows that were given
    counts: tuple[int, ...]


def separate(
    rows: Bits, cells: Cells, seconds: float = math.inf, poll: Callable[[], object] = lambda: None
) -> Threshold | Conflict | None:
    """Decide one output, from rows [N, inputs] and its cells [N], which may be don't-cares.

    The weights are small: those of least total size, wherever these are whole numbers. A conflict
    has at most `inputs + 2` rows. None means undecided: `seconds` ran out, or the weights are
    beyond what floating point can find. It is never a guess. `poll` may raise to stop it.
    """
    deadline = time.monotonic() + seconds

    def time_left() -> float:
        poll()
        return max(deadline - time.monotonic(), 0)

    cells = np.ascontiguousarray(cells)
    if not ((cells == 0).any() and (cells == 1).any()):
        return Threshold((0,) * rows.shape[1], int(not (cells == 1).any()))
    if len(rows) == 1 << rows.shape[1] and (answer := _by_neighbours(rows, cells)):
        return answer
    return _by_programs(rows, cells, time_left)


def _by_neighbours(rows: Bits, cells: Cells) -> Threshold | Conflict | None:
    """Settle most complete tables at a glance, from pairs of rows that differ in one input.

    An input that raises the output in one place and lowers it in another can have no weight.
    """
    directions = np.zeros(rows.shape[1], np.int64)
    for index in range(rows.shape[1]):
        stride = len(rows) >> (index + 1)
        off, on = cells.reshape(-1, 2, stride).swapaxes(0, 1)
        changes = (off ^ on) == 1  # a don't-care never makes 1
        rises, falls = changes & (on == 1), changes & (on == 0)
        directions[index] = int(rises.any()) - int(falls.any())
        if not directions[index] and changes.any():
            pairs = int(rises.argmax()), int(falls.argmax())
            lows = [pair + pair // stride * stride for pair in pairs]
            places = np.sort([low + step for low in lows for step in (0, stride)])
            return _as_conflict(rows, cells, places, [1] * 4)
    return _as_threshold(rows, cells, directions)


def _by_programs(rows: Bits, cells: Cells, time_left: Clock) -> Threshold | Conflict | None:
    """Solve for a few rows, add those that the solution gets most wrong, and solve again."""
    specified = np.flatnonzero(cells != DONT_CARE)
    inputs = rows.shape[1]
    first = min(len(specified), _FIRST_ROWS + 3 * inputs)
    chosen = np.sort(np.random.default_rng(0).choice(specified, first, replace=False))
    while time_left():
        signed = _signed(rows[chosen], cells[chosen])
        # Each weight is a difference of two parts that are not negative, so that its size is a sum.
        program = linprog(
            np.r_[np.ones(2 * inputs), 0],
            A_ub=-np.hstack([signed[:, :-1], -signed[:, :-1], signed[:, -1:]]),
            b_ub=-np.ones(len(chosen)) / 2,
            bounds=[(0, None)] * (2 * inputs) + [(None, None)],
            options=_options(time_left),
        )
        if program.x is None:
            return _find_conflict(rows, cells, chosen, time_left)
        weights, bias = program.x[:inputs] - program.x[inputs:-1], program.x[-1]
        margins = ((_sums(rows, weights) + bias) * (2 * cells - 1))[specified]
        short = np.flatnonzero(margins < 0.5 - 1e-4)
        worst = specified[short[np.argsort(margins[short])[: 8 + 2 * inputs]]]
        grown = np.union1d(chosen, worst)
        if len(grown) == len(chosen):
            return _rounded(rows, cells, weights)
        chosen = grown
    return None


def _rounded(rows: Bits, cells: Cells, weights: Floats) -> Threshold | None:
    """The first multiple of `weights` that survives rounding: one above `len(weights)` must."""
    for scale in (1, 2, 3, *(4 << doubling for doubling in range(len(weights).bit_length()))):
        whole = np.rint(weights * scale)
        if np.abs(whole).sum() < 2**62 and (unit := _as_threshold(rows, cells, whole.astype(int))):
            return unit
    return None


def _find_conflict(rows: Bits, cells: Cells, chosen: Indices, time_left: Clock) -> Conflict | None:
    """Farkas' lemma: where no weights exist, some mixture of the signed rows is zero."""
    signed = _signed(rows[chosen], cells[chosen])
    program = linprog(
        np.zeros(len(chosen)),
        A_eq=np.vstack([signed.T, np.ones(len(chosen))]),
        b_eq=np.r_[np.zeros(signed.shape[1]), 1],
        options=_options(time_left),
    )
    if program.x is None:
        return None
    # The solution is a vertex, so its rows cancel in one way only.
    used = np.flatnonzero(program.x > 1e-12)
    counts = _null_vector(signed[used].T, time_left)
    return _as_conflict(rows, cells, chosen[used], counts) if counts else None


def _null_vector(matrix: NDArray[np.int64], time_left: Clock) -> list[int] | None:
    """Whole numbers that combine the columns to zero, by Bareiss's fraction-free elimination."""
    work, pivot, rank = matrix.astype(object), 1, matrix.shape[1] - 1
    for k in range(rank):
        candidates = k + np.flatnonzero(work[k:, k])
        if not len(candidates) or not time_left():
            return None
        work[[k, candidates[0]]] = work[[candidates[0], k]]
        below = work[k + 1 :, k:]
        below[:] = (below * work[k, k] - np.outer(below[:, 0], work[k, k:])) // pivot
        pivot = work[k, k]
    vector = [abs(pivot)]
    for k in reversed(range(rank)):
        vector.insert(0, -(work[k, k + 1 :] @ np.array(vector, object)) // work[k, k])
    common = math.gcd(*vector)
    return [number // common for number in vector]


def _as_threshold(rows: Bits, cells: Cells, weights: NDArray[np.int64]) -> Threshold | None:
    sums = _sums(rows, weights)
    threshold = int(sums[cells == 1].min())
    holds = sums[cells == 0].max() < threshold
    return Threshold(tuple(weights.tolist()), threshold) if holds else None


def _as_conflict(rows: Bits, cells: Cells, places: Indices, counts: list[int]) -> Conflict | None:
    totals = np.array(counts, object) @ _signed(rows[places], cells[places]).astype(object)
    holds = min(counts) > 0 and not totals.any()
    return Conflict(tuple(places.tolist()), tuple(counts)) if holds else None


def _signed(rows: Bits, cells: Cells) -> NDArray[np.int64]:
    """Each row with a 1 for the bias, negated where the output is 0."""
    extended = np.ones((len(rows), rows.shape[1] + 1), np.int64)
    extended[:, :-1] = rows
    return np.where(cells[:, None] == 1, extended, -extended)


def _sums(rows: Bits, weights: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(np.einsum("ri,i->r", rows, weights))  # `@` would first copy all the rows


def _options(time_left: Clock) -> Any:
    return {"presolve": False, "time_limit": time_left()}
