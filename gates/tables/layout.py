"""Finding the table in a grid: its header and its body, among titles, comments and notes."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from gates.arrays import Indices, Mask
from gates.errors import InputError
from gates.tables.buses import declared_bits
from gates.tables.grid import Grid
from gates.tables.spellings import LAST_VALUE, Kind, tidy

_SAMPLE_ROWS = 200  # the header is among these
_SIDES = dict.fromkeys(["i", "in", "input", "inputs", "condition", "conditions", "if", "when"], 0)
_SIDES |= dict.fromkeys(["o", "out", "output", "outputs", "action", "actions", "then"], 1)
# Not a comment: `#` heading the rule numbers, `#7`, or a spreadsheet's `#N/A` and `#REF!`.
_COMMENT = re.compile(r"%|//|#(?!#*$|[0-9]+$|N/A$|[A-Z/0]+[!?]$)")
_TOTALS = re.compile(r"(grand )?(totals?|sum|count)\b", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Layout:
    grid: Grid
    header: int | None  # a row of the grid
    body: Indices  # rows of the grid
    sides: list[int | None]  # from a row of In and Out marks: 0 or 1 for each column it covers
    notes: tuple[str, ...]  # what was left out, a sentence each


def holds_table(grid: Grid) -> bool:
    """Whether a grid looks like a truth table, and not like a cover sheet or a list of parts."""
    kinds = grid.kinds[grid.codes[:_SAMPLE_ROWS]]
    values, words = (kinds <= LAST_VALUE).sum(axis=1), (kinds == Kind.TEXT).sum(axis=1)
    return int(((values >= 2) & (values >= words)).sum()) >= 2


def find_layout(grid: Grid, names: Collection[str] = ()) -> Layout:
    """Find the header and the body. A row that has all of `names` is the header."""
    rows = _filled_rows(grid)
    if not len(rows):
        raise InputError("the table is empty")
    top = _Top(grid, rows[:_SAMPLE_ROWS])
    marked = {row: sides for row in top.candidates if (sides := top.sides(row))}
    header = top.row_naming(names)
    if header is None:
        header = top.best_header([row for row in top.candidates if row not in marked])
    if header is None or (marked and not top.fits(header) and not names):
        header = top.best_header(top.candidates)  # `in,out` may be the names themselves
    marked.pop(-1 if header is None else header, None)

    start = top.first_body_row() if header is None else header + 1
    body = np.setdiff1d(rows[start:], rows[list(marked)], assume_unique=True)
    if header is not None and (top.kinds[header] == Kind.TEXT).any():
        body = _without_copies(grid, body, rows[header])
    end = _body_end(grid, body, top.value_columns)
    if not end:
        raise InputError("the table has no rows of 0s and 1s")
    notes = [f"What follows {grid.place(body[end - 1])} is not read."] * (end < len(body))
    if header is None:
        notes.append(f"There is no header: the rows start at {grid.place(body[0])}.")
    sides = marked[max(marked)] if marked else [None] * grid.codes.shape[1]
    return Layout(grid, None if header is None else rows[header], body[:end], sides, tuple(notes))


def _filled_rows(grid: Grid) -> Indices:
    """The rows that are not blank, comments, or lines drawn across the table."""
    if not grid.codes.size:
        return np.zeros(0, np.intp)
    filled = (grid.kinds <= LAST_VALUE) | (grid.kinds == Kind.TEXT)
    for code in np.flatnonzero(grid.kinds == Kind.BUS).tolist():
        filled[code] = len(text := grid.texts[code].strip()) < 3 or bool(text.strip("-"))
    is_filled = filled[grid.codes]
    firsts = grid.codes[np.arange(len(grid.codes)), is_filled.argmax(axis=1)]
    opens_comment = np.zeros(len(grid.texts), bool)
    for code in np.flatnonzero(grid.kinds == Kind.TEXT).tolist():
        opens_comment[code] = bool(_COMMENT.match(grid.texts[code].strip()))
    lone_hash = np.array([text.strip() == "#" for text in grid.texts])[firsts]
    lone_hash[lone_hash] = is_filled[lone_hash].sum(axis=1) == 1
    keep = filled[firsts] & ~opens_comment[firsts] & ~lone_hash
    # A header may well begin with `# of doors` or `% full`, and a comment above it does no harm.
    first_value = (grid.kinds[grid.codes[:_SAMPLE_ROWS]] <= Kind.ONE).sum(axis=1) >= 2
    above = slice(int((first_value & keep[:_SAMPLE_ROWS]).argmax()))
    keep[above] |= opens_comment[firsts[above]] & is_filled[above].all(axis=1) & ~keep[above].any()
    return np.flatnonzero(keep)


class _Top:
    """The first rows of a grid. Letters such as X, Y and F may be values or names."""

    def __init__(self, grid: Grid, rows: Indices) -> None:
        self.codes = grid.codes[rows]
        self.kinds = grid.kinds[self.codes]
        used = np.unique(self.codes).tolist()
        self.words = {code: tidy(grid.texts[code]) for code in used}
        is_letter = np.isin(
            self.codes, [c for c, w in self.words.items() if w.isalpha() and len(w) == 1]
        )
        self.is_value, is_text = self.kinds <= LAST_VALUE, self.kinds == Kind.TEXT
        values, texts = self.is_value.sum(axis=1), is_text.sum(axis=1)
        plain_values = (self.is_value & ~is_letter).sum(axis=1)
        repeats = [
            len(set(row[mask])) < mask.sum()
            for row, mask in zip(self.codes, self.is_value, strict=True)
        ]
        is_data = (values > texts) & ((plain_values > 0) | repeats)

        self.first_data = int(is_data.argmax()) if is_data.any() else len(rows)
        self.candidates = [
            r for r in range(self.first_data) if texts[r] >= plain_values[r] + (plain_values[r] > 0)
        ]
        sample = slice(self.first_data if is_data.any() else len(rows) // 2, None)
        votes = self.is_value[sample].sum(axis=0)
        self.value_columns: Mask = (votes > 0) & (votes >= is_text[sample].sum(axis=0))
        self.spellings = set(self.codes[sample][self.is_value[sample]].tolist())

    def row(self, row: int) -> list[str]:
        return [self.words[code] for code in self.codes[row].tolist()]

    def row_naming(self, names: Collection[str]) -> int | None:
        wanted = {tidy(name).casefold() for name in names}
        for row in range(min(self.first_data + 1, len(self.codes)) if wanted else 0):
            if wanted <= {word.casefold() for word in self.row(row)}:
                return row
        return None

    def best_header(self, rows: list[int]) -> int | None:
        """The row that best names the columns of values; of equals, the nearest to them."""
        ranked = [(self.fits(row), self._new_words(row), row) for row in rows]
        return max((r for r in ranked if r[1] >= 2 - r[0]), default=(0, 0, None))[2]

    def first_body_row(self) -> int:
        """With no header, a row that holds any value is a row of the table, typos and all."""
        has_values = self.is_value.sum(axis=1) >= np.maximum(
            (self.kinds == Kind.TEXT).sum(axis=1), 1
        )
        return int(has_values.argmax()) if has_values.any() else len(self.codes)

    def fits(self, row: int) -> bool:
        """Whether a row has a name over each column of values."""
        spanned = 0
        for column, word in enumerate(self.row(row)):
            spanned = max(len(declared_bits(word)), 1) if word else spanned - 1
            if spanned <= 0 and self.value_columns[column] and column:
                return False
        return bool(
            self.kinds[row, 0] != Kind.BLANK
            or self._new_words(row) > 1
            or not self.value_columns[0]
        )

    def sides(self, row: int) -> list[int | None] | None:
        """What a row of In and Out marks says of each column. A mark runs on over blanks."""
        sides: list[int | None] = []
        for word, holds_values in zip(self.row(row), self.value_columns, strict=True):
            side = _SIDES.get(word.lower().rstrip(":"))
            if (
                word.strip("|")
                and side is None
                and holds_values
                and any(s is not None for s in sides)
            ):
                return None
            sides.append(side if word or not sides else sides[-1])
        return sides if {0, 1} <= set(sides) else None

    def _new_words(self, row: int) -> int:
        filled = self.value_columns & (self.kinds[row] != Kind.BLANK)
        return len(set(self.codes[row, filled].tolist()) - self.spellings)


def _without_copies(grid: Grid, body: Indices, header: int) -> Indices:
    """Drop the header where it comes again, as in exports joined end to end."""
    column = int((grid.kinds[grid.codes[header]] == Kind.TEXT).argmax())
    suspects = np.flatnonzero(grid.codes[body, column] == grid.codes[header, column])
    copies = (grid.codes[body[suspects]] == grid.codes[header]).all(axis=1)
    return np.delete(body, suspects[copies])


def _body_end(grid: Grid, body: Indices, value_columns: Mask) -> int:
    """How many rows are left without the totals and the prose at the bottom."""
    end = len(body)
    while end > max(len(body) - _SAMPLE_ROWS, 0):
        kinds = grid.kinds[grid.codes[body[end - 1]]]
        words = np.flatnonzero(kinds == Kind.TEXT)
        if not len(words):
            break
        first, values = tidy(grid.row(body[end - 1])[words[0]]), kinds <= LAST_VALUE
        # Where the first column names rules, a row that begins with a word may be one of them.
        out_of_place = value_columns[words[0]] and len(first) > 2
        is_prose = not values.any() and (out_of_place or (len(words) == 1 and " " in first))
        is_total = (
            _TOTALS.match(first)
            and not values[: words[0]].any()
            and (out_of_place or (len(words) > 1 and value_columns[words[1]]))
        )
        if not (is_prose or is_total):
            break
        end -= 1
    return end
