from typing import Annotated

import typer

import gates
from gates.cli.app import FAILED, BackendName, Json, command
from gates.cli.model_report import report_json, say_report
from gates.cli.output import say, say_json, training_progress
from gates.cli.recipe_options import RecipeOptions
from gates.cli.table_options import TableOptions, TableSource
from gates.files import check_writable


@command("train")
def train(
    *,
    source: TableSource,
    out: Annotated[str | None, typer.Option(metavar="FILE", help="Save the model here.")] = None,
    backend: BackendName = "numpy",
    seed: Annotated[int | None, typer.Option(help="The recipe's, or else 0.")] = None,
    time_budget: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="For learning; the solver's is 120.")
    ] = None,
    construct: Annotated[
        bool, typer.Option(help="Construct the rows that cannot be learned.")
    ] = True,
    recipe_options: RecipeOptions,
    reading: TableOptions,
    as_json: Json = False,
) -> None:
    """Make a network for a table, and check it on every row.

    With no preset or recipe, the solver decides everything and the model is exact.
    """
    table = reading.read(source)
    preset, recipe = recipe_options.resolve(table, seed)
    if out:
        check_writable(out)
    with training_progress() as progress:
        model = gates.train(
            table,
            seed=seed,
            backend=backend,
            preset=preset,
            recipe=recipe,
            construct=construct,
            time_budget=time_budget,
            progress=progress,
        )
    if out:
        gates.save_model(model, out)
    if as_json:
        say_json(report_json(model) | {"file": out})
    else:
        say_report(model)
        say(f"Saved to {out}." if out else "Not saved: add --out FILE, or --server ADDRESS.")
    if not model.exact:
        raise typer.Exit(FAILED)
