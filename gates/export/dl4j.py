"""The zip that DL4J's `ModelSerializer` restores, of stock classes only and made without a JVM."""

import io
import json
import zipfile
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from gates.arrays import Bits
from gates.backends.numpy.forward import outputs
from gates.export import nd4j
from gates.export.columns import Columns
from gates.export.fidelity import require_same_bits
from gates.model import Model
from gates.network import Layer, Network
from gates.verification import to_bits

CONFIGURATION, COEFFICIENTS, COLUMNS = "configuration.json", "coefficients.bin", "gates.json"
LAYER_PREFIX = "org.deeplearning4j.nn.conf.layers."
ACTIVATION_PREFIX = "org.nd4j.linalg.activations.impl.Activation"
ACTIVATION_CLASSES = {
    "sigmoid": "Sigmoid",
    "tanh": "TanH",
    "hardtanh": "HardTanH",
    "relu": "ReLU",
    "leaky-relu": "LReLU",
    "identity": "Identity",
    "softmax": "Softmax",
}

# An output layer must have a loss. These are the ones that DL4J's validation accepts.
_LOSSES = {"sigmoid": "LossBinaryXENT", "softmax": "LossMCXENT"}


@np.errstate(over="ignore", invalid="ignore")  # an overflow changes a bit, which is refused
def write(model: Model, name: str) -> bytes:
    layers = [_steepened(layer) for layer in model.network.layers]
    if any(layer.activation == "step" for layer in layers):
        require_same_bits(model, lambda rows: _predict(layers, rows), "a DL4J zip")

    flat = np.concatenate([array.ravel("F") for layer in layers for array in layer.arrays])
    entries = {
        CONFIGURATION: json.dumps(_configuration(layers), indent=2).encode(),
        COEFFICIENTS: nd4j.encode_vector(flat),
        COLUMNS: json.dumps(asdict(Columns.of(model.table)), indent=2).encode(),
    }
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for entry, data in entries.items():
            # A bare ZipInfo has a fixed date, so one model always gives the same bytes.
            archive.writestr(zipfile.ZipInfo(entry), data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def _steepened(layer: Layer) -> Layer:
    """DL4J has no step, but a ReLU capped at 1 is one when its sums are scaled far enough.

    The scale is a power of two, so every sum rounds as it did, and a sum of 0 still gives 0.
    """
    if layer.activation != "step":
        return layer
    scale = 2.0 ** (np.finfo(layer.weights.dtype).maxexp // 2)
    biases = None if layer.biases is None else layer.biases * scale
    return replace(layer, weights=layer.weights * scale, biases=biases)


def _predict(layers: list[Layer], rows: Bits) -> Bits:
    values = rows.astype(layers[0].weights.dtype)
    for layer in layers:
        if layer.activation == "step":
            values = outputs(Network((replace(layer, activation="relu"),)), values).clip(max=1)
        else:
            values = outputs(Network((layer,)), values)
    return to_bits(values)


def _configuration(layers: list[Layer]) -> dict[str, Any]:
    data_type = nd4j.type_name(layers[0].weights.dtype)
    described = [_dense(layer, f"layer{index}") for index, layer in enumerate(layers)]
    loss = _LOSSES.get(layers[-1].activation, "LossMSE")
    described[-1] |= {
        "@class": f"{LAYER_PREFIX}OutputLayer",
        "lossFn": {"@class": f"org.nd4j.linalg.lossfunctions.impl.{loss}"},
    }
    training = {"optimizationAlgo": "STOCHASTIC_GRADIENT_DESCENT", "miniBatch": True}
    return {
        "backpropType": "Standard",
        "dataType": data_type,
        "confs": [{"layer": layer, "dataType": data_type, **training} for layer in described],
    }


def _dense(layer: Layer, name: str) -> dict[str, Any]:
    return {
        "@class": f"{LAYER_PREFIX}DenseLayer",
        "layerName": name,
        "nin": len(layer.weights),
        "nout": layer.units,
        "hasBias": layer.biases is not None,
        "activationFn": _activation(layer),
        # With these, the restored network can also be trained further.
        "weightInitFn": {"@class": "org.deeplearning4j.nn.weights.WeightInitXavier"},
        "iupdater": {"@class": "org.nd4j.linalg.learning.config.Sgd", "learningRate": 0.001},
    }


def _activation(layer: Layer) -> dict[str, Any]:
    if layer.activation == "step":
        return {"@class": f"{ACTIVATION_PREFIX}ReLU", "max": 1.0}
    settings = {"alpha": float(np.float32(layer.slope))} if layer.activation == "leaky-relu" else {}
    return {"@class": ACTIVATION_PREFIX + ACTIVATION_CLASSES[layer.activation], **settings}
