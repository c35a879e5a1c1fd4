"""The search for an exact network: how large, how fast, and when to give up."""

import math
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from typing import NamedTuple

from gates.arrays import Floats, Indices
from gates.limits import check_limit
from gates.network import Network, count_parameters
from gates.solver.growth import fresh, grown
from gates.solver.learner import Learner, Workshop
from gates.solver.problem import Problem


class _Rung(NamedTuple):
    hidden: tuple[int, ...]
    rate: float
    costly: bool = False  # worth longer stages before anything larger


# Depth comes before width: on circuits it learns in a tenth of the time, with fewer parameters.
_LADDER = (
    _Rung((32,), 0.08),
    _Rung((32, 32), 0.024),
    _Rung((48, 48), 0.012),
    _Rung((64, 64, 64), 0.008),
    _Rung((96, 96, 96), 0.006),
    _Rung((128, 128, 128), 0.0045),
    _Rung((160, 160, 160, 160), 0.003, costly=True),
    _Rung((256, 256, 256, 256), 0.002, costly=True),
    _Rung((384, 384, 384, 384), 0.0015, costly=True),
)
_USUAL_INPUTS = 32
_TINY_RESTARTS = 20
_FIRST_STEPS, _FIRST_COSTLY_STEPS, _LENGTHENING = 280, 3000, 1.45
_COOLING = 0.75
# By what factor a stage cut the loss: enough to stay on a rung, on a costly one, or at all.
_GOOD_GAIN, _SLOW_GAIN, _NO_GAIN = 4.0, 1.15, 1.03
_FLAT_STAGES = 5
_HOPELESS_LOSS = 2**17  # about as many cells unlearned: more than there is time to memorise


@dataclass(frozen=True)
class Learned:
    network: Network
    wrong: Indices


def learn(problem: Problem, workshop: Workshop, max_parameters: int) -> Learned:
    """The first network that is right on every row, or else the best one seen."""
    inputs, outputs, examples = problem.inputs, problem.outputs, problem.examples
    ladder = _ladder(inputs, outputs, min(len(examples), 16), max_parameters)
    search = _Search(workshop)
    for rung in ladder:
        network, margins = search.start([inputs, *rung.hidden, outputs], rung)
        with Learner(network, examples, workshop, margins=margins) as learner:
            if not search.outgrows(learner, rung, is_last=rung is ladder[-1]):
                break
    return search.best


class _Search:
    """What carries over from one rung to the next."""

    best: Learned

    def __init__(self, workshop: Workshop) -> None:
        self._run, self._random = workshop.run, workshop.random
        self._latest: tuple[Network, Floats] | None = None  # with its margins
        self._fewest_wrong = self._loss = math.inf
        self._steps, self._cooling = float(_FIRST_STEPS), 1.0
        self._flat_stages = 0

    def start(self, widths: list[int], rung: _Rung) -> tuple[Network, Floats | None]:
        """A network for the rung, and its margins if they are known."""
        if self._latest:
            network, margins = self._latest
            # New weights do better where a tiny network is stuck, where units have died with
            # nothing learned, and where a costly network has far to go.
            is_stuck = widths == network.widths or (self._flat_stages >= 2 and self._is_at_chance)
            if not is_stuck and not (rung.costly and 10 * self._loss > count_parameters(widths)):
                if not self._is_nearly_done:
                    self._cooling **= 0.4  # new units need most of the heat back
                return grown(network, widths, self._random), margins
        self._loss, self._cooling = math.inf, 1.0
        self._steps = _FIRST_COSTLY_STEPS if rung.costly else _FIRST_STEPS
        return fresh(widths, self._random), None

    def outgrows(self, learner: Learner, rung: _Rung, is_last: bool) -> bool:
        """Train on this rung until the search is over, or is better off on the next."""
        for stage in count():
            # Where nothing is learned, as at the start of parity, the gradient is mostly noise.
            steadiness = 4 ** min(self._flat_stages, 2) if self._is_at_chance else 1
            learner.stage(int(self._steps), rung.rate * self._cooling, steadiness)
            network, wrong = learner.trainer.get_network(), learner.wrong
            if len(wrong) < self._fewest_wrong:
                self.best, self._fewest_wrong = Learned(network, wrong), len(wrong)
            if not len(wrong) or self._run.out_of_time:
                return False

            gain = (learner.first_loss if self._loss == math.inf else self._loss) / learner.loss
            self._latest, self._loss = (network, learner.margins), learner.loss
            self._flat_stages = 0 if gain >= _NO_GAIN else self._flat_stages + 1
            if self._flat_stages >= _FLAT_STAGES and (is_last or self._loss > _HOPELESS_LOSS):
                return False

            self._steps *= _LENGTHENING
            if gain >= _GOOD_GAIN:
                self._cooling *= _COOLING
            elif self._is_nearly_done and stage < 6:
                self._cooling *= _COOLING**2
            elif rung.costly and (gain >= _SLOW_GAIN or not stage):
                self._steps *= _LENGTHENING
            elif not is_last:
                break
        return True

    @property
    def _is_at_chance(self) -> bool:
        """Outputs of 0 would have a loss of 1 a row."""
        return self._latest is not None and self._loss > 0.9 * len(self._latest[1])

    @property
    def _is_nearly_done(self) -> bool:
        """With so little left to learn, the steps' noise is in the way, not the network's size."""
        assert self._latest
        network, margins = self._latest
        return self._loss < max(network.parameter_count / 300, len(margins) / 1000)


@lru_cache(maxsize=256)
def _ladder(inputs: int, outputs: int, rows: int, max_parameters: int) -> list[_Rung]:
    """The rungs that fit the limit. A table of under 16 rows first gets two units a row."""
    check_limit(
        count_parameters([inputs, 1, outputs]), max_parameters, "parameters", "max_parameters"
    )
    usual = _LADDER[0]
    units = min(max(8, 2 * rows), (max_parameters - outputs) // (inputs + 1 + outputs))
    tiny = [usual._replace(hidden=(units,))] * _TINY_RESTARTS if (units,) < usual.hidden else []
    # A step moves every weight of a unit, so with many inputs it moves the unit too far.
    slowing = min(1, math.sqrt(_USUAL_INPUTS / inputs))
    return [
        rung._replace(rate=slowing * rung.rate)
        for rung in (*tiny, *_LADDER)
        if count_parameters([inputs, *rung.hidden, outputs]) <= max_parameters
    ]
