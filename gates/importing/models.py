"""From a network made elsewhere to a model, checked against a table."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
from numpy.typing import ArrayLike

from gates.errors import InputError
from gates.export.columns import Columns
from gates.files import PathLike, read_file
from gates.importing import arrays
from gates.importing.found import Found
from gates.importing.matching import match_columns
from gates.model import Model, Origin
from gates.model_file import decode_model
from gates.network import Network
from gates.tables import TruthTable, as_table
from gates.verification import verify

IMPORTED = "imported"  # in place of a backend's name, since none of ours trained the network

Reader = Callable[[bytes, Path], Found]  # from a file's bytes and its path

# Imported on first use, since ONNX is a large library.
_READERS = {
    ".gates": f"{__name__}:_read_model_file",
    ".zip": "gates.importing.dl4j:read",
    ".onnx": "gates.importing.onnx:read",
    ".java": "gates.importing.java:read",
}


@np.errstate(all="ignore")  # a stranger's numbers may overflow; what comes of it is checked
def import_model(
    path: PathLike, table: TruthTable | PathLike, *, logits: bool = False, by_position: bool = False
) -> Model:
    """Read the network in a file, and check it on every row of `table`.

    Args:
        path: A DL4J zip, an ONNX file, a class that Gates exported, or a Gates model.
        table: A table, or anything that `read_table` takes.
        logits: Whether the outputs are logits, so that a bit is 1 above 0 and not above 0.5.
        by_position: Whether to ignore the column names in the file.
    """
    table, data = as_table(table), read_file(path)
    try:
        read: Reader = resolve_name(_READERS[_suffix(Path(path), data)])
        found = read(data, Path(path))
        return _model(found if by_position else match_columns(found, table), table, logits)
    except InputError as error:
        raise type(error)(f"{path}: {error}", error.field) from None


@np.errstate(all="ignore")
def import_arrays(
    weights: Sequence[ArrayLike],
    activations: Sequence[str],
    table: TruthTable | PathLike,
    *,
    slope: float | None = None,
    logits: bool = False,
) -> Model:
    """Make a model of plain arrays, and check it on every row of `table`.

    Args:
        weights: Each layer's matrix [inputs, units], then its biases [units] if it has any.
        activations: One name for each layer.
        table: A table, or anything that `read_table` takes.
        slope: Of leaky-relu, below zero.
        logits: Whether the outputs are logits, so that a bit is 1 above 0 and not above 0.5.
    """
    return _model(Found(arrays.read(weights, activations, slope)), as_table(table), logits)


def _suffix(path: Path, data: bytes) -> str:
    if path.suffix.lower() in _READERS:
        return path.suffix.lower()
    # DL4J and `gates train` both save under any name.
    if data.startswith(b"PK\3\4"):
        return ".zip"
    if data.startswith(b'{"', 8):
        return ".gates"
    raise InputError(f"cannot tell the file's format: one of {', '.join(_READERS)}")


def _read_model_file(data: bytes, path: Path) -> Found:
    model = decode_model(data)
    return Found(model.network, Columns.of(model.table), gives_bits=True)


def _model(found: Found, table: TruthTable, logits: bool) -> Model:
    network, notes = found.network, found.notes
    if not network.is_finite:
        raise InputError("some of the weights are infinite or not a number")
    ending = "a threshold of 0.5" if found.gives_bits else network.layers[-1].activation
    if logits and ending != "identity":
        raise InputError(f"the outputs are not logits: the network ends in {ending}", "logits")
    if logits:
        network = _with_sigmoid(network)

    verification = verify(network, table)
    maybe_logits = ending == "identity" and not logits and not verification.exact
    if maybe_logits and verify(_with_sigmoid(network), table).exact:
        notes += ("If the outputs are logits, add --logits: read so, every row is right.",)
    return Model(network, table, verification, Origin(IMPORTED, "imported", notes=notes))


def _with_sigmoid(network: Network) -> Network:
    *hidden, last = network.layers
    return Network((*hidden, replace(last, activation="sigmoid")))
