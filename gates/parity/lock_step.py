"""Training on two backends in lock step.

Training can be chaotic, so two correct backends that run free drift apart. Here both begin each
step from the first one's weights and optimizer state, and only what that step makes is compared.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import chain, zip_longest

import numpy as np

from gates.arrays import Floats, Indices, as_text
from gates.backends import Backend, Batches, Examples, OptimizerState, Trainer
from gates.backends.protocol import require_capable
from gates.network import Network
from gates.parity.ledger import Ledger
from gates.parity.result import TOLERANCES, Parity
from gates.parity.rounding import Slack, batch_slack, update_slack
from gates.parity.sides import Backends, first_layer_apart
from gates.recipe import Loss, Optimizer


@dataclass(frozen=True)
class Setup:
    """The arguments of `Backend.trainer`."""

    network: Network
    loss: Loss
    optimizer: Optimizer
    examples: Examples

    def open(self, backend: Backend) -> Trainer:
        require_capable(backend, self.network, self.loss, self.optimizer)
        return backend.trainer(self.network, self.loss, self.optimizer, self.examples)


@np.errstate(all="ignore")  # an overflow is reported as a mismatch, or as divergence
def lock_step(
    backends: Backends,
    setup: Setup,
    schedule: Iterable[Batches],
    poll: Callable[[int], object] = lambda steps: None,
) -> Parity:
    """Compare every step, up to the end of the first that differs. `poll` may raise to stop."""
    ledger = Ledger(TOLERANCES[setup.network.dtype.name])
    steps, delicate_cells, diverged = 0, 0, False
    with setup.open(backends[0]) as first, setup.open(backends[1]) as second:
        ledger.step = 1
        _compare_trainers(ledger, "start", (first, second))
        for rows, rate in chain.from_iterable(schedule):
            poll(steps)
            step = _Step(backends, (first, second), setup, ledger, rows, rate)
            if diverged := step.overflows:
                break
            ledger.step = steps = steps + 1
            excused_before = ledger.excused
            step.compare()
            if ledger.excused > excused_before:
                delicate_cells += step.slack.cells
            if ledger.mismatches:
                break
    return Parity(
        (backends[0].name, backends[1].name),
        ledger.tolerance,
        len(setup.examples),
        steps,
        ledger.differences,
        tuple(ledger.mismatches.values()),
        ledger.excused,
        delicate_cells,
        diverged,
    )


class _Step:
    def __init__(
        self,
        backends: Backends,
        trainers: tuple[Trainer, Trainer],
        setup: Setup,
        ledger: Ledger,
        rows: Indices,
        rate: float,
    ) -> None:
        self._backends, self._trainers, self._setup = backends, trainers, setup
        self._ledger, self._rows, self._rate = ledger, rows, rate
        self._network, self._state = _snapshot(trainers[0])
        self._restore(trainers[1])
        self._losses, self._gradients = zip(*(t.gradient(rows) for t in trainers), strict=True)

    @property
    def overflows(self) -> bool:
        """Whether neither side has finite numbers left to compare."""
        sides = zip(self._losses, self._gradients, strict=True)
        return not any(np.isfinite(loss) and np.isfinite(grad).all() for loss, grad in sides)

    def compare(self) -> None:
        self._compare_batch()
        self._compare_update()
        self._compare_whole_step()

    def _compare_batch(self) -> None:
        ledger, (first, second), rows = self._ledger, self._trainers, self._rows
        bits = self._setup.examples.rows[rows]

        def row_name(index: tuple[int, ...]) -> str:
            return f"row {as_text(bits[[index[0]]])[0]}"

        ledger.compare(
            "outputs",
            (first.forward(rows), second.forward(rows)),
            lambda: first_layer_apart(self._backends, self._network, bits),
            row_name,
            lambda: self.slack.outputs,
        )
        ledger.compare("loss", self._losses, slack=lambda: self.slack.loss)
        ledger.compare_vectors(
            "gradient", self._gradients, self._network, lambda: self.slack.gradient
        )

    def _compare_update(self) -> None:
        """Both optimizers get the very same gradient, so this needs no slack."""
        for trainer in self._trainers:
            trainer.apply(self._gradients[0].copy(), self._rate)
        _compare_trainers(self._ledger, "update", self._trainers)

    def _compare_whole_step(self) -> None:
        """`step` is what training calls, and it may share no code with `gradient` and `apply`."""
        batches, losses = Batches(self._rows, len(self._rows), np.array([self._rate])), []
        for trainer in self._trainers:
            self._restore(trainer)
            losses.append(trainer.step(batches))
        self._ledger.compare(
            "whole step", (losses[0], losses[1]), None, lambda _: "loss", lambda: self.slack.loss
        )

        @cache
        def magnified() -> Floats:
            optimizer, gradient = self._setup.optimizer, self._gradients[0]
            return update_slack(
                self._network, optimizer, self._state, gradient, self.slack.gradient, self._rate
            )

        _compare_trainers(self._ledger, "whole step", self._trainers, lambda i: magnified()[i])

    @cached_property
    def slack(self) -> Slack:
        return batch_slack(self._network, self._setup.loss, self._setup.examples, self._rows)

    def _restore(self, trainer: Trainer) -> None:
        trainer.set_network(self._network)
        slots = tuple(slot.copy() for slot in self._state.slots)
        trainer.set_state(OptimizerState(self._state.steps, slots))


def _snapshot(trainer: Trainer) -> tuple[Network, OptimizerState]:
    return trainer.get_network(), trainer.get_state()


def _compare_trainers(
    ledger: Ledger,
    quantity: str,
    trainers: tuple[Trainer, Trainer],
    slack: Callable[[int], Floats] | None = None,
) -> None:
    """Compare the weights and the optimizer's slots. `slack` counts them in that order."""
    (network, state), (other_network, other_state) = map(_snapshot, trainers)
    vectors = zip_longest(
        (network.parameters(), *state.slots),
        (other_network.parameters(), *other_state.slots),
        fillvalue=np.zeros(0),
    )
    for index, pair in enumerate(vectors):
        prefix = f"optimizer slot {index} of " if index else ""
        own_slack = partial(slack, index) if slack else None
        ledger.compare_vectors(quantity, pair, network, own_slack, prefix)
    ledger.compare(quantity, (state.steps, other_state.steps), name=lambda _: "the step count")
