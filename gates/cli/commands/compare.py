from dataclasses import replace
from typing import Annotated

import typer

from gates.cli.app import BackendName, Json, command
from gates.cli.output import progress_bar, say, say_grid, say_json
from gates.cli.recipe_options import RecipeChoices
from gates.cli.table_options import TableOptions, TableSource
from gates.drawing import check_destination
from gates.words import percent, shape


@command("compare")
def compare(
    *,
    source: TableSource,
    choices: RecipeChoices,
    seeds: Annotated[int, typer.Option(metavar="N", help="How many seeds each recipe gets.")] = 20,
    first_seed: Annotated[int, typer.Option(metavar="N", help="The seeds count up from this.")] = 0,
    plot: Annotated[
        str | None,
        typer.Option("--plot", "--html", metavar="FILE", help="Draw the losses: .html or .svg."),
    ] = None,
    backend: BackendName = "numpy",
    reading: TableOptions,
    as_json: Json = False,
) -> None:
    """Run recipes over many seeds, and show how often and how soon each is exact.

    Repeat an option to compare its values, as in --hidden 2 --hidden 4. Several such options give
    every combination. With none at all, the optimizers are compared.
    """
    from gates.compare.comparison import MAX_RECIPES, PLOT_SUFFIXES, compare_recipes
    from gates.recipe import OPTIMIZERS, Recipe

    if not any(vars(choices).values()):
        choices = replace(choices, optimizer=list(OPTIMIZERS))
    table = reading.read(source)
    recipes: dict[str, Recipe | str] = {}
    for name, options in choices.combinations(MAX_RECIPES).items():
        preset, recipe = options.resolve(table, first_seed)
        recipes[name] = recipe or preset or ""
    if plot:
        check_destination(plot, *PLOT_SUFFIXES)
    with progress_bar() as progress:
        comparison = compare_recipes(
            table, recipes, seeds=seeds, first_seed=first_seed, backend=backend, progress=progress
        )
    if plot:
        comparison.save(plot)
    if as_json:
        say_json(comparison.to_dict() | {"file": plot})
        return
    say_grid(
        ["recipe", "network", "rate", "success", *comparison.contenders[0].figures],
        [
            (
                one.name,
                shape(one.recipe.widths(table)),
                f"{one.recipe.optimizer.rate:g}",
                percent(one.success_rate),
                *one.figures.values(),
            )
            for one in comparison.contenders
        ],
    )
    say("\n".join(["", *comparison.notes]))
    say(f"Wrote {plot}." if plot else "For the loss curves, add --plot FILE.html or FILE.svg.")
