"""From a network, a loss and an optimizer to a `MultiLayerNetwork`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gates.arrays import Floats
from gates.backends.dl4j.worker.extensions import Nll2016, Step
from gates.backends.dl4j.worker.jvm import note_garbage
from gates.backends.dl4j.worker.nd4j import DATA_TYPES, org, to_dl4j_order, to_java, to_numpy
from gates.network import Layer, Network
from gates.recipe import Loss, Optimizer

MultiLayerNetwork = Any

_conf = org.deeplearning4j.nn.conf
_activations = org.nd4j.linalg.activations.impl
_losses = org.nd4j.linalg.lossfunctions.impl
_updaters = org.nd4j.linalg.learning.config

_BLOCK_VALUES = 2**23  # of all the layers together
_BLOCK_ROWS = 2**14  # ND4J adds terms one by one, so a longer sum loses digits
_NETWORK_BYTES = 2**19  # about what a network holds besides its arrays, until it is collected

_STEP, _NLL_2016 = Step(), Nll2016()

_ACTIVATIONS: dict[str, Callable[[Layer], Any]] = {
    "sigmoid": lambda _: _activations.ActivationSigmoid(),
    "tanh": lambda _: _activations.ActivationTanH(),
    "hardtanh": lambda _: _activations.ActivationHardTanH(),
    "relu": lambda _: _activations.ActivationReLU(),
    # DL4J rounds the slope to float32 going backward only; this makes both ways agree.
    "leaky-relu": lambda layer: _activations.ActivationLReLU(float(np.float32(layer.slope))),
    "identity": lambda _: _activations.ActivationIdentity(),
    "softmax": lambda _: _activations.ActivationSoftmax(),
    "step": lambda _: _STEP,
}
_LOSSES: dict[str, Callable[[Layer], Any]] = {
    "squared-error": lambda _: _losses.LossL2(),
    "half-squared-error": lambda last: _losses.LossL2(
        to_java(np.full((1, last.units), 0.5, last.weights.dtype))
    ),
    "mean-squared-error": lambda _: _losses.LossMSE(),
    "binary-cross-entropy": lambda _: _losses.LossBinaryXENT(),
    "categorical-cross-entropy": lambda _: _losses.LossMCXENT(),
    "squared-hinge": lambda _: _losses.LossSquaredHinge(),
    "nll-2016": lambda _: _NLL_2016,
}
_UPDATERS: dict[str, Callable[[Optimizer], Any]] = {
    "sgd": lambda o: _updaters.Sgd(o.rate),
    "nesterov": lambda o: _updaters.Nesterovs(o.rate, o.momentum),
    "adam": lambda o: _updaters.Adam(o.rate, o.beta1, o.beta2, o.eps),
    "adamax": lambda o: _updaters.AdaMax(o.rate, o.beta1, o.beta2, o.eps),
    "adagrad": lambda o: _updaters.AdaGrad(o.rate, o.eps),
    "rmsprop": lambda o: _updaters.RmsProp(o.rate, o.rho, o.eps),
}


def build(network: Network, loss: Loss, optimizer: Optimizer) -> MultiLayerNetwork:
    layers = (
        _conf.NeuralNetConfiguration.Builder()
        .dataType(DATA_TYPES[network.dtype])
        .miniBatch(loss.reduction == "mean")
        .l1(loss.l1)
        .l2(loss.l2)
        .updater(_UPDATERS[optimizer.name](optimizer))
        .list()
    )
    for index, layer in enumerate(network.layers, 1):
        if index < len(network.layers):
            builder = _conf.layers.DenseLayer.Builder()
        else:
            builder = _conf.layers.OutputLayer.Builder(_LOSSES[loss.name](layer))
        builder.nIn(len(layer.weights)).nOut(layer.units).hasBias(layer.biases is not None)
        layers.layer(builder.activation(_ACTIVATIONS[layer.activation](layer)).build())
    # DL4J refuses pairs of loss and activation that it thinks unwise; `Recipe.check` is our judge.
    net = org.deeplearning4j.nn.multilayer.MultiLayerNetwork(
        layers.validateOutputLayerConfig(False).build()
    )
    net.init(to_java(to_dl4j_order(network.parameters(), network)[None]), False)
    note_garbage(_NETWORK_BYTES)
    return net


def outputs(
    net: MultiLayerNetwork, shape: Network, count: int, inputs: Callable[[slice], Floats]
) -> Floats:
    """The values for `count` rows, whose inputs are fetched a block at a time."""
    values = np.empty((count, shape.layers[-1].units), shape.dtype)
    for block in blocks(shape, count):
        values[block] = to_numpy(net.output(to_java(inputs(block))), shape.dtype)
    return values


def blocks(shape: Network, count: int) -> list[slice]:
    """Runs of rows that are each small enough to go through the network at once."""
    size = max(1, min(_BLOCK_ROWS, _BLOCK_VALUES // sum(shape.widths)))
    return [slice(start, start + size) for start in range(0, count, size)]
