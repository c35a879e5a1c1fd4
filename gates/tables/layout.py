"""Finding the table in a grid: its header and its body, among titles, comments and notes."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gates.arrays import Indices, Mask
from gates.errors import InputError
from gates.tables.buses import declared_width
from gates.tables.grid import Grid
from gates.tables.spellings import LAST_VALUE, Kind, tidy

_SAMPLE_ROWS = 200  # the header is among these
_SIDES = dict.fromkeys(["i", "in", "input", "inputs", "condition", "conditions", "if", "when"], 0)
_SIDES |= dict.fromkeys(["o", "out", "output", "outputs", "action", "actions", "then"], 1)
# Not a comment: `#` heading the rule numbers, rule `#7`, or a spreadsheet's `#N/A` and `#REF!`.
_COMMENT = re.compile(r"%|//|#(?!#*$|[0-9]|N/A$|[A-Z/0]+[!?]$)")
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
    values, texts = _tally(grid.kinds[grid.codes[:_SAMPLE_ROWS]])
    return int(((values >= 2) & (values >= texts)).sum()) >= 2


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
    if header is None or not (names or top.fits(header)):
        header = top.best_header(top.candidates)  # `in,out` may be the names themselves
    marked.pop(-1 if header is None else header, None)

    start = top.first_body_row() if header is None else header + 1
    body = np.setdiff1d(rows[start:], rows[list(marked)], assume_unique=True)
    if header is not None and (top.kinds[header] == Kind.TEXT).any():
        body = _without_copies(grid, body, rows[header])
    if len(body) > 1 and (grid.kinds[grid.codes[body[0]]] == Kind.ANY).all():
        body = body[1:]  # dashes under the header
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
    words = [text.strip() for text in grid.texts]
    is_ruling = np.array([len(word) > 2 and not word.strip("-") for word in words])
    is_content = ((grid.kinds <= LAST_VALUE) | (grid.kinds == Kind.TEXT)) & ~is_ruling
    is_filled = is_content[grid.codes]
    firsts = grid.codes[np.arange(len(grid.codes)), is_filled.argmax(axis=1)]

    comments = np.array([bool(_COMMENT.match(word)) for word in words])[firsts]
    hashes = np.array([word == "#" for word in words])[firsts]
    comments[hashes] = is_filled[hashes].sum(axis=1) == 1
    percents = np.array([word.startswith("%") for word in words])[firsts]
    comments[percents] = _tally(grid.kinds[grid.codes[percents]])[0] < 2  # else a rule: `% off`
    # A header may begin with `# of doors` or `% full`, so above the values a full row is kept.
    values, texts = _tally(grid.kinds[grid.codes[:_SAMPLE_ROWS]])
    above = slice(int(((values > texts) & ~comments[:_SAMPLE_ROWS]).argmax()))
    like_header = (texts >= values) & (values + texts >= (values + texts)[above.stop])
    comments[above] &= ~like_header[above]
    return np.flatnonzero(is_content[firsts] & ~comments)


def _tally(kinds: NDArray[np.uint8]) -> tuple[Indices, Indices]:
    """How many cells of each row are values, and how many are other text."""
    return (kinds <= LAST_VALUE).sum(axis=1), (kinds == Kind.TEXT).sum(axis=1)


class _Top:
    """The first rows of a grid, where words such as Y, No and x1 may be values or names."""

    def __init__(self, grid: Grid, rows: Indices) -> None:
        self.codes = grid.codes[rows]
        self.kinds = grid.kinds[self.codes]
        self.words = {code: tidy(grid.texts[code]) for code in np.unique(self.codes).tolist()}
        is_value = self.kinds <= LAST_VALUE
        is_word = np.isin(
            self.codes, [code for code, word in self.words.items() if word.isidentifier()]
        )
        values, texts = _tally(self.kinds)

        # No header has mostly values, with a number, a dash or a repeat among them.
        signs = (is_value & ~is_word).sum(axis=1)
        distinct = [len(set(row[mask])) for row, mask in zip(self.codes, is_value, strict=True)]
        is_data = (values > texts) & ((signs > 0) | (values > distinct))
        self.first_data = int(is_data.argmax()) if is_data.any() else len(rows)
        self.candidates = [r for r in range(self.first_data) if not signs[r] or texts[r] > signs[r]]

        sample = slice(self.first_data if is_data.any() else len(rows) // 2, None)
        votes, against = _tally(self.kinds[sample].T)
        self.value_columns: Mask = (votes > 0) & (votes >= against)
        self.spellings = set(self.codes[sample][is_value[sample]].tolist())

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
        ranked = []
        for row in rows:
            fits, names = self.fits(row), self._new_words(row)
            if names >= 2 or (names and fits and Kind.TEXT in self.kinds[row]):
                ranked.append((fits, names, row))
        return max(ranked)[2] if ranked else None

    def first_body_row(self) -> int:
        """With no header, a row that is half values is a row of the table, typos and all."""
        values, texts = _tally(self.kinds)
        return int(np.r_[values >= texts, True].argmax())

    def fits(self, row: int) -> bool:
        """Whether a row has a name over each column of values, bar a data frame's index."""
        spanned = 2 if self._new_words(row) > 1 else 0
        for word, holds_values in zip(self.row(row), self.value_columns, strict=True):
            spanned = max(declared_width(word), 1) if word else spanned - 1
            if holds_values and spanned <= 0:
                return False
        return True

    def sides(self, row: int) -> list[int | None] | None:
        """What a row of In and Out marks says of each column. A mark runs on over blanks."""
        sides: list[int | None] = []
        for word in self.row(row):
            sides.append(_SIDES.get(word.lower().rstrip(":")) if word or not sides else sides[-1])
        marked = [side is not None for side in sides]
        unmarked = self.value_columns & ~np.array(marked) & np.logical_or.accumulate(marked)
        return sides if {0, 1} <= set(sides) and not unmarked.any() else None

    def _new_words(self, row: int) -> int:
        """How many different cells a row has over the values that are not spelled as they are."""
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
    for place in reversed(range(len(body))[1:][-_SAMPLE_ROWS:]):
        kinds = grid.kinds[grid.codes[body[place]]]
        words, is_value = np.flatnonzero(kinds == Kind.TEXT), kinds <= LAST_VALUE
        if not len(words) or is_value[: words[0]].any():
            break
        first = tidy(grid.texts[grid.codes[body[place], words[0]]])
        # Words over the values may also be a row that is mistyped, which must not be lost.
        misplaced = value_columns[words].any()
        apart = grid.lines[body[place]] > grid.lines[body[place - 1]] + 1
        if misplaced and _TOTALS.match(first):
            end = place
        elif is_value.any():
            break
        elif (len(words) == 1 and " " in first) or (apart and value_columns[words[0]]):
            end = place
    return end
