"""Fills the page with an explanation's findings and figures."""

import re
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from markupsafe import Markup

from gates.drawing.loss_plot import Series, loss_plot
from gates.drawing.pages import fragment
from gates.explain.diagram import UNIT_COLOURS, network_diagram
from gates.explain.outputs import HOW_PROOFS_WORK, SHOWN_OUTPUTS, ProofRow
from gates.explain.rows import unit_name
from gates.explain.surface import decision_surfaces

if TYPE_CHECKING:
    from gates.explain.explanation import Explanation

_SHOWN_UNITS, _SHOWN_LAYERS = 24, 4
_FLAG = re.compile(r"(--[a-z-]+(?: [\w.,=+-]*\w)?)")


class _Heat(NamedTuple):
    """Some units of one hidden layer, on the rows that are shown."""

    title: str
    names: list[str]
    values: list[list[float]]
    largest: float


@np.errstate(all="ignore")  # a network that diverged may overflow
def sheet(explanation: "Explanation") -> Markup:
    model, outputs = explanation.model, explanation.outputs[:SHOWN_OUTPUTS]
    worked = next((output for output in outputs if output.has_short_proof), None)
    proof = worked.proof if worked and worked.proof and len(model.inputs) <= 6 else ()
    return fragment(
        "explain/page.html",
        explanation=explanation,
        model=model,
        outputs=outputs,
        diagram=network_diagram(model),
        surfaces=decision_surfaces(model) if len(model.inputs) == 2 else [],
        loss=loss_plot([Series("", model.history)]) if len(model.loss_history) > 1 else None,
        named_units=len(UNIT_COLOURS),
        heat=_heat(explanation),
        worked=worked,
        split_at_flags=_FLAG.split,
        how_proofs_work=HOW_PROOFS_WORK,
        proof_groups=[_group(proof, bit) for bit in (1, 0)] if proof else [],
    )


def _heat(explanation: "Explanation") -> list[_Heat]:
    layers = explanation.hidden_activations()[:_SHOWN_LAYERS]
    shown = []
    for index, values in enumerate(layers):
        units, most = np.arange(values.shape[1]), _SHOWN_UNITS // len(layers)
        title = f"layer {index + 1}, {explanation.model.network.layers[index].activation}"
        if len(units) > most:
            title += f": the {most} most varied of {len(units):,}"
            units = np.sort(np.argsort(-values.std(axis=0), kind="stable")[:most])
        names = [unit_name(index, unit) for unit in units.tolist()]
        largest = float(np.abs(values[:, units]).max())
        shown.append(_Heat(title, names, values[:, units].tolist(), max(1, largest)))
    return shown


def _group(proof: tuple[ProofRow, ...], bit: int) -> tuple[int, list[str], list[int]]:
    """The rows of a proof that give `bit`, written out as often as they count, and their total."""
    rows = [row.inputs for row in proof if row.expected == bit for _ in range(row.times)]
    return bit, rows, [column.count("1") for column in zip(*rows, strict=True)]
