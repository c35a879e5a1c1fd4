"""From a TrainRequest to a stored model, within the server's limits."""

import hashlib
import logging
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue

from gates.driver import Progress
from gates.errors import CancelledError, InputError, LimitError
from gates.limits import check_limit
from gates.model import Model
from gates.solver import TIME_BUDGET
from gates.training import train
from gates.v1 import gates_pb2 as pb
from gates.wire.tables import table_of
from gates.wire.training import TrainOptions, field_at_fault, options_of
from gates_server.calls import Ended
from gates_server.catalog import Catalog
from gates_server.keys import check_name, check_request_id
from gates_server.settings import Settings
from gates_server.slots import Slots

log = logging.getLogger(__name__)

Reporter = Callable[[Progress], object]


class Trainings:
    def __init__(self, catalog: Catalog, settings: Settings) -> None:
        self._catalog, self._settings = catalog, settings
        self.slots = Slots("trainings", settings.max_trainings, settings.max_queued)

    def run(
        self, request: pb.TrainRequest, ended: Ended, progress: Reporter | None = None
    ) -> pb.ModelInfo:
        check_name(request.name)
        check_request_id(request.request_id)
        request_id = request.request_id or None
        digest = _digest(request) if request_id else None
        if made := self._catalog.made_by(request_id, digest):
            return made
        options = self._limited(options_of(request))
        try:
            with self.slots.take(ended, lambda: progress and progress(Progress("queued", 0))):
                model = _train(request, options, ended, progress)
                ended.check()
                info = self._catalog.add(request.name, model, request_id, digest)
        except CancelledError:
            log.info("training %s was cancelled", request.name)
            raise
        log.info("trained %s@%d in %.3f s: %r", info.name, info.version, info.seconds, model)
        return info

    def stream(self, request: pb.TrainRequest, ended: Ended) -> Iterator[Progress | pb.ModelInfo]:
        """`run` on a thread of its own, so that a client that reads slowly does not slow it."""
        reports: SimpleQueue[Progress | None] = SimpleQueue()
        with ThreadPoolExecutor(1, "gates-training") as worker:
            training = worker.submit(self.run, request, ended, reports.put)
            training.add_done_callback(lambda _: reports.put(None))
            yield from iter(reports.get, None)
        yield training.result()

    def _limited(self, options: TrainOptions) -> TrainOptions:
        max_seconds, max_parameters = self._settings.max_seconds, self._settings.max_parameters
        by_solver = not (options.get("preset") or options.get("recipe"))
        usual = min(TIME_BUDGET, max_seconds) if by_solver else max_seconds
        if (options.setdefault("time_budget", usual) or 0) > max_seconds:
            raise LimitError(f"this server allows at most {max_seconds:g} seconds", "time_budget")
        parameters = options.setdefault("max_parameters", max_parameters)
        if parameters < 1:
            raise InputError("a network needs at least one parameter", "max_parameters")
        check_limit(parameters, max_parameters, "parameters", "max_parameters")
        return options


def _train(
    request: pb.TrainRequest, options: TrainOptions, ended: Ended, progress: Reporter | None
) -> Model:
    table = table_of(request.table)
    try:
        return train(table, progress=progress, cancel=ended, **options)
    except InputError as error:
        error.field = field_at_fault(request, error.field)
        raise


def _digest(request: pb.TrainRequest) -> bytes:
    return hashlib.sha256(request.SerializeToString(deterministic=True)).digest()
