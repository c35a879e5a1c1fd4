"""Following a recipe to the letter."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from gates.backends import Backend, Batches, Examples, Trainer
from gates.backends.protocol import require_capable
from gates.driver import History, Result, Run
from gates.errors import InputError
from gates.recipe import Recipe
from gates.starts import first_network
from gates.tables import TruthTable

_STEPS_BETWEEN_CHECKS = 128

# Looks at the trainer before the first step, and returns how many steps to take until it looks
# again, or 0 to stop. Looking changes nothing that is computed.
Watcher = Callable[[Trainer], int]


def open_trainer(recipe: Recipe, table: TruthTable, backend: Backend) -> Trainer:
    """A trainer at the recipe's start, or the reason why there can be none."""
    recipe.check(table)
    network = first_network(recipe, recipe.widths(table))
    require_capable(backend, network, recipe.loss, recipe.optimizer)
    examples = Examples(table.rows, table.cells)
    return backend.trainer(network, recipe.loss, recipe.optimizer, examples)


def schedule(recipe: Recipe, row_count: int) -> Iterator[Batches]:
    """All of a recipe's steps. Mini-batches come from a new shuffle in each epoch."""
    size = min(recipe.batch_size or row_count, row_count)
    is_full = size == row_count
    random = np.random.default_rng([recipe.seed, 1])  # a stream apart from the start's
    at_once = _STEPS_BETWEEN_CHECKS if is_full else -(-row_count // size)
    for done in range(0, recipe.steps, at_once):
        rows = np.arange(row_count) if is_full else random.permutation(row_count)
        yield Batches(rows, size, np.full(min(at_once, recipe.steps - done), recipe.optimizer.rate))


def follow(
    recipe: Recipe, table: TruthTable, backend: Backend, run: Run, watch: Watcher | None = None
) -> Result:
    result = _attempt(recipe, table, backend, run, watch)
    finite = np.isfinite(result.history.losses)
    if finite.all() and result.network.is_finite:
        return result
    # Every step can be replayed, so going back to the last sound weights needs no checkpoints.
    broke_at = run.steps if finite.all() else int(finite.argmin())
    if not broke_at:
        raise InputError("the first weights are so large that the loss overflows", "start")
    run.steps = 0
    sound = follow(replace(recipe, steps=broke_at - 1), table, backend, run)
    note = (
        f"Training diverged at step {run.steps + 1:,}, so these are the weights from before it. "
        "Try a lower learning rate."
    )
    return replace(sound, outcome="diverged", notes=(note,))


@np.errstate(all="ignore")  # `follow` reports an overflow as divergence
def _attempt(
    recipe: Recipe, table: TruthTable, backend: Backend, run: Run, watch: Watcher | None
) -> Result:
    with run.started(lambda: open_trainer(recipe, table, backend)) as trainer:
        start = trainer.get_network()
        run.report(total_steps=recipe.steps, layers=tuple(start.widths))
        parts = []
        steps = schedule(recipe, len(table))
        for batches in _pausing(steps, lambda: watch(trainer)) if watch else steps:
            parts.append(run.step(trainer, batches, start.parameter_count))
            if run.out_of_time or not np.isfinite(parts[-1]).all():
                break
            run.report(loss=float(parts[-1][-1]))
        # Like every other entry, the last is the loss of one batch.
        size = min(recipe.batch_size or len(table), len(table))
        last_loss, _ = trainer.gradient(np.arange(size) * len(table) // size)
        losses = np.concatenate([*parts, [last_loss]])
        outcome = "completed" if run.steps == recipe.steps else "out-of-time"
        return Result(trainer.get_network(), outcome, History(np.arange(len(losses)), losses))


def _pausing(steps: Iterator[Batches], look: Callable[[], int]) -> Iterator[Batches]:
    """The same steps, cut wherever `look` is due."""
    until_look = look()
    for batches in steps:
        rows, size, rates = batches.rows, batches.size, batches.rates
        while len(rates):
            if not until_look:
                return
            count = min(until_look, len(rates))
            yield Batches(rows, size, rates[:count])
            # The schedule gives either one epoch, or the full batch many times.
            rows, rates = rows if size == len(batches.rows) else rows[count * size :], rates[count:]
            until_look = until_look - count or look()
