import textwrap
from typing import TYPE_CHECKING, Annotated

import typer

import gates
from gates.cli.app import Json, ModelFile, command
from gates.cli.output import say, say_grid, say_json
from gates.drawing import check_destination
from gates.words import counted, percent, shape, shortened

if TYPE_CHECKING:
    from gates.explain import Explanation

_SHOWN_BITS, _SHOWN_UNITS = 24, 8


@command("explain")
def explain(
    model_file: ModelFile,
    html: Annotated[
        str | None, typer.Option(metavar="FILE", help="Also write a page, with pictures.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Show why a model works, or why it does not."""
    from gates.explain import explain_model

    if html:
        check_destination(html, ".html")
    explanation = explain_model(gates.load_model(model_file))
    if html:
        explanation.save(html)
    if as_json:
        say_json(explanation.to_dict() | {"file": html})
        return
    _say_summary(explanation)
    _say_rows(explanation)
    _say_outputs(explanation)
    say(f"\nWrote {html}." if html else "\nFor the pictures, add --html FILE.html.")


def _say_wrapped(text: str, indent: str = "") -> None:
    say(
        textwrap.fill(
            text, 100, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False
        )
    )


def _say_summary(explanation: "Explanation") -> None:
    model = explanation.model
    say(f"{explanation.verdict} The smallest margin is {model.verification.margin:z.3f}.")
    size = f"Network {shape(model.layers)}, {counted(model.parameter_count, 'parameter')}."
    _say_wrapped(" ".join([size, explanation.making, *model.origin.notes]))
    if len(losses := model.loss_history) > 1:
        say(f"The loss went from {losses[0]:.3g} to {losses[-1]:.3g}.")
    for rank, diagnosis in enumerate(explanation.diagnoses):
        say(f"\n{'Also' if rank else 'Likely cause'}: {diagnosis.title}")
        _say_wrapped(diagnosis.finding, "  ")
        _say_wrapped(diagnosis.advice, "  ")


def _say_rows(explanation: "Explanation") -> None:
    from gates.explain.rows import unit_name

    model = explanation.model
    layers = explanation.hidden_activations() if model.hidden_units <= _SHOWN_UNITS else []
    units = {
        unit_name(index, unit): values
        for index, layer in enumerate(layers)
        for unit, values in enumerate(layer.T)
    }
    lines = []
    for index, row in enumerate(explanation.rows):
        line = {"row": str(row.place)} if len(model.inputs) > _SHOWN_BITS else {}
        bits = {"inputs": row.inputs, "table": row.expected, "network": row.predicted}
        line |= {name: shortened(text, _SHOWN_BITS) for name, text in bits.items()}
        if len(model.outputs) > 1:
            line["weakest"] = shortened(row.output or "-", 16)
        line["value"] = row.value_text if row.output else "-"
        line["certainty"] = percent(row.certainty) if row.certainty else "-"
        line |= {
            name: f"{values[index]: z.2f}" if abs(values[index]) < 1e4 else f"{values[index]: .2g}"
            for name, values in units.items()
        }
        lines.append(line | {"": "wrong" if row.wrong else ""})
    say(f"\n{explanation.row_choice}")
    say_grid(
        [f" {name}" if name in units else name for name in lines[0]],
        [[*line.values()] for line in lines],
    )


def _say_outputs(explanation: "Explanation") -> None:
    from gates.explain.outputs import HOW_PROOFS_WORK, SHOWN_OUTPUTS

    shown = explanation.outputs[:SHOWN_OUTPUTS]
    left_out = len(explanation.outputs) - len(shown)
    say(f"\n{explanation.separability}")
    say_grid(
        ["output", "separable", "because"],
        [(shortened(output.name, 24), output.verdict, output.reason) for output in shown],
    )
    if any(output.has_short_proof for output in shown):
        _say_wrapped(HOW_PROOFS_WORK)
    say()
    _say_wrapped(explanation.dependence_method)
    say_grid(
        ["output", "depends on"],
        [(shortened(output.name, 24), output.influences) for output in shown],
    )
    if left_out:
        say(f"… and {counted(left_out, 'more output')}, which --json lists.")
