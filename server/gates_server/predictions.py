"""From a PredictRequest to its answer."""

from gates.v1 import gates_pb2 as pb
from gates.wire.errors import NotFoundError
from gates.wire.prediction import form_of, most_rows, predict_response, rows_of
from gates_server.cache import Served
from gates_server.calls import Ended
from gates_server.catalog import Catalog
from gates_server.chores import read_row_file
from gates_server.inference import infer
from gates_server.prepared import Promises
from gates_server.slots import Slots
from gates_server.trainings import Trainings


class Predictions:
    def __init__(self, catalog: Catalog, trainings: Trainings, chores: Slots) -> None:
        self._catalog, self._in_worker, self._chores = catalog, trainings.in_worker, chores

    def run(self, request: pb.PredictRequest, ended: Ended) -> pb.PredictResponse:
        served, promises = self._served(request.name, request.version or None)
        if _is_one_plain_row(request) and (bits := promises.look_up(request.rows[0])):
            return pb.PredictResponse(version=served.version, bits=[bits])
        form = form_of(request)
        most = most_rows(
            len(served.outputs),
            packed=form == "packed_rows",
            values=request.include_values,
            guesses=not promises.everywhere,
        )
        if form == "file":  # as slow to read as a table
            with self._chores.take(ended):
                message = request.SerializeToString()
                rows = self._in_worker(read_row_file, message, served.inputs, most, ended=ended)
        else:
            rows = rows_of(request, form, served.inputs, most)
        values = infer(served, rows, request.backend, ended)
        return predict_response(request, served.version, values, promises.guesses(rows))

    def _served(self, name: str, version: int | None) -> tuple[Served, Promises]:
        catalog = self._catalog
        while not (served := catalog.served(name, version)).promises:
            try:
                return served, catalog.cache.add_promises(name, served, catalog.load)
            except NotFoundError:  # deleted just now, so a bare name may mean another version
                catalog.cache.drop(name, served.version)
        return served, served.promises


def _is_one_plain_row(request: pb.PredictRequest) -> bool:
    """Whether it holds a name, one row of text, perhaps a version, and nothing else."""
    return len(request.rows) == 1 and len(request.ListFields()) == 2 + bool(request.version)
