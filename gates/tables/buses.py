"""Columns of several bits, and the names of those bits."""

import re
from collections.abc import Iterable

from gates.limits import MAX_INPUTS, MAX_OUTPUTS, check_limit

_DECLARATION = re.compile(r"(.+)\[([0-9]{1,9})(?:\.\.|:)([0-9]{1,9})\]")


def bit_names(name: str, width: int) -> list[str]:
    """`a2 a1 a0`: the most significant bit first."""
    return [f"{name}{bit}" for bit in reversed(range(width))]


def declared_width(heading: str) -> int:
    """How many bits a heading such as `B[3..0]` or `B[3:0]` declares; 0 for any other heading."""
    return len(_declaration(heading)[1])


def declared_bits(heading: str) -> list[str]:
    name, bits = _declaration(heading)
    return [f"{name}{bit}" for bit in bits]


def check_declared(headings: Iterable[str]) -> None:
    """A short header can declare a great many bits."""
    check_limit(sum(map(declared_width, headings)), MAX_INPUTS + MAX_OUTPUTS, "bits in the header")


def _declaration(heading: str) -> tuple[str, range]:
    if not (heading.endswith("]") and (match := _DECLARATION.fullmatch(heading[:300]))):
        return heading, range(0)
    first, last = int(match[2]), int(match[3])
    step = 1 if first < last else -1
    return match[1], range(first, last + step, step)
