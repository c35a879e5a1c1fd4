"""What workers do. Nothing here imports gRPC or the store, so that a worker starts quickly."""

import hashlib
import json
from typing import TYPE_CHECKING, NamedTuple

from gates.errors import InputError
from gates.limits import check_limit
from gates.model import Model
from gates.model_file import decode_model, encode_model
from gates.solver import TIME_BUDGET
from gates.summary import summarise_model
from gates.tables import TruthTable
from gates.training import choose_recipe, train
from gates.v1 import gates_pb2 as pb
from gates.wire.errors import StoreError
from gates.wire.fields import to_message
from gates.wire.tables import table_of
from gates.wire.training import field_at_fault, options_of

if TYPE_CHECKING:
    from gates_server.workers.child import Caller


class Limits(NamedTuple):
    cells: int
    parameters: int
    steps: int
    seconds: float

    def check_cells(self, table: TruthTable, field: str) -> None:
        check_limit(table.cells.size, self.cells, "cells (rows × outputs)", field)


class Packed(NamedTuple):
    """A model as the store takes it."""

    exact: bool
    columns_digest: bytes
    summary: bytes
    file: bytes


class Stored(NamedTuple):
    name: str
    version: int
    file: bytes

    def __str__(self) -> str:
        return f"{self.name}@{self.version}"

    def load(self) -> Model:
        try:
            return decode_model(self.file)
        except InputError as error:  # no fault of the request's
            raise StoreError(f"cannot load {self}: {error}") from None


def pack(model: Model) -> Packed:
    summary = to_message(pb.ModelInfo, summarise_model(model))
    summary.create_time.GetCurrentTime()
    columns = hashlib.sha256(json.dumps([model.inputs, model.outputs]).encode())
    return Packed(model.exact, columns.digest(), summary.SerializeToString(), encode_model(model))


def train_model(caller: "Caller", message: bytes, limits: Limits, reporting: bool) -> Packed:
    request = pb.TrainRequest.FromString(message)
    options, table = options_of(request), table_of(request.table)
    limits.check_cells(table, "table")
    if isinstance(validation := options.get("validation"), TruthTable):
        limits.check_cells(validation, "validation")
    try:
        recipe = choose_recipe(table, options.get("preset"), options.get("recipe"), None)
        if recipe:
            check_limit(recipe.steps, limits.steps, "steps", "steps")
        seconds = limits.seconds if recipe else min(TIME_BUDGET, limits.seconds)
        options.setdefault("time_budget", seconds)
        options.setdefault("max_parameters", limits.parameters)
        model = train(
            table, progress=caller.report if reporting else None, cancel=caller, **options
        )
    except InputError as error:
        error.field = field_at_fault(request, error.field)
        raise
    return pack(model)


def warm_up() -> None:
    """Compile or load the kernels, so that no call waits for them."""
    pack(train("xor"))
