"""Puts the parts together behind one port, and starts and stops them in order."""

import logging
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Self

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from gates.errors import InputError, UnavailableError, quoted
from gates.training import train
from gates.v1 import gates_pb2, gates_pb2_grpc
from gates_server.catalog import Catalog
from gates_server.service import GatesService
from gates_server.settings import MIB, Settings
from gates_server.slots import Slots
from gates_server.store import Store
from gates_server.trainings import Trainings

log = logging.getLogger(__name__)

SERVICES = (gates_pb2.DESCRIPTOR.services_by_name["GatesService"].full_name,)
_QUICK_THREADS = 64  # beyond all that slow work can hold: for Predict, Health and the like
_MAX_CHORES, _MAX_QUEUED_CHORES = 4, 64


class Server:
    """Serves for the length of a `with` block, and is ready when the block begins."""

    address: str  # with the real port

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._health = health.HealthServicer()

    def __enter__(self) -> Self:
        with ExitStack() as cleanup:
            self._start(cleanup)
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def _start(self, cleanup: ExitStack) -> None:
        settings = self._settings
        host = _host_of(settings.listen)
        store = Store(settings.store)
        cleanup.callback(store.close)
        self.catalog = Catalog(store, settings)
        self.trainings = Trainings(self.catalog, settings)
        chores = Slots("downloads and tables to read", _MAX_CHORES, _MAX_QUEUED_CHORES)

        threads = self.trainings.slots.capacity + chores.capacity + _QUICK_THREADS
        server = grpc.server(
            cleanup.enter_context(ThreadPoolExecutor(threads, "gates-call")),
            options=[
                ("grpc.so_reuseport", 0),  # or a second server would share the port silently
                ("grpc.max_receive_message_length", settings.max_message_mib * MIB),
            ],
        )
        service = GatesService(self.catalog, self.trainings, chores)
        gates_pb2_grpc.add_GatesServiceServicer_to_server(service, server)
        health_pb2_grpc.add_HealthServicer_to_server(self._health, server)
        described = (*SERVICES, health.SERVICE_NAME, reflection.SERVICE_NAME)
        reflection.enable_server_reflection(described, server)
        self.address = f"{host}:{self._bind(server)}"

        self._set_health(health_pb2.HealthCheckResponse.NOT_SERVING)
        server.start()
        cleanup.callback(lambda: server.stop(settings.drain_seconds).wait())
        cleanup.callback(self._health.enter_graceful_shutdown)
        _warm_up()
        self._set_health(health_pb2.HealthCheckResponse.SERVING)
        log.info("listening on %s with the store %s", self.address, store.location)

    def _bind(self, server: grpc.Server) -> int:
        try:
            return server.add_insecure_port(self._settings.listen)
        except RuntimeError:
            raise UnavailableError(
                f"cannot listen on {self._settings.listen}: "
                "the port is in use, or the address is not this machine's"
            ) from None

    def _set_health(self, status: int) -> None:
        for service in (health.OVERALL_HEALTH, *SERVICES):
            self._health.set(service, status)


def _host_of(address: str) -> str:
    parts = re.fullmatch(r"(.+):([0-9]{1,5})", address)
    if not parts or int(parts[2]) >= 2**16:
        raise InputError(f"listen on HOST:PORT, such as 127.0.0.1:50051, not {quoted(address)}")
    return parts[1]


def _warm_up() -> None:
    """Compile or load the kernels, for training and for large batches, so that no call waits."""
    model = train("xor")
    model.predict(model.table.rows.repeat(4096, axis=0))
