"""Puts the parts together behind one port, and starts and stops them in order."""

import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from typing import Self

import grpc
from grpc_health.v1 import health_pb2_grpc

from gates.errors import UnavailableError
from gates.training import train
from gates.v1 import gates_pb2
from gates_server.access import Guard, is_exposed
from gates_server.catalog import Catalog
from gates_server.health import Health
from gates_server.kserve import service as kserve
from gates_server.metrics import Metrics, serving_metrics
from gates_server.reflection import add_reflection
from gates_server.routes import Routes
from gates_server.service import GatesService
from gates_server.settings import MIB, OFF, Settings, split_address
from gates_server.slots import Slots
from gates_server.store import Store
from gates_server.tls import tls_of
from gates_server.trainings import Trainings
from gates_server.workers.pool import Workers

log = logging.getLogger(__name__)

_GATES = gates_pb2.DESCRIPTOR.services_by_name["GatesService"]
SERVICES = (_GATES.full_name, kserve.SERVICE_NAME)
_QUICK_THREADS = 64  # beyond all that slow work can hold: for Predict and the like
_HEALTH_THREADS = 8
_MAX_CHORES, _MAX_QUEUED_CHORES = 4, 64


class Server:
    """Serves for the length of a `with` block, and is ready when the block begins.

    It starts workers of its own, unless it is lent some.
    """

    address: str  # with the real port
    metrics_address: str | None = None

    def __init__(self, settings: Settings, workers: Workers | None = None) -> None:
        self._settings, self._workers = settings, workers
        self._metrics = Metrics()

    def __enter__(self) -> Self:
        with ExitStack() as cleanup:
            self._start(cleanup)
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def _start(self, cleanup: ExitStack) -> None:
        settings, metrics = self._settings, self._metrics
        guard, tls = Guard(settings, metrics), tls_of(settings)
        if is_exposed(settings, guard.needed):
            log.warning("--insecure: others on the network may be able to call, or listen in")
        store = cleanup.enter_context(closing(Store(settings.store)))
        workers = self._workers or cleanup.enter_context(
            closing(Workers(settings.max_trainings, settings.niceness))
        )
        self.catalog = Catalog(store, settings)
        self.trainings = Trainings(self.catalog, workers, settings, metrics)
        chores = Slots("downloads and tables to read", _MAX_CHORES, _MAX_QUEUED_CHORES)
        health_threads = cleanup.enter_context(ThreadPoolExecutor(_HEALTH_THREADS, "gates-health"))
        health = Health(SERVICES, health_threads)
        if settings.metrics_listen != OFF:
            self._add_gauges()
            page = serving_metrics(settings.metrics_listen, metrics, health.is_ready)
            self.metrics_address = cleanup.enter_context(page)
            log.info("metrics and readiness at http://%s/metrics and /ready", self.metrics_address)

        threads = self.trainings.slots.capacity + chores.capacity + _QUICK_THREADS
        server = grpc.server(
            cleanup.enter_context(ThreadPoolExecutor(threads, "gates-call")),
            interceptors=[guard] if guard.needed else None,
            options=[
                ("grpc.so_reuseport", 0),  # or a second server would share the port silently
                ("grpc.max_receive_message_length", settings.max_message_mib * MIB),
            ],
        )
        routes = Routes(server, metrics)
        routes.add(_GATES.full_name, _GATES, GatesService(self.catalog, self.trainings, chores))
        inference = kserve.InferenceService(self.catalog, health.is_ready)
        routes.add(kserve.SERVICE_NAME, kserve.CONTRACT, inference)
        health_pb2_grpc.add_HealthServicer_to_server(health, server)
        add_reflection(server, SERVICES)
        self.address = self._bind(server, tls)

        server.start()
        cleanup.callback(lambda: server.stop(settings.drain_seconds).wait())
        cleanup.callback(health.set_ready, False)
        _warm_up()
        workers.warm_up()
        health.set_ready(True)
        protection = " over TLS" * bool(tls) + " for holders of a token" * guard.needed
        log.info("listening on %s%s with the store %s", self.address, protection, store.location)

    def _bind(self, server: grpc.Server, tls: grpc.ServerCredentials | None) -> str:
        listen = self._settings.listen
        try:
            port = server.add_secure_port(listen, tls) if tls else server.add_insecure_port(listen)
        except RuntimeError:
            raise UnavailableError(
                f"cannot listen on {listen}: "
                "the port is in use, or the address is not this machine's"
            ) from None
        return f"{split_address(listen)[0]}:{port}"

    def _add_gauges(self) -> None:
        slots, cache, watch = self.trainings.slots, self.catalog.cache, self._metrics.watch
        watch("gates_trainings_running", "Training slots in use.", lambda: slots.running)
        watch("gates_trainings_queued", "Calls that wait for a slot.", lambda: slots.queued)
        watch("gates_cache_bytes", "Memory held by loaded networks.", lambda: cache.size)


def _warm_up() -> None:
    """Compile or load the kernels, for large batches too, so that no call waits."""
    model = train("xor")
    model.predict(model.table.rows.repeat(4096, axis=0))
