"""A `MultiLayerNetwork` in training. All the arithmetic is DL4J's."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gates.arrays import DONT_CARE, Floats, Indices
from gates.backends.dl4j.worker.jvm import note_garbage
from gates.backends.dl4j.worker.nd4j import (
    Buffer,
    INDArray,
    from_dl4j_order,
    to_dl4j_order,
    to_java,
    to_numpy,
)
from gates.backends.dl4j.worker.networks import blocks, build, outputs
from gates.backends.protocol import Batches, Examples, OptimizerState, Trainer
from gates.network import Network
from gates.recipe import Loss, Optimizer

_STEP_BYTES = 2**13  # what a step may leave in the old generation


class _Batch(NamedTuple):
    """The arguments of `MultiLayerNetwork.fit`."""

    features: INDArray
    labels: INDArray
    features_mask: None
    labels_mask: INDArray


class Dl4jTrainer(Trainer):
    def __init__(
        self, network: Network, loss: Loss, optimizer: Optimizer, examples: Examples
    ) -> None:
        self.examples = examples
        self._shape, self._loss = network, loss
        self._net = build(network, loss, optimizer)
        self._net.initGradientsView()
        # Every layer has the same settings, so DL4J treats all the parameters as one block.
        [self._block] = self._net.getUpdater().getUpdaterBlocks()
        self._updater = self._block.getGradientUpdater()
        self._settings = self._updater.getConfig()
        # Three for a full batch, and three for an epoch's short last one.
        self._buffer = lru_cache(6)(lambda role, shape: Buffer(shape, network.dtype))

    def get_network(self) -> Network:
        [parameters] = self._vectors(self._net.params())
        return self._shape.with_parameters(parameters)

    def set_network(self, network: Network) -> None:
        self._net.setParams(self._flat(network.parameters()))

    def get_state(self) -> OptimizerState:
        state = self._block.getUpdaterView()
        slots = () if state is None else self._vectors(state)
        return OptimizerState(int(self._net.getIterationCount()), slots)

    def set_state(self, state: OptimizerState) -> None:
        self._net.setIterationCount(state.steps)
        if state.slots:
            view = self._block.getUpdaterView()
            view.assign(self._flat(*state.slots).reshape(view.shape()))

    def forward(self, rows: Indices) -> Floats:
        def inputs(block: slice) -> Floats:
            return self.examples.inputs(self._shape.dtype, rows[block])

        return outputs(self._net, self._shape, len(rows), inputs)

    def gradient(self, rows: Indices) -> tuple[float, Floats]:
        loss, gradient = self._gradient(rows)
        return loss, self._vectors(gradient)[0]

    def apply(self, gradient: Floats, rate: float) -> None:
        self._apply(self._flat(gradient), rate)

    def step(self, batches: Batches) -> Floats:
        losses = np.empty(len(batches.rates))
        note_garbage(_STEP_BYTES * len(losses))
        if len(blocks(self._shape, min(batches.size, len(batches.rows)))) > 1:
            # `fit` would hold the whole batch's activations at once.
            for index, (rows, rate) in enumerate(batches):
                losses[index], gradient = self._gradient(rows)
                self._apply(gradient, rate)
            return losses
        whole = self._batch(batches.rows) if batches.size >= len(batches.rows) else None
        fit, score, last_rate = self._net.fit, self._net.score, None
        for index, (rows, rate) in enumerate(batches):
            if rate != last_rate:
                self._settings.setLrAndSchedule(last_rate := rate, None)
            fit(*(whole or self._batch(rows)))
            losses[index] = score()
        return losses

    def close(self) -> None:
        # Not `MultiLayerNetwork.close`, which costs a full collection each time.
        note_garbage(3 * self._shape.parameter_count * self._shape.dtype.itemsize)

    def _gradient(self, rows: Indices) -> tuple[float, INDArray]:
        """What `fit` computes before it calls the updater, a block of rows at a time."""
        net, is_mean = self._net, self._loss.reduction == "mean"
        view, penalty = net.getGradientsViewArray(), net.calcRegularizationScore(True)
        loss, total = 0.0, self._flat(np.zeros(self._shape.parameter_count))
        for block in blocks(self._shape, len(rows)):
            batch = self._batch(rows[block])
            net.setInput(batch.features)
            net.setLabels(batch.labels)
            net.setLayerMaskArrays(None, batch.labels_mask)
            net.computeGradientAndScore()
            net.clearLayerMaskArrays()
            net.clearLayersStates()
            # With a mean, DL4J has by now divided the score but not the gradient.
            loss += (net.score() - penalty) * (len(rows[block]) / len(rows) if is_mean else 1)
            total.addi(view.reshape(total.shape()))
        if is_mean:
            total.divi(float(len(rows)))
        if self._loss.l1 or self._loss.l2:
            self._penalise(total)
        return float(loss + penalty), total

    def _penalise(self, gradient: INDArray) -> None:
        view = self._net.getGradientsViewArray().reshape(gradient.shape())
        view.assign(gradient)
        for part in self._block.getLayersAndVariablesInBlock():
            penalties = part.getLayer().getConfig().getRegularizationByParam(part.getParamName())
            for penalty in penalties or ():
                penalty.apply(part.getParamView(), part.getGradView(), 1.0, 0, 0)
        gradient.assign(view)

    def _apply(self, gradient: INDArray, rate: float) -> None:
        steps = self._net.getIterationCount()
        self._settings.setLrAndSchedule(rate, None)
        self._updater.applyUpdater(gradient, steps, 0)  # which turns the gradient into the update
        self._net.params().reshape(gradient.shape()).subi(gradient)
        self._net.setIterationCount(steps + 1)

    def _batch(self, rows: Indices) -> _Batch:
        """These rows in ND4J, valid until the next batch."""
        cells, inputs = self.examples.cells[rows], self.examples.inputs(self._shape.dtype, rows)
        ones, specified = cells == 1, cells != DONT_CARE
        if self._loss.name == "categorical-cross-entropy":
            specified = specified.all(axis=1, keepdims=True)  # it takes a mask only of whole rows
        labels = np.where(ones, 1, -1) if self._loss.name == "squared-hinge" else ones
        return _Batch(
            self._buffer("features", inputs.shape).fill(inputs),
            self._buffer("labels", labels.shape).fill(labels),
            None,
            None if specified.all() else self._buffer("mask", specified.shape).fill(specified),
        )

    def _flat(self, *vectors: Floats) -> INDArray:
        return to_java(np.concatenate([to_dl4j_order(vector, self._shape) for vector in vectors]))

    def _vectors(self, flat: INDArray) -> tuple[Floats, ...]:
        vectors = to_numpy(flat, self._shape.dtype).reshape(-1, self._shape.parameter_count)
        return tuple(from_dl4j_order(vector, self._shape) for vector in vectors)
