"""Tables that have a name: gates such as `xor`, and families such as `adder:4`."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gates.arrays import DONT_CARE, Indices, bits_of
from gates.errors import InputError
from gates.limits import MAX_INPUTS, check_limit, check_table_size
from gates.tables.buses import bit_names
from gates.tables.table import TruthTable, default_inputs, default_outputs


@dataclass(frozen=True)
class _Circuit:
    inputs: Sequence[str]
    outputs: Sequence[str]
    cells: Callable[[Indices], NDArray[Any]]  # from the numbers of all rows


def _counting(holds: Callable[[Any, int], Any]) -> Callable[[int], _Circuit]:
    """A family whose output depends only on how many of its inputs are 1."""
    return lambda size: _Circuit(
        default_inputs(size), ["y"], lambda row: holds(np.bitwise_count(row), size)
    )


def _two_operands(
    size: int, outputs: Sequence[str], cells: Callable[[Indices, Indices], NDArray[Any]]
) -> _Circuit:
    inputs = bit_names("a", size) + bit_names("b", size)
    return _Circuit(inputs, outputs, lambda row: cells(*np.divmod(row, 1 << size)))


def _adder(size: int) -> _Circuit:
    return _two_operands(
        size, ["carry", *bit_names("s", size)], lambda a, b: bits_of(a + b, size + 1)
    )


def _multiplier(size: int) -> _Circuit:
    return _two_operands(size, bit_names("p", 2 * size), lambda a, b: bits_of(a * b, 2 * size))


def _comparator(size: int) -> _Circuit:
    outputs = ["less", "equal", "greater"]
    return _two_operands(size, outputs, lambda a, b: np.column_stack([a < b, a == b, a > b]))


def _mux(size: int) -> _Circuit:
    lines = _lines(size)
    inputs = bit_names("s", size) + [f"d{line}" for line in range(lines)]
    return _Circuit(inputs, ["y"], lambda row: row >> (lines - 1 - (row >> lines)) & 1)


def _decoder(size: int) -> _Circuit:
    outputs = default_outputs(_lines(size))
    return _Circuit(bit_names("s", size), outputs, lambda row: row[:, None] == row)


def _lines(select_bits: int) -> int:
    check_limit(select_bits, MAX_INPUTS.bit_length() - 1, "select bits")
    return 1 << select_bits


def _sum_and_carry(row: Indices) -> NDArray[Any]:
    return bits_of(np.bitwise_count(row), 2)[:, ::-1]


def _seven_segment(row: Indices) -> NDArray[Any]:
    lit = "abcdef bc abdeg abcdg bcfg acdfg acdefg abc abcdefg abcdfg"
    cells = np.full((len(row), 7), DONT_CARE)
    cells[:10] = [[segment in digit for segment in "abcdefg"] for digit in lit.split()]
    return cells


# Each family, with the size that its bare name means.
_FAMILIES: dict[str, tuple[Callable[[int], _Circuit], int | None]] = {
    "and": (_counting(lambda ones, size: ones == size), 2),
    "nand": (_counting(lambda ones, size: ones < size), 2),
    "or": (_counting(lambda ones, _: ones > 0), 2),
    "nor": (_counting(lambda ones, _: ones == 0), 2),
    "xor": (_counting(lambda ones, _: ones % 2 == 1), 2),
    "xnor": (_counting(lambda ones, _: ones % 2 == 0), 2),
    "parity": (_counting(lambda ones, _: ones % 2 == 1), None),
    "majority": (_counting(lambda ones, size: ones > size // 2), 3),
    "mux": (_mux, 1),
    "adder": (_adder, None),
    "multiplier": (_multiplier, None),
    "comparator": (_comparator, None),
    "decoder": (_decoder, None),
}

_GATES = {
    "not": _Circuit(["a"], ["y"], lambda row: row == 0),
    "buffer": _Circuit(["a"], ["y"], lambda row: row == 1),
    "implies": _Circuit(["a", "b"], ["y"], lambda row: row != 0b10),
    "half-adder": _Circuit(["a", "b"], ["sum", "carry"], _sum_and_carry),
    "full-adder": _Circuit(["a", "b", "cin"], ["sum", "carry"], _sum_and_carry),
    "seven-segment": _Circuit(bit_names("x", 4), list("abcdefg"), _seven_segment),
}

NAMES = (*_GATES, *_FAMILIES)


def is_name(text: str) -> bool:
    return _split(text[:100])[0] in NAMES


def parse_name(text: str) -> TruthTable:
    name, size = _split(text)
    if name in _GATES and size is not None:
        raise InputError(f"{name} takes no size")
    circuit = _GATES.get(name) or _family_member(name, size)
    check_table_size(len(circuit.inputs), len(circuit.outputs))
    return TruthTable.from_arrays(
        None,
        circuit.cells(np.arange(1 << len(circuit.inputs))),
        inputs=circuit.inputs,
        outputs=circuit.outputs,
        reading=[f"The built-in table {name}{'' if size is None else f':{size}'}."],
    )


def _split(text: str) -> tuple[str, str | None]:
    name, colon, size = text.lower().partition(":")
    return re.sub("[ _]", "-", name.strip()), size.strip() if colon else None


def _family_member(name: str, size: str | None) -> _Circuit:
    build, usual = _FAMILIES[name]
    if size is None and usual:
        return build(usual)
    if not re.fullmatch("[1-9][0-9]{0,8}", size or ""):
        raise InputError(f"{name} needs a size of 1 or more, as in {name}:4")
    check_limit(int(size or 0), MAX_INPUTS, "inputs")
    return build(int(size or 0))
