"""An example backend: backpropagation one number at a time, in plain Python."""

import math
from collections.abc import Callable

import numpy as np

from gates.arrays import DONT_CARE, Bits, Floats, Indices
from gates.backends import Backend, Batches, Capabilities, Examples, OptimizerState, Trainer
from gates.network import Network
from gates.recipe import Loss, Optimizer

# Each activation, and its derivative in terms of its value.
ACTIVATIONS: dict[str, tuple[Callable[[float], float], Callable[[float], float]]] = {
    "sigmoid": (lambda z: (1 + math.tanh(z / 2)) / 2, lambda a: a * (1 - a)),
    "tanh": (math.tanh, lambda a: 1 - a * a),
}
LOSS_SCALES = {"squared-error": 1.0, "half-squared-error": 0.5}


class ScalarBackend(Backend):
    name = "scalar"
    # Gates refuses, by name, any recipe that needs more than this.
    capabilities = Capabilities(
        activations=tuple(ACTIVATIONS),
        losses=tuple(LOSS_SCALES),
        optimizers=("sgd",),
        dtypes=("float64",),
        penalties=False,
    )

    def forward(self, network: Network, rows: Bits) -> Floats:
        return outputs(network, rows.astype(float))

    def trainer(
        self, network: Network, loss: Loss, optimizer: Optimizer, examples: Examples
    ) -> Trainer:
        return ScalarTrainer(network, loss, examples)


class ScalarTrainer(Trainer):
    def __init__(self, network: Network, loss: Loss, examples: Examples) -> None:
        self.examples, self._loss, self._steps = examples, loss, 0
        self.set_network(network)

    def get_network(self) -> Network:
        return self._network  # safe to share, since `apply` makes a new one

    def set_network(self, network: Network) -> None:
        self._network = network.with_parameters(network.parameters())

    def get_state(self) -> OptimizerState:
        return OptimizerState(self._steps, slots=())

    def set_state(self, state: OptimizerState) -> None:
        self._steps = state.steps

    def forward(self, rows: Indices) -> Floats:
        return outputs(self._network, self.examples.inputs(float, rows))

    def gradient(self, rows: Indices) -> tuple[float, Floats]:
        scale = LOSS_SCALES[self._loss.name] / (len(rows) if self._loss.reduction == "mean" else 1)
        loss, gradient = 0.0, np.zeros(self._network.parameter_count)
        sums = self._network.with_parameters(gradient)  # each layer is a view of `gradient`
        inputs, cells = self.examples.inputs(float, rows), self.examples.cells[rows]
        for row, labels in zip(inputs.tolist(), cells.tolist(), strict=True):
            values = trace(self._network, row)
            errors = [
                0 if y == DONT_CARE else a - y for a, y in zip(values[-1], labels, strict=True)
            ]
            loss += scale * dot(errors, errors)
            backpropagate(self._network, values, [2 * scale * error for error in errors], sums)
        return loss, gradient

    def apply(self, gradient: Floats, rate: float) -> None:
        self._network = self._network.with_parameters(self._network.parameters() - rate * gradient)
        self._steps += 1

    def step(self, batches: Batches) -> Floats:
        losses = []
        for rows, rate in batches:
            loss, gradient = self.gradient(rows)
            self.apply(gradient, rate)
            losses.append(loss)
        return np.array(losses)


def dot(first: list[float], second: list[float]) -> float:
    return sum(a * b for a, b in zip(first, second, strict=True))


def trace(network: Network, row: list[float]) -> list[list[float]]:
    """The inputs, and then each layer's activations."""
    values = [row]
    for layer in network.layers:
        activate, _ = ACTIVATIONS[layer.activation]
        biases = [0.0] * layer.units if layer.biases is None else layer.biases.tolist()
        units = zip(layer.weights.T.tolist(), biases, strict=True)
        values.append([activate(dot(values[-1], weights) + bias) for weights, bias in units])
    return values


def outputs(network: Network, inputs: Floats) -> Floats:
    values = [trace(network, row)[-1] for row in inputs.tolist()]
    return np.array(values).reshape(len(inputs), network.widths[-1])


def backpropagate(
    network: Network, values: list[list[float]], from_above: list[float], sums: Network
) -> None:
    """Add one row's gradient to `sums`."""
    for index in reversed(range(len(network.layers))):
        layer, total = network.layers[index], sums.layers[index]
        _, slope = ACTIVATIONS[layer.activation]
        deltas = [d * slope(a) for d, a in zip(from_above, values[index + 1], strict=True)]
        for unit, delta in enumerate(deltas):
            for source, value in enumerate(values[index]):
                total.weights[source, unit] += value * delta
            if total.biases is not None:
                total.biases[unit] += delta
        from_above = [dot(weights, deltas) for weights in layer.weights.tolist()]
