"""From a PredictRequest to its answer."""

from contextlib import nullcontext

from gates.arrays import Bits
from gates.v1 import gates_pb2 as pb
from gates.wire.prediction import (
    check_row_count,
    form_of,
    is_slow_to_read,
    most_rows,
    predict_response,
    rows_of,
)
from gates_server.cache import Served
from gates_server.calls import Ended
from gates_server.catalog import Catalog
from gates_server.chores import read_rows
from gates_server.inference import infer
from gates_server.slots import Slots
from gates_server.trainings import Trainings

_LARGE_CELLS = 2**25  # more than the Python client ever sends in one call


class Predictions:
    def __init__(self, catalog: Catalog, trainings: Trainings, chores: Slots) -> None:
        self._catalog, self._in_worker, self._chores = catalog, trainings.in_worker, chores

    def run(self, request: pb.PredictRequest, ended: Ended) -> pb.PredictResponse:
        served = self._catalog.served(request.name, request.version or None)
        promises = served.promises
        if row := _one_plain_row(request, len(served.inputs)):
            bits = served.forward.bits(row)
            response = pb.PredictResponse(version=served.version, bits=[bits])
            if guess := promises.guess(row, bits):
                response.guesses.add(row=0, absent=guess[0], bits=guess[1])
            return response
        form = form_of(request)
        most = most_rows(
            len(served.outputs),
            packed=form == "packed_rows",
            values=request.include_values,
            guesses=not promises.everywhere,
        )
        check_row_count(request, form, most)
        if is_slow_to_read(request, form):
            with self._chores.take(ended):
                message = request.SerializeToString()
                rows = self._in_worker(read_rows, message, form, served.inputs, most, ended=ended)
            return _answer(request, served, rows, ended)
        # Unpacked, rows take eight times the memory, so only a few very large batches run at once.
        is_large = request.packed_rows.rows * len(served.inputs) > _LARGE_CELLS
        with self._chores.take(ended) if is_large else nullcontext():
            return _answer(request, served, rows_of(request, form, served.inputs, most), ended)


def _answer(
    request: pb.PredictRequest, served: Served, rows: Bits, ended: Ended
) -> pb.PredictResponse:
    values = infer(served, rows, request.backend, ended)
    return predict_response(request, served.version, values, served.promises.guesses(rows))


def _one_plain_row(request: pb.PredictRequest, inputs: int) -> str | None:
    """The row, if there is only a name, one good row of digits and perhaps a version."""
    rows = request.rows
    if len(rows) != 1 or len(request.ListFields()) != 2 + bool(request.version):
        return None
    row = rows[0]
    return row if len(row) == inputs and not row.strip("01") else None
