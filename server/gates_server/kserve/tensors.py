"""The protocol's tensors as arrays, and back."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gates.arrays import Bits, require_cells
from gates.errors import InputError, quoted, require_one_of
from gates.limits import MAX_ROWS, check_limit
from gates.wire.errors import blaming
from gates_server.kserve.v2 import inference_pb2 as pb

# As in the ONNX export, whose module is too heavy to import for three names.
INPUT, VALUES, BITS = "input", "values", "bits"
OUTPUTS = {VALUES: "FP32", BITS: "BOOL"}
MAX_CELLS = 2**24  # of an output: 80 MiB for both

# Ignoring these would give a wrong answer, or none where the client looks for it.
_EXTENSIONS = ("classification", "shared_memory_region")


class _Datatype(NamedTuple):
    raw: str
    field: str | None  # of TensorContents


_DATATYPES = {
    "BOOL": _Datatype("u1", "bool_contents"),
    "FP16": _Datatype("<f2", None),
    "FP32": _Datatype("<f4", "fp32_contents"),
    "FP64": _Datatype("<f8", "fp64_contents"),
    "INT64": _Datatype("<i8", "int64_contents"),
    "UINT64": _Datatype("<u8", "uint64_contents"),
    **{f"INT{8 * size}": _Datatype(f"<i{size}", "int_contents") for size in (1, 2, 4)},
    **{f"UINT{8 * size}": _Datatype(f"<u{size}", "uint_contents") for size in (1, 2, 4)},
}


def rows_of(request: pb.ModelInferRequest, inputs: int, outputs: int) -> Bits:
    if len(request.inputs) != 1 or (tensor := request.inputs[0]).name != INPUT:
        raise InputError(f"give one tensor, named {INPUT}", "inputs")
    _refuse_extensions(tensor, "inputs")
    with blaming("inputs"):
        require_one_of(tensor.datatype, _DATATYPES, "datatype")
        shape = tensor.shape[:8]
        if len(shape) != 2 or shape[0] < 0 or shape[1] != inputs:
            raise InputError(f"the shape must be [N, {inputs}], not {shape}")
        check_limit(shape[0], min(MAX_ROWS, MAX_CELLS // outputs), "rows for one response")
        array = _elements(request, shape[0] * inputs).reshape(shape)
        ones = array == 1
        require_cells(array, ones | (array == 0), INPUT, "0 or 1")
    rows: Bits = ones.view(np.uint8)
    return rows


def outputs_of(request: pb.ModelInferRequest) -> list[str]:
    names = []
    for output in request.outputs:
        with blaming("outputs"):
            require_one_of(output.name, OUTPUTS, "output")
        if output.name in names:
            raise InputError(f"{quoted(output.name)} is asked for twice", "outputs")
        _refuse_extensions(output, "outputs")
        names.append(output.name)
    return names or list(OUTPUTS)


def add_output(response: pb.ModelInferResponse, name: str, array: NDArray[Any], raw: bool) -> None:
    tensor = response.outputs.add(name=name, datatype=OUTPUTS[name], shape=array.shape)
    datatype = _DATATYPES[OUTPUTS[name]]
    with np.errstate(over="ignore"):
        elements = array.astype(datatype.raw, copy=False)
    if raw:
        response.raw_output_contents.append(elements.tobytes())
    else:
        getattr(tensor.contents, str(datatype.field)).extend(elements.ravel().tolist())


def _elements(request: pb.ModelInferRequest, count: int) -> NDArray[Any]:
    tensor, raw = request.inputs[0], request.raw_input_contents
    datatype = _DATATYPES[tensor.datatype]
    if raw:
        if len(raw) > 1 or tensor.contents.ListFields():
            raise InputError("give the elements once: as contents, or as raw_input_contents")
        data, size = raw[0], count * np.dtype(datatype.raw).itemsize
        if len(data) != size:
            raise InputError(f"its shape and datatype need {size:,} bytes, not {len(data):,}")
        return np.frombuffer(data, datatype.raw)
    if not datatype.field:
        raise InputError(f"{tensor.datatype} travels only in raw_input_contents")
    typed = getattr(tensor.contents, datatype.field)
    if len(typed) != count:
        raise InputError(f"its shape needs {count:,} {datatype.field}, not {len(typed):,}")
    return np.array(typed)  # in their own type, since 256 must not wrap round to 0


def _refuse_extensions(tensor: pb.Tensor | pb.RequestedOutput, field: str) -> None:
    for name in _EXTENSIONS:
        if name in tensor.parameters:
            raise InputError(f"the parameter {name} is not supported", field)
