"""Tables. Whatever a message holds is content: nothing here opens a path."""

from dataclasses import replace

import numpy as np

from gates.arrays import DONT_CARE, Cells, as_rows
from gates.errors import InputError, quoted
from gates.limits import check_table_size
from gates.tables import TruthTable, parse_table
from gates.v1 import gates_pb2 as pb
from gates.wire.bits import pack, unpack
from gates.wire.errors import blaming


def table_message(table: TruthTable) -> pb.Table:
    open_cells = table.cells == DONT_CARE
    packed = pb.PackedTable(
        inputs=None if table.is_complete else pack(table.rows),
        outputs=pack(table.cells == 1),
        dont_cares=pack(open_cells) if open_cells.any() else None,
    )
    return pb.Table(packed=packed, inputs=table.inputs, outputs=table.outputs)


def table_of(message: pb.Table) -> TruthTable:
    table = _read_source(message)
    if not (message.inputs or message.outputs):
        return table
    with blaming("table", inputs="table.inputs", outputs="table.outputs"):
        return replace(
            table,
            inputs=tuple(message.inputs) or table.inputs,
            outputs=tuple(message.outputs) or table.outputs,
        )


def _read_source(message: pb.Table) -> TruthTable:
    match message.WhichOneof("source"):
        case "text":
            with blaming("table.text"):
                return parse_table(message.text)
        case "file":
            with blaming("table.file.content", format="table.file.format"):
                return parse_table(message.file.content, message.file.format or None)
        case "rows":
            with blaming("table.rows", rows="table.rows.inputs", cells="table.rows.outputs"):
                return _read_rows(message.rows)
        case "packed":
            with blaming(
                "table.packed",
                rows="table.packed.inputs",
                cells="table.packed.outputs",
                dont_cares="table.packed.dont_cares",
            ):
                return _read_packed(message.packed)
    raise InputError("give the table as text, rows, packed or file", "table")


def _read_rows(message: pb.TableRows) -> TruthTable:
    inputs, outputs = message.inputs, message.outputs
    if not (outputs and outputs[0]):
        raise InputError("a table needs at least one row and one output", "cells")
    if inputs and not inputs[0]:
        raise InputError("a table needs at least one input", "rows")
    width = len(inputs[0]) if inputs else 0
    check_table_size(width, len(outputs[0]), max(len(inputs), len(outputs)))
    rows = as_rows(list(inputs), width) if inputs else None
    return TruthTable.from_arrays(rows, _parse_cells(list(outputs)))


def _parse_cells(texts: list[str]) -> Cells:
    width = len(texts[0])
    for number, text in enumerate(texts, 1):
        if len(text) != width or text.strip("01-"):
            raise InputError(
                f"row {number} has {quoted(text)}; it needs {width} of 0, 1 and -", "cells"
            )
    characters = np.frombuffer("".join(texts).encode(), np.int8).reshape(-1, width)
    return np.where(characters == ord("-"), np.int8(DONT_CARE), characters & 1)


def _read_packed(message: pb.PackedTable) -> TruthTable:
    inputs, outputs, dont_cares = message.inputs, message.outputs, message.dont_cares
    check_table_size(inputs.columns, outputs.columns, max(inputs.rows, outputs.rows))
    cells = unpack(outputs, "cells").view(np.int8)
    if message.HasField("dont_cares"):
        if (dont_cares.rows, dont_cares.columns) != cells.shape:
            raise InputError("the don't-cares must have the shape of the outputs", "dont_cares")
        cells[unpack(dont_cares, "dont_cares").view(np.bool_)] = DONT_CARE
    rows = unpack(inputs, "rows") if message.HasField("inputs") else None
    return TruthTable.from_arrays(rows, cells)
