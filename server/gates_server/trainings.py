"""From a TrainRequest to a stored model, within the server's limits."""

import hashlib
import json
import logging
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue

from gates.driver import Progress
from gates.errors import CancelledError, GatesError, InputError, LimitError
from gates.limits import check_limit
from gates.v1 import gates_pb2 as pb
from gates.wire.errors import BusyError
from gates_server.calls import Ended
from gates_server.catalog import Catalog
from gates_server.keys import check_name, check_request_id
from gates_server.metrics import Metrics
from gates_server.settings import MIB, Settings
from gates_server.slots import Slots
from gates_server.workers.jobs import Limits, train_model
from gates_server.workers.pool import Reporter, Result, Workers

log = logging.getLogger(__name__)

_FAILURES = {CancelledError: "cancelled", BusyError: "busy", InputError: "refused"}
_SPARE_SECONDS = 60


class Trainings:
    def __init__(
        self, catalog: Catalog, workers: Workers, settings: Settings, metrics: Metrics
    ) -> None:
        self._catalog, self._workers = catalog, workers
        self._settings, self._metrics = settings, metrics
        self.slots = Slots("trainings", settings.max_trainings, settings.max_queued)
        self.limits = Limits(
            settings.max_cells, settings.max_parameters, settings.max_steps, settings.max_seconds
        )

    def run(
        self, request: pb.TrainRequest, ended: Ended, progress: Reporter | None = None
    ) -> pb.ModelInfo:
        check_name(request.name)
        check_request_id(request.request_id)
        started = time.monotonic()
        try:
            result, model = self._run(request, ended, progress)
        except Exception as error:
            result = next((v for k, v in _FAILURES.items() if isinstance(error, k)), "failed")
            cause = str(error)[:200] if isinstance(error, GatesError) else type(error).__name__
            self._record(request, started, result, f"error={json.dumps(cause)}")
            raise
        layers = "-".join(map(str, model.layers))
        details = f"version={model.version} backend={model.backend} rows={model.rows}"
        self._record(request, started, result, f"{details} layers={layers} steps={model.steps}")
        return model

    def stream(self, request: pb.TrainRequest, ended: Ended) -> Iterator[Progress | pb.ModelInfo]:
        """`run` on a thread of its own, so that a client that reads slowly does not slow it."""
        reports: SimpleQueue[Progress | None] = SimpleQueue()
        with ThreadPoolExecutor(1, "gates-training") as worker:
            training = worker.submit(self.run, request, ended, reports.put)
            training.add_done_callback(lambda _: reports.put(None))
            yield from iter(reports.get, None)
        yield training.result()

    def in_worker(
        self,
        job: Callable[..., Result],
        *arguments: object,
        ended: Ended,
        progress: Reporter | None = None,
    ) -> Result:
        """`Workers.run` within this server's limits, for a caller that holds a slot."""
        return self._workers.run(
            job,
            *arguments,
            ended=ended,
            progress=progress,
            # A time budget is for learning. Reading, constructing and verifying come on top.
            max_seconds=2 * self._settings.max_seconds + _SPARE_SECONDS,
            max_bytes=self._settings.max_worker_mib * MIB,
        )

    def _run(
        self, request: pb.TrainRequest, ended: Ended, progress: Reporter | None
    ) -> tuple[str, pb.ModelInfo]:
        request_id = request.request_id or None
        digest = hashlib.sha256(_bytes_of(request)).digest() if request_id else None
        if made := self._catalog.made_by(request_id, digest):
            return "repeated", made
        self._check_limits(request)
        with self.slots.take(ended, lambda: progress and progress(Progress("queued", 0))):
            arguments = _bytes_of(request), self.limits, progress is not None
            packed = self.in_worker(train_model, *arguments, ended=ended, progress=progress)
            ended.check()
            model = self._catalog.add(request.name, packed, request_id, digest)
        return "exact" if model.exact else "inexact", model

    def _check_limits(self, request: pb.TrainRequest) -> None:
        """What can be refused without waiting for a slot."""
        if request.time_budget > self.limits.seconds:
            raise LimitError(
                f"this server allows at most {self.limits.seconds:g} seconds", "time_budget"
            )
        if request.HasField("max_parameters") and request.max_parameters < 1:
            raise InputError("a network needs at least one parameter", "max_parameters")
        check_limit(request.max_parameters, self.limits.parameters, "parameters", "max_parameters")
        check_limit(request.recipe.steps, self.limits.steps, "steps", "recipe.steps")

    def _record(self, request: pb.TrainRequest, started: float, result: str, details: str) -> None:
        self._metrics.trainings.labels(result).inc()
        if request.request_id:
            details += f" request_id={json.dumps(request.request_id)}"
        seconds = time.monotonic() - started
        log.info(
            "training name=%s result=%s seconds=%.3f %s", request.name, result, seconds, details
        )


def _bytes_of(request: pb.TrainRequest) -> bytes:
    return request.SerializeToString(deterministic=True)
