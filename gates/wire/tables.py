"""Tables. Whatever a message holds is content: nothing here opens a path."""

from dataclasses import asdict, replace

import numpy as np

from gates.arrays import DONT_CARE, Cells, as_rows
from gates.errors import InputError, quoted
from gates.limits import check_table_size
from gates.tables import ReadingOptions, TruthTable, parse_table
from gates.tables.gaps import require_complete
from gates.v1 import gates_pb2 as pb
from gates.wire.bits import pack, unpack
from gates.wire.errors import blaming
from gates.wire.fields import as_dict, build

_OPTIONS = {name: f"reading.{name}" for name in pb.ReadingOptions.DESCRIPTOR.fields_by_name}


def table_message(table: TruthTable) -> pb.Table:
    open_cells = table.cells == DONT_CARE
    packed = pb.PackedTable(
        inputs=None if table.is_complete else pack(table.rows),
        outputs=pack(table.cells == 1),
        dont_cares=pack(open_cells) if open_cells.any() else None,
    )
    return pb.Table(packed=packed, inputs=table.inputs, outputs=table.outputs)


def reading_message(options: ReadingOptions) -> pb.ReadingOptions:
    fields = asdict(options)
    for side in ("inputs", "outputs"):
        if columns := fields[side]:
            fields[side] = {"count" if isinstance(columns, int) else "names": columns}
    if options.sheet is not None:
        fields["sheet"] = str(options.sheet)
    return build(pb.ReadingOptions, **fields)


def table_of(message: pb.Table, field: str = "table") -> TruthTable:
    """`field` is where the message stands in its request."""
    try:
        table = _read_source(message)
        if not (message.inputs or message.outputs):
            return table
        return replace(
            table,
            inputs=tuple(message.inputs) or table.inputs,
            outputs=tuple(message.outputs) or table.outputs,
        )
    except InputError as error:
        error.field = f"{field}.{error.field}" if error.field else field
        raise


def _read_source(message: pb.Table) -> TruthTable:
    options = _options_of(message.reading)
    # An option that is not set cannot be at fault, though an error may suggest setting it.
    given = {field.name: _OPTIONS[field.name] for field, _ in message.reading.ListFields()}
    match message.WhichOneof("source"):
        case "text":
            with blaming("text", **given):
                return parse_table(message.text, None, options)
        case "file":
            with blaming("file.content", format="file.format", **given):
                return parse_table(message.file.content, message.file.format or None, options)
        case "rows":
            with blaming("rows", rows="rows.inputs", cells="rows.outputs"):
                table = _read_rows(message.rows)
        case "packed":
            with blaming(
                "packed",
                rows="packed.inputs",
                cells="packed.outputs",
                dont_cares="packed.dont_cares",
            ):
                table = _read_packed(message.packed)
        case _:
            raise InputError("give the table as text, rows, packed or file")
    with blaming("reading", **given):
        options.allow_only("require_complete", source="rows or packed bits")
        if options.require_complete:
            require_complete(table)
    return table


def _options_of(message: pb.ReadingOptions) -> ReadingOptions:
    fields = as_dict(message)
    with blaming("reading", **_OPTIONS):
        for side in ("inputs", "outputs"):
            if columns := fields.get(side):
                if columns["names"] and columns["count"]:
                    raise InputError("give names or a count, not both", side)
                fields[side] = columns["names"] or columns["count"]
        return ReadingOptions(**fields)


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
