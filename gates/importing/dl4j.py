"""A `MultiLayerNetwork` as DL4J's `ModelSerializer` saves it.

Restoring a zip in Java initialises any class that it names, so no zip ever reaches the JVM.
"""

import io
import math
import zipfile
import zlib
from pathlib import Path
from typing import TypeVar

import msgspec
import numpy as np

from gates.arrays import Floats
from gates.errors import InputError, quoted
from gates.export import dl4j as layout
from gates.export.columns import Columns
from gates.export.nd4j import DataInput
from gates.importing.chain import Chain
from gates.importing.found import Found
from gates.limits import MAX_PARAMETERS, check_limit
from gates.network import check_network_size

_NORMALIZER, _PREPROCESSOR = "normalizer.bin", "preprocessor.bin"
_MAX_ENTRIES = 1024
_MAX_DESCRIPTION_BYTES = 2**23  # of any entry but the coefficients
_MAX_HEADER_BYTES = 1024
_LEAST_RANGE = 1e-5  # of a column, as ND4J's min-max scaler pads it

_DENSE = ("DenseLayer", "OutputLayer")
_ACTIVATING = ("ActivationLayer", "LossLayer")
_FROZEN = ("misc.FrozenLayer", "misc.FrozenLayerWithBackprop")
_ACTIVATIONS = {java: name for name, java in layout.ACTIVATION_CLASSES.items()}

T = TypeVar("T")


class _Class(msgspec.Struct, rename="camel"):
    name: str = msgspec.field(name="@class")


class _Activation(_Class):
    alpha: float = 0.01
    max: float | None = None
    threshold: float | None = None
    negative_slope: float | None = None


class _Layer(_Class):
    nin: int = 0
    nout: int = 0
    has_bias: bool = True
    has_layer_norm: bool = False
    activation_fn: _Activation | None = None
    layer: "_Layer | None" = None  # the one that a frozen layer wraps

    @property
    def kind(self) -> str:
        return self.name.removeprefix(layout.LAYER_PREFIX)


class _Conf(msgspec.Struct):
    layer: _Layer


class _Configuration(msgspec.Struct, rename="camel"):
    confs: list[_Conf] = []
    input_pre_processors: dict[str, _Class | None] | None = None
    vertices: msgspec.Raw = msgspec.Raw()  # of a ComputationGraph


class _Archive:
    def __init__(self, data: bytes) -> None:
        check_limit(data.count(b"PK\1\2"), _MAX_ENTRIES, "entries in the zip")
        self._zip = zipfile.ZipFile(io.BytesIO(data))
        self.names = self._zip.namelist()
        if len(set(self.names)) < len(self.names):
            raise InputError("two entries of the zip have the same name")

    def read(self, name: str, most: int = _MAX_DESCRIPTION_BYTES) -> bytes:
        if name not in self.names:
            raise InputError(
                f"this is not a DL4J model: it has no {name}. From other libraries, export to ONNX"
            )
        entry = self._zip.getinfo(name)
        check_limit(entry.file_size, most, f"bytes in {name}")
        # Java reads no other method, and only for these does zipfile stop at the stated size.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(f"{name} is compressed in a way that DL4J does not read")
        with self._zip.open(name) as file:
            return file.read(entry.file_size)

    def json(self, name: str, type: type[T]) -> T:
        # Jackson writes in the platform's encoding. The names that matter here are all ASCII.
        text = self.read(name).decode(errors="replace")
        try:
            return msgspec.json.decode(text, type=type)
        except (msgspec.DecodeError, RecursionError) as error:
            raise InputError(f"{name} is not as DL4J 1.0 writes it: {error}") from None


def read(data: bytes, path: Path) -> Found:
    try:
        return _read(_Archive(data))
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError):
        raise InputError("this is not a zip, or it is damaged, cut short or encrypted") from None


def _read(archive: _Archive) -> Found:
    layers = _layers(archive.json(layout.CONFIGURATION, _Configuration))
    if _PREPROCESSOR in archive.names:
        raise InputError(f"{_PREPROCESSOR} is a serialised Java object, which Gates does not read")
    dense = [layer for layer in layers if layer.kind in _DENSE]
    parameters = _parameters(archive, dense)

    chain, notes = Chain(dense[0].nin, parameters.dtype), []
    if _NORMALIZER in archive.names:
        _normalize(chain, DataInput(archive.read(_NORMALIZER), _NORMALIZER))
        notes.append("The zip's normalizer is applied to the inputs, as part of the first layer.")
    for number, layer in enumerate(layers):
        try:
            parameters = _append(chain, layer, parameters)
        except InputError as error:
            raise type(error)(f"layer {number} ({layer.kind}): {error}") from None
    columns = archive.json(layout.COLUMNS, Columns) if layout.COLUMNS in archive.names else None
    return Found(chain.network(), columns, tuple(notes))


def _layers(configuration: _Configuration) -> list[_Layer]:
    """The layers, once each is known to be of a kind that a dense network can express."""
    if configuration.vertices:
        raise InputError("this is a ComputationGraph; Gates reads a MultiLayerNetwork")
    layers = []
    for number, conf in enumerate(configuration.confs):
        layer = conf.layer
        while layer.kind in _FROZEN and layer.layer:
            layer = layer.layer
        if layer.kind not in (*_DENSE, *_ACTIVATING, "DropoutLayer"):
            raise InputError(f"layer {number} is {quoted(layer.kind, 100)}, which is not dense")
        if layer.has_layer_norm:
            raise InputError(f"layer {number} has layer normalization (hasLayerNorm)")
        if layer.kind in _DENSE and min(layer.nin, layer.nout) < 1:
            raise InputError(f"layer {number} has {layer.nin} inputs and {layer.nout} units")
        layers.append(layer)
    for step in filter(None, (configuration.input_pre_processors or {}).values()):
        kind = quoted(step.name.rpartition(".")[2], 100)
        raise InputError(f"the network has an input preprocessor, {kind}, which is not dense")
    return layers


def _parameters(archive: _Archive, dense: list[_Layer]) -> Floats:
    if not dense:
        raise InputError("the network has no dense layer")
    check_network_size([dense[0].nin, *(layer.nout for layer in dense)])
    count = sum((layer.nin + layer.has_bias) * layer.nout for layer in dense)
    check_limit(count, MAX_PARAMETERS, "parameters")
    data = archive.read(layout.COEFFICIENTS, 8 * count + _MAX_HEADER_BYTES)
    parameters = DataInput(data, layout.COEFFICIENTS).vector()
    if len(parameters) != count:
        raise InputError(f"the layers have {count:,} parameters, but the zip {len(parameters):,}")
    return parameters


def _append(chain: Chain, layer: _Layer, parameters: Floats) -> Floats:
    """Add a layer that takes its share from the front of `parameters`, and return the rest."""
    if layer.kind in _DENSE:
        weights, parameters = np.split(parameters, [layer.nin * layer.nout])
        chain.multiply(weights.reshape((layer.nin, layer.nout), order="F"))
        if layer.has_bias:
            biases, parameters = np.split(parameters, [layer.nout])
            chain.add(biases)
    if layer.kind != "DropoutLayer":  # which acts only in training, and ignores its activation
        _activate(chain, layer.activation_fn)
    return parameters


def _activate(chain: Chain, activation: _Activation | None) -> None:
    if activation is None:
        raise InputError("it has no activationFn")
    match activation.name.removeprefix(layout.ACTIVATION_PREFIX):
        case "ReLU" if activation.threshold:
            raise InputError("its ReLU has a threshold")
        case "ReLU" if activation.negative_slope and activation.max is not None:
            raise InputError("its ReLU has both a max and a negativeSlope")
        case "ReLU" if activation.negative_slope:
            chain.activate("leaky-relu", activation.negative_slope)
        case "ReLU":
            chain.clip(0, math.inf if activation.max is None else activation.max)
        case "ReLU6":
            chain.clip(0, 6)
        case "LReLU":
            chain.activate("leaky-relu", activation.alpha)
        case "HardSigmoid":
            chain.hard_sigmoid()
        case name if name in _ACTIVATIONS:
            chain.activate(_ACTIVATIONS[name])
        case name:
            raise InputError(f"Gates has no activation like {quoted(name, 100)}")


def _normalize(chain: Chain, stream: DataInput) -> None:
    header, kind = (stream.text(), *stream.unpack(">i")), stream.text()
    if header != ("NORMALIZER", 1) or kind not in ("STANDARDIZE", "MIN_MAX"):
        raise InputError(f"{_NORMALIZER} is {quoted(kind)}, not STANDARDIZE or MIN_MAX")
    if stream.unpack(">?") != (False,):
        raise InputError(f"{_NORMALIZER} also scales the labels (fitLabel)")
    low, high = stream.unpack(">dd") if kind == "MIN_MAX" else (0, 1)
    first, second = stream.vector(), stream.vector()
    if not len(first) == len(second) == chain.width:
        raise InputError(f"{_NORMALIZER} is not for {chain.width} inputs")
    if kind == "MIN_MAX":
        spread = np.maximum(second - first, _LEAST_RANGE)
    else:
        spread = np.where(second == 0, 1, second)
    chain.add(-first)
    chain.scale(max(high - low, _LEAST_RANGE) / spread.astype(np.float64))
    chain.add(low)
