"""From a PredictRequest to its answer."""

from gates.v1 import gates_pb2 as pb
from gates.wire.prediction import (
    check_row_count,
    form_of,
    is_slow_to_read,
    most_rows,
    predict_response,
    rows_of,
)
from gates_server.calls import Ended
from gates_server.catalog import Catalog
from gates_server.chores import read_rows
from gates_server.inference import infer
from gates_server.slots import Slots
from gates_server.trainings import Trainings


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
        else:
            rows = rows_of(request, form, served.inputs, most)
        values = infer(served, rows, request.backend, ended)
        return predict_response(request, served.version, values, promises.guesses(rows))


def _one_plain_row(request: pb.PredictRequest, inputs: int) -> str | None:
    """The row, if there is only a name, one good row of digits and perhaps a version."""
    rows = request.rows
    if len(rows) != 1 or len(request.ListFields()) != 2 + bool(request.version):
        return None
    row = rows[0]
    return row if len(row) == inputs and not row.strip("01") else None
