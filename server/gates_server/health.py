"""Standard gRPC health, which no amount of other work can keep from answering."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

from grpc_health.v1.health import OVERALL_HEALTH, HealthServicer
from grpc_health.v1.health_pb2 import HealthCheckResponse


class Health(HealthServicer):
    def __init__(self, services: tuple[str, ...], threads: ThreadPoolExecutor) -> None:
        super().__init__()
        self._services = (OVERALL_HEALTH, *services)
        self.set_ready(False)
        # Anyone may call these, so they must not take other calls' threads either.
        for name in ("Check", "Watch"):
            stock = getattr(self, name)
            handler = partial(stock)
            vars(handler).update(vars(stock), experimental_thread_pool=threads)
            setattr(self, name, handler)

    def is_ready(self) -> bool:
        return self._ready

    def set_ready(self, ready: bool) -> None:
        self._ready = ready
        status = HealthCheckResponse.SERVING if ready else HealthCheckResponse.NOT_SERVING
        for service in self._services:
            self.set(service, status)
