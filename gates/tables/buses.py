"""Columns of several bits, and the names of those bits."""

import re

from gates.limits import MAX_INPUTS, check_limit

_DECLARATION = re.compile(r"(.+)\[([0-9]{1,9})(?:\.\.|:)([0-9]{1,9})\]")


def bit_names(name: str, width: int) -> list[str]:
    """`a2 a1 a0`: the most significant bit first."""
    return [f"{name}{bit}" for bit in reversed(range(width))]


def declared_bits(heading: str) -> list[str]:
    """The bits of a heading such as `B[3..0]` or `B[3:0]`; none for any other heading."""
    if not (heading.endswith("]") and (match := _DECLARATION.fullmatch(heading[:300]))):
        return []
    first, last = int(match[2]), int(match[3])
    check_limit(abs(first - last) + 1, MAX_INPUTS, "bits in one column")
    step = 1 if first < last else -1
    return [f"{match[1]}{bit}" for bit in range(first, last + step, step)]
