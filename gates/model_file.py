"""The model file: arrays and a JSON manifest in a safetensors container. Nothing in it can run."""

import hashlib
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from safetensors import SafetensorError

from gates.driver import History
from gates.errors import InputError, LimitError
from gates.files import PathLike, read_file, write_file
from gates.limits import check_table_size
from gates.model import Model, Origin
from gates.network import Layer, Network
from gates.tables import TruthTable
from gates.verification import Verification

FORMAT_VERSION = 1
SUFFIX = ".gates"

_Tensors = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class _Version:
    gates_format: int


@dataclass(frozen=True)
class _Manifest(_Version):
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    reading: tuple[str, ...]
    layers: tuple[tuple[str, float], ...]  # activation, slope
    origin: Origin
    verification: Verification


def save_model(model: Model, path: PathLike) -> None:
    write_file(path, encode_model(model))


def load_model(path: PathLike) -> Model:
    data = read_file(path)
    try:
        return decode_model(data)
    except InputError as error:
        raise type(error)(f"{path}: {error}") from None


def encode_model(model: Model) -> bytes:
    table, layers = model.table, model.network.layers
    manifest = _Manifest(
        FORMAT_VERSION,
        table.inputs,
        table.outputs,
        table.reading,
        tuple((layer.activation, float(layer.slope)) for layer in layers),
        model.origin,
        model.verification,
    )
    tensors: _Tensors = {
        "manifest": np.frombuffer(msgspec.json.encode(manifest), np.uint8),
        "table.rows": np.packbits(table.rows, axis=1),
        "table.ones": np.packbits(table.cells == 1),
        "table.zeros": np.packbits(table.cells == 0),
        "history.steps": model.history.steps,
        "history.losses": model.history.losses,
    }
    for index, layer in enumerate(layers):
        tensors |= zip((f"weights.{index}", f"biases.{index}"), layer.arrays, strict=False)
    tensors = {name: np.ascontiguousarray(tensor) for name, tensor in tensors.items()}
    checksum = np.frombuffer(_checksum(tensors), np.uint8)
    return safetensors.numpy.save({**tensors, "sha256": checksum})


def decode_model(data: bytes) -> Model:
    try:
        tensors = safetensors.numpy.load(data)
        text = tensors["manifest"].tobytes()
        version = msgspec.json.decode(text, type=_Version).gates_format
    except (SafetensorError, KeyError, ValueError, RecursionError):
        raise InputError("this is not a Gates model file, or it is cut short") from None
    if version > FORMAT_VERSION:
        raise InputError(
            f"this model file has format {version}, from a newer Gates; "
            f"this release reads up to format {FORMAT_VERSION}"
        )
    checksum = tensors.pop("sha256", np.zeros(0)).tobytes()
    if checksum != _checksum(tensors):
        raise InputError("the model file is damaged: its checksum does not match")
    try:
        return _assemble(msgspec.json.decode(text, type=_Manifest), tensors)
    except LimitError:
        raise
    except (KeyError, TypeError, ValueError, IndexError) as error:
        raise InputError(f"the model file is malformed: {error}") from None


def _checksum(tensors: _Tensors) -> bytes:
    digest = hashlib.sha256()
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name} {tensor.dtype.str} {tensor.shape}".encode())
        digest.update(tensor.data)
    return digest.digest()


def _assemble(manifest: _Manifest, tensors: _Tensors) -> Model:
    inputs, outputs, count = len(manifest.inputs), len(manifest.outputs), len(tensors["table.rows"])
    check_table_size(inputs, outputs, count)
    ones, zeros = (
        np.unpackbits(tensors[name], count=count * outputs).view(np.int8).reshape(count, outputs)
        for name in ("table.ones", "table.zeros")
    )
    rows = np.unpackbits(tensors["table.rows"], axis=1, count=inputs)
    table = TruthTable(
        manifest.inputs, manifest.outputs, rows, (ones | zeros) + ones - 1, manifest.reading
    )
    network = Network(
        tuple(
            Layer(tensors[f"weights.{index}"], tensors.get(f"biases.{index}"), activation, slope)
            for index, (activation, slope) in enumerate(manifest.layers)
        )
    )
    if (network.widths[0], network.widths[-1]) != (inputs, outputs) or not network.is_finite:
        raise InputError("its network does not fit its table, or is not finite")
    history = History(tensors["history.steps"], tensors["history.losses"])
    return Model(network, table, manifest.verification, manifest.origin, history)
