"""A class that Gates exported, read back with no JDK.

Weights say what a class computes only while its code is ours. So the class is generated again from
what was read, and the two must agree token for token.
"""

import base64
import json
import math
import re
import zlib
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

import numpy as np

from gates.arrays import Floats
from gates.errors import InputError, quoted
from gates.export.columns import Columns
from gates.export.java import FORMAT_VERSION, JavaClass, LayerShape
from gates.export.java_names import check_package
from gates.importing.found import Found
from gates.limits import MAX_LAYERS, MAX_PARAMETERS, check_limit
from gates.network import Layer, Network, check_network_size

_MAX_TOKENS = 2**18  # spaces and comments included; the largest class has about half as many
# An unclosed comment or string runs as far as it can, so that no text is scanned twice.
_TOKEN = re.compile(
    r"""\s++ | (?P<comment> //[^\r\n]*+ | /\*.*?(?:\*/|\Z) )
       | (?P<code> "(?:[^"\\\r\n]++|\\.)*+"? | \w++ | . )""",
    re.VERBOSE | re.DOTALL,
)

Tokens = list[str]


def read(data: bytes, path: Path) -> Found:
    tokens = list(_tokens(data.decode("utf-8-sig", "replace")))
    try:
        version = int(next(_after(tokens, "GATES_FORMAT =", ";"))[0])
    except (StopIteration, IndexError, ValueError):
        raise InputError("this is not a class that Gates exported") from None
    if version > FORMAT_VERSION:
        raise InputError(
            f"this class has format {version}, from a newer Gates; "
            f"this release reads up to format {FORMAT_VERSION}"
        )
    try:
        if tokens[0] == "package":
            end = tokens.index(";")
            check_package("".join(tokens[1:end]))
            tokens = tokens[end + 1 :]
        java_class = _parse(tokens)
    except (StopIteration, IndexError, ValueError, RecursionError):
        raise InputError("the class has been edited, or is cut short: export it again") from None

    for found, expected in zip_longest(tokens, _tokens(java_class.source()), fillvalue=""):
        if found != expected:
            raise InputError(
                f"the class has been edited, so its weights no longer say what it computes: "
                f"it has {quoted(found)} where Gates wrote {quoted(expected)}"
            )
    return Found(_network(java_class), java_class.columns, gives_bits=True)


def _tokens(source: str) -> Iterator[str]:
    for count, match in enumerate(_TOKEN.finditer(source)):
        check_limit(count, _MAX_TOKENS, "tokens")
        if match["code"]:
            yield match["code"]
        elif "\\u" in (match["comment"] or ""):
            raise InputError(r"a comment has a \u escape, which javac may read as code")


def _after(tokens: Tokens, start: str, end: str) -> Iterator[Tokens]:
    """Wherever the words of `start` stand, the tokens from there up to `end`."""
    words, at = start.split(), 0
    while at < len(tokens):
        if tokens[at : at + len(words)] == words:
            stop = tokens.index(end, at)
            yield tokens[at + len(words) : stop]
            at = stop
        at += 1


def _parse(tokens: Tokens) -> JavaClass:
    def names(constant: str) -> tuple[str, ...]:
        return tuple(map(_string, next(_after(tokens, f"{constant} = names (", ")"))[::2]))

    at = tokens.index("class")
    [digest] = next(_after(tokens, "TABLE_SHA256 =", ";"))
    return JavaClass(
        tokens[at + 1],
        tokens[at - 2] == "public",
        Columns(names("INPUTS"), names("OUTPUTS"), _string(digest)),
        [_shape(arguments) for arguments in _after(tokens, "new Layer (", ")")],
        "float" if "asFloatBuffer" in tokens else "double",
        [
            [_string(piece) for [piece] in _after(body, "decode ( packed ,", ")")]
            for body in _after(tokens, "( ByteArrayOutputStream packed ) {", "}")
        ],
    )


def _string(token: str) -> str:
    if not token.startswith('"'):
        raise ValueError(token)
    return str(json.loads(token))


def _shape(arguments: Tokens) -> LayerShape:
    inputs, units, biased, activation, slope = "".join(arguments).split(",")
    shape = LayerShape(int(inputs), int(units), biased == "true", _string(activation), float(slope))
    if min(shape.inputs, shape.units) < 1 or not math.isfinite(shape.slope):
        raise ValueError(shape)
    return shape


def _network(java_class: JavaClass) -> Network:
    shapes = java_class.layers
    sizes = [(shape.inputs + shape.biased) * shape.units for shape in shapes]
    check_limit(len(sizes), MAX_LAYERS, "layers")
    check_limit(sum(sizes), MAX_PARAMETERS, "parameters")
    parameters, layers = _inflate(java_class, sum(sizes)), []
    for shape, size in zip(shapes, sizes, strict=True):
        rows, parameters = parameters[:size].reshape(-1, shape.units), parameters[size:]
        biases = rows[-1] if shape.biased else None
        layers.append(Layer(rows[: shape.inputs], biases, shape.activation, shape.slope))
    network = Network(tuple(layers))
    check_network_size(network.widths)
    return network


def _inflate(java_class: JavaClass, count: int) -> Floats:
    """The parameters as doubles, since the class computes in those whatever it stores."""
    dtype = np.dtype(">f4" if java_class.stored_as == "float" else ">f8")
    pieces = (piece for method in java_class.weights for piece in method)
    inflater, size = zlib.decompressobj(), count * dtype.itemsize
    try:
        packed = b"".join(base64.b64decode(piece, validate=True) for piece in pieces)
        raw = inflater.decompress(packed, size + 1)
    except (ValueError, zlib.error):
        raise InputError("the class's weights are damaged") from None
    if len(raw) != size or not inflater.eof:
        raise InputError("the class's weights do not fit its layers")
    return np.frombuffer(raw, dtype).astype(np.float64)
