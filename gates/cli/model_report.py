"""What a command says about a model that it has just made or checked."""

from dataclasses import asdict, astuple
from typing import Any

import gates
from gates.cli.output import counted, say, say_grid, shape


def report_json(model: "gates.Model") -> dict[str, Any]:
    return {
        "exact": model.exact,
        "wrong_rows": model.wrong_rows,
        "first_wrong": [asdict(row) for row in model.verification.first_wrong],
        "patched_rows": model.patched_rows,
        "margin": model.verification.margin,
        "layers": model.layers,
        "hidden_units": model.hidden_units,
        "parameter_count": model.parameter_count,
        "backend": model.backend,
        "preset": model.origin.preset,
        "seed": model.origin.seed,
        "steps": model.origin.steps,
        "seconds": model.origin.seconds,
        "outcome": model.origin.outcome,
        "notes": model.origin.notes,
    }


def say_report(model: "gates.Model") -> None:
    origin, rows = model.origin, counted(len(model.table), "row")
    if model.exact:
        say(f"Exact: right on all {rows}.")
    else:
        say(f"Not exact: wrong on {model.wrong_rows:,} of {rows}.")
        say_grid(["row", "expected", "predicted"], map(astuple, model.verification.first_wrong))
    say(
        f"Network {shape(model.layers)}, {counted(model.parameter_count, 'parameter')}; "
        f"{counted(origin.steps, 'step')} on {origin.backend} in {origin.seconds:.3g} s."
    )
    for note in origin.notes:
        say(note)
