"""A model's whole function, as a table that logic tools read. Its don't-cares are filled in."""

import re
from collections.abc import Sequence

import numpy as np

from gates.arrays import Bits, all_rows
from gates.limits import MAX_NAME_LENGTH, check_table_size
from gates.model import Model
from gates.tables import TruthTable
from gates.tables.columns import swap_input_order
from gates.tables.grid_columns import LITERAL
from gates.tables.grid_table import EMPTY_SEPARATOR
from gates.tables.spellings import Kind, kind_of
from gates.verification import evaluate, to_bits

_PLAIN_NAME = re.compile(r"[^\W\d][\w:]*( [\w:]+)*")


def write_csv(model: Model, name: str) -> bytes:
    # Logisim wants a `|` column, where Digital and Logic Friday have an empty one.
    separator = "" if EMPTY_SEPARATOR in model.table.reading else '"|"'
    on_both_sides = set(model.inputs) & set(model.outputs)
    inputs, outputs = (
        [_heading(name, name in on_both_sides) for name in _respelled(names, r"[\x00-\x1f]")]
        for names in (model.inputs, model.outputs)
    )
    header = ",".join([*inputs, separator, *outputs])
    template = ",".join(["0"] * len(inputs) + [separator] + ["0"] * len(outputs))
    # Without the byte-order mark, Excel misreads any name that is not ASCII.
    encoding = "utf-8" if header.isascii() else "utf-8-sig"
    return f"{header}\n".encode(encoding) + _lines(template, np.hstack(_function(model)))


def write_pla(model: Model, name: str) -> bytes:
    rows, bits = _function(model)
    cubes = np.hstack([rows, bits])[bits.any(axis=1)]  # a row that no cube covers is 0
    inputs, outputs = (_respelled(names, r"[\s#\x00]") for names in (model.inputs, model.outputs))
    header = (
        f".i {len(inputs)}\n.o {len(outputs)}\n"
        f".ilb {' '.join(inputs)}\n.ob {' '.join(outputs)}\n.p {len(cubes)}\n"
    )
    return header.encode() + _lines(f"{'0' * len(inputs)} {'0' * len(outputs)}", cubes) + b".e\n"


def write_truth(model: Model, name: str) -> bytes:
    columns = swap_input_order(_function(model)[1])[::-1].T
    return b"".join((column + np.uint8(ord("0"))).tobytes() + b"\n" for column in columns)


def _function(model: Model) -> tuple[Bits, Bits]:
    """Every row, and the model's bits on it."""
    check_table_size(len(model.inputs), len(model.outputs))
    rows = all_rows(len(model.inputs))
    unasked = np.zeros((len(rows), len(model.outputs)), np.int8)
    blocks = evaluate(model.network, TruthTable(model.inputs, model.outputs, rows, unasked))
    return rows, np.vstack([to_bits(values) for _, values in blocks])


def _lines(template: str, bits: Bits) -> bytes:
    """A line for each row of `bits`, which take the places of the template's zeros."""
    characters = np.frombuffer(f"{template}\n".encode(), np.uint8)
    lines = np.tile(characters, (len(bits), 1))
    lines[:, characters == ord("0")] += bits
    return lines.tobytes()


def _heading(name: str, repeated: bool) -> str:
    """A name that neither a spreadsheet nor our reader takes for anything but a name."""
    # The reader expects names such as `y` and `x1`, though they are values too, once in a header.
    is_usual = re.fullmatch(r"\w|[xX][01]+", name) and not repeated
    if _PLAIN_NAME.fullmatch(name) and (is_usual or kind_of(name) == Kind.TEXT):
        return name
    return '"{}"'.format(LITERAL + name.replace('"', '""'))


def _respelled(names: Sequence[str], forbidden: str) -> list[str]:
    """The names with `_` for each character that a format cannot hold, and still distinct."""
    taken, respelled = set(names), []
    for name in names:
        candidate = stem = re.sub(forbidden, "_", name)
        number = 1
        while candidate != name and candidate in taken:
            number += 1
            candidate = f"{stem[: MAX_NAME_LENGTH - 8]}_{number}"
        taken.add(candidate)
        respelled.append(candidate)
    return respelled
