"""What can be said of a model or a table without its arrays."""

from dataclasses import dataclass
from datetime import datetime

from gates.estimate import Estimate
from gates.model import Model
from gates.tables import TruthTable
from gates.verification import WrongRow


@dataclass(frozen=True, kw_only=True)
class ModelSummary:
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    rows: int  # in its table
    exact: bool
    wrong_rows: int
    first_wrong: tuple[WrongRow, ...]
    patched_rows: int
    margin: float
    layers: list[int]
    hidden_units: int
    parameter_count: int
    backend: str
    preset: str | None = None
    seed: int
    steps: int
    seconds: float
    outcome: str
    notes: tuple[str, ...]
    aim: str = "exact"
    proved_minimal: bool | None = None
    estimate: Estimate | None = None


@dataclass(frozen=True, kw_only=True)
class ModelInfo(ModelSummary):
    """One version of a model on a server."""

    name: str
    version: int
    current: bool  # whether the bare name means this version
    create_time: datetime


@dataclass(frozen=True, kw_only=True)
class TableInfo:
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    rows: int
    complete: bool
    ones: list[int]
    dont_cares: list[int]
    sha256: str
    reading: tuple[str, ...]


def summarise_model(model: Model) -> ModelSummary:
    origin = model.origin
    return ModelSummary(
        inputs=model.inputs,
        outputs=model.outputs,
        rows=len(model.table),
        exact=model.exact,
        wrong_rows=model.wrong_rows,
        first_wrong=model.verification.first_wrong,
        patched_rows=model.patched_rows,
        margin=model.verification.margin,
        layers=model.layers,
        hidden_units=model.hidden_units,
        parameter_count=model.parameter_count,
        backend=model.backend,
        preset=origin.preset,
        seed=origin.seed,
        steps=origin.steps,
        seconds=origin.seconds,
        outcome=origin.outcome,
        notes=origin.notes,
        aim=origin.aim,
        proved_minimal=origin.proved_minimal,
        estimate=origin.estimate,
    )


def summarise_table(table: TruthTable) -> TableInfo:
    return TableInfo(
        inputs=table.inputs,
        outputs=table.outputs,
        rows=len(table),
        complete=table.is_complete,
        ones=table.ones,
        dont_cares=table.dont_cares,
        sha256=table.digest,
        reading=table.reading,
    )
