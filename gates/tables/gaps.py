"""The cases that no rule of a table covers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gates.arrays import Mask, numbers_of
from gates.errors import InputError
from gates.limits import MAX_COMPLETE_INPUTS
from gates.tables.table import TruthTable

LISTED_CASES = 32


@dataclass(frozen=True)
class Gaps:
    rows: int  # how many rows no rule covers
    cases: tuple[str, ...]  # the first of them, as cubes such as `1-0`
    all_listed: bool  # whether `cases` take in every one of those rows


def find_gaps(table: TruthTable) -> Gaps:
    inputs = len(table.inputs)
    if inputs > MAX_COMPLETE_INPUTS:
        return Gaps((1 << inputs) - len(table), (_first_absent(table),), all_listed=False)
    if table.is_complete and table.filled is None:
        return Gaps(0, (), all_listed=True)
    is_gap = table.filled
    if is_gap is None:
        is_gap = np.ones(1 << inputs, bool)
        is_gap[numbers_of(table.rows)] = False
    by_input = is_gap.reshape((2,) * inputs)
    unlisted, cases = by_input.copy(), list[str]()
    while unlisted.any() and len(cases) < LISTED_CASES:
        cube = _widen(by_input, f"{unlisted.argmax():0{inputs}b}")
        unlisted[_index(cube)] = False
        cases.append(cube)
    return Gaps(int(is_gap.sum()), tuple(cases), all_listed=not unlisted.any())


def describe_case(inputs: Sequence[str], cube: str) -> str:
    """`a=1 c=0` for `1-0`."""
    return " ".join(f"{name}={bit}" for name, bit in zip(inputs, cube, strict=True) if bit != "-")


def require_complete(table: TruthTable) -> None:
    if (gaps := find_gaps(table)).rows:
        case = describe_case(table.inputs, gaps.cases[0])
        count = "1 case" if gaps.rows == 1 else f"{gaps.rows:,} cases"
        if len(table.inputs) > MAX_COMPLETE_INPUTS:
            count, case = "most cases", case[:200] + "…" * (len(case) > 200)
        raise InputError(
            f"the table is not complete: no rule covers {count}, such as {case}",
            "require_complete",
        )


def _widen(is_gap: Mask, cube: str) -> str:
    """Free each input in turn, as long as the cube holds nothing but gaps."""
    for place in reversed(range(len(cube))):
        wider = f"{cube[:place]}-{cube[place + 1 :]}"
        if is_gap[_index(wider)].all():
            cube = wider
    return cube


def _index(cube: str) -> tuple[int | slice, ...]:
    return tuple(slice(None) if bit == "-" else int(bit) for bit in cube)


def _first_absent(table: TruthTable) -> str:
    """Of the first N + 1 rows, a table of N must lack one."""
    low = len(table).bit_length()
    small = table.rows[~table.rows[:, :-low].any(axis=1), -low:]
    number = np.setdiff1d(np.arange(len(table) + 1), numbers_of(small))[0]
    return f"{number:0{len(table.inputs)}b}"
