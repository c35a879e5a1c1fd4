"""`train`: from a table to a verified model."""

import math
from collections.abc import Callable
from dataclasses import replace

from gates.backends import DEFAULT_BACKEND, Backend, get_backend
from gates.driver import Flag, Progress, Run
from gates.early_stopping import follow_while_improving
from gates.errors import InputError
from gates.files import PathLike
from gates.following import follow
from gates.limits import MAX_PARAMETERS, check_limit
from gates.model import Model, Origin
from gates.network import count_parameters
from gates.presets import fit_preset, get_preset
from gates.recipe import Recipe, check_seed
from gates.solver import MIN_SAMPLE_ROWS, TIME_BUDGET, Goal, solve
from gates.tables import TruthTable, as_table
from gates.verification import verify

_BUDGET_NOTE = "The time budget ended the training; a longer one may do better."
_SAMPLE_NOTE = (
    "The table lists few of its rows. If it is a sample of a larger function, --generalize looks "
    "for the network that does best on the others, and says how far to trust it."
)


def train(
    table: TruthTable | PathLike,
    *,
    seed: int | None = None,
    backend: str | Backend = DEFAULT_BACKEND,
    preset: str | None = None,
    recipe: Recipe | None = None,
    validation: TruthTable | PathLike | None = None,
    smallest: bool = False,
    generalize: bool = False,
    construct: bool = True,
    time_budget: float | None = None,
    max_parameters: int = MAX_PARAMETERS,
    progress: Callable[[Progress], object] | None = None,
    cancel: Flag | None = None,
) -> Model:
    """Make a network for `table`, and check it on every row.

    With no `preset` or `recipe` the solver decides everything, and the model is exact.

    Args:
        table: A table, or anything that `read_table` takes.
        seed: Defaults to the recipe's, else 0.
        validation: A table on which a recipe stops early, once the loss there stops falling.
        smallest: Search for the narrowest exact network with one tanh layer.
        generalize: Search for the exact network that does best on rows that the table lacks.
        construct: Whether the solver may construct the rows that it cannot learn.
        time_budget: Seconds of learning: by default 120 for the solver, and no end for a recipe.
        max_parameters: The largest network to make.
        progress: Called about ten times a second.
        cancel: Once this is set, training stops with `CancelledError`.
    """
    table = as_table(table)
    check_settings(seed, time_budget, max_parameters)
    seed = None if seed is None else int(seed)
    recipe = choose_recipe(table, preset, recipe, seed)
    aim = choose_aim(smallest, generalize, recipe)
    if validation is not None and not recipe:
        raise InputError(
            "a validation table is for a recipe; generalize holds out rows by itself",
            "validation",
        )
    runner = get_backend(backend)

    if recipe:
        seed, run = recipe.seed, Run(len(table), time_budget, progress, cancel)
        check_limit(count_parameters(recipe.widths(table)), max_parameters, "parameters", "hidden")
        if validation is None:
            result = follow(recipe, table, runner, run)
        else:
            result = follow_while_improving(recipe, table, as_table(validation), runner, run)
    else:
        seed, run = seed or 0, Run(len(table), time_budget or TIME_BUDGET, progress, cancel)
        result = solve(table, Goal(aim, seed, construct, max_parameters), runner, run)

    cut_short = run.cut_short and (not recipe or result.outcome == "out-of-time")
    notes = [*result.notes, *[_BUDGET_NOTE] * cut_short]
    if not recipe and aim == "exact" and _is_sample(table):
        notes.append(_SAMPLE_NOTE)
    run.report(phase="verifying", layers=tuple(result.network.widths))
    verification = verify(result.network, table, poll=run.report)
    origin = Origin(
        runner.name,
        result.outcome,
        recipe,
        preset,
        seed,
        run.steps,
        run.seconds,
        result.patched_rows,
        tuple(notes),
        cut_short,
        aim,
        result.proved_minimal,
        result.estimate,
    )
    return Model(result.network, table, verification, origin, result.history)


def check_settings(seed: int | None, time_budget: float | None, max_parameters: int) -> None:
    if seed is not None:
        check_seed(seed)
    if time_budget is not None and not 0 < time_budget < math.inf:
        raise InputError("the time budget must be a number of seconds above 0", "time_budget")
    check_limit(max_parameters, MAX_PARAMETERS, "parameters", "max_parameters")


def _is_sample(table: TruthTable) -> bool:
    return MIN_SAMPLE_ROWS <= len(table) <= (1 << len(table.inputs)) // 2


def choose_aim(smallest: bool, generalize: bool, recipe: Recipe | None) -> str:
    if smallest and generalize:
        raise InputError("choose smallest or generalize, not both", "smallest")
    aim = "smallest" if smallest else "generalize" if generalize else "exact"
    if recipe and aim != "exact":
        raise InputError(f"{aim} is a search by the solver, so it takes no preset or recipe", aim)
    return aim


def choose_recipe(
    table: TruthTable | None, preset: str | None, recipe: Recipe | None, seed: int | None
) -> Recipe | None:
    """The recipe that these arguments of `train` mean, or None for the solver."""
    if preset is not None and recipe is not None:
        raise InputError("give a preset or a recipe, not both", "preset")
    if preset is not None:
        recipe = fit_preset(get_preset(preset), table, seed)
    return replace(recipe, seed=seed) if recipe and seed is not None else recipe
