"""A table as HTML, for notebooks. Styles are inline and take their colour from the page."""

from collections.abc import Iterable, Sequence
from html import escape

from gates.arrays import as_text
from gates.tables.table import TruthTable

_ALL_ROWS_UP_TO, _FIRST_ROWS, _SHOWN_COLUMNS = 64, 8, 24  # columns on each side

_CELL = "padding:2px 10px;text-align:center"
_DIVIDER = ";border-left:2px solid"
_LOOKS = {"1": ";font-weight:bold;background:rgba(66,133,244,.25)", "-": ";opacity:.5"}


def table_html(table: TruthTable) -> str:
    shown = slice(None if len(table) <= _ALL_ROWS_UP_TO else _FIRST_ROWS)
    rows, cells = as_text(table.rows[shown]), as_text(table.cells[shown])
    lines = [_line("th", table.inputs, table.outputs)]
    lines += [_line("td", *pair) for pair in zip(rows, cells, strict=True)]
    summary = ", ".join(
        f"{count:,} {noun}{'s' * (count != 1)}"
        for noun, count in [
            ("input", len(table.inputs)),
            ("output", len(table.outputs)),
            ("row", len(table)),
        ]
    )
    if not table.is_complete:
        summary += " listed; the others are don't-cares"
    if len(rows) < len(table):
        summary += f". The first {len(rows)} are shown"
        for label, counts in ("ones", table.ones), ("don't-cares", table.dont_cares):
            lines.append(_counts_line(label, counts, len(_clipped(table.inputs))))
    # The classes keep MathJax from typesetting a name that has dollar signs.
    return (
        '<div class="tex2jax_ignore mathjax_ignore" style="overflow-x:auto">'
        f'<table style="border-collapse:collapse"><thead>{lines[0]}</thead>'
        f"<tbody>{''.join(lines[1:])}</tbody></table><p>{summary}.</p></div>"
    )


def _clipped(texts: Sequence[str]) -> list[str]:
    return [*texts[:_SHOWN_COLUMNS], *["…"] * (len(texts) > _SHOWN_COLUMNS)]


def _line(tag: str, inputs: Sequence[str], outputs: Sequence[str]) -> str:
    left = (f'<{tag} style="{_CELL}">{escape(text)}</{tag}>' for text in _clipped(inputs))
    return f"<tr>{''.join(left)}{''.join(_output_cells(tag, outputs, shaded=tag == 'td'))}</tr>"


def _counts_line(label: str, counts: Sequence[int], span: int) -> str:
    cells = _output_cells("td", [f"{count:,}" for count in counts], shaded=False)
    heading = f'<th colspan="{span}" style="text-align:right;padding:2px 10px">{label}</th>'
    return f'<tr style="border-top:1px solid">{heading}{"".join(cells)}</tr>'


def _output_cells(tag: str, texts: Sequence[str], shaded: bool) -> Iterable[str]:
    for index, text in enumerate(_clipped(texts)):
        style = _CELL + _DIVIDER * (index == 0) + _LOOKS.get(text, "") * shaded
        yield f'<{tag} style="{style}">{escape(text)}</{tag}>'
