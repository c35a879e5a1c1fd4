"""A recipe on two backends."""

from collections.abc import Sequence

from gates.backends import Backend, Examples
from gates.driver import Flag
from gates.errors import InputError
from gates.files import PathLike
from gates.following import schedule
from gates.parity.lock_step import Setup, lock_step
from gates.parity.result import Parity
from gates.parity.sides import DEFAULT_BACKENDS, Progress, polling, two_backends
from gates.recipe import Recipe
from gates.starts import first_network
from gates.tables import TruthTable, as_table
from gates.training import choose_recipe

DEFAULT_PRESET = "dl4j-xor"


def check_parity(
    table: TruthTable | PathLike,
    *,
    backends: Sequence[str | Backend] = DEFAULT_BACKENDS,
    preset: str | None = None,
    recipe: Recipe | None = None,
    seed: int | None = None,
    progress: Progress | None = None,
    cancel: Flag | None = None,
) -> Parity:
    """Train on two backends in lock step, and compare everything that each step computes.

    Args:
        table: A table, or anything that `read_table` takes.
        backends: The two to compare. The run follows the first.
        preset: With neither this nor `recipe`, `dl4j-xor`.
        progress: Called before each step, with the steps done and their total.
        cancel: Once this is set, the check stops with `CancelledError`.
    """
    table = as_table(table)
    if preset is None and recipe is None:
        preset = DEFAULT_PRESET
    recipe = choose_recipe(table, preset, recipe, seed)
    assert recipe is not None
    recipe.check(table)
    if not recipe.steps:
        raise InputError("parity needs at least one step to compare", "steps")
    network = first_network(recipe, recipe.widths(table))
    setup = Setup(network, recipe.loss, recipe.optimizer, Examples(table.rows, table.cells))
    poll = polling(recipe.steps, progress, cancel)
    parity = lock_step(two_backends(backends), setup, schedule(recipe, len(table)), poll)
    if not parity.steps:
        raise InputError("the first weights are so large that the loss overflows", "start")
    return parity
