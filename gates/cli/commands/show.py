from collections.abc import Iterable
from typing import TYPE_CHECKING

import gates
from gates.cli.app import Json, command
from gates.cli.output import say, say_grid, say_json
from gates.cli.table_options import TableOptions, TableSource
from gates.words import counted

if TYPE_CHECKING:
    from gates.tables import Gaps

_SHOWN_ROWS, _SHOWN_COLUMNS = 32, 40


@command("show")
def show(source: TableSource, reading: TableOptions, as_json: Json = False) -> None:
    """Say how a table was read, which cases it leaves out, and which rules never fire."""
    from gates.tables import find_gaps

    table = reading.read(source)
    gaps = find_gaps(table)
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
                "uncovered_rows": gaps.rows,
                "uncovered": gaps.cases,
                "never_fire": table.idle_rules,
            }
        )
        return
    for sentence in table.reading:
        say(sentence)
    listed = "" if table.is_complete else " listed"
    say(f"{counted(len(table.inputs), 'input')}: {' '.join(table.inputs)}")
    say(f"{counted(len(table.outputs), 'output')}, {counted(len(table), 'row')}{listed}.\n")
    counts = zip(table.outputs, table.ones, table.dont_cares, strict=True)
    say_grid(["output", "ones", "don't-cares"], counts)
    if len(table.inputs) + len(table.outputs) <= _SHOWN_COLUMNS:
        _say_rows(table)
    if gaps.rows:
        _say_gaps(table, gaps)
    if idle := table.idle_rules:
        verb = "fires" if len(idle) == 1 else "fire"
        say(f"\n{counted(len(idle), 'rule')} never {verb}, being covered by earlier ones:")
        _say_list(idle[:_SHOWN_ROWS], whole=len(idle) <= _SHOWN_ROWS)


def _say_rows(table: "gates.TruthTable") -> None:
    from gates.arrays import as_text

    shown = slice(_SHOWN_ROWS if len(table) <= _SHOWN_ROWS else 8)
    pairs = list(zip(as_text(table.rows[shown]), as_text(table.cells[shown]), strict=True))
    say()
    say_grid([*table.inputs, "|", *table.outputs], (f"{row}|{cells}" for row, cells in pairs))
    if len(pairs) < len(table):
        say(f"… and {counted(len(table) - len(pairs), 'more row')}")


def _say_gaps(table: "gates.TruthTable", gaps: "Gaps") -> None:
    from gates.limits import MAX_COMPLETE_INPUTS
    from gates.tables.gaps import describe_case

    if len(table.inputs) > MAX_COMPLETE_INPUTS:
        say(f"\nOnly {len(table):,} of the 2^{len(table.inputs)} cases are listed.")
        return
    say(f"\nNo rule covers {gaps.rows:,} of the {1 << len(table.inputs):,} cases:")
    _say_list((describe_case(table.inputs, case) for case in gaps.cases), gaps.all_listed)


def _say_list(items: Iterable[str], whole: bool) -> None:
    for item in items:
        say(f"  {item}")
    if not whole:
        say("  … and more")
