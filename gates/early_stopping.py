"""Following a recipe only for as long as it helps on a validation table."""

import math
from dataclasses import replace

import numpy as np

from gates.backends import Backend, Examples, Trainer
from gates.driver import Result, Run
from gates.errors import InputError
from gates.following import follow
from gates.network import Network
from gates.recipe import Loss, Recipe
from gates.starts import first_network
from gates.tables import TruthTable

_LOOKS_IN_PATIENCE = 10


def follow_while_improving(
    recipe: Recipe, table: TruthTable, validation: TruthTable, backend: Backend, run: Run
) -> Result:
    """The weights with the least validation loss, once `recipe.patience` steps bring no less."""
    recipe.check(table)
    examples = _in_order_of(table, validation)
    every, start = np.arange(len(examples)), first_network(recipe, recipe.widths(table))
    least, best_step, best = math.inf, 0, start

    unpenalised = Loss(recipe.loss.name, "sum")
    with run.started(
        lambda: backend.trainer(start, unpenalised, recipe.optimizer, examples)
    ) as judge:

        def look(network: Network) -> None:
            nonlocal least, best_step, best
            judge.set_network(network)
            pieces = run.pieces(every, network.parameter_count)
            loss = sum(judge.gradient(piece)[0] for piece in pieces) / len(every)
            if loss < least and network.is_finite:
                least, best_step, best = loss, run.steps, network

        def watch(trainer: Trainer) -> int:
            look(trainer.get_network())
            left = best_step + recipe.patience - run.steps
            return max(0, min(left, math.ceil(recipe.patience / _LOOKS_IN_PATIENCE)))

        result = follow(recipe, table, backend, run, watch)
        look(result.network)

    impatient = run.steps < recipe.steps and not run.out_of_time and result.outcome != "diverged"
    note = (
        f"These are the weights of step {best_step:,}, with the least validation loss: {least:.4g}."
    )
    return replace(
        result,
        network=best,
        outcome="stopped-early" if impatient else result.outcome,
        notes=(*result.notes, note),
    )


def _in_order_of(table: TruthTable, validation: TruthTable) -> Examples:
    if {*validation.inputs} != {*table.inputs} or {*validation.outputs} != {*table.outputs}:
        raise InputError("the validation table must have the table's column names", "validation")
    return Examples(
        validation.rows.take([validation.inputs.index(name) for name in table.inputs], axis=1),
        validation.cells.take([validation.outputs.index(name) for name in table.outputs], axis=1),
    )
