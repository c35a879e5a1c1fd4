"""Backends that are wrong in one small way each."""

from dataclasses import replace

import numpy as np

from gates.backends import Backend, Capabilities
from gates.backends.numpy.forward import forward
from gates.backends.numpy.trainer import NumpyTrainer
from gates.network import Network


def backend_of(trainer, predict=forward):
    class Faulty(Backend):
        name, capabilities = "faulty", Capabilities()

        def forward(self, network, rows):
            return predict(network, rows)

        def trainer(self, *setup):
            return trainer(*setup)

    return Faulty()


def misreading(layer_index, misread):
    """A backend that computes with a changed layer, while it reports the right weights."""

    def seen(network):
        layers = network.layers
        return Network(tuple(misread(x) if i == layer_index else x for i, x in enumerate(layers)))

    class Misreading(NumpyTrainer):
        def _misled(self):
            return NumpyTrainer(
                seen(self.get_network()), self._loss, self._optimizer, self.examples
            )

        def forward(self, rows):
            return self._misled().forward(rows)

        def gradient(self, rows):
            return self._misled().gradient(rows)

    return backend_of(Misreading, lambda network, rows: forward(seen(network), rows))


def configured(loss=None, optimizer=None):
    """A backend that replaces some of its settings."""
    return backend_of(
        lambda network, given_loss, given_optimizer, examples: NumpyTrainer(
            network,
            replace(given_loss, **loss or {}),
            replace(given_optimizer, **optimizer or {}),
            examples,
        )
    )


class HastyStep(NumpyTrainer):
    """Right in its parts, and wrong only where they are fused."""

    def step(self, batches):
        return super().step(replace(batches, rates=batches.rates * 1.05))


class NotANumber(NumpyTrainer):
    def gradient(self, rows):
        loss, gradient = super().gradient(rows)
        gradient[0] = np.nan
        return loss, gradient


class Forgetful(NumpyTrainer):
    def set_state(self, state):
        super().set_state(replace(state, steps=0))


TRANSPOSED = misreading(
    1, lambda x: replace(x, weights=x.weights.T.copy().reshape(x.weights.shape))
)
DROPPED_BIAS = misreading(
    0, lambda x: replace(x, biases=x.biases if x.biases is None else 0 * x.biases)
)
WRONG_EPSILON = configured(optimizer={"epsilon": 1e-7})
MEAN_FOR_SUM = configured(loss={"reduction": "mean"})
HASTY_STEP, NOT_A_NUMBER, FORGETFUL = map(backend_of, (HastyStep, NotANumber, Forgetful))
