# mypy: allow-untyped-decorators
"""A float32 vector type for Numba, which cannot keep a tile of sums in registers by itself.

Numba's cache watches only the file of the function that it compiled: after a change here, touch
`kernel.py`.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils, codegen
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

_FEATURES = codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
LANES = 16 if "+avx512f" in _FEATURES else 8

_INT = ir.IntType(32)
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_BYTES = ir.VectorType(ir.IntType(8), LANES)


class VectorType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(f"float32x{LANES}")


vector = VectorType()
register_model(VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _address(context: Any, builder: Any, signature: Any, args: Any, pointee: Any) -> Any:
    """Of `args[0][args[1], args[2]]`, unchecked."""
    kind = signature.args[0]
    array = context.make_array(kind)(context, builder, args[0])
    indices = [context.cast(builder, args[i], signature.args[i], types.intp) for i in (1, 2)]
    pointer = cgutils.get_item_pointer(context, builder, kind, array, indices)
    return builder.bitcast(pointer, pointee.as_pointer())


def _splat(builder: Any, scalar: Any) -> Any:
    single = builder.insert_element(ir.VectorType(scalar.type, LANES)(None), scalar, _INT(0))
    return builder.shuffle_vector(single, single, ir.VectorType(_INT, LANES)(None))


def _call(builder: Any, name: str, result: Any, args: list[Any]) -> Any:
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)


@intrinsic
def splat(_: Any, number: Any) -> Any:
    """`number` in every lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _splat(builder, context.cast(builder, args[0], number, types.float32))

    return vector(number), emit


@intrinsic
def splat_at(_: Any, array: Any, row: Any, column: Any) -> Any:
    """`array[row, column]` in every lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _address(context, builder, signature, args, ir.FloatType())
        return _splat(builder, builder.load(address))

    return vector(array, row, column), emit


@intrinsic
def load(_: Any, array: Any, row: Any, column: Any) -> Any:
    """`array[row, column : column + LANES]`, all of which must exist."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args, _FLOATS), align=4)

    return vector(array, row, column), emit


@intrinsic
def load_bytes(_: Any, array: Any, row: Any, column: Any) -> Any:
    """The same from an array of small integers, with -1 in the lanes past the row's end."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        width = builder.extract_value(context.make_array(array)(context, builder, args[0]).shape, 1)
        left = _splat(builder, builder.trunc(builder.sub(width, args[2]), _INT))
        present = builder.icmp_signed("<", left.type(list(range(LANES))), left)
        address = _address(context, builder, signature, args, _BYTES)
        operands = [address, _INT(1), present, _BYTES([-1] * LANES)]
        loaded = _call(builder, f"llvm.masked.load.v{LANES}i8.p0", _BYTES, operands)
        return builder.sitofp(loaded, _FLOATS)

    return vector(array, types.intp, types.intp), emit


@intrinsic
def store(_: Any, array: Any, row: Any, column: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[3], _address(context, builder, signature, args, _FLOATS), align=4)

    return types.void(array, row, column, vector), emit


@intrinsic
def where_above(_: Any, lanes: Any, bound: Any, then: Any, otherwise: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", args[0], args[1]), args[2], args[3])

    return vector(vector, vector, vector, vector), emit


@intrinsic
def any_above(_: Any, lanes: Any, bound: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        above = builder.bitcast(builder.fcmp_unordered(">", *args), ir.IntType(LANES))  # or NaN
        return builder.icmp_unsigned("!=", above, above.type(0))

    return types.boolean(vector, vector), emit


@intrinsic
def multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _call(builder, f"llvm.fmuladd.v{LANES}f32", _FLOATS, list(args))

    return vector(vector, vector, vector), emit


def _reduction(combine: Callable[[Any, Any, Any], Any]) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes, half = args[0], LANES // 2
        while half:
            partners = ir.VectorType(_INT, LANES)([lane ^ half for lane in range(LANES)])
            lanes = combine(builder, lanes, builder.shuffle_vector(lanes, lanes, partners))
            half //= 2
        return builder.extract_element(lanes, _INT(0))

    def reduce(_: Any, lanes: Any) -> Any:
        return types.float32(vector), emit

    return intrinsic(reduce)


total = _reduction(lambda builder, a, b: builder.fadd(a, b))
least = _reduction(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))


def _define(function: Any, instruction: str) -> None:
    type_callable(function)(lambda _: lambda a, b: vector if a == b == vector else None)
    lower_builtin(function, vector, vector)(
        lambda context, builder, signature, args: getattr(builder, instruction)(*args)
    )


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
