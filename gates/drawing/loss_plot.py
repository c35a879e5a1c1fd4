"""Loss against steps, for one run or many."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from markupsafe import Markup

from gates.arrays import Floats
from gates.drawing.svg import INK, RULE, figure, label, line
from gates.driver import History
from gates.words import shortened

_COLOURS = ("#2f74c8", "#e07b24", "#1b9467", "#c8418f", "#7a52c7", "#8a6a1f", "#17a2b8", "#48505e")
_LEFT, _RIGHT, _TOP, _BOTTOM = 62, 26, 12, 44
_LEGEND_LINE, _LEGEND_CHARACTER = 22, 7.2
_POINTS = 500
_LOGARITHMIC_FROM = 30  # largest ÷ smallest


@dataclass(frozen=True)
class Series:
    name: str
    curve: History
    faint: Sequence[History] = ()  # drawn thinly behind it


@dataclass(frozen=True)
class _Axis:
    ticks: list[tuple[float, str]]
    position: Callable[[Floats], Floats]  # from 0 to 1


def series_colour(index: int) -> str:
    return _COLOURS[index % len(_COLOURS)]


def loss_plot(
    series: Sequence[Series], width: int = 520, height: int = 300, ceiling: float = math.inf
) -> Markup:
    """Losses above `ceiling` are drawn at the top edge. Named series get a legend."""
    curves = [curve for one in series for curve in (one.curve, *one.faint)]
    losses = np.concatenate([curve.losses for curve in curves]).astype(float)
    losses = losses[np.isfinite(losses)].clip(0, ceiling)
    least, most = losses[losses > 0].min(initial=math.inf), losses.max(initial=0)
    steep = most / _LOGARITHMIC_FROM > least
    up = _logarithmic(least, most) if steep else _linear(most)
    ends = [int(one.curve.steps[-1]) for one in series]
    unequal = max(ends) >= 10 * max(min(ends), 1)
    along = _logarithmic(1, max(ends)) if unequal else _linear(max(*ends, 5))

    left, right, top, bottom = _LEFT, width - _RIGHT, _TOP, height - _BOTTOM

    def points(curve: History) -> Floats:
        x = along.position(curve.steps.astype(float))
        # One point to a pixel is enough, however long the training was.
        kept = np.unique(np.searchsorted(x, np.linspace(x[0], x[-1], _POINTS), "right") - 1)
        y = np.nan_to_num(up.position(curve.losses[kept].astype(float)), nan=1)
        return np.column_stack([left + x[kept] * (right - left), bottom + y * (top - bottom)])

    parts = [
        label("steps", (left + right) / 2, height - 10),
        label("loss", -(top + bottom) / 2, 9, transform="rotate(-90)"),
    ]
    for share, text in up.ticks:
        y = bottom + share * (top - bottom)
        parts += [line(np.array([[left, y], [right, y]]), RULE), label(text, left - 7, y, "end")]
    for share, text in along.ticks:
        x = left + share * (right - left)
        parts += [line(np.array([[x, top], [x, bottom + 4]]), RULE), label(text, x, bottom + 15)]
    for index, one in enumerate(series):
        parts += [line(points(curve), series_colour(index), opacity=0.2) for curve in one.faint]
    parts += [_bold(points(one.curve), index) for index, one in enumerate(series)]

    for index, name, x, y in _legend(series, left, right, height + 12):
        parts += [_bold(np.array([[x, y], [x + 22, y]]), index)]
        parts += [label(name, x + 28, y, "start", INK)]
        height = y + 14
    return figure(width, height, "The loss as training went on", parts)


def _bold(points: Floats, index: int) -> Markup:
    return line(
        points,
        series_colour(index),
        stroke_width=2.4,
        stroke_linejoin="round",
        stroke_dasharray="none" if index < len(_COLOURS) else "6 4",
    )


def _legend(
    series: Sequence[Series], left: int, right: int, y: int
) -> Iterator[tuple[int, str, float, int]]:
    x = float(left)
    for index, one in enumerate(series):
        if name := shortened(one.name, 80):
            room = 48 + _LEGEND_CHARACTER * len(name)
            if x > left and x + room > right:
                x, y = left, y + _LEGEND_LINE
            yield index, name, x, y
            x += room


def _linear(most: float) -> _Axis:
    most = max(most, 1e-300) if most else 1
    power = 10.0 ** math.floor(math.log10(most / 5))
    step = next(power * k for k in (1, 2, 5, 10) if most / (power * k) < 6)
    ticks = [k * step for k in range(int(most / step * 1.0001) + 1)]
    return _Axis(
        [(tick / most, _number(tick)) for tick in ticks], lambda values: (values / most).clip(0, 1)
    )


def _logarithmic(least: float, most: float) -> _Axis:
    low, high = math.floor(math.log10(least)), math.log10(most)
    powers = range(low, math.floor(high) + 1, math.ceil((high - low) / 7))
    return _Axis(
        [((power - low) / (high - low), _number(10.0**power)) for power in powers],
        lambda values: ((np.log10(values.clip(10.0**low, most)) - low) / (high - low)).clip(0, 1),
    )


def _number(value: float) -> str:
    if 1000 <= value <= 1e7:
        return f"{value:,.0f}"
    if 0 < value < 0.001:
        return np.format_float_scientific(value, 2, trim="-", exp_digits=1)
    return f"{value:.3g}"
