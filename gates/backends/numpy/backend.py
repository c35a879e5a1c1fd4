"""Chooses between the plain code and the kernel, which takes half a second to load."""

import numpy as np

from gates.arrays import Bits, Floats
from gates.backends.numpy.forward import SPARSE_WEIGHTS, forward
from gates.backends.numpy.trainer import NumpyTrainer
from gates.backends.protocol import Backend, Capabilities, Examples, Trainer
from gates.network import Network
from gates.recipe import Loss, Optimizer

_FUSED_ROWS = 1024  # fewer rows than this are quicker without the kernel's set-up


class NumpyBackend(Backend):
    name = "numpy"
    capabilities = Capabilities()

    def forward(self, network: Network, rows: Bits) -> Floats:
        if (
            len(rows) >= _FUSED_ROWS
            and _suits_kernel(network)
            and network.parameter_count < SPARSE_WEIGHTS
        ):
            from gates.backends.numpy import fused

            return fused.forward(network, rows)
        return forward(network, rows)

    def trainer(
        self, network: Network, loss: Loss, optimizer: Optimizer, examples: Examples
    ) -> Trainer:
        rule = (network.layers[-1].activation, loss.name, loss.reduction, optimizer.name)
        if rule == ("identity", "squared-hinge", "sum", "adam") and _suits_kernel(network):
            from gates.backends.numpy import fused

            return fused.FusedTrainer(network, loss, optimizer, examples)
        return NumpyTrainer(network, loss, optimizer, examples)


def _suits_kernel(network: Network) -> bool:
    return (
        network.dtype == np.float32
        and all(layer.biases is not None for layer in network.layers)
        and {layer.activation for layer in network.layers[:-1]} in ({"relu"}, {"tanh"}, set())
    )
