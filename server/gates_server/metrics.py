"""Prometheus metrics and readiness, over plain HTTP. Neither says anything of any model."""

import logging
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from socketserver import ThreadingTCPServer

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    MetricsHandler,
    ProcessCollector,
)

from gates.errors import UnavailableError
from gates_server.settings import METRICS_ADDRESS, split_address

log = logging.getLogger(__name__)

_BUCKETS = (0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.calls = Histogram(
            "gates_call_seconds",
            "Time in handlers.",
            ["method", "code"],
            registry=registry,
            buckets=_BUCKETS,
        )
        self.refusals = Counter(
            "gates_refused_calls", "Calls refused for their token.", ["code"], registry=registry
        )
        self.trainings = Counter(
            "gates_trainings", "Trainings, by how they ended.", ["result"], registry=registry
        )

    def watch(self, name: str, meaning: str, read: Callable[[], float]) -> None:
        Gauge(name, meaning, registry=self.registry).set_function(read)


@contextmanager
def serving_metrics(
    listen: str | None, metrics: Metrics, is_ready: Callable[[], bool]
) -> Iterator[str]:
    """Gives the address. With None that is the usual one or, if it is taken, any free port."""

    class Handler(MetricsHandler):
        registry, timeout = metrics.registry, 10

        def do_GET(self) -> None:
            match self.path.partition("?")[0]:
                case "/metrics":
                    super().do_GET()
                case "/ready" if is_ready():
                    self._answer(HTTPStatus.OK)
                case "/ready":
                    self._answer(HTTPStatus.SERVICE_UNAVAILABLE)
                case _:
                    self._answer(HTTPStatus.NOT_FOUND)

        def _answer(self, status: HTTPStatus) -> None:
            self.send_response(status)
            self.send_header("Content-Type", "text/plain")
            self.end_headers()
            self.wfile.write(f"{status.phrase}\n".encode())

    host, port = split_address(listen or METRICS_ADDRESS)
    try:
        server = _HttpServer(host, port, Handler)
    except OSError as error:
        if listen:
            raise UnavailableError(f"cannot serve metrics on {listen}: {error.strerror}") from None
        server = _HttpServer(host, 0, Handler)
    with server:
        threading.Thread(target=server.serve_forever, args=[0.1], daemon=True).start()
        try:
            yield f"{host}:{server.server_address[1]}"
        finally:
            server.shutdown()


class _HttpServer(ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True

    def __init__(self, host: str, port: int, handler: type[MetricsHandler]) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        super().__init__((host.strip("[]"), port), handler)

    def handle_error(self, *_: object) -> None:
        log.debug("a request for metrics failed", exc_info=True)  # most likely it hung up
