"""One network in training, in annealed stages that spend their steps on the rows that need them.

The constants here and in `learn` were fitted together, by CMA-ES on two thirds of the corpus.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np

from gates.arrays import Floats, Indices
from gates.backends import Backend, Batches, Examples, Trainer
from gates.backends.protocol import require_capable
from gates.driver import Run
from gates.network import Network
from gates.recipe import Loss, Optimizer
from gates.solver.problem import MARGIN

HINGE = Loss("squared-hinge", "sum")
ADAM = Optimizer("adam", beta1=0.8, beta2=0.994)

_NEAR = 1.2  # a row gets steps until its margin is past this; the hinge ends at 1
_FORGIVEN = 0.3  # how far a row's remembered margin may rise at each scan
_WARM_UP_STEPS = 20
_LAST_RATE = 0.14  # of a stage, as a share of its first
_MIN_ROUND_STEPS, _MAX_ROUND_STEPS = 32, 280  # between two scans


@dataclass(frozen=True)
class Workshop:
    """What every part of one solve shares."""

    backend: Backend
    run: Run
    random: np.random.Generator

    def trainer(
        self, network: Network, loss: Loss, optimizer: Optimizer, examples: Examples
    ) -> Trainer:
        require_capable(self.backend, network, loss, optimizer)
        self.run.report(layers=tuple(network.widths))
        return self.run.started(lambda: self.backend.trainer(network, loss, optimizer, examples))


class Learner:
    """`margins`, if they are known from a network that computed the same, save a scan."""

    def __init__(
        self,
        network: Network,
        examples: Examples,
        workshop: Workshop,
        loss: Loss = HINGE,
        margins: Floats | None = None,
    ) -> None:
        self.trainer = workshop.trainer(network, loss, ADAM, examples)
        self._run, self._random = workshop.run, workshop.random
        self._parameters, self._every = network.parameter_count, np.arange(len(examples))
        self.margins = np.zeros(len(examples), np.float32) if margins is None else margins
        self._remembered = self.margins  # the worst of late, so that rows do not drop out too soon
        self.wrong = self._every  # the rows that are not learned yet
        self.loss = self.first_loss = np.inf  # of the table, late and early in the last stage

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.trainer.close()

    def stage(self, steps: int, rate: float, steadiness: int = 1) -> None:
        """Warm up to `rate` and anneal, stopping as soon as every row is learned.

        `steadiness` multiplies the batches, for a table whose gradient is mostly noise.
        """
        needy = int(np.count_nonzero(self.margins < _NEAR))
        steps = max(steps, needy // (2 * _batch_size(needy, steadiness)))  # at least half an epoch
        rates = rate * _annealing(steps)
        while len(rates):
            taken, stepped_loss = self._pass(rates, steadiness)
            (self.wrong,) = (~(self.margins >= MARGIN)).nonzero()
            if not len(self.wrong):
                return
            # A scan sees only each row's worst output, and the steps see only some of the rows.
            self.loss = max(stepped_loss, float(np.square(np.maximum(1 - self.margins, 0)).sum()))
            if len(rates) == steps:
                self.first_loss = self.loss
            self._run.report(loss=self.loss / len(self._every), wrong_rows=len(self.wrong))
            if self._run.out_of_time:
                return
            rates = rates[taken:]

    def _pass(self, rates: Floats, steadiness: int) -> tuple[int, float]:
        """Take some of the steps, then scan every row. Returns how many, and their last loss.

        Most rows are right early. So steps go only to the rows near the margin, and on a large
        table several rounds find those among the rows most at risk, for less than a full scan.
        """
        self._remembered = np.minimum(self.margins, self._remembered + _FORGIVEN)
        watched = self._most_at_risk()
        remembered, taken, work = self._remembered[watched], 0, 0
        while True:
            rows = watched[remembered < _NEAR]
            size = _batch_size(len(rows), steadiness)
            # Between scans, two epochs' worth of steps; less at first, since a table may be easy.
            epochs = 2 if self._run.steps else 0.8
            most = _MAX_ROUND_STEPS * max(1, len(rows) // 2**16)
            count = max(_MIN_ROUND_STEPS, min(int(epochs * len(watched) / size), most))
            loss = self._round(rows, size, rates[taken : taken + count])
            margins = self._run.margins(self.trainer, watched, self._parameters)
            taken, work = taken + count, work + count * size + len(watched)
            if watched is self._every:
                self.margins = margins
                return taken, loss
            remembered = np.minimum(margins, remembered + _FORGIVEN)
            if margins.min() >= MARGIN or taken >= len(rates) or work >= 1.3 * len(self._every):
                self._remembered[watched] = remembered
                self.margins = self._run.margins(self.trainer, self._every, self._parameters)
                return taken, loss

    def _round(self, rows: Indices, size: int, rates: Floats) -> float:
        """Step on `rows`, and return the loss over them at the end."""
        if not len(rows):
            return 0.0
        share = len(rows) / len(self._every)
        if size < len(rows):
            self._random.shuffle(rows)
        # The fewer rows that are seen, the more easily a long step breaks the others.
        batches = Batches(rows, size, rates * share**0.25)
        losses = self._run.step(self.trainer, batches, self._parameters)
        self._run.record(losses * (share / size))
        last = losses[-min(32, len(rows) // size) :]
        return math.fsum(last.tolist()) / max(1, len(last)) * len(rows) / size

    def _most_at_risk(self) -> Indices:
        if len(self._every) < 4096:
            return self._every
        near = int(np.count_nonzero(self._remembered < _NEAR))
        count = max(2 * near, len(self._every) // 24, 1024)
        if 3 * count > len(self._every):
            return self._every
        return np.flatnonzero(self._remembered <= np.partition(self._remembered, count)[count])


@lru_cache(maxsize=64)
def _annealing(steps: int) -> Floats:
    """Each step's share of a stage's rate."""
    at = np.arange(steps)
    return np.minimum((at + 1) / _WARM_UP_STEPS, 1 - (1 - _LAST_RATE) / steps * at)


def _batch_size(rows: int, steadiness: int) -> int:
    """About 50 for a hundred rows and 300 for a million, and splitting them evenly."""
    batches = max(1, round(rows**0.8 / (19 * steadiness)))
    return max(1, -(-rows // batches))
