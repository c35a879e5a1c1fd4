"""Trains tables on an executor, so that one table's failure is that table's alone."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from itertools import islice
from typing import Any

import loky

from gates.errors import GatesError, UnavailableError
from gates.model import Model
from gates.tables import TruthTable
from gates.training import train

Job = tuple[int, TruthTable]  # with its place in the caller's list
Done = tuple[int, Model | GatesError]

# Tiny tables travel together, since a task costs about as much as training one of them.
_CHUNK_CELLS = 4096
_CHUNKS_A_CORE = 16
_MAX_IN_FLIGHT = 1024


def run_jobs(
    jobs: Iterable[Job], count: int, options: Mapping[str, Any], executor: Executor | None
) -> Iterator[Done]:
    """Yield each job's result as it ends. `count` is about how many jobs there are."""
    if executor is None and count == 1:
        yield from _train_chunk(list(jobs), options)
        return

    def submit(chunk: list[Job]) -> Future[list[Done]]:
        return (executor or _local_pool()).submit(_train_chunk, chunk, options)

    most = max(1, count // (_CHUNKS_A_CORE * loky.cpu_count()))
    in_flight = _MAX_IN_FLIGHT if executor else 4 * loky.cpu_count()
    suspects: list[Job] = []
    for chunk, future in _completed(_chunks(jobs, most), submit, in_flight):
        if future.exception():
            suspects += chunk
        else:
            yield from future.result()
    # A dying worker takes innocent tables with it. Tried alone, only the guilty one fails again.
    for job in suspects:
        future = submit([job])
        if error := future.exception():
            yield job[0], UnavailableError(f"its worker failed: {type(error).__name__}: {error}")
        else:
            yield from future.result()


def _local_pool() -> Executor:
    # Unlike multiprocessing, loky neither forks nor runs the user's script again.
    pool: Executor = loky.get_reusable_executor(env={"OPENBLAS_NUM_THREADS": "1"})
    return pool


def _train_chunk(chunk: list[Job], options: Mapping[str, Any]) -> list[Done]:
    done: list[Done] = []
    for index, table in chunk:
        try:
            done.append((index, train(table, **options)))
        except GatesError as error:
            done.append((index, error))
    return done


def _chunks(jobs: Iterable[Job], most: int) -> Iterator[list[Job]]:
    chunk, cells = [], 0
    for job in jobs:
        chunk.append(job)
        cells += job[1].cells.size
        if len(chunk) >= most or cells >= _CHUNK_CELLS:
            yield chunk
            chunk, cells = [], 0
    if chunk:
        yield chunk


def _completed(
    chunks: Iterator[list[Job]], submit: Callable[[list[Job]], Future[list[Done]]], most: int
) -> Iterator[tuple[list[Job], Future[list[Done]]]]:
    """Keep at most `most` chunks under way, so that tables are read only as they are needed."""
    running: dict[Future[list[Done]], list[Job]] = {}
    try:
        while True:
            running |= {submit(chunk): chunk for chunk in islice(chunks, most - len(running))}
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), future
    finally:
        for future in running:
            future.cancel()
