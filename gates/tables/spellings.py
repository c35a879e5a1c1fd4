"""The ways in which people write a cell."""

import re
from collections.abc import Sequence
from enum import IntEnum

from gates.errors import quoted


class Kind(IntEnum):
    ZERO = 0
    ONE = 1
    ANY = 2  # a don't-care
    MARK = 3  # a don't-care too, unless the user says that it marks an action
    BUS = 4  # several bits
    BLANK = 5
    BAR = 6  # between inputs and outputs
    RULING = 7  # a line drawn across the table
    TEXT = 8


LAST_VALUE = Kind.BUS

# Spreadsheets save TRUE and FALSE in their user's language.
_WORDS = {
    Kind.ZERO: "0 f false n no l low off falsch faux falso onwaar ☐",
    Kind.ONE: "1 t true y yes h high on wahr vrai verdadero verdadeiro vero waar ✓ ✔ ☑",
    Kind.ANY: "- – — − any",
    Kind.MARK: "x × *",
    Kind.BAR: "| ||",
}
_KINDS = {word: kind for kind, words in _WORDS.items() for word in words.split()} | {"": Kind.BLANK}
_PATTERNS = {
    Kind.ZERO: re.compile(r"0([.,]0+)?(e[+-]0+)?"),
    Kind.ONE: re.compile(r"1([.,]0+)?(e[+-]0+)?"),
    Kind.ANY: re.compile(r"\*+|don['’]?t[ -]care"),
    Kind.BUS: re.compile(r"[01x*-]+"),
    Kind.RULING: re.compile(r"[-~=_+:|`]{3,}"),
}
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufe0f\ufeff"))


def tidy(text: str) -> str:
    """A cell as it looks: no padding, no invisible characters, and single spaces."""
    return " ".join(text.translate(_INVISIBLE).split())


def kind_of(text: str) -> Kind:
    word = tidy(text).lower()
    if word in _KINDS:
        return _KINDS[word]
    return next((kind for kind, form in _PATTERNS.items() if form.fullmatch(word)), Kind.TEXT)


def listed(names: Sequence[str]) -> str:
    """Some of a user's names, for a message."""
    return ", ".join(map(quoted, names[:20])) + ", …" * (len(names) > 20)
