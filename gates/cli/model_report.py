"""What a command says about a model, whether it is here or on a server."""

from dataclasses import astuple
from typing import TYPE_CHECKING, Any

from gates.cli.output import say, say_grid
from gates.words import counted, shape

if TYPE_CHECKING:
    from gates.model import Model
    from gates.summary import ModelSummary


def report_json(model: "Model | ModelSummary") -> dict[str, Any]:
    import msgspec

    report: dict[str, Any] = msgspec.to_builtins(_summary(model))
    return report


def say_report(model: "Model | ModelSummary") -> None:
    summary = _summary(model)
    rows = counted(summary.rows, "row")
    if summary.exact:
        say(f"Exact: right on all {rows}.")
    else:
        say(f"Not exact: wrong on {summary.wrong_rows:,} of {rows}.")
        say_grid(["row", "expected", "predicted"], map(astuple, summary.first_wrong))
    size = f"Network {shape(summary.layers)}, {counted(summary.parameter_count, 'parameter')}"
    effort = f"{counted(summary.steps, 'step')} on {summary.backend} in {summary.seconds:.3g} s"
    say(f"{size}." if summary.outcome == "imported" else f"{size}; {effort}.")
    for note in summary.notes:
        say(note)


def _summary(model: "Model | ModelSummary") -> "ModelSummary":
    from gates.summary import ModelSummary, summarise_model

    return model if isinstance(model, ModelSummary) else summarise_model(model)
