"""Backpropagation in plain NumPy, for any network, loss and optimizer."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from gates.arrays import DONT_CARE, Floats, Indices, Mask
from gates.backends.numpy.activations import ACTIVATIONS
from gates.backends.numpy.forward import block_rows, outputs, trace
from gates.backends.numpy.losses import LOSSES
from gates.backends.numpy.optimizers import RULES
from gates.backends.protocol import Batches, Examples, OptimizerState, Trainer
from gates.network import Network
from gates.recipe import Loss, Optimizer

_KEPT_VALUES = 2**24  # a full batch up to this size is gathered once, not at every step


class _Block(NamedTuple):
    inputs: Floats
    labels: Floats
    specified: Mask | None  # None where there is no don't-care


class NumpyTrainer(Trainer):
    def __init__(
        self, network: Network, loss: Loss, optimizer: Optimizer, examples: Examples
    ) -> None:
        self.examples = examples
        self._loss, self._optimizer = loss, optimizer
        # The layers are views of flat vectors, so that the optimizer treats them all at once.
        self._parameters = network.parameters()
        self._network = network.with_parameters(self._parameters)
        self._block_gradient = np.empty_like(self._parameters)
        self._gradient_layers = network.with_parameters(self._block_gradient).layers
        self._block_rows = block_rows(network)
        # Summing columns by a product is ten times as fast as `sum` on a narrow layer.
        self._ones = np.ones(self._block_rows, network.dtype)
        self._steps = 0
        self._slots = tuple(
            np.full_like(self._parameters, first)
            for first in RULES[optimizer.name].first_slots(optimizer)
        )

    def get_network(self) -> Network:
        return self._network.with_parameters(self._parameters.copy())

    def set_network(self, network: Network) -> None:
        self._parameters[:] = network.parameters()

    def get_state(self) -> OptimizerState:
        return OptimizerState(self._steps, tuple(slot.copy() for slot in self._slots))

    def set_state(self, state: OptimizerState) -> None:
        self._steps = state.steps
        self._slots = tuple(slot.astype(self._parameters.dtype) for slot in state.slots)

    def forward(self, rows: Indices) -> Floats:
        return np.vstack([outputs(self._network, block.inputs) for block in self._blocks(rows)])

    def gradient(self, rows: Indices) -> tuple[float, Floats]:
        return self._gradient(self._blocks(rows), len(rows))

    def apply(self, gradient: Floats, rate: float) -> None:
        self._steps += 1
        update = RULES[self._optimizer.name].update
        self._parameters -= update(self._optimizer, self._slots, gradient, rate, self._steps)

    @np.errstate(all="ignore")  # divergence shows in the losses, where the driver reports it
    def step(self, batches: Batches) -> Floats:
        values = len(batches.rows) * (self.examples.rows.shape[1] + self.examples.cells.shape[1])
        repeats = batches.size >= len(batches.rows) and values <= _KEPT_VALUES
        kept = list(self._blocks(batches.rows)) if repeats else None
        losses = np.empty(len(batches.rates))
        for index, (rows, rate) in enumerate(batches):
            losses[index], gradient = self._gradient(kept or self._blocks(rows), len(rows))
            self.apply(gradient, rate)
        return losses

    def _blocks(self, rows: Indices) -> Iterator[_Block]:
        dtype = self._parameters.dtype
        for start in range(0, len(rows), self._block_rows):
            block = rows[start : start + self._block_rows]
            cells = self.examples.cells[block]
            specified = cells != DONT_CARE
            yield _Block(
                self.examples.inputs(dtype, block),
                (cells == 1).astype(dtype),
                None if specified.all() else specified,
            )

    def _gradient(self, blocks: Iterable[_Block], row_count: int) -> tuple[float, Floats]:
        loss, gradient = 0.0, np.zeros(len(self._parameters), self._parameters.dtype)
        for block in blocks:
            loss += self._backpropagate(block)
            gradient += self._block_gradient
        if self._loss.reduction == "mean":
            loss /= row_count
            gradient /= row_count
        if self._loss.l1 or self._loss.l2:
            loss += self._penalise(gradient)
        return loss, gradient

    def _backpropagate(self, block: _Block) -> float:
        """Return the block's summed loss, and leave its gradient in `_block_gradient`."""
        layers, function = self._network.layers, LOSSES[self._loss.name]
        traced = list(trace(self._network, block.inputs))
        losses, delta = function.terms(traced[-1][1], block.labels)
        if block.specified is not None:
            losses, delta = losses * block.specified, delta * block.specified
        for index in reversed(range(len(layers))):
            layer, gradient = layers[index], self._gradient_layers[index]
            if index < len(layers) - 1 or not function.skips_activation:
                delta = ACTIVATIONS[layer.activation].backward(delta, *traced[index], layer.slope)
            below = traced[index - 1][1] if index else block.inputs
            np.dot(below.T, delta, out=gradient.weights)
            if gradient.biases is not None:
                np.dot(self._ones[: len(delta)], delta, out=gradient.biases)
            if index:
                delta = np.dot(delta, layer.weights.T)
        return float(np.add.reduce(losses, axis=None))

    def _penalise(self, gradient: Floats) -> float:
        l1, l2, penalty = self._loss.l1, self._loss.l2, 0.0
        parts = self._network.with_parameters(gradient).layers
        for layer, part in zip(self._network.layers, parts, strict=True):
            weights = layer.weights
            part.weights[:] += l1 * np.sign(weights) + l2 * weights
            penalty += float(l1 * np.abs(weights).sum() + l2 / 2 * np.square(weights).sum())
        return penalty
