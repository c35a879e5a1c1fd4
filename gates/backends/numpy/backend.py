"""Chooses between the plain code and the kernel, which takes half a second to load."""

from typing import TYPE_CHECKING

import numpy as np

from gates.arrays import Bits, Floats
from gates.backends.numpy.forward import SPARSE_WEIGHTS, forward
from gates.backends.numpy.trainer import NumpyTrainer
from gates.backends.protocol import Backend, Capabilities, Examples, Trainer
from gates.network import Network
from gates.recipe import Loss, Optimizer

if TYPE_CHECKING:
    from gates.backends.numpy.fused import FusedForward

_FUSED_ROWS = 1024  # fewer rows than this are quicker without the kernel's set-up


class NumpyBackend(Backend):
    name = "numpy"
    capabilities = Capabilities()

    def forward(self, network: Network, rows: Bits) -> Floats:
        if len(rows) >= _FUSED_ROWS and (compiled := compile_forward(network)):
            return compiled(rows)
        return forward(network, rows)

    def trainer(
        self, network: Network, loss: Loss, optimizer: Optimizer, examples: Examples
    ) -> Trainer:
        rule = (network.layers[-1].activation, loss.name, loss.reduction, optimizer.name)
        if rule == ("identity", "squared-hinge", "sum", "adam") and _suits_kernel(network):
            from gates.backends.numpy import fused

            return fused.FusedTrainer(network, loss, optimizer, examples)
        return NumpyTrainer(network, loss, optimizer, examples)


def compile_forward(network: Network) -> "FusedForward | None":
    """The forward pass, set up once for many calls, or None if the plain code is the way."""
    if not _suits_kernel(network) or network.parameter_count >= SPARSE_WEIGHTS:
        return None
    from gates.backends.numpy import fused

    return fused.FusedForward(network)


def _suits_kernel(network: Network) -> bool:
    return (
        network.dtype == np.float32
        and all(layer.biases is not None for layer in network.layers)
        and {layer.activation for layer in network.layers[:-1]} in ({"relu"}, {"tanh"}, set())
    )
