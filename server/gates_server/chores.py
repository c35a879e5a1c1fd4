"""Slow work other than training, as jobs for a worker. Each takes its request as bytes."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from gates.arrays import Bits
from gates.backends import DEFAULT_BACKEND
from gates.errors import CancelledError, InputError, LimitError
from gates.export import export_bytes
from gates.limits import check_limit
from gates.network import count_parameters
from gates.parity import DEFAULT_BACKENDS, DEFAULT_PRESET, Parity, check_parity, compare_models
from gates.scoring import score
from gates.summary import summarise_table
from gates.training import choose_recipe
from gates.v1 import gates_pb2 as pb
from gates.wire.checks import coverage_message, parity_message, score_message
from gates.wire.errors import blaming
from gates.wire.fields import to_message
from gates.wire.prediction import rows_of
from gates.wire.tables import table_of
from gates.wire.training import field_at_fault, recipe_in
from gates_server.workers.jobs import Limits, Stored

if TYPE_CHECKING:
    from gates_server.workers.child import Caller


def describe_table(_: "Caller", message: bytes) -> pb.DescribeTableResponse:
    table = table_of(pb.DescribeTableRequest.FromString(message).table)
    info = to_message(pb.TableInfo, summarise_table(table))
    return pb.DescribeTableResponse(table=info, coverage=coverage_message(table))


def read_rows(_: "Caller", message: bytes, form: str, inputs: Sequence[str], most: int) -> Bits:
    return rows_of(pb.PredictRequest.FromString(message), form, inputs, most)


def export_model(_: "Caller", stored: Stored, format: str, stem: str) -> bytes:
    model = stored.load()
    with blaming("format"):
        return export_bytes(model, format, stem)


def score_model(
    caller: "Caller", message: bytes, stored: Stored, limits: Limits
) -> pb.ScoreResponse:
    request = pb.ScoreRequest.FromString(message)
    table = table_of(request.table)
    limits.check_cells(table, "table")
    backend = request.backend or DEFAULT_BACKEND
    return score_message(
        score(stored.load(), table, backend, _poll(caller, limits)), stored.version
    )


def compare(
    caller: "Caller", message: bytes, stored: Sequence[Stored], limits: Limits
) -> pb.CheckParityResponse:
    request, poll = pb.CheckParityRequest.FromString(message), _poll(caller, limits)
    if not stored:
        return parity_message(_in_lock_step(request, limits, poll))
    models = [model.load() for model in stored]
    with blaming("models", tolerance="tolerance", backends="backends", backend="backends"):
        parity = compare_models(
            *models,
            backends=request.backends[:],
            tolerance=request.tolerance if request.HasField("tolerance") else None,
            progress=poll,
        )
    if len(stored) == 2:
        parity = replace(parity, sides=(str(stored[0]), str(stored[1])))
    return parity_message(parity)


def _in_lock_step(
    request: pb.CheckParityRequest, limits: Limits, poll: Callable[..., None]
) -> Parity:
    table, recipe = table_of(request.table), recipe_in(request)
    limits.check_cells(table, "table")
    preset = request.preset or (None if recipe else DEFAULT_PRESET)
    seed = request.seed if request.HasField("seed") else None
    try:
        recipe = choose_recipe(table, preset, recipe, seed)
        assert recipe is not None
        check_limit(recipe.steps, limits.steps, "steps", "steps")
        parameters = count_parameters(recipe.widths(table))
        check_limit(parameters, limits.parameters, "parameters", "hidden")
        backends = request.backends[:] or DEFAULT_BACKENDS
        return check_parity(table, backends=backends, recipe=recipe, progress=poll)
    except InputError as error:
        field = "backends" if error.field == "backend" else error.field
        error.field = field_at_fault(request, field)
        raise


def _poll(caller: "Caller", limits: Limits) -> Callable[..., None]:
    """A check that ends a job once its call has ended, or the server's time limit has passed."""
    deadline = time.monotonic() + limits.seconds

    def poll(*_: object) -> None:
        if caller.is_set():
            raise CancelledError("the call was cancelled")
        if time.monotonic() > deadline:
            raise LimitError(f"this server allows at most {limits.seconds:g} seconds")

    return poll
