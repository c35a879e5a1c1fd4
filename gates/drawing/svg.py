"""SVG elements and the colours that they share."""

from collections.abc import Iterable

import numpy as np
from markupsafe import Markup

from gates.arrays import Floats
from gates.words import printable

INK, MUTED, RULE = "#1d2433", "#5f6b7d", "#e1e5ec"
POSITIVE, NEGATIVE, WRONG = "#e07b24", "#2f74c8", "#c62f3e"
_FONT = "system-ui, -apple-system, 'Segoe UI', Roboto, sans-serif"


def element(tag: str, *children: str, **attributes: str | float) -> Markup:
    """Children that are not `Markup` are text. Write `stroke_width` for `stroke-width`."""
    written = Markup().join(
        Markup(' {}="{}"').format(name.replace("_", "-"), _written(value))
        for name, value in attributes.items()
    )
    inside = Markup().join(c if isinstance(c, Markup) else printable(c) for c in children)
    return Markup("<{0}{1}>{2}</{0}>").format(tag, written, inside)


def figure(width: float, height: float, description: str, parts: Iterable[Markup]) -> Markup:
    return element(
        "svg",
        element("rect", width=width, height=height, fill="white"),
        *parts,
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"0 0 {width:g} {height:g}",
        width=width,
        height=height,
        role="img",
        aria_label=description,
        font_family=_FONT,
        font_size=12,
    )


def label(
    text: str, x: float, y: float, anchor: str = "middle", fill: str = MUTED, **style: str | float
) -> Markup:
    """Text that is centred on `y`."""
    return element("text", text, x=x, y=y, dy="0.35em", text_anchor=anchor, fill=fill, **style)


def line(points: Floats, stroke: str, *children: Markup, **style: str | float) -> Markup:
    """Through `points` [N, 2]."""
    return element("path", *children, d=path_data(points), fill="none", stroke=stroke, **style)


def path_data(points: Floats) -> str:
    return "M" + " ".join(f"{x:.1f},{y:.1f}" for x, y in points.tolist())


def tint(strength: float) -> str:
    """From blue at -1 through white to orange at 1, and always light enough for dark text."""
    colour = np.array(list(bytes.fromhex((POSITIVE if strength > 0 else NEGATIVE)[1:])))
    share = 0.62 * min(abs(np.nan_to_num(strength)), 1)
    return "#" + bytes((255 + share * (colour - 255)).astype(np.uint8)).hex()


def _written(value: str | float) -> str:
    return printable(value) if isinstance(value, str) else f"{round(value, 2):g}"
