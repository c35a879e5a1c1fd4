"""Rules that may overlap or leave gaps, and the table that they make under a hit policy."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gates.arrays import DONT_CARE, Bits, Cells, Indices, Mask, as_text
from gates.errors import InputError, quoted
from gates.tables.cubes import Cover, covering, packed_words
from gates.tables.table import TruthTable

_POLICIES = {
    "first": "Where rules overlap, the first wins.",
    "collect": "Where rules overlap, an output is 1 if any of them sets it.",
}


@dataclass(frozen=True, eq=False)
class Rules:
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    cubes: Cells  # [rules, inputs]
    cells: Cells  # [rules, outputs]
    describe: Callable[[int], str]  # where a rule stands in its file


def apply_rules(rules: Rules, hit_policy: str, unlisted: str) -> TruthTable:
    cover = Cover(rules.cubes, len(rules.outputs), every_row=unlisted == "zero")
    covered = cover.is_covered
    if cover.overlaps and hit_policy != "first":
        marks = np.stack([rules.cells == 1, rules.cells == 0], axis=1)
        ones, zeros = cover.paint(marks).swapaxes(0, 1)
        if hit_policy == "unique":
            _refuse_disagreement(rules, cover.rows, ones & zeros)
        cells = (ones | zeros).view(np.int8) + ones - np.int8(1)
        idle = _redundant(cover, marks)
    else:
        cells = rules.cells.take(cover.earliest, axis=0, mode="clip")
        idle = _outranked(cover)

    reading = [_POLICIES[hit_policy]] if hit_policy in _POLICIES else []
    rows, filled = cover.rows, None
    if unlisted == "zero" and not covered.all():
        cells[~covered], filled = 0, ~covered
        reading.append("Rows that are not listed are 0.")
    elif not covered.all():
        rows, cells = rows[covered], cells[covered]
    if len(rows) < 1 << len(rules.inputs):
        reading.append("Rows that are not listed are don't-cares.")
    idle_rules = tuple(map(rules.describe, idle.tolist()))
    return TruthTable(rules.inputs, rules.outputs, rows, cells, tuple(reading), filled, idle_rules)


def _outranked(cover: Cover) -> Indices:
    """The rules that are first on no row."""
    wins = np.bincount(cover.earliest, minlength=len(cover.cubes) + 1)
    return np.flatnonzero(wins[:-1] == 0)


def _redundant(cover: Cover, marks: Mask) -> Indices:
    """The rules that, on each of their rows, only repeat what an earlier rule says."""
    idle = np.zeros(len(marks), bool)
    idle[_outranked(cover)] = True
    if idle.any():
        planes = packed_words(marks).T
        for owners, places in cover.spans():
            earliest = cover.earliest[places]
            for words in planes:
                idle[owners[words[owners] & ~words[earliest] != 0]] = False
    return np.flatnonzero(idle)


def _refuse_disagreement(rules: Rules, rows: Bits, both: Mask) -> None:
    if not both.any():
        return
    row, output = np.unravel_index(both.argmax(), both.shape)
    said = np.where(covering(rules.cubes, rows[row]), rules.cells[:, output], DONT_CARE)
    first, second = sorted(int((said == bit).argmax()) for bit in (0, 1))
    [bits] = as_text(rows[[row]])
    raise InputError(
        f"{rules.describe(first)} and {rules.describe(second)} disagree on "
        f"{quoted(rules.outputs[output])} for the input {quoted(bits)}; if rules may overlap, "
        "add --hit-policy first or --hit-policy collect",
        "hit_policy",
    )
