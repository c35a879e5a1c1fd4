"""The one owner of a training run: it counts steps, reports progress, and stops when told to."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np

from gates.arrays import Floats, Indices
from gates.backends import Batches, Trainer
from gates.errors import CancelledError
from gates.estimate import Estimate
from gates.network import Network

_REPORT_SECONDS = 0.1
_HISTORY_POINTS = 2000
# The most that a backend does between two looks at the clock and the cancel flag.
_MAX_CALL_STEPS = 128
_MAX_CALL_WORK = 2**31  # rows × parameters


class Flag(Protocol):
    """Such as a `threading.Event`."""

    def is_set(self) -> bool: ...


@dataclass(frozen=True)
class Progress:
    phase: str  # "learning", "searching", "constructing" or "verifying"
    rows: int  # in the table
    seconds: float = 0.0
    steps: int = 0
    total_steps: int | None = None  # known for a recipe, not for the solver
    layers: tuple[int, ...] = ()
    loss: float | None = None
    wrong_rows: int | None = None


class History(NamedTuple):
    """`losses[i]` is the loss after `steps[i]` steps."""

    steps: Indices
    losses: Floats


NO_HISTORY = History(np.zeros(0, np.intp), np.zeros(0))


@dataclass(frozen=True)
class Result:
    """What a recipe or the solver hands over, not yet verified."""

    network: Network
    outcome: str  # as in `Origin`
    history: History
    patched_rows: int = 0
    notes: tuple[str, ...] = ()
    proved_minimal: bool | None = None
    estimate: Estimate | None = None


class Run:
    def __init__(
        self,
        rows: int,
        time_budget: float | None = None,
        progress: Callable[[Progress], object] | None = None,
        cancel: Flag | None = None,
    ) -> None:
        self.steps, self.cut_short = 0, False
        self.time_budget = math.inf if time_budget is None else time_budget
        self._progress, self._cancel = progress, cancel
        self._started, self._reported = time.monotonic(), -math.inf
        self._status = Progress("learning", rows)
        self._recorded = [NO_HISTORY.losses]

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    @property
    def out_of_time(self) -> bool:
        return self.has_spent(1)

    def has_spent(self, share: float) -> bool:
        """Whether so much of the budget is gone. If so, the clock has had a say in the result."""
        spent = self.seconds >= share * self.time_budget
        self.cut_short |= spent
        return spent

    def started(self, open_trainer: Callable[[], Trainer]) -> Trainer:
        """Open a trainer. The first may compile a kernel or start a JVM, so it is off the clock."""
        before = time.monotonic()
        trainer = open_trainer()
        if not self.steps:
            self._started += time.monotonic() - before
        return trainer

    @property
    def history(self) -> History:
        """The losses given to `record`, thinned to what a plot can show."""
        losses = np.concatenate(self._recorded)
        stride = len(losses) // _HISTORY_POINTS + 1
        return History(np.arange(0, len(losses), stride), losses[::stride].copy())

    def record(self, losses: Floats) -> None:
        self._recorded.append(losses)

    def report(self, **changes: object) -> None:
        """Note changed fields of `Progress`, tell the caller at times, and stop if cancelled."""
        if self._cancel and self._cancel.is_set():
            raise CancelledError("the training was cancelled")
        if self._progress:
            last, seconds = self._status, self.seconds
            self._status = replace(last, seconds=seconds, steps=self.steps, **changes)  # type: ignore[arg-type]
            if seconds - self._reported >= _REPORT_SECONDS or self._status.phase != last.phase:
                self._reported = seconds
                self._progress(self._status)

    def step(self, trainer: Trainer, batches: Batches, parameters: int) -> Floats:
        """Take the steps and return their losses: fewer, if the time budget ends first.

        The work is cut into short calls, which changes nothing that it computes.
        """
        rows, size, rates = batches.rows, batches.size, batches.rates
        at_once = max(1, min(_MAX_CALL_STEPS, _MAX_CALL_WORK // (size * parameters)))
        if len(rates) <= at_once and not self.out_of_time:
            return self._call(trainer, batches)
        epoch, done, losses = -(-len(rows) // size), 0, [NO_HISTORY.losses]
        while done < len(rates) and not self.out_of_time:
            # A call that begins inside an epoch ends with it, since its rows lack the beginning.
            within = done % epoch
            count = min(at_once, epoch - within) if within else at_once
            part = Batches(rows[within * size :], size, rates[done : done + count])
            losses.append(self._call(trainer, part))
            done += len(part.rates)
        return np.concatenate(losses)

    def _call(self, trainer: Trainer, batches: Batches) -> Floats:
        losses = trainer.step(batches)
        self.steps += len(batches.rates)
        self.report()
        return losses

    def margins(self, trainer: Trainer, rows: Indices, parameters: int) -> Floats:
        if len(rows) * parameters <= _MAX_CALL_WORK:
            return trainer.margins(rows)
        return np.concatenate([trainer.margins(piece) for piece in self.pieces(rows, parameters)])

    def pieces(self, rows: Indices, parameters: int) -> Iterator[Indices]:
        """The rows, so few at a time that a cancel is soon seen."""
        size = max(1, _MAX_CALL_WORK // parameters)
        for start in range(0, len(rows), size):
            yield rows[start : start + size]
            self.report()
