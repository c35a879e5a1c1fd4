"""The network as circles and lines. Of a large one, only a corner is drawn."""

from collections.abc import Iterator, Sequence

import numpy as np
from markupsafe import Markup

from gates.arrays import Floats
from gates.drawing.svg import INK, MUTED, NEGATIVE, POSITIVE, element, figure, label, line
from gates.explain.rows import unit_name
from gates.model import Model
from gates.network import Layer
from gates.words import printable, shortened

UNIT_COLOURS = (
    *("#7a52c7", "#1b9467", "#c8418f", "#0f8a9d"),
    *("#8a6a1f", "#48505e", "#6f8f12", "#8f2d56"),
)
_UNITS, _LAYERS = len(UNIT_COLOURS), 5  # the most that are drawn
_LABELLED_WEIGHTS = 12  # in a layer
_RADIUS, _TOP = 16, 44


def network_diagram(model: Model) -> Markup:
    widths, layers = model.layers, model.network.layers
    # Column 0 is the inputs, and column k is what layer k - 1 gives.
    columns = list(range(len(widths)))
    if len(layers) > _LAYERS:
        columns = columns[: _LAYERS - 1] + columns[-2:]
    tallest = min(max(widths[column] for column in columns), _UNITS)
    pitch = 300 / max(tallest, 2) if tallest <= 4 else 42
    width, body = max(520, 110 * len(columns)), max(tallest * pitch, 300)
    left, right = (_room_for(names[:_UNITS]) for names in (model.inputs, model.outputs))

    centres = {}
    for column, x in zip(columns, np.linspace(left, width - right, len(columns)), strict=True):
        count = min(widths[column], _UNITS)
        ys = _TOP + body / 2 + pitch * (np.arange(count) - (count - 1) / 2)
        centres[column] = np.c_[np.full(count, x), ys]

    parts: list[Markup] = []
    for column, before in zip(columns[1:], columns, strict=False):
        if column == before + 1:
            parts += _weights(layers[before], centres[before], centres[column], len(columns) <= 4)
        else:
            x = (centres[before][0, 0] + centres[column][0, 0]) / 2
            parts.append(label("⋯", x, _TOP + body / 2, font_size=24))
    for column in columns:
        parts += _column(model, column, centres[column])
    height = _TOP + body + (26 if max(widths) > _UNITS else 4)
    return figure(width, height, "The network's units and weights", parts)


def _room_for(names: Sequence[str]) -> float:
    return max(48, 30 + 8.5 * min(max(len(printable(name)) for name in names), 12))


def _weights(layer: Layer, sources: Floats, targets: Floats, has_room: bool) -> Iterator[Markup]:
    weights = np.nan_to_num(layer.weights[: len(sources), : len(targets)])
    strengths = np.abs(weights) / (np.abs(weights).max() or 1)
    labels = []
    for (source, target), weight in np.ndenumerate(weights):
        ends = np.array([sources[source], targets[target]])
        strength = float(strengths[source, target])
        colour = POSITIVE if weight > 0 else NEGATIVE if weight < 0 else MUTED
        tip = element("title", f"{weight:.4g}")
        yield line(ends, colour, tip, stroke_width=0.6 + 3.4 * strength, opacity=0.3 + strength / 2)
        # Lines lie furthest apart near the side that has more units.
        x, y = ends[0] + (0.7 if len(targets) >= len(sources) else 0.36) * (ends[1] - ends[0])
        labels += [
            element("rect", x=x - 20, y=y - 8, width=40, height=16, rx=8, fill="white"),
            label(_figure(float(weight)), x, y, fill=INK, font_size=11),
        ]
    if has_room and weights.size <= _LABELLED_WEIGHTS and max(weights.shape) <= 4:
        yield from labels


def _column(model: Model, column: int, centres: Floats) -> Iterator[Markup]:
    units, is_output = model.layers[column], column == len(model.layers) - 1
    layer = model.network.layers[column - 1] if column else None
    x = centres[0, 0]
    heading = "output" if is_output else "hidden" if layer else "input"
    yield label(heading, x, 10, fill=INK, font_weight=600)
    yield label(layer.activation if layer else "0 or 1", x, 26)
    for unit, (_, y) in enumerate(centres):
        colour = UNIT_COLOURS[unit] if column == 1 and not is_output else MUTED
        yield element("circle", cx=x, cy=y, r=_RADIUS, fill="white", stroke=colour, stroke_width=2)
        if layer and not is_output:
            yield label(unit_name(column - 1, unit), x, y, fill=colour, font_weight=600)
        else:
            name = shortened(printable((model.outputs if layer else model.inputs)[unit]), 12)
            side, anchor = (1, "start") if layer else (-1, "end")
            yield label(name, x + side * (_RADIUS + 7), y, anchor, INK, font_size=14)
        if layer and layer.biases is not None and max(model.layers) <= 4:
            yield label(f"bias {_figure(layer.biases[unit])}", x, y + _RADIUS + 11, font_size=11)
    if units > len(centres):
        yield label(f"{len(centres)} of {units:,}", x, centres[-1, 1] + _RADIUS + 18)


def _figure(number: float) -> str:
    return (f"{number:z.2f}" if abs(number) < 100 else f"{number:.3g}").replace("-", "−")
