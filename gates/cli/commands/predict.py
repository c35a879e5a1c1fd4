from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import typer

import gates
from gates.cli.app import BackendName, Json, command
from gates.cli.output import say_grid, say_json
from gates.cli.server_options import ServerOptions, parse_reference
from gates.errors import InputError

if TYPE_CHECKING:
    from gates.arrays import Bits, Cells, Floats
    from gates.queries import Standing

_MODEL_HELP = "A model file or, with --server, NAME or NAME@VERSION."
_ROWS_HELP = "Inputs in order (011), or by name (a=0 b=1 c=1)."
_FILE_HELP = "Rows from CSV, xlsx or another grid, matched by name; - is standard input."

_RowSource = Callable[[Sequence[str]], "Bits"]  # from the model's input names


@dataclass(frozen=True, eq=False)
class _Answer:
    inputs: Sequence[str]
    outputs: Sequence[str]
    rows: "Bits"
    values: "Floats"
    standings: "list[Standing]"
    cells: "Cells"  # what the table asks for on each row
    knows_cells: bool = True  # and not only which of them are don't-cares


@command("predict")
def predict(
    *,
    model: Annotated[str, typer.Argument(metavar="MODEL", help=_MODEL_HELP)],
    rows: Annotated[list[str] | None, typer.Argument(metavar="[ROW...]", help=_ROWS_HELP)] = None,
    file: Annotated[str | None, typer.Option("--file", metavar="FILE", help=_FILE_HELP)] = None,
    sheet: Annotated[
        str | None, typer.Option(metavar="NAME|N", help="The sheet of --file to read.")
    ] = None,
    backend: BackendName = "numpy",
    server: ServerOptions,
    as_json: Json = False,
) -> None:
    """Run a model on some rows, and say where its table had asked for nothing."""
    from gates.queries import parse_rows, read_rows

    if bool(rows) == (file is not None):
        raise InputError("give either rows, such as 011 or a=0 b=1 c=1, or --file FILE")
    if rows and sheet is not None:
        raise InputError("--sheet applies only to --file")

    def source(inputs: Sequence[str]) -> "Bits":
        return parse_rows(rows or [], inputs) if file is None else read_rows(file, inputs, sheet)

    if server.address:
        answer = _ask_server(server, model, source, backend)
    else:
        answer = _ask_file(model, source, backend)
    if as_json:
        _say_json(answer)
    else:
        _say_rows(answer, by_name=any("=" in row for row in rows or ()))


def _ask_file(path: str, source: _RowSource, backend: str) -> _Answer:
    from gates.queries import specified_cells, standings

    model = gates.load_model(path)
    rows = source(model.inputs)
    said = standings(model.table, rows), specified_cells(model.table, rows)
    return _Answer(model.inputs, model.outputs, rows, model.values(rows, backend), *said)


def _ask_server(server: ServerOptions, reference: str, source: _RowSource, backend: str) -> _Answer:
    name, version = parse_reference(reference)
    with server.connect() as client:
        info = client.get_model(name, version=version)
        rows = source(info.inputs)
        answer = client.run(name, rows, version=info.version, backend=backend)
    # A server says only which cells its table specifies, but an exact model gives their values.
    said = answer.standings, answer.marked_bits
    return _Answer(info.inputs, info.outputs, rows, answer.values, *said, knows_cells=info.exact)


def _say_json(answer: _Answer) -> None:
    from gates.arrays import as_text
    from gates.verification import to_bits

    say_json(
        {
            "inputs": answer.inputs,
            "outputs": answer.outputs,
            "rows": as_text(answer.rows),
            "bits": as_text(to_bits(answer.values)),
            "values": answer.values.tolist(),
            "standing": answer.standings,
            "specified": as_text(answer.cells) if answer.knows_cells else None,
        }
    )


def _say_rows(answer: _Answer, by_name: bool) -> None:
    from gates.arrays import as_text
    from gates.tables.gaps import describe_case
    from gates.verification import to_bits

    rows, bits = as_text(answer.rows), as_text(to_bits(answer.values))
    if by_name:
        rows = [describe_case(answer.inputs, row) for row in rows]
        bits = [describe_case(answer.outputs, row) for row in bits]
    values = [" ".join(f"{value:.4f}" for value in row) for row in answer.values.tolist()]
    columns = {"row": rows, "bits": bits, "values": values}
    if any(notes := _notes(answer)):
        columns["note"] = notes
    say_grid(list(columns), zip(*columns.values(), strict=True))


def _notes(answer: _Answer) -> list[str]:
    from gates.arrays import as_text
    from gates.queries import Standing

    def note(standing: Standing, cells: str) -> str:
        if standing == Standing.SPECIFIED:
            return ""
        if standing == Standing.ABSENT:
            return "a guess: this row is absent from the table"
        if not cells.strip("-"):
            return "a guess: this row is a don't-care"
        names = [name for name, cell in zip(answer.outputs, cells, strict=True) if cell == "-"]
        return f"a guess for {', '.join(names)}: a don't-care on this row"

    return list(map(note, answer.standings, as_text(answer.cells)))
