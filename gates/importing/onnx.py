"""A dense network in ONNX, as PyTorch, tf2onnx, skl2onnx and Gates write one."""

import math
from pathlib import Path

import numpy as np
from onnx import TensorProto

from gates.errors import InputError, quoted
from gates.export.columns import Columns
from gates.importing.chain import Chain
from gates.importing.found import Found
from gates.importing.onnx_file import Array, Graph, Node, open_graph

_ACTIVATIONS = {"Sigmoid": "sigmoid", "Tanh": "tanh", "Relu": "relu"}
_PRODUCTS = ("Gemm", "MatMul")
_COMPARISONS = ("Greater", "Binarizer")
_RESHAPES = ("Reshape", "Flatten", "Squeeze")
_FLOATS = (TensorProto.FLOAT, TensorProto.DOUBLE)
_OPERATORS = {
    *(*_ACTIVATIONS, *_PRODUCTS, *_COMPARISONS, *_RESHAPES),
    *("Add", "Sub", "Mul", "Div", "Scaler", "LeakyRelu", "Clip", "HardSigmoid", "Softmax"),
    *("Identity", "Dropout", "Cast"),
}


def read(data: bytes, path: Path) -> Found:
    try:
        graph = open_graph(data, path.parent)
        values, notes = _values(graph)
        network = _Translation(graph, _path(graph, values)).chain.network()
        gives_bits = any(_takes_bits(graph, node) for node in graph.producers.values())
        return Found(network, Columns.from_metadata(graph.metadata), notes, gives_bits)
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError, OSError) as error:
        raise InputError(f"the graph is malformed: {quoted(str(error), 100)}") from None


def _values(graph: Graph) -> tuple[str, tuple[str, ...]]:
    """The one tensor that all the graph's outputs present, and a note on any that is left out."""
    sources, labels = set(), []
    for output in graph.outputs:
        if scores := _scores_of_label(graph, output):
            labels.append(output)
        sources.add(_unwrapped(graph, scores or output))
    if len(labels) == len(graph.outputs):
        raise InputError("the graph gives only a class (ArgMax); export its probabilities too")
    if len(sources) > 1:
        for source in sorted(sources):
            _path(graph, source)  # a foreign operator is the more useful thing to report
        raise InputError("the graph's outputs come from different layers; export only one")
    notes = (f"The probabilities were read, not the class in {quoted(name)}." for name in labels)
    return sources.pop(), tuple(notes)


def _scores_of_label(graph: Graph, name: str) -> str | None:
    """If `name` is the class with the highest score, the scores."""
    while node := graph.producers.get(name):
        if node.operator == "ArgMax":
            return node.inputs[0]
        if node.operator not in ("Identity", "Cast", "Reshape", "ArrayFeatureExtractor"):
            break
        name = node.inputs[node.operator == "ArrayFeatureExtractor"]
    return None


def _unwrapped(graph: Graph, name: str) -> str:
    """Step back over the last nodes, which present the values or their bits without a change."""
    while node := graph.producers.get(name):
        if node.operator == "Concat" and _is_both_classes(graph, node):
            name = node.inputs[1]
        elif (
            node.operator in ("Identity", "ZipMap", *_RESHAPES)
            or (node.operator == "Cast" and _keeps_values(graph, node))
            or _takes_bits(graph, node)
        ):
            name = node.inputs[0]
        else:
            break
    return name


def _is_both_classes(graph: Graph, concat: Node) -> bool:
    """Whether this is scikit-learn's `[1 - p, p]`."""
    first = graph.producers.get(concat.inputs[0])
    return (
        first is not None
        and first.operator == "Sub"
        and concat.attributes["axis"] in (1, -1)
        and concat.inputs[1:] == first.inputs[1:]
        and _is_scalar(graph.constants.get(first.inputs[0]), 1)
    )


def _keeps_values(graph: Graph, cast: Node) -> bool:
    source = graph.producers.get(cast.inputs[0])
    of_bits = cast.inputs[0] == graph.input or (source and source.operator in _COMPARISONS)
    return bool(of_bits) or cast.attributes["to"] in _FLOATS


def _takes_bits(graph: Graph, node: Node) -> bool:
    return node.operator in _COMPARISONS and _is_scalar(_threshold(graph, node), 0.5)


def _is_scalar(array: Array | None, value: float) -> bool:
    return array is not None and array.size == 1 and array.item() == value


def _threshold(graph: Graph, comparison: Node) -> Array:
    if comparison.operator == "Binarizer":
        return np.asarray(comparison.attributes.get("threshold", 0.0))
    return np.asarray(graph.constants.get(comparison.inputs[1], math.nan))


def _path(graph: Graph, name: str) -> list[Node]:
    """The nodes from the input to `name`, each of which reads only the one before and constants."""
    path: list[Node] = []
    while name != graph.input:
        if (node := graph.producers.get(name)) is None:
            raise InputError(f"{quoted(name)} does not depend on the graph's input")
        sources = [source for source in node.inputs if source and source not in graph.constants]
        for part in filter(None, (node, *map(graph.producers.get, sources))):
            if part.operator not in _OPERATORS:
                raise InputError(f"{part} is not part of a dense network that Gates can run")
        if len(sources) != 1:
            raise InputError(f"{node} joins {len(sources)} computed values; a layer reads one")
        if name != node.output:
            raise InputError(f"{quoted(name)} is a by-product of {node}, not its value")
        path.append(node)
        [name] = sources
    return path[::-1]


class _Translation:
    """Follows a path of nodes, adding what each computes to `chain`."""

    def __init__(self, graph: Graph, path: list[Node]) -> None:
        self._graph = graph
        first = next((node for node in path if node.operator in _PRODUCTS), None)
        if first is None:
            raise InputError("the graph has no dense layer (Gemm or MatMul)")
        weights, shape = self._weights(first), graph.input_shape
        if len(shape) > 2 or shape[-1:] not in ((), (0,), (len(weights),)):
            raise InputError(f"the input has shape {list(shape)}, not [rows, {len(weights)}]")
        self.chain = Chain(len(weights), weights.dtype)
        self._rank = len(shape) or 2
        self._squeezed = False  # whether the last axis has come to be that of the rows
        for node in path:
            try:
                self._append(node)
            except InputError as error:
                raise type(error)(f"{node}: {error}") from None

    def _append(self, node: Node) -> None:
        chain, setting = self.chain, node.attributes.get
        constant_first = node.inputs[0] in self._graph.constants
        if constant_first and node.operator not in ("Add", "Mul", "Sub"):
            raise InputError("its first operand is a constant")
        if self._squeezed and node.operator in (*_PRODUCTS, "Softmax"):
            raise InputError("it would mix the rows of a batch")
        match node.operator:
            case "Gemm" | "MatMul":
                chain.multiply(self._weights(node))
                chain.scale(setting("alpha", 1.0))
                if (biases := self._operand(node, 2)) is not None:
                    chain.add(biases * setting("beta", 1.0))
            case "Add" | "Sub" | "Mul" | "Div":
                operand = self._graph.constants[node.inputs[not constant_first]]
                self._arithmetic(node.operator, operand, constant_first)
            case "Scaler":
                chain.add(np.negative(setting("offset", 0.0)))
                chain.scale(setting("scale", 1.0))
            case "LeakyRelu":
                chain.activate("leaky-relu", float(setting("alpha", 0.01)))
            case "HardSigmoid":
                chain.hard_sigmoid(setting("alpha", 0.2), setting("beta", 0.5))
            case "Clip":
                low, high = self._operand(node, 1), self._operand(node, 2)
                chain.clip(
                    setting("min", -math.inf) if low is None else low.item(),
                    setting("max", math.inf) if high is None else high.item(),
                )
            case "Softmax":
                if setting("axis", -1) not in (-1, self._rank - 1):
                    raise InputError("it would mix the rows of a batch")
                chain.activate("softmax")
            case "Greater" | "Binarizer":
                if (threshold := _threshold(self._graph, node)).any():
                    chain.add(-threshold)
                chain.activate("step")
            case "Reshape" | "Flatten" | "Squeeze":
                self._reshape(node)
            case "Cast" if not _keeps_values(self._graph, node):
                raise InputError("it rounds the values to another type")
            case "Dropout" if np.any(self._operand(node, 2)):
                raise InputError("it is in training mode")
            case operator if operator in _ACTIVATIONS:
                chain.activate(_ACTIVATIONS[operator])

    def _arithmetic(self, operator: str, operand: Array, constant_first: bool) -> None:
        if operand.dtype.kind != "f":
            raise InputError(f"it computes in {operand.dtype}, not in floats")
        if self._squeezed and operand.size > 1:
            raise InputError("it would treat the rows of a batch differently")
        match operator:
            case "Add":
                self.chain.add(operand)
            case "Sub" if constant_first:
                self.chain.scale(-1)
                self.chain.add(operand)
            case "Sub":
                self.chain.add(-operand)
            case "Mul":
                self.chain.scale(operand)
            case "Div":
                self.chain.scale(1 / operand.astype(np.float64))

    def _reshape(self, node: Node) -> None:
        """Accept only what leaves each row a row."""
        width = self.chain.width
        shape = self._operand(node, 1) if node.operator == "Reshape" else None
        target = [] if shape is None else shape.flat[:3].tolist()
        if node.operator == "Flatten":
            keeps_rows = node.attributes.get("axis", 1) in (-1, self._rank - 1)
        else:
            batches = (-1, 0, *self._graph.input_shape[:-1])
            keeps_rows = len(target) == 2 and target[0] in batches and target[1] in (width, -1)
        if keeps_rows and not (self._squeezed and node.operator == "Flatten"):
            self._rank, self._squeezed = 2, False
        elif width == 1 and (node.operator == "Squeeze" or len(target) == 1):
            self._squeezed = True
        else:
            raise InputError(f"it does not keep the shape [rows, {width}]")

    def _weights(self, product: Node) -> Array:
        weights = self._operand(product, 1)
        if weights is None or weights.ndim != 2 or product.attributes.get("transA"):
            raise InputError("a dense layer must multiply [rows, inputs] by a constant matrix")
        if weights.dtype not in (np.float32, np.float64):
            raise InputError(f"the weights are {weights.dtype}, not float32 or float64")
        return weights.T if product.attributes.get("transB") else weights

    def _operand(self, node: Node, place: int) -> Array | None:
        """An optional constant input."""
        return self._graph.constants.get(node.inputs[place]) if place < len(node.inputs) else None
