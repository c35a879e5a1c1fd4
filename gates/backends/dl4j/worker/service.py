"""What the parent may call."""

import threading
from typing import Any

from gates.arrays import Bits, Floats
from gates.backends.dl4j.worker.networks import build, outputs
from gates.backends.dl4j.worker.trainer import Dl4jTrainer
from gates.backends.protocol import Examples
from gates.network import Network
from gates.recipe import Loss, Optimizer


class Service:
    def __init__(self) -> None:
        # After an interrupt, a trainer's next call can arrive while its last one still runs.
        self._trainers: dict[int, tuple[Dl4jTrainer, threading.Lock]] = {}

    def forward(self, network: Network, rows: Bits) -> Floats:
        net = build(network, Loss("squared-error"), Optimizer("sgd"))
        return outputs(net, network, len(rows), lambda block: rows[block].astype(network.dtype))

    def open(
        self, handle: int, network: Network, loss: Loss, optimizer: Optimizer, examples: Examples
    ) -> None:
        self._trainers[handle] = Dl4jTrainer(network, loss, optimizer, examples), threading.Lock()

    def use(self, handle: int, method: str, arguments: tuple[Any, ...]) -> Any:
        trainer, lock = self._trainers[handle]
        with lock:
            return getattr(trainer, method)(*arguments)

    def close(self, handle: int) -> None:
        trainer, _ = self._trainers.pop(handle)
        trainer.close()
