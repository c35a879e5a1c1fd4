"""What a user can say about a table that its file does not."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import TypedDict

from gates.errors import InputError, quoted, require_one_of
from gates.limits import MAX_INPUTS, MAX_NAME_LENGTH, check_limit

HIT_POLICIES = ("unique", "first", "collect")
UNLISTED = ("dont-care", "zero")

# A count, a sequence of names, or either as it is typed: "2", "sum,carry".
Columns = int | str | Sequence[str]


@dataclass(frozen=True)
class ReadingOptions:
    """How to read a table. The library, the command line and the service share these."""

    outputs: Columns | None = None  # a count means the last columns
    inputs: Columns | None = None  # a count means the first columns
    sheet: str | int | None = None  # of a workbook, or a table of a Markdown file; from 1
    hit_policy: str = "unique"  # where rules overlap: they must agree, the first wins, or OR them
    marks: bool = False  # in an output with no 0, X is 1 and a blank is 0
    unlisted: str | None = None  # what a row that no rule covers is; by default the file says
    require_complete: bool = False  # refuse a table with such rows

    def __post_init__(self) -> None:
        require_one_of(self.hit_policy, HIT_POLICIES, "hit_policy")
        if self.unlisted is not None:
            require_one_of(self.unlisted, UNLISTED, "unlisted")
        for side in ("inputs", "outputs"):
            object.__setattr__(self, side, _count_or_names(getattr(self, side), side))

    @property
    def names(self) -> list[str]:
        """Every column that `inputs` and `outputs` name."""
        sides = (self.inputs, self.outputs)
        return [name for side in sides if isinstance(side, tuple) for name in side]

    def allow_only(self, *allowed: str, source: str) -> None:
        """Refuse an option that would change nothing, rather than let the user think it did."""
        for field in fields(self):
            if field.name not in allowed and getattr(self, field.name) != field.default:
                flag = field.name.replace("_", "-")
                raise InputError(f"--{flag} does not apply to {source}", field.name)


class ReadingKeywords(TypedDict, total=False):
    outputs: Columns | None
    inputs: Columns | None
    sheet: str | int | None
    hit_policy: str
    marks: bool
    unlisted: str | None
    require_complete: bool


def _count_or_names(columns: Columns | None, side: str) -> int | tuple[str, ...] | None:
    if isinstance(columns, str):
        check_limit(len(columns), 2**16, f"characters in --{side}", side)
        typed = " ".join(columns.split())
        if re.fullmatch("-?[0-9]{1,9}", typed):
            columns = int(typed)
        else:
            columns = next(csv.reader([typed], skipinitialspace=True))
    if columns is None:
        return None
    if not columns or (isinstance(columns, int) and columns < 0):
        raise InputError(f"--{side} needs names, or a count of 1 or more", side)
    if isinstance(columns, int):
        return columns
    check_limit(len(columns), MAX_INPUTS, side, side)
    for name in columns:
        if not isinstance(name, str) or not 0 < len(name.strip()) <= MAX_NAME_LENGTH:
            raise InputError(f"--{side} has {quoted(str(name))}, which is not a name", side)
    return tuple(name.strip() for name in columns)


DEFAULT_OPTIONS = ReadingOptions()
