"""One recipe from one seed: whether it ends exact, and how soon it first is."""

from dataclasses import dataclass, replace

import numpy as np

from gates.backends import Backend, Trainer
from gates.driver import Flag, History, Run
from gates.following import follow
from gates.recipe import Recipe
from gates.tables import TruthTable
from gates.verification import verify

_CURVE_POINTS = 120  # evenly spaced, and as many again for a logarithmic axis


@dataclass(frozen=True, eq=False)
class Trial:
    seed: int
    exact: bool  # after the recipe's last step
    wrong_rows: int
    outcome: str
    steps_to_exact: int | None  # None unless it ends exact
    seconds_to_exact: float | None
    history: History  # thinned; the losses are NaN from where it diverged

    @property
    def final_loss(self) -> float:
        return float(self.history.losses[np.isfinite(self.history.losses)][-1])


class _FirstExact:
    """Watches for the first step at which the network is exact."""

    def __init__(self, recipe: Recipe, table: TruthTable, run: Run) -> None:
        self.step = self._last = recipe.steps
        self._table, self._run = table, run
        # A look takes in every row, so small batches get at most eight looks in an epoch.
        self._least_gap = max(1, len(table) // (8 * (recipe.batch_size or len(table))))

    def __call__(self, trainer: Trainer) -> int:
        if verify(trainer.get_network(), self._table).exact:
            self.step = self._run.steps
            return self._last + 1
        return max(self._least_gap, self._run.steps // 100)


@np.errstate(all="ignore")  # a network that diverged may overflow
def run_trial(recipe: Recipe, table: TruthTable, backend: Backend, cancel: Flag | None) -> Trial:
    run = Run(len(table), cancel=cancel)
    first_exact = _FirstExact(recipe, table, run)
    result = follow(recipe, table, backend, run, first_exact)
    verification = verify(result.network, table)
    steps = seconds = None
    if verification.exact:
        # The looks slowed the run, so the time is that of a replay without them.
        steps, replay = min(first_exact.step, run.steps), Run(len(table), cancel=cancel)
        follow(replace(recipe, steps=steps), table, backend, replay)
        seconds = replay.seconds
    return Trial(
        recipe.seed,
        verification.exact,
        verification.wrong_rows,
        result.outcome,
        steps,
        seconds,
        _thinned(result.history, recipe.steps),
    )


def _thinned(history: History, total: int) -> History:
    """At steps that depend on `total` alone, so that all of a recipe's seeds share them."""
    spaced = np.linspace(0, total, _CURVE_POINTS), np.geomspace(1, total + 1, _CURVE_POINTS) - 1
    steps = np.unique(np.rint(spaced).astype(np.intp))
    return History(steps, np.interp(steps, history.steps, history.losses, right=np.nan))
