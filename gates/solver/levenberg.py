"""Levenberg-Marquardt for one tanh layer. On small networks it finds fits that Adam misses."""

from typing import NamedTuple

import numpy as np

from gates.arrays import Floats
from gates.driver import Run
from gates.solver.problem import MARGIN

_MAX_ITERATIONS = 200
_PATIENCE, _REQUIRED_GAIN = 8, 1.03  # give up once so many iterations cut the loss by less


class Tanh(NamedTuple):
    """`tanh(x @ hidden) @ output`, where x and the activations each end in a 1 for the biases."""

    hidden: Floats  # [inputs + 1, units]
    output: Floats  # [units + 1, outputs]

    @property
    def units(self) -> int:
        return int(self.hidden.shape[1])

    @property
    def size(self) -> int:
        return self.hidden.size + self.output.size

    def activations(self, inputs: Floats) -> Floats:
        activations = np.ones((len(inputs), self.units + 1))
        np.tanh(inputs @ self.hidden, out=activations[:, :-1])
        return activations

    def moved(self, step: Floats) -> "Tanh":
        hidden, output = step[: self.hidden.size], step[self.hidden.size :]
        return Tanh(
            self.hidden + hidden.reshape(self.hidden.shape),
            self.output + output.reshape(self.output.shape),
        )

    def required_margin(self) -> float:
        """The solver's margin, plus a bound on float32 rounding: these weights can be large."""
        unit_errors = (len(self.hidden) + 2) * np.abs(self.hidden).sum(axis=0) + self.units + 16
        return MARGIN + 2**-24 * float((unit_errors @ np.abs(self.output[:-1])).max())


class _Fit(NamedTuple):
    network: Tanh
    activations: Floats
    shortfalls: Floats  # of each cell's margin from 1
    loss: float


def fit(network: Tanh, inputs: Floats, signs: Floats, run: Run) -> Tanh | None:
    """Descend the squared hinge until every cell has its margin, or return None on a stall.

    `inputs` [N, inputs + 1] end in a 1, and `signs` [N, outputs] are ±1, or 0 for a don't-care.
    """

    def measured(network: Tanh) -> _Fit:
        activations = network.activations(inputs)
        shortfalls = np.maximum(signs * (signs - activations @ network.output), 0)
        return _Fit(network, activations, shortfalls, float(np.vdot(shortfalls, shortfalls)))

    now, damping, losses = measured(network), 1.0, []
    for _ in range(_MAX_ITERATIONS):
        worst = now.shortfalls.max()
        if worst < 1 and 1 - worst >= now.network.required_margin():
            return now.network
        losses.append(now.loss)
        if len(losses) > _PATIENCE and losses[-_PATIENCE - 1] < _REQUIRED_GAIN * now.loss:
            break
        run.steps += 1
        run.record(np.array([now.loss / len(inputs)]))
        run.report()
        if run.out_of_time or not now.loss:
            break
        jacobian, residuals = _linearised(now, inputs, signs)
        # The same step comes from either Gram matrix, so take the smaller.
        is_wide = len(jacobian) < network.size
        gram = jacobian @ jacobian.T if is_wide else jacobian.T @ jacobian
        target = residuals if is_wide else residuals @ jacobian
        while damping < 1e8:
            solution = np.linalg.solve(gram + damping * np.eye(len(gram)), target)
            trial = measured(now.network.moved(solution @ jacobian if is_wide else solution))
            if trial.loss < now.loss:
                now, damping = trial, max(damping / 3, 1e-6)
                break
            damping *= 4
    return None


def _linearised(now: _Fit, inputs: Floats, signs: Floats) -> tuple[Floats, Floats]:
    """For the cells that fall short: how each parameter moves them, and how far they must go."""
    rows, outputs = np.nonzero(now.shortfalls)
    network, activations = now.network, now.activations[rows]
    slopes = (1 - np.square(activations[:, :-1])) * network.output[:-1].T[outputs]
    by_hidden = inputs[rows][:, :, None] * slopes[:, None, :]
    by_output = np.zeros((len(rows), *network.output.shape))
    by_output[np.arange(len(rows)), :, outputs] = activations
    jacobian = np.hstack([by_hidden.reshape(len(rows), -1), by_output.reshape(len(rows), -1)])
    return jacobian, (signs * now.shortfalls)[rows, outputs]
