"""One Java class with no dependency.

An array literal costs about 8 bytes of code for each number, and a method holds 64 KB. So the
weights travel as text: big-endian, deflated, in Base64, cut into string constants.
"""

import base64
import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files

import jinja2
import numpy as np

from gates.backends.numpy.forward import forward
from gates.export.columns import Columns
from gates.export.fidelity import require_same_bits
from gates.export.java_names import class_name
from gates.model import Model
from gates.network import Network
from gates.verification import to_bits

# `gates verify` holds a file's code to the template of its format, so code that is to differ needs
# a new number and a new template beside the old one.
FORMAT_VERSION = 1

_STRING_LENGTH = 60_000  # a constant holds 65,535 bytes; each Base64 piece must decode by itself
_STRINGS_IN_A_METHOD = 1_000


@dataclass(frozen=True)
class LayerShape:
    inputs: int
    units: int
    biased: bool
    activation: str
    slope: float


@dataclass(frozen=True)
class JavaClass:
    """Everything in which one exported class differs from another."""

    name: str
    public: bool
    columns: Columns
    layers: Sequence[LayerShape]
    stored_as: str  # "float" or "double"
    weights: Sequence[Sequence[str]]  # the strings of each method

    def source(self) -> str:
        environment = jinja2.Environment(
            trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True
        )
        # JSON in ASCII is a Java literal too. It writes a quote, a backslash and a line break with
        # short escapes, and those are the characters whose \u forms javac would act on.
        environment.filters["literal"] = json.dumps
        template = files(__package__).joinpath(f"class-{FORMAT_VERSION}.java.jinja")
        return environment.from_string(template.read_text("ascii")).render(vars(self))


def write(model: Model, name: str) -> bytes:
    network, identifier = model.network, class_name(name)
    if network.dtype != np.float64:
        widened = as_java_computes(network)
        require_same_bits(model, lambda rows: to_bits(forward(widened, rows)), "Java")
    java_class = JavaClass(
        identifier,
        identifier == name,  # only a class that is not public compiles in a file of another name
        Columns.of(model.table),
        [
            LayerShape(
                len(layer.weights),
                layer.units,
                layer.biases is not None,
                layer.activation,
                float(np.float32(layer.slope)),
            )
            for layer in network.layers
        ],
        "double" if network.dtype == np.float64 else "float",
        _as_strings(network),
    )
    return java_class.source().encode()


def as_java_computes(network: Network) -> Network:
    """The class adds in double, where the order of a sum hardly matters, whatever it stores."""
    return network.with_parameters(network.parameters().astype(np.float64))


def _as_strings(network: Network) -> list[list[str]]:
    big_endian = network.parameters().astype(network.dtype.newbyteorder(">"))
    text = base64.b64encode(zlib.compress(big_endian.data)).decode()
    strings = [text[at : at + _STRING_LENGTH] for at in range(0, len(text), _STRING_LENGTH)]
    size = _STRINGS_IN_A_METHOD
    return [strings[at : at + size] for at in range(0, len(strings), size)]
