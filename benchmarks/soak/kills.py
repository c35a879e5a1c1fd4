"""`kill -9` in the midst of trainings and saves, again and again on one store."""

import itertools
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import gates
from benchmarks.soak.rig import HANG_SECONDS, Server, Trial, is_gone, random_table, wait_for
from gates.client import Client
from gates.errors import UnavailableError

Acknowledged = dict[tuple[str, int], gates.TruthTable]

_WRITERS = 3
_MAX_DELAY_SECONDS = 0.05  # from the first answer to the kill: the time of several trainings


def run(folder: Path, kills: int) -> Trial:
    acknowledged: Acknowledged = {}
    random, orphans = np.random.default_rng(0), 0
    for _ in range(kills):
        # One slot, which the writers keep busy, since each worker adds a second to the start.
        with Server(folder, max_trainings=1) as server, ThreadPoolExecutor(_WRITERS) as threads:
            answered, family = threading.Event(), server.family()
            writers = [
                threads.submit(_write, server.client, f"m{index % 2}", child, answered)
                for index, child in enumerate(random.spawn(_WRITERS))
            ]
            answered.wait(HANG_SECONDS)
            time.sleep(random.uniform(0, _MAX_DELAY_SECONDS))
            server.process.kill()
            for writer in writers:
                made = writer.result()
                if made.keys() & acknowledged.keys():
                    raise RuntimeError("a version's number was given twice")
                acknowledged |= made
        orphans += sum(not wait_for(lambda p=process: is_gone(p), 5) for process in family)

    with Server(folder) as server:
        client = server.client
        stored = {(model.name, model.version) for model in client.list_models()}
        lost = len(acknowledged.keys() - stored)
        wrong = sum(not _is_right(client, *key, acknowledged.get(key)) for key in stored)
    return Trial(
        f"{kills} × `kill -9` during training and saving",
        f"{len(acknowledged):,} models acknowledged, and {len(stored - acknowledged.keys())} saved "
        f"but cut off; {lost} lost, {wrong} not exact; {orphans} processes left behind",
        len(acknowledged) >= kills and not (lost or wrong or orphans),
    )


def _write(
    client: Client, name: str, random: np.random.Generator, answered: threading.Event
) -> Acknowledged:
    """Tables this small take about as long to save as to train, so kills land in both."""
    made: Acknowledged = {}
    for inputs in itertools.cycle(range(2, 7)):
        table = random_table(random, inputs, 2)
        try:
            made[name, client.train(table, name=name).version] = table
        except UnavailableError:
            break
        answered.set()
    return made


def _is_right(client: Client, name: str, version: int, table: gates.TruthTable | None) -> bool:
    """With no `table`, nobody heard of this version, and it only has to be whole."""
    if table is None:
        table = client.fetch_model(name, version=version).table
    return np.array_equal(client.predict(name, table.rows, version=version), table.cells)
