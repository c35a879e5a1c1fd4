"""How far rounding alone can set two correct backends apart.

Nearly everywhere that is far below the tolerance. The exceptions are long sums that cancel, and
the few delicate cells that magnify a last bit, found by moving each value by its rounding error.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gates.arrays import DONT_CARE, Floats, Indices
from gates.backends import Examples, OptimizerState
from gates.backends.numpy.activations import ACTIVATIONS
from gates.backends.numpy.forward import block_rows, trace
from gates.backends.numpy.losses import LOSSES
from gates.backends.numpy.optimizers import RULES
from gates.network import Layer, Network
from gates.parity.ledger import arrays_of, scale_of
from gates.parity.result import TOLERANCES
from gates.recipe import Loss, Optimizer

_ULPS = 2  # by which two implementations of one sum, or of one exponential, may differ


@dataclass
class Slack:
    """By how much a batch's results may differ, beyond the tolerance."""

    cells: int  # how many are delicate
    outputs: Floats  # [N, outputs]
    loss: float
    gradient: Floats  # as `Network.parameters`


class _Unit(NamedTuple):
    """A layer's sums and activations [N, units]: as computed, and at each end of their error."""

    sums: Floats
    values: Floats
    ends: list[tuple[Floats, Floats]]

    @property
    def spread(self) -> Floats:
        return _spread(self.values, [values for _, values in self.ends])


def batch_slack(network: Network, loss: Loss, examples: Examples, rows: Indices) -> Slack:
    # The error of a sum of N terms grows as √N, in units of the sum of their sizes.
    size, summing = block_rows(network), np.finfo(network.dtype).eps * np.sqrt(len(rows))
    parts = [
        _block_slack(network, loss, examples, rows[start : start + size], summing)
        for start in range(0, len(rows), size)
    ]
    divisor = len(rows) if loss.reduction == "mean" else 1
    return Slack(
        sum(part.cells for part in parts),
        np.vstack([part.outputs for part in parts]),
        sum(part.loss for part in parts) / divisor,
        np.asarray(sum(part.gradient for part in parts)) / divisor,
    )


def update_slack(
    network: Network,
    optimizer: Optimizer,
    state: OptimizerState,
    gradient: Floats,
    gradient_slack: Floats,
    rate: float,
) -> Floats:
    """[1 + slots, parameters]: how far the weights and each slot move with a gradient that passes.

    On a balanced table gradients cancel to noise, which Adam scales up to a whole step.
    """
    error = gradient_slack.copy()
    for _, _, places in arrays_of(network):
        error[places] += TOLERANCES[network.dtype.name] * scale_of(gradient[places])

    def outcome(gradient: Floats) -> Floats:
        slots = tuple(slot.astype(np.float64) for slot in state.slots)
        update = RULES[optimizer.name].update(optimizer, slots, gradient, rate, state.steps + 1)
        return np.array([update, *slots])

    # Twice, because Adam's update can peak between the ends.
    return 2 * _spread(outcome(gradient), [outcome(gradient - error), outcome(gradient + error)])


def _block_slack(
    network: Network, loss: Loss, examples: Examples, rows: Indices, summing: float
) -> Slack:
    inputs, cells = examples.inputs(network.dtype, rows), examples.cells[rows]
    labels, specified = (cells == 1).astype(network.dtype), cells != DONT_CARE
    units, function = _units(network, inputs), LOSSES[loss.name]
    noticeable = TOLERANCES[network.dtype.name] / 4

    def delicate(spread: Floats) -> Floats:
        return np.where(spread > noticeable, spread, 0)

    def at_output(sums: Floats, values: Floats) -> Floats:
        losses, delta = function.terms(values, labels)
        if not function.skips_activation:
            delta = _backward(network.layers[-1], delta, sums, values)
        return np.array([values, losses * specified, delta * specified])

    middle = at_output(*units[-1][:2])
    spreads = delicate(_spread(middle, [at_output(*end) for end in units[-1].ends]))
    count, delta, slack = int(spreads.any(axis=0).sum()), middle[2], spreads[2]
    gradient = np.zeros(network.parameter_count)
    for index, part in reversed(list(enumerate(network.with_parameters(gradient).layers))):
        per_cell = slack + summing * np.abs(delta)
        part.weights[:] = np.abs(units[index - 1].values if index else inputs).T @ per_cell
        if part.biases is not None:
            part.biases[:] = per_cell.sum(axis=0)
        if index:
            weights, layer = network.layers[index].weights, network.layers[index - 1]
            from_above, unit = delta @ weights.T, units[index - 1]
            delta = _backward(layer, from_above, unit.sums, unit.values)
            own = delicate(_spread(delta, [_backward(layer, from_above, *e) for e in unit.ends]))
            count += int(np.count_nonzero(own))
            slack = own + slack @ np.abs(weights).T  # no activation's slope exceeds 1
    return Slack(count, spreads[0], float((spreads[1] + summing * middle[1]).sum()), gradient)


def _units(network: Network, inputs: Floats) -> list[_Unit]:
    ulps = _ULPS * np.finfo(network.dtype).eps
    units, input_error = [], np.zeros_like(inputs)
    for layer, (sums, values) in zip(network.layers, trace(network, inputs), strict=True):
        error = (ulps * np.abs(inputs) + input_error) @ np.abs(layer.weights)
        if layer.biases is not None:
            error += ulps * np.abs(layer.biases)
        ends = []
        for sign in (-1, 1):
            moved = sums + sign * error
            end = ACTIVATIONS[layer.activation].forward(moved, layer.slope)
            if layer.activation == "sigmoid":  # near 1 it is too flat for its sum to move it
                end = np.minimum(end * (1 + sign * ulps), 1)
            ends.append((moved, end))
        units.append(_Unit(sums, values, ends))
        inputs, input_error = values, units[-1].spread
    return units


def _backward(layer: Layer, gradient: Floats, sums: Floats, values: Floats) -> Floats:
    return np.asarray(ACTIVATIONS[layer.activation].backward(gradient, sums, values, layer.slope))


def _spread(middle: Floats, ends: list[Floats]) -> Floats:
    return np.asarray(np.abs(np.array(ends) - middle).max(axis=0))
