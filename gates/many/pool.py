"""Trains tables on an executor, so that one table's failure is that table's alone."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from itertools import islice
from typing import Any

import loky

from gates.driver import Flag
from gates.errors import CancelledError, GatesError, UnavailableError
from gates.model import Model
from gates.tables import TruthTable
from gates.training import train

Job = tuple[int, TruthTable]  # with its place in the caller's list
Done = tuple[int, Model | GatesError]

# Tiny tables travel together, since a task costs about as much as training one of them.
_CHUNK_CELLS = 4096
_CHUNKS_A_CORE = 16
_MAX_IN_FLIGHT = 1024
_POLL_SECONDS = 0.1


def run_jobs(
    jobs: Iterable[Job],
    count: int,
    options: Mapping[str, Any],
    executor: Executor | None,
    cancel: Flag | None,
) -> Iterator[Done]:
    """Yield each job's result as it ends. `count` is about how many jobs there are."""
    if executor is None and count == 1:
        yield from _train_chunk(list(jobs), {**options, "cancel": cancel})
        return

    def submit(chunk: list[Job]) -> Future[list[Done]]:
        return (executor or _local_pool()).submit(_train_chunk, chunk, options)

    chunks = _chunks(jobs, max(1, count // (_CHUNKS_A_CORE * loky.cpu_count())))
    in_flight = _MAX_IN_FLIGHT if executor else 4 * loky.cpu_count()
    suspects: list[list[Job]] = []
    try:
        for chunk, future in _completed(chunks, submit, in_flight, cancel):
            if future.exception():
                suspects += ([job] for job in chunk)
            else:
                yield from future.result()
        # A dying worker takes innocent tables with it. Tried alone, only the guilty one fails.
        for [(index, _)], future in _completed(iter(suspects), submit, 1, cancel):
            if error := future.exception():
                yield index, UnavailableError(f"its worker failed: {type(error).__name__}: {error}")
            else:
                yield from future.result()
    except BaseException:
        if executor is None:  # or Ctrl-C would wait for every table that they hold
            _local_pool().shutdown(kill_workers=True)
        raise


def _local_pool() -> Any:
    # Unlike multiprocessing, loky neither forks nor runs the user's script again.
    return loky.get_reusable_executor(env={"OPENBLAS_NUM_THREADS": "1"})


def _train_chunk(chunk: list[Job], options: Mapping[str, Any]) -> list[Done]:
    done: list[Done] = []
    for index, table in chunk:
        try:
            done.append((index, train(table, **options)))
        except CancelledError:
            raise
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
    chunks: Iterator[list[Job]],
    submit: Callable[[list[Job]], Future[list[Done]]],
    most: int,
    cancel: Flag | None,
) -> Iterator[tuple[list[Job], Future[list[Done]]]]:
    """Keep at most `most` chunks under way, so that tables are read only as they are needed."""
    running: dict[Future[list[Done]], list[Job]] = {}
    try:
        while True:
            running |= {submit(chunk): chunk for chunk in islice(chunks, most - len(running))}
            if not running:
                return
            if cancel and cancel.is_set():
                raise CancelledError("the trainings were cancelled")
            for future in wait(running, _POLL_SECONDS, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), future
    finally:
        for future in running:
            future.cancel()
