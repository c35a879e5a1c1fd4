"""Trials: small penalised networks, each trained on some rows and judged on others."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gates.arrays import DONT_CARE, Floats, Indices
from gates.backends import Batches, Examples
from gates.network import Network, count_parameters
from gates.recipe import Loss, Optimizer
from gates.solver.generalize.terms import Term, on_inputs, term_values
from gates.solver.growth import fresh
from gates.solver.learner import Workshop
from gates.solver.problem import centred_coding, folded

_ADAM = Optimizer("adam", beta2=0.99)
_BATCH = 128
_MAX_EPOCHS = 1500
_STEPS_A_SHUFFLE = 512
_ROW_OVERHEAD = 1500  # what a row costs besides the network, counted in parameters


class Setting(NamedTuple):
    terms: tuple[Term, ...]
    hidden: tuple[int, ...]
    l1: float
    l2: float = 0.0
    rate: float = 0.01
    steps: int = 2000


@dataclass(frozen=True)
class Trial:
    setting: Setting
    network: Network  # from the terms' values, as 0 and 1, to sums whose sign is the bit
    error: float  # on the validation rows
    importance: Floats  # of each term

    def ranked_terms(self) -> list[Term]:
        return [self.setting.terms[i] for i in np.argsort(-self.importance, kind="stable")]


class Bench:
    """Runs trials, and counts their work, so that a search can end the same on every machine."""

    def __init__(
        self, examples: Examples, training: Indices, validation: Indices, workshop: Workshop
    ) -> None:
        self.examples, self.training, self.validation = examples, training, validation
        self.workshop, self.work = workshop, 0

    def cost(self, setting: Setting) -> int:
        """In rows × parameters."""
        return self._steps(setting) * _BATCH * (self.parameters(setting) + _ROW_OVERHEAD)

    def parameters(self, setting: Setting) -> int:
        return count_parameters(self._widths(setting))

    def run(self, setting: Setting, rows: Indices | None = None) -> Trial:
        """Train on `rows`, by default the training rows."""
        run, random = self.workshop.run, self.workshop.random
        rows = self.training if rows is None else rows
        values = term_values(self.examples.rows, setting.terms)
        coding = centred_coding(values[rows[:4096]])
        network = fresh(self._widths(setting), random, scale=0.5)
        loss = Loss("squared-hinge", "sum", setting.l1, setting.l2)

        steps, size = self._steps(setting), math.ceil(len(rows) / math.ceil(len(rows) / _BATCH))
        rates = setting.rate * np.minimum(np.arange(1, steps + 1) / 20, np.linspace(1, 0, steps))
        at_once = max(_STEPS_A_SHUFFLE, len(rows) // size)
        examples = Examples(values, self.examples.cells, coding)
        with self.workshop.trainer(network, loss, _ADAM, examples) as trainer:
            for start in range(0, steps, at_once):
                batches = Batches(random.permutation(rows), size, rates[start : start + at_once])
                run.record(run.step(trainer, batches, network.parameter_count) / size)
            sums, network = trainer.forward(self.validation), trainer.get_network()
        self.work += self.cost(setting)

        first, second = network.layers[:2]
        onward = np.sqrt(np.square(second.weights).sum(axis=1))
        variances = -coding[0] * coding[1]  # of the terms, since their coding is centred
        importance = np.square(first.weights * onward).sum(axis=1) * variances
        return Trial(setting, folded(network, coding), self._error(sums), importance)

    def on_inputs(self, trial: Trial) -> Network:
        return on_inputs(trial.network, trial.setting.terms, self.examples.rows.shape[1])

    def _error(self, sums: Floats) -> float:
        """The share of wrong cells, with near calls counted in part: that ranks trials with fewer
        ties and less luck."""
        cells = self.examples.cells[self.validation]
        wrongness = np.clip(0.5 - sums * (2 * cells - 1), 0, 1)
        return float(wrongness.mean(where=cells != DONT_CARE))

    def _widths(self, setting: Setting) -> list[int]:
        return [len(setting.terms), *setting.hidden, self.examples.cells.shape[1]]

    def _steps(self, setting: Setting) -> int:
        return min(setting.steps, _MAX_EPOCHS * math.ceil(len(self.training) / _BATCH))
