import gates
from gates.cli.app import Json, command
from gates.cli.output import counted, say, say_grid, say_json
from gates.cli.table_options import TableOptions, TableSource

_SHOWN_ROWS, _SHOWN_COLUMNS = 32, 40


@command("show")
def show(source: TableSource, reading: TableOptions, as_json: Json = False) -> None:
    """Say how a table was read."""
    table = reading.read(source)
    if as_json:
        say_json(
            {
                "inputs": table.inputs,
                "outputs": table.outputs,
                "rows": len(table),
                "complete": table.is_complete,
                "ones": table.ones,
                "dont_cares": table.dont_cares,
                "sha256": table.digest,
                "reading": table.reading,
            }
        )
        return
    for sentence in table.reading:
        say(sentence)
    listed = "" if table.is_complete else " listed; the others are don't-cares"
    say(f"{counted(len(table.inputs), 'input')}: {' '.join(table.inputs)}")
    say(f"{counted(len(table.outputs), 'output')}, {counted(len(table), 'row')}{listed}.\n")
    counts = zip(table.outputs, table.ones, table.dont_cares, strict=True)
    say_grid(["output", "ones", "don't-cares"], counts)
    if len(table.inputs) + len(table.outputs) <= _SHOWN_COLUMNS:
        _say_rows(table)


def _say_rows(table: "gates.TruthTable") -> None:
    from gates.arrays import as_text

    shown = slice(_SHOWN_ROWS if len(table) <= _SHOWN_ROWS else 8)
    pairs = list(zip(as_text(table.rows[shown]), as_text(table.cells[shown]), strict=True))
    say()
    say_grid([*table.inputs, "|", *table.outputs], (f"{row}|{cells}" for row, cells in pairs))
    if len(pairs) < len(table):
        say(f"… and {counted(len(table) - len(pairs), 'more row')}")
