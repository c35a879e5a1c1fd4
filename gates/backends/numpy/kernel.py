# mypy: allow-untyped-decorators, no-warn-return-any
"""ReLU or tanh layers, a linear output, the squared hinge and Adam, fused and compiled.

It uses no BLAS and no threads, so its results depend on neither. Importing it compiles it, or loads
it from Numba's cache.

Parameters are one vector. Each layer is a matrix padded with zeros to whole vectors both ways, with
the biases as one more row. Padding gets no gradient, so it stays zero.
"""

from typing import Any

import numpy as np
from numba import njit, types

from gates.arrays import Bits, Cells, Floats, Indices
from gates.backends.numpy.simd import (
    LANES,
    any_above,
    least,
    load,
    load_bytes,
    multiply_add,
    splat,
    splat_at,
    store,
    total,
    where_above,
)

Packed = tuple[Floats, Indices, bool]  # parameters, widths, and whether units are tanh, not ReLU
Coded = tuple[Bits, Cells, Floats]  # rows, cells, coding

TILE = 8  # rows of a product that stay in registers together
BLOCK = 96  # examples that go through the layers together

_OPTIONS = {"cache": True, "nogil": True, "error_model": "numpy"}
# Helpers allocate nothing, so they skip reference counting, which would cost more than a tile.
_helper = njit(error_model="numpy", _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True)
_inlined = njit(_nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True)


def _given(dtype: Any, dimensions: int) -> Any:
    return types.Array(dtype, dimensions, "C", readonly=True)


_VECTOR, _MATRIX, _INDICES = types.float32[::1], types.float32[:, ::1], _given(types.intp, 1)
_NETWORK = types.Tuple([_VECTOR, _INDICES, types.boolean])
_EXAMPLES = types.Tuple([_given(types.uint8, 2), _given(types.int8, 2), _MATRIX])


@njit(types.intp(types.intp), **_OPTIONS)
def padded(width: int) -> int:
    return -(-width // LANES) * LANES


@njit(_VECTOR(types.intp), **_OPTIONS)
def aligned_zeros(size: int) -> Floats:
    """A vector load that straddles two cache lines costs double."""
    spare = np.zeros(size + 16, np.float32)
    start = -np.intp(spare.ctypes.data) % 64 // 4
    return spare[start : start + size]


@_helper
def _start(widths: Indices, index: int) -> int:
    start = 0
    for below in range(index):
        start += (padded(widths[below]) + 1) * padded(widths[below + 1])
    return start


@njit(inline="always")
def _layer(vector: Floats, widths: Indices, index: int) -> Floats:
    start = _start(widths, index)
    rows, columns = padded(widths[index]) + 1, padded(widths[index + 1])
    return vector[start : start + rows * columns].reshape(rows, columns)


@njit(**_OPTIONS)
def _workspace(widths: Indices) -> Floats:
    """A block of values for each layer. The odd stride spreads a column over the cache's sets."""
    widest = 0
    for width in widths:
        widest = max(widest, padded(width))
    stride = (widest // LANES | 1) * LANES
    return aligned_zeros(len(widths) * BLOCK * stride).reshape(len(widths), BLOCK, stride)


@_inlined
def _tile(a: Floats, b: Floats, row: int, column: int, inner: int, start: Any) -> tuple[Any, ...]:
    """`start + a[row : row + TILE, :inner] @ b[:inner, column : column + LANES]`."""
    s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = start
    for k in range(inner):
        lanes = load(b, k, column)
        s0 = multiply_add(splat_at(a, row, k), lanes, s0)
        s1 = multiply_add(splat_at(a, row + 1, k), lanes, s1)
        s2 = multiply_add(splat_at(a, row + 2, k), lanes, s2)
        s3 = multiply_add(splat_at(a, row + 3, k), lanes, s3)
        s4 = multiply_add(splat_at(a, row + 4, k), lanes, s4)
        s5 = multiply_add(splat_at(a, row + 5, k), lanes, s5)
        s6 = multiply_add(splat_at(a, row + 6, k), lanes, s6)
        s7 = multiply_add(splat_at(a, row + 7, k), lanes, s7)
    return s0, s1, s2, s3, s4, s5, s6, s7


@_inlined
def _at_least(lanes: Any, floor: Any) -> Any:
    return where_above(floor, lanes, floor, lanes)


@_inlined
def _tanh(x: Any) -> Any:
    """p/q is Lambert's continued fraction for tanh(x/2); the double angle is good to 4e-7."""
    half = splat(0.5) * _at_least(where_above(x, splat(9), splat(9), x), splat(-9))
    s = half * half
    p = half * (((s + splat(378)) * s + splat(17325)) * s + splat(135135))
    q = ((splat(28) * s + splat(3150)) * s + splat(62370)) * s + splat(135135)
    return (p + p) * q / (p * p + q * q)


@_helper
def _forward(network: Packed, rows: Bits, coding: Floats, block: Indices, values: Floats) -> None:
    """Fill `values` with each layer's activations for a block of examples."""
    parameters, widths, is_tanh = network
    inputs, half = values[0], splat(0.5)
    for column in range(0, widths[0], LANES):
        low, high = load(coding, 0, column), load(coding, 1, column)
        for row in range(len(block)):
            bits = load_bytes(rows, block[row], column)
            store(inputs, row, column, where_above(bits, half, high, low))
    for index in range(len(widths) - 1):
        layer, below, above = _layer(parameters, widths, index), values[index], values[index + 1]
        is_hidden = index < len(widths) - 2
        floor = splat(0.0 if is_hidden and not is_tanh else -np.inf)
        for column in range(0, widths[index + 1], LANES):
            biases = load(layer, len(layer) - 1, column)
            for row in range(0, len(block), TILE):
                tile = _tile(below, layer, row, column, widths[index], biases)
                for offset in range(TILE):
                    store(above, row + offset, column, _at_least(tile[offset], floor))
            if is_hidden and is_tanh:
                for row in range(len(block)):
                    store(above, row, column, _tanh(load(above, row, column)))


@_inlined
def _signs(cells: Cells, row: int, column: int) -> Any:
    """1 for a 1, -1 for a 0, and 0 for a don't-care or for padding."""
    lanes = load_bytes(cells, row, column)
    otherwise = where_above(lanes, splat(-0.5), splat(-1.0), splat(0.0))
    return where_above(lanes, splat(0.5), lanes, otherwise)


@_helper
def _keep_violators(
    widths: Indices,
    cells: Cells,
    block: Indices,
    values: Floats,
    deltas: Floats,
    violators: Indices,
) -> tuple[int, float]:
    """Move the examples with any loss to the front: the rest have no gradient to propagate."""
    outputs, output_deltas, zero = values[-1], deltas[-1], splat(0.0)
    kept, losses = 0, zero
    for row in range(len(block)):
        squares = zero
        for column in range(0, widths[-1], LANES):
            signs = _signs(cells, block[row], column)
            shortfall = _at_least(signs * (signs - load(outputs, row, column)), zero)
            squares = multiply_add(shortfall, shortfall, squares)
            store(output_deltas, kept, column, splat(-2.0) * signs * shortfall)
        losses = losses + squares
        # Whether a row has a loss is a coin toss, so a branch here would mostly be mispredicted.
        violators[kept] = row
        kept += any_above(squares, zero)
    for index in range(len(widths) - 1):
        layer_values = values[index]
        for column in range(0, widths[index], LANES):
            for row in range(kept):
                store(layer_values, row, column, load(layer_values, violators[row], column))
    return kept, float(total(losses))


@_helper
def _backward(
    network: Packed,
    transposed: Floats,
    gradient: Floats,
    count: int,
    values: Floats,
    deltas: Floats,
) -> None:
    """Add the gradient of the first `count` examples."""
    _, widths, is_tanh = network
    zero, one = splat(0.0), splat(1.0)
    for index in range(len(widths) - 2, -1, -1):
        sums, below, delta = _layer(gradient, widths, index), values[index], deltas[index + 1]
        for column in range(0, widths[index + 1], LANES):
            biases = load(sums, len(sums) - 1, column)
            for row in range(count):
                biases = biases + load(delta, row, column)
            store(sums, len(sums) - 1, column, biases)
            for row in range(0, widths[index], TILE):
                tile = _tile(below.T, delta, row, column, count, zero)
                for offset in range(TILE):
                    line = row + offset
                    store(sums, line, column, load(sums, line, column) + tile[offset])
        if index:
            weights, delta_below = _transposed_layer(transposed, widths, index), deltas[index]
            for column in range(0, widths[index], LANES):
                for row in range(0, count, TILE):
                    tile = _tile(delta, weights, row, column, widths[index + 1], zero)
                    for offset in range(TILE):
                        active = load(below, row + offset, column)
                        slope = (
                            one - active * active
                            if is_tanh
                            else where_above(active, zero, one, zero)
                        )
                        store(delta_below, row + offset, column, tile[offset] * slope)


@njit(inline="always")
def _transposed_layer(transposed: Floats, widths: Indices, index: int) -> Floats:
    room = _layer(transposed, widths, index)[:-1]
    return room.reshape(room.shape[1], room.shape[0])


@_helper
def _transpose(parameters: Floats, widths: Indices, transposed: Floats) -> None:
    for index in range(1, len(widths) - 1):
        layer, weights = (
            _layer(parameters, widths, index),
            _transposed_layer(transposed, widths, index),
        )
        for start in range(0, widths[index], LANES):
            for unit in range(widths[index + 1]):
                for lane in range(LANES):
                    source = np.uintp(start + lane)
                    weights[unit, source] = layer[source, unit]


@_helper
def _penalise(parameters: Floats, widths: Indices, gradient: Floats, l1: float, l2: float) -> float:
    zero, penalties = splat(0.0), splat(0.0)
    for index in range(len(widths) - 1):
        layer, sums = _layer(parameters, widths, index), _layer(gradient, widths, index)
        for row in range(widths[index]):
            for column in range(0, widths[index + 1], LANES):
                weights = load(layer, row, column)
                pull = where_above(
                    weights, zero, splat(l1), where_above(zero, weights, splat(-l1), zero)
                )
                decay = splat(l2) * weights
                store(sums, row, column, load(sums, row, column) + pull + decay)
                penalties = multiply_add(weights, multiply_add(splat(0.5), decay, pull), penalties)
    return float(total(penalties))


@_helper
def _adam(
    parameters: Floats, moments: Floats, gradient: Floats, rate: float, settings: Floats, t: int
) -> None:
    """One update, which also clears the gradient."""
    beta1, beta2, epsilon = settings[0], settings[1], settings[2]
    one, zero, tiny = np.float32(1), np.float32(0), np.float32(1e-30)
    step = np.float32(rate * np.sqrt(1 - np.float64(beta2) ** t) / (1 - np.float64(beta1) ** t))
    means, squares = moments[0], moments[1]
    for i in range(len(parameters)):
        mean = beta1 * means[i] + (one - beta1) * gradient[i]
        square = beta2 * squares[i] + (one - beta2) * gradient[i] * gradient[i]
        # An idle unit's moments decay into denormals, which some processors take 100 times slower.
        means[i] = zero if abs(mean) < tiny else mean
        squares[i] = zero if square < tiny else square
        parameters[i] -= step * mean / (np.sqrt(square) + epsilon)
        gradient[i] = zero


@njit(
    types.float64[::1](
        _NETWORK,
        _MATRIX,
        _EXAMPLES,
        _INDICES,
        types.intp,
        _given(types.float64, 1),
        _VECTOR,
        types.intp,
    ),
    **_OPTIONS,
)
def take_steps(
    network: Packed,
    moments: Floats,
    examples: Coded,
    order: Indices,
    batch_size: int,
    rates: Floats,
    settings: Floats,
    steps_before: int,
) -> Floats:
    """Take a step for each rate. `settings` is β₁, β₂, ε, l1 and l2."""
    (parameters, widths, _), (rows, cells, coding) = network, examples
    values, deltas = _workspace(widths), _workspace(widths)
    gradient, transposed = aligned_zeros(len(parameters)), aligned_zeros(len(parameters))
    losses, violators, start = np.zeros(len(rates)), np.empty(BLOCK, np.intp), 0
    for step in range(len(rates)):
        batch = order[start : start + batch_size]
        start = start + batch_size if start + batch_size < len(order) else 0
        _transpose(parameters, widths, transposed)
        for first in range(0, len(batch), BLOCK):
            block = batch[first : first + BLOCK]
            _forward(network, rows, coding, block, values)
            count, loss = _keep_violators(widths, cells, block, values, deltas, violators)
            if count:
                _backward(network, transposed, gradient, count, values, deltas)
                losses[step] += loss
        if settings[3] or settings[4]:
            losses[step] += _penalise(parameters, widths, gradient, settings[3], settings[4])
        _adam(parameters, moments, gradient, rates[step], settings, steps_before + step + 1)
    return losses


@njit(_VECTOR(_NETWORK, _EXAMPLES, _INDICES), **_OPTIONS)
def margins(network: Packed, examples: Coded, order: Indices) -> Floats:
    widths, (rows, cells, coding) = network[1], examples
    values, result = _workspace(widths), np.empty(len(order), np.float32)
    outputs = values[-1]
    for first in range(0, len(order), BLOCK):
        block = order[first : first + BLOCK]
        _forward(network, rows, coding, block, values)
        for row in range(len(block)):
            worst = splat(np.inf)
            for column in range(0, widths[-1], LANES):
                signs = _signs(cells, block[row], column)
                signed = signs * load(outputs, row, column)
                signed = where_above(signs * signs, splat(0.0), signed, worst)
                worst = where_above(signed, worst, worst, signed)
            result[first + row] = least(worst)
    return result


@njit(types.void(_NETWORK, _given(types.uint8, 2), _MATRIX, _INDICES, _MATRIX), **_OPTIONS)
def output_sums(
    network: Packed, rows: Bits, coding: Floats, order: Indices, result: Floats
) -> None:
    widths = network[1]
    values = _workspace(widths)
    outputs = values[-1]
    for first in range(0, len(order), BLOCK):
        block = order[first : first + BLOCK]
        _forward(network, rows, coding, block, values)
        part = result[first:]
        for row in range(len(block)):
            for column in range(widths[-1]):
                part[row, column] = outputs[row, column]
