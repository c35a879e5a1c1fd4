"""ONNX: float32 `input` [N, inputs] to float32 `values` and boolean `bits`, both [N, outputs]."""

from importlib.metadata import version
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import ArrayLike
from onnx import NodeProto, TensorProto, helper, numpy_helper

from gates.export.columns import Columns
from gates.export.fidelity import require_same_bits
from gates.model import Model
from gates.network import Layer

INPUT, VALUES, BITS = "input", "values", "bits"

# Old enough for the runtimes that enterprises have deployed.
_OPSET, _IR_VERSION = 13, 7
_OPERATORS = {
    "sigmoid": "Sigmoid",
    "tanh": "Tanh",
    "relu": "Relu",
    "identity": "Identity",
    "softmax": "Softmax",
}


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def constant(self, value: ArrayLike) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value, np.float32), name))
        return name

    def node(self, operator: str, *inputs: str, name: str = "", **attributes: Any) -> str:
        output = name or f"{operator.lower()}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def layer(self, layer: Layer, below: str, name: str = "") -> str:
        sums = self.node("Gemm", below, *map(self.constant, layer.arrays))
        match layer.activation:
            case "hardtanh":
                return self.node("Clip", sums, self.constant(-1), self.constant(1), name=name)
            case "leaky-relu":
                return self.node("LeakyRelu", sums, alpha=float(layer.slope), name=name)
            case "step":
                above = self.node("Greater", sums, self.constant(0))
                return self.node("Cast", above, to=TensorProto.FLOAT, name=name)
            case activation:
                return self.node(_OPERATORS[activation], sums, name=name)


@np.errstate(over="ignore")  # weights past float32 change a bit, which is refused below
def write(model: Model, name: str) -> bytes:
    graph, below = _Graph(), INPUT
    *hidden, last = model.network.layers
    for layer in hidden:
        below = graph.layer(layer, below)
    graph.layer(last, below, VALUES)
    graph.node("Greater", VALUES, graph.constant(0.5), name=BITS)

    inputs, outputs = ("N", len(model.inputs)), ("N", len(model.outputs))
    proto = helper.make_model(
        helper.make_graph(
            graph.nodes,
            name,
            [helper.make_tensor_value_info(INPUT, TensorProto.FLOAT, inputs)],
            [
                helper.make_tensor_value_info(VALUES, TensorProto.FLOAT, outputs),
                helper.make_tensor_value_info(BITS, TensorProto.BOOL, outputs),
            ],
            graph.constants,
        ),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="gates",
        producer_version=version("gates"),
    )
    helper.set_model_props(proto, Columns.of(model.table).as_metadata())
    data: bytes = proto.SerializeToString()

    session = onnxruntime.InferenceSession(data, providers=["CPUExecutionProvider"])
    require_same_bits(
        model, lambda rows: session.run([BITS], {INPUT: rows.astype(np.float32)})[0], "ONNX"
    )
    return data
