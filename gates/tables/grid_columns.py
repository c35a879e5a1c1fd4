"""The columns of a grid's body: what each is for, and its cells as bits."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property

import numpy as np

from gates.arrays import DONT_CARE, Cells, Indices, Mask
from gates.errors import InputError, quoted
from gates.limits import MAX_INPUTS, check_limit
from gates.tables.buses import bit_names, check_declared, declared_bits
from gates.tables.grid import MAX_GRID_CELLS, MISSING, Codes
from gates.tables.layout import Layout
from gates.tables.spellings import LAST_VALUE, Kind, listed, tidy

LITERAL = "'"  # as in a spreadsheet: the rest of the heading is a name, whatever it looks like

_RULE_HEADING = re.compile(r"#|(rules?|rows?|case)( (name|id|no\.?|number|#))?|name|id|no\.?|index")
_NOTE_HEADING = re.compile(r"(note|comment|description|remark|annotation|reason|explanation)s?")
_CELLS = "0/1, T/F, Y/N, H/L, or x, - or * for a don't-care"


class Role(Enum):
    VALUES = auto()
    LABELS = auto()  # the rules' names or numbers
    NOTES = auto()
    BAR = auto()
    EMPTY = auto()


@dataclass(eq=False)
class Column:
    layout: Layout
    index: int
    codes: Codes = field(repr=False)  # [body rows]
    name: str = ""
    declared: Sequence[str] = ()  # the bits that a heading such as `B[3..0]` gives this column
    role: Role = Role.VALUES

    def __str__(self) -> str:
        return f"column {quoted(self.name) if self.name else self.index + 1}"

    @cached_property
    def used(self) -> Indices:
        """The codes that occur."""
        return np.flatnonzero(np.bincount(self.codes))

    @cached_property
    def kinds(self) -> set[int]:
        return set(self.layout.grid.kinds[self.used].tolist())

    @cached_property
    def width(self) -> int:
        """How many bits: as declared, or else as most of the cells have."""
        if self.declared or Kind.BUS not in self.kinds:
            return len(self.declared) or 1
        codes, counts = np.unique(self.codes, return_counts=True)
        kinds = self.layout.grid.kinds[codes]
        votes: dict[int, int] = {}
        for code, kind, count in zip(codes.tolist(), kinds.tolist(), counts.tolist(), strict=True):
            if kind in (Kind.ZERO, Kind.ONE, Kind.BUS):
                width = len(self._word(code)) if kind == Kind.BUS else 1
                votes[width] = votes.get(width, 0) + count
        width = max(votes, key=lambda width: (votes[width], width))
        check_limit(width, MAX_INPUTS, f"bits in {self}")
        return width

    @property
    def bit_names(self) -> list[str]:
        self.require_name()
        if self.declared:
            return list(self.declared)
        return bit_names(self.name, self.width) if self.width > 1 else [self.name]

    @property
    def is_filled(self) -> Mask:
        return np.asarray(self.layout.grid.kinds[self.codes] != Kind.BLANK)

    def require_name(self) -> None:
        if not self.name and self.layout.header is not None:
            place = self.place(int(self.is_filled.argmax()))
            raise InputError(f"{place} has a cell in {self}, which has no name in the header")

    def text(self, row: int) -> str:
        return self._word(int(self.codes[row]))

    def place(self, row: int) -> str:
        return self.layout.grid.place(self.layout.body[row])

    def bits(self, *, as_marks: bool = False) -> Cells:
        """[body rows, width] of 0, 1 and `DONT_CARE`."""
        if self.used[0] == MISSING and not as_marks:
            place = self.place(int(self.codes.argmin()))
            raise InputError(f"{place} is too short: it ends before {self}")
        check_limit(len(self.codes) * self.width, MAX_GRID_CELLS, "cells")
        spelled = [self._spell(code, as_marks) for code in self.used.tolist()]
        if bad := [code for code, bits in zip(self.used, spelled, strict=True) if not bits]:
            raise self._bad_cell(int(np.isin(self.codes, bad).argmax()))
        characters = np.frombuffer("".join(spelled).encode(), np.int8).reshape(-1, self.width)
        by_use = np.where(characters >> 1 == ord("0") >> 1, characters & 1, np.int8(DONT_CARE))
        places = np.zeros(self.used[-1] + 1, self.codes.dtype)
        places[self.used] = np.arange(len(self.used))
        return by_use.take(places.take(self.codes), axis=0)

    def _word(self, code: int) -> str:
        return tidy(self.layout.grid.texts[code])

    def _spell(self, code: int, as_marks: bool) -> str:
        """One character for each bit, or none if the cell does not belong in this column."""
        kind = self.layout.grid.kinds[code]
        if kind in (Kind.ANY, Kind.MARK, Kind.BLANK):
            return (str(int(kind == Kind.MARK)) if as_marks else "-") * self.width
        bits = self._word(code) if kind == Kind.BUS else str(kind) * int(kind <= Kind.ONE)
        return bits if len(bits) == self.width else ""

    def _bad_cell(self, row: int) -> InputError:
        text, kind = self.text(row), self.layout.grid.kinds[self.codes[row]]
        if kind <= LAST_VALUE and self.width > 1:
            advice = (
                f"the column has {self.width} bits; if leading zeros were lost, store it as text"
            )
        elif self.kinds & {Kind.ZERO, Kind.ONE, Kind.BUS}:
            advice = f"a cell is {_CELLS}"
        else:
            advice = f"a cell is {_CELLS}, and --inputs with --outputs leaves other columns out"
        return InputError(f"{self.place(row)}, {self}: cannot read {quoted(text)}; {advice}")


def find_columns(layout: Layout) -> list[Column]:
    grid = layout.grid
    by_column = np.ascontiguousarray(grid.codes[layout.body].T)
    columns = [Column(layout, index, codes) for index, codes in enumerate(by_column)]
    if layout.header is not None:
        _give_names(columns, grid.row(layout.header))
    before: set[Role] = set()
    for column in columns:
        column.role = _role(column, before)
        before.add(column.role)
    return columns


def columns_named(columns: Sequence[Column], name: str, field: str) -> list[Column]:
    """The column with this name, or those of the bus with it. Case counts only to break a tie."""
    for fold in (str, lambda text: tidy(text).casefold()):
        if found := [column for column in columns if fold(column.name) == fold(name)]:
            if len(found) > 1 and not all(column.declared for column in found):
                raise InputError(f"two columns are named {quoted(name)}", field)
            return found
        if found := [c for c in columns if [fold(bit) for bit in c.declared] == [fold(name)]]:
            return found
    known = listed(list(dict.fromkeys(column.name for column in columns if column.name)))
    hint = f"the header has {known}" if known else "the table has no header"
    raise InputError(f"no column is named {quoted(name)}; {hint}", field)


def _give_names(columns: list[Column], headings: list[str]) -> None:
    check_declared(tidy(heading) for heading in headings if not heading.startswith(LITERAL))
    for column, heading in zip(columns, headings, strict=True):
        if heading.startswith(LITERAL):
            column.name = heading[1:]
        elif bits := declared_bits(name := tidy(heading)):
            # Logisim's CSV spreads a bus over the unnamed columns that follow its heading.
            span = columns[column.index : column.index + len(bits)]
            unnamed = not "".join(headings[column.index + 1 : column.index + len(bits)]).strip()
            spread = len(span) == len(bits) and unnamed and Kind.BUS not in column.kinds
            for member, own in zip(
                span, [[bit] for bit in bits] if spread else [bits], strict=False
            ):
                member.name, member.declared = name.rpartition("[")[0], own
        elif name:
            column.name = "" if name in ("|", "||") else name
            column.role = Role.VALUES if column.name else Role.BAR


def _role(column: Column, before: set[Role]) -> Role:
    kinds, heading = column.kinds - {Kind.BLANK}, column.name.lower()
    if kinds <= {Kind.BAR} and not column.name:
        return Role.BAR if kinds or column.role == Role.BAR else Role.EMPTY
    if _NOTE_HEADING.fullmatch(heading) and (Kind.TEXT in kinds or not kinds):
        return Role.NOTES
    # After the rules' names, other words are more likely a condition that is not Boolean.
    may_label = Role.LABELS not in before or _RULE_HEADING.fullmatch(heading)
    if Role.VALUES not in before and may_label and _holds_labels(column):
        return Role.LABELS
    beside = not column.name and column.layout.header is not None and kinds == {Kind.TEXT}
    return Role.NOTES if beside else Role.VALUES


def _holds_labels(column: Column) -> bool:
    """Whether a leading column names or numbers the rules. A typo must never make it seem to."""
    codes = column.codes[column.is_filled]
    if column.layout.header is not None and not column.name:  # a data frame's index
        return len(column.used) == len(column.codes)
    if _RULE_HEADING.fullmatch(column.name.lower()):
        return Kind.TEXT in column.kinds or len(column.codes) == 1 or not len(codes)
    if column.declared or Kind.TEXT not in column.kinds or len(np.unique(codes)) < len(codes):
        return False
    words = int((column.layout.grid.kinds[codes] == Kind.TEXT).sum())
    firsts = [column.text(row) for row in range(min(len(column.codes), 4))]
    return 2 * words > len(codes) or firsts in (["1", "2"], ["0", "1", "2"], ["0", "1", "2", "3"])
