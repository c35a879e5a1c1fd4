"""Opens an ONNX file within bounds, and gives its graph as plain nodes and arrays."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from gates.errors import InputError, quoted
from gates.files import read_file
from gates.limits import MAX_PARAMETERS, check_limit

_MAX_NODES = 2048
_MAX_GRAPH_OUTPUTS = 16
_MAX_FIELDS = 2**17
_MAX_DEPTH = 32
_MAX_RANK = 8
_MAX_VALUES = MAX_PARAMETERS + 2**20  # with room for constants that are not weights
_OLDEST_OPSET = 7  # before it, broadcasting and dropout followed other rules
_DOMAINS = ("", "ai.onnx", "ai.onnx.ml")
_NOT_ONNX = "this is not an ONNX file, or it is cut short"

Array = NDArray[Any]


@dataclass(frozen=True)
class Node:
    operator: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    attributes: dict[str, Any]

    @property
    def output(self) -> str:
        return self.outputs[0]

    def __str__(self) -> str:
        return f"{quoted(self.operator, 100)} (giving {quoted(self.output)})"


@dataclass(frozen=True)
class Graph:
    input: str
    input_shape: tuple[int, ...]  # 0 where the size is left open
    outputs: tuple[str, ...]
    producers: dict[str, Node]  # by the name of what each computes
    constants: dict[str, Array]
    metadata: dict[str, str]


def open_graph(data: bytes, folder: Path) -> Graph:
    try:
        _count_fields(memoryview(data), onnx.ModelProto.DESCRIPTOR)
        model = onnx.load_model_from_string(data)
    except (DecodeError, IndexError):
        raise InputError(_NOT_ONNX) from None
    graph = model.graph
    if not graph.node:
        raise InputError(_NOT_ONNX)
    check_limit(len(graph.node), _MAX_NODES, "nodes")
    check_limit(len(graph.output), _MAX_GRAPH_OUTPUTS, "outputs of the graph")
    opset = min((o.version for o in model.opset_import if o.domain in _DOMAINS[:2]), default=0)
    if opset < _OLDEST_OPSET:
        raise InputError(f"its opset is {opset}; Gates reads {_OLDEST_OPSET} and later")

    tensors = {tensor.name: tensor for tensor in graph.initializer}
    for proto in graph.node:
        if proto.op_type == "Constant" and proto.attribute[0].HasField("t"):
            tensors[proto.output[0]] = proto.attribute[0].t
    constants = _arrays(tensors, folder)
    inputs = [value for value in graph.input if value.name not in constants]
    if len(inputs) != 1:
        raise InputError(f"the graph has {len(inputs)} inputs, not one of shape [rows, inputs]")

    producers: dict[str, Node] = {}
    defined = {"", inputs[0].name, *(tensor.name for tensor in graph.initializer)}
    for node in map(_node, graph.node):
        # Every name is defined once, before its use. So no walk through the graph can loop.
        if not defined.isdisjoint(node.outputs) or not defined.issuperset(node.inputs):
            raise InputError(f"{node} reads a name that is not yet defined, or defines one again")
        defined.update(node.outputs)
        if (constant := _folded(node, constants)) is None:
            producers |= dict.fromkeys(node.outputs, node)
        else:
            constants[node.output] = constant
    return Graph(
        inputs[0].name,
        tuple(size.dim_value for size in inputs[0].type.tensor_type.shape.dim),
        tuple(value.name for value in graph.output),
        producers,
        constants,
        {entry.key: entry.value for entry in model.metadata_props},
    )


def _count_fields(message: memoryview, descriptor: Any, count: int = 0, depth: int = 0) -> int:
    """Bound what parsing will allocate: two bytes in a file can be a whole message in memory."""
    check_limit(depth, _MAX_DEPTH, "levels of nesting")
    while message:
        count += 1
        check_limit(count, _MAX_FIELDS, "fields in the graph")
        key, message = _varint(message)
        match key & 7:
            case 0:
                _, message = _varint(message)
            case 1:
                message = message[8:]
            case 5:
                message = message[4:]
            case 2:
                size, message = _varint(message)
                field = descriptor.fields_by_number.get(key >> 3 & 0x1FFFFFFF)
                if field and field.message_type:
                    count = _count_fields(message[:size], field.message_type, count, depth + 1)
                elif field and field.cpp_type in (field.CPPTYPE_INT64, field.CPPTYPE_UINT64):
                    count += size  # packed integers, which grow eightfold
                message = message[size:]
            case _:
                raise DecodeError
    return count


def _varint(data: memoryview) -> tuple[int, memoryview]:
    value = 0
    for place in range(10):
        value |= (data[place] & 127) << 7 * place
        if data[place] < 128:
            return value, data[place + 1 :]
    raise DecodeError


def _node(proto: onnx.NodeProto) -> Node:
    operator = proto.op_type if proto.domain in _DOMAINS else f"{proto.domain}.{proto.op_type}"
    attributes = {entry.name: helper.get_attribute_value(entry) for entry in proto.attribute}
    return Node(operator, tuple(proto.input), tuple(filter(None, proto.output)), attributes)


def _folded(node: Node, constants: dict[str, Array]) -> Array | None:
    """The node's value, if it only names or transposes a constant."""
    if node.operator == "Constant":
        [value] = node.attributes.values()
        return constants[node.output] if isinstance(value, TensorProto) else np.asarray(value)
    if node.operator in ("Identity", "Transpose") and node.inputs[0] in constants:
        array = constants[node.inputs[0]]
        return (
            array if node.operator == "Identity" else array.transpose(node.attributes.get("perm"))
        )
    return None


def _arrays(tensors: dict[str, TensorProto], folder: Path) -> dict[str, Array]:
    for name, tensor in tensors.items():
        if len(tensor.dims) > _MAX_RANK or min(tensor.dims, default=0) < 0:
            raise InputError(f"{quoted(name)} has an impossible shape")
    check_limit(sum(math.prod(t.dims) for t in tensors.values()), _MAX_VALUES, "parameters")
    arrays, companions = {}, dict[str, bytes]()
    for name, tensor in tensors.items():
        if tensor.data_location == TensorProto.EXTERNAL:
            arrays[name] = _external(tensor, folder, companions)
        else:
            arrays[name] = numpy_helper.to_array(tensor)
    return arrays


def _external(tensor: TensorProto, folder: Path, companions: dict[str, bytes]) -> Array:
    """Weights from the one `.data` file beside the model, which is where PyTorch puts them.

    Any other place is refused: a stranger's model could name a private file, and have it copied
    into the weights.
    """
    place = {entry.key: entry.value for entry in tensor.external_data}
    name = place.get("location", "")
    if name not in companions:
        path = folder / name
        if companions or path.name != name or not name.endswith((".data", ".onnx_data")):
            raise InputError(
                f"it has external data in {quoted(name)}; "
                "Gates reads only one .data file, in the model's own folder"
            )
        if path.is_symlink() or not path.is_file():
            raise InputError(f"its external data, {quoted(name)}, is not a plain file beside it")
        companions[name] = read_file(path)
    dtype = helper.tensor_dtype_to_np_dtype(tensor.data_type).newbyteorder("<")
    count, offset = math.prod(tensor.dims), int(place.get("offset", 0))
    if not 0 <= offset <= len(companions[name]) - count * dtype.itemsize:
        raise InputError(f"its external data, {quoted(name)}, is cut short")
    return np.frombuffer(companions[name], dtype, count, offset).reshape(tensor.dims)
