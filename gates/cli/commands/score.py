from dataclasses import asdict

import gates
from gates.cli.app import BackendName, Json, ModelFile, command
from gates.cli.output import say_grid, say_json
from gates.cli.table_options import TableOptions, TableSource


@command("score")
def score(
    model_file: ModelFile,
    source: TableSource,
    reading: TableOptions,
    backend: BackendName = "numpy",
    as_json: Json = False,
) -> None:
    """Measure a model on another table, matching columns by name."""
    result = gates.score(gates.load_model(model_file), reading.read(source), backend)
    tallies = {"unseen": result.unseen, "seen": result.seen, "overall": result.overall}
    if as_json:
        parts = {name: asdict(part) | {"accuracy": part.accuracy} for name, part in tallies.items()}
        say_json({"accuracy": result.overall.accuracy, "outputs": result.outputs, **parts})
        return
    labels = ["not seen in training", "seen in training", "all"]
    say_grid(
        ["", "rows", "wrong rows", "accuracy of cells"],
        (
            [
                label,
                f"{part.rows:,}",
                f"{part.wrong_rows:,}",
                _percent(part.cells - part.wrong_cells, part.cells),
            ]
            for label, part in zip(labels, tallies.values(), strict=True)
        ),
    )


def _percent(right: int, cells: int) -> str:
    # Rounded down, so that 100% means no error at all.
    return f"{10_000 * right // cells / 100:.2f}%" if cells else "-"
