"""From a grid to a table: which columns are inputs, which are outputs, and what the rows mean."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gates.arrays import DONT_CARE, Cells
from gates.errors import InputError
from gates.limits import MAX_COMPLETE_INPUTS, MAX_INPUTS, MAX_OUTPUTS, check_limit
from gates.tables.cubes import Cover
from gates.tables.grid import MAX_GRID_CELLS, Grid
from gates.tables.grid_columns import Column, Role, columns_named, find_columns
from gates.tables.layout import find_layout
from gates.tables.options import Columns, ReadingOptions
from gates.tables.rules import Rules, apply_rules
from gates.tables.spellings import Kind
from gates.tables.table import TruthTable, default_inputs, default_outputs

EMPTY_SEPARATOR = "The outputs follow the empty column."

_Split = tuple[list[Column], list[Column], str]  # inputs, outputs, and how we know


def table_from_grid(grid: Grid, options: ReadingOptions) -> TruthTable:
    layout = find_layout(grid, options.names)
    columns = find_columns(layout)
    inputs, outputs, how = _split(columns, options)
    check_limit(sum(column.width for column in inputs), MAX_INPUTS, "inputs")
    check_limit(sum(column.width for column in outputs), MAX_OUTPUTS, "outputs")

    marked = [column for column in outputs if options.marks and Kind.ZERO not in column.kinds]
    cubes, cells = stack_bits(inputs), stack_bits(outputs, marked)
    for column in outputs:
        if column not in marked and not column.kinds & {Kind.ZERO, Kind.ONE, Kind.BUS}:
            raise InputError(
                f"{column} is an output with no 0 or 1; if X marks an action and a blank "
                "means none, add --marks",
                "marks",
            )
    if layout.header is None:
        names = default_inputs(cubes.shape[1]), default_outputs(cells.shape[1])
    else:
        names = _bit_names(inputs), _bit_names(outputs)

    left_out = [c for c in columns if c not in inputs + outputs]
    labels = next((c for c in reversed(left_out) if c.role == Role.LABELS), None)
    rows = np.arange(len(cubes))
    if left_out and not options.marks:  # a heading among the rules is no rule
        rows = rows[np.logical_or.reduce([column.is_filled for column in inputs + outputs])]
        cubes, cells = cubes[rows], cells[rows]

    def describe(rule: int) -> str:
        place, label = inputs[0].place(rows[rule]), labels and labels.text(rows[rule])
        return f"{place} ({label[:40]})" if label else place

    unlisted = options.unlisted or ("zero" if _has_empty_separator(columns) else "dont-care")
    table = apply_rules(Rules(*names, cubes, cells, describe), options.hit_policy, unlisted)
    reading = [grid.source, *layout.notes, *_say_left_out(left_out, labels), how]
    if marked:
        reading.append("In an output with no 0, a mark is 1 and a blank is 0.")
    return replace(table, reading=(*reading, *table.reading))


def stack_bits(columns: Sequence[Column], marked: Sequence[Column] = ()) -> Cells:
    size = len(columns[0].codes) * sum(column.width for column in columns)
    check_limit(size, MAX_GRID_CELLS, "cells")
    # Stacked bit by bit and then turned, so that work on one input runs along memory.
    return np.vstack([column.bits(as_marks=column in marked).T for column in columns]).T


def _bit_names(columns: Sequence[Column]) -> tuple[str, ...]:
    return tuple(name for column in columns for name in column.bit_names)


def _split(columns: list[Column], options: ReadingOptions) -> _Split:
    values = [column for column in columns if column.role == Role.VALUES]
    check_limit(len(values), 2 * (MAX_INPUTS + MAX_OUTPUTS), "columns")
    shown = _shown_split(columns, values)
    inputs = _chosen(columns, values, options.inputs, "inputs")
    outputs = _chosen(columns, values, options.outputs, "outputs")
    if not (inputs and outputs and options.names):
        for column in values:
            column.require_name()
    if not (inputs or outputs):
        if len(values) < 2:
            raise InputError("a table needs a column of inputs and a column of outputs")
        return shown or _split_by_coverage(values)

    # Names pick among what the file shows; a count moves the boundary itself.
    by_name = shown and options.names
    inputs = inputs or [c for c in (shown[0] if shown and by_name else values) if c not in outputs]
    outputs = outputs or [c for c in (shown[1] if shown and by_name else values) if c not in inputs]
    if both := [column for column in inputs if column in outputs]:
        raise InputError(f"{both[0]} cannot be both an input and an output", "outputs")
    if not (inputs and outputs):
        side, field = ("inputs", "outputs") if outputs else ("outputs", "inputs")
        raise InputError(f"--{field} leaves no column for the {side}", field)
    return inputs, outputs, "The inputs and outputs are the columns asked for."


def _chosen(
    columns: list[Column], values: list[Column], choice: Columns | None, side: str
) -> list[Column]:
    if isinstance(choice, int):
        if choice > len(values):
            raise InputError(f"--{side} is {choice}, but there are {len(values)} columns", side)
        return values[:choice] if side == "inputs" else values[-choice:]
    return [column for name in choice or () for column in columns_named(columns, name, side)]


def _shown_split(columns: list[Column], values: list[Column]) -> _Split | None:
    """The split that a separator column or a row of In and Out marks shows, if any does."""
    for role, how in (Role.BAR, "The outputs follow the | column."), (Role.EMPTY, EMPTY_SEPARATOR):
        if len(places := _separators(columns, role)) == 1:
            [place] = places
            return values[:place], values[place:], how
    inputs, outputs = ([c for c in values if c.layout.sides[c.index] == side] for side in (0, 1))
    if inputs and outputs and len(inputs + outputs) == len(values):
        return inputs, outputs, "A row of marks says which columns are inputs and which outputs."
    return None


def _separators(columns: list[Column], role: Role) -> set[int]:
    """For each separator with values on both sides, how many columns of values precede it."""
    before = np.cumsum([column.role == Role.VALUES for column in columns]).tolist()
    return {before[column.index] for column in columns if column.role == role} - {0, before[-1]}


def _has_empty_separator(columns: list[Column]) -> bool:
    return len(_separators(columns, Role.EMPTY)) == 1 and not _separators(columns, Role.BAR)


def _split_by_coverage(columns: list[Column]) -> _Split:
    bits = stack_bits(columns)
    ends = np.cumsum([column.width for column in columns[:-1]]).tolist()
    counts = _covering_counts(bits, ends)
    if not counts:  # a row that is repeated whole still counts once
        whole_rows = np.ascontiguousarray(bits + 2).view(f"S{bits.shape[1]}")[:, 0]
        counts = _covering_counts(bits[np.unique(whole_rows, return_index=True)[1]], ends)
    if not counts:
        raise InputError(
            "cannot tell which columns are the outputs: there is no | column, and no run of first "
            "columns lists every combination once; name them, as in --outputs y,z or --outputs 2",
            "outputs",
        )
    # A second count only adds a column with no 0 or 1, which is more likely an output of marks.
    place = ends.index(counts[0]) + 1
    how = "The inputs are the first columns, which list every combination once."
    return columns[:place], columns[place:], how


def _covering_counts(bits: Cells, ends: list[int]) -> list[int]:
    """Each k among `ends` for which the first k bits cover all 2^k rows exactly once."""
    counts, sizes = [], np.ones(len(bits), np.int32)
    for count, column in enumerate(bits.T[:MAX_COMPLETE_INPUTS], 1):
        sizes <<= column == DONT_CARE
        if count in ends and sizes.sum() == 1 << count:
            cover = Cover(bits[:, :count], outputs=1, every_row=True)
            counts += [count] * bool(cover.is_covered.all())
    return counts


def _say_left_out(columns: list[Column], labels: Column | None) -> list[str]:
    sentences = [f"The rules' names or numbers are in {labels}."] if labels else []
    others = [c for c in columns if c is not labels and c.role not in (Role.BAR, Role.EMPTY)]
    if others:
        more = f" and {len(others) - 8:,} more" if len(others) > 8 else ""
        sentences.append(f"Not read: {', '.join(map(str, others[:8]))}{more}.")
    return sentences
