"""The decision surface of a network with two inputs, between and around its four rows."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from contourpy import contour_generator
from markupsafe import Markup

from gates.arrays import DONT_CARE, Floats
from gates.backends.numpy.forward import outputs, trace
from gates.drawing import svg
from gates.drawing.svg import INK, MUTED, element, label
from gates.explain.diagram import UNIT_COLOURS
from gates.explain.rows import unit_name
from gates.model import Model
from gates.network import Network
from gates.verification import to_bits
from gates.words import shortened

_SHOWN_SURFACES, _SHOWN_LINES = 4, 64
_LOW, _HIGH = -0.5, 1.5
_SIDE, _LEFT, _TOP = 300, 44, 26
_LEVELS = np.linspace(0, 1, 11)
_MAX_GRID, _MAX_WORK = 160, 2**32  # points on a side; points × parameters


def decision_surfaces(model: Model) -> list[Markup]:
    """One for each of the first outputs."""
    network = model.network
    size = min(_MAX_GRID, math.isqrt(_MAX_WORK // (32 * network.parameter_count)) + 2)
    axis = np.linspace(_LOW, _HIGH, size, dtype=network.dtype)
    values = np.array([_heights(network, np.c_[axis, np.full_like(axis, up)]) for up in axis])
    return [_surface(model, index, axis, values[..., index]) for index in range(values.shape[2])]


def _heights(network: Network, points: Floats) -> Floats:
    *_, (sums, values) = trace(network, points)
    if network.layers[-1].activation == "step":
        values = 0.5 + 1000 * sums  # the same boundary, but one that can be found between points
    return np.asarray(np.nan_to_num(values[:, :_SHOWN_SURFACES]).clip(-1e9, 1e9), float)


def _surface(model: Model, output: int, axis: Floats, values: Floats) -> Markup:
    contours: Any = contour_generator(axis, axis, values, fill_type="OuterOffset")
    parts = []
    # Each band is painted over all that lie below it, so that no seam shows between two.
    for low, high in pairwise(_LEVELS):
        polygons = zip(*contours.filled(low + 1e-9 if low else -math.inf, math.inf), strict=True)
        rings = [ring for points, starts in polygons for ring in np.split(points, starts[1:-1])]
        outline = "".join(svg.path_data(_placed(ring)) + "Z" for ring in rings)
        parts.append(element("path", d=outline, fill=svg.tint(0.8 * (low + high - 1))))
    parts += [svg.line(_placed(run), INK, stroke_width=2) for run in contours.lines(0.5 + 1e-9)]
    if model.hidden_units:
        parts += _unit_lines(model)
    parts += _rows(model, output)

    bottom, middle = _TOP + _SIDE, _SIDE / 2
    first, second = (shortened(name, 16) for name in model.inputs)
    for tick, (x, y) in enumerate(_placed(np.array([[0.0, 0.0], [1.0, 1.0]]))):
        parts += [label(str(tick), x, bottom + 13), label(str(tick), _LEFT - 11, y)]
    parts += [
        label(first, _LEFT + middle, bottom + 26, fill=INK, font_size=14),
        label(second, -_TOP - middle, 14, fill=INK, font_size=14, transform="rotate(-90)"),
    ]
    name = shortened(model.outputs[output], 32)
    if len(model.outputs) > 1:
        parts.append(label(name, _LEFT + middle, 10, fill=INK, font_size=14, font_weight=600))
    return svg.figure(_LEFT + _SIDE + 20, bottom + 38, f"The decision surface of {name}", parts)


def _placed(points: Floats) -> Floats:
    shares = (points - _LOW) / (_HIGH - _LOW)
    return np.column_stack([_LEFT + shares[:, 0] * _SIDE, _TOP + (1 - shares[:, 1]) * _SIDE])


def _unit_lines(model: Model) -> Iterator[Markup]:
    """Where the sum of each unit in the first layer is 0."""
    layer = model.network.layers[0]
    corners = np.array([[_LOW, _LOW], [_HIGH, _LOW], [_HIGH, _HIGH], [_LOW, _HIGH], [_LOW, _LOW]])
    names = []
    for unit in reversed(range(min(layer.units, _SHOWN_LINES))):
        sums = corners @ layer.weights[:, unit] + (
            0 if layer.biases is None else layer.biases[unit]
        )
        crossed = np.flatnonzero(np.diff(sums > 0))
        shares = sums[crossed] / (sums[crossed] - sums[crossed + 1])
        ends = _placed(corners[crossed] + shares[:, None] * np.diff(corners, axis=0)[crossed])
        if len(ends) != 2 or not np.isfinite(ends).all():
            continue
        if unit >= len(UNIT_COLOURS):
            yield svg.line(ends, MUTED, stroke_dasharray="4 4", opacity=0.6)
        else:
            colour = UNIT_COLOURS[unit]
            yield svg.line(ends, colour, stroke_width=1.8, stroke_dasharray="6 4")
            # Units often learn nearly the same line, so each is named at a place of its own.
            along = (0.07, 0.93, 0.16, 0.84, 0.36, 0.64, 0.45, 0.55)[unit]
            x, y = ends[0] + along * (ends[1] - ends[0])
            names += [
                element("circle", cx=x, cy=y, r=10.5, fill="white", stroke=colour),
                label(unit_name(0, unit), x, y, fill=colour, font_size=10.5, font_weight=600),
            ]
    yield from names


def _rows(model: Model, output: int) -> Iterator[Markup]:
    rows = model.table.rows.astype(model.network.dtype)
    bits = to_bits(outputs(model.network, rows))[:, output]
    for (x, y), cell, bit in zip(_placed(rows), model.table.cells[:, output], bits, strict=True):
        if cell not in (bit, DONT_CARE):
            yield element(
                "circle", cx=x, cy=y, r=18, fill="white", stroke=svg.WRONG, stroke_width=3
            )
        fill = (svg.NEGATIVE, svg.POSITIVE, MUTED)[cell]
        yield element("circle", cx=x, cy=y, r=13, fill=fill, stroke="white", stroke_width=2)
        yield label("01–"[cell], x, y, fill="white", font_size=14, font_weight=700)
