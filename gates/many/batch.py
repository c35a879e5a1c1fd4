"""`train_many`: reading, skipping what is done, training and saving, table by table."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from gates.backends import get_backend
from gates.driver import Flag
from gates.errors import GatesError, InputError
from gates.files import PathLike
from gates.many.folder import Source, already_done, model_paths
from gates.many.pool import Job, run_jobs
from gates.model import Model
from gates.model_file import save_model
from gates.tables import TruthTable, read_table
from gates.training import check_settings, choose_aim, choose_recipe, train


@dataclass(frozen=True)
class Outcome:
    index: int  # in the list of tables
    result: Model | GatesError
    file: Path | None = None
    skipped: bool = False  # its file was there already


def train_many(
    tables: Iterable[Source],
    *,
    executor: Executor | None = None,
    out: PathLike | None = None,
    cancel: Flag | None = None,
    **options: Any,
) -> list[Model | GatesError]:
    """Train each table as `train` would, with the same `options`, on every core.

    Returns the models in order. In the place of a table that failed stands its error.

    Args:
        tables: Tables, or anything that `read_table` takes. Files are read on this machine.
        executor: Where to train instead, such as a Dask client's `get_executor()`.
        out: A folder for the models. One that is there already, for the same table and options, is
            not trained again.
        cancel: Once this is set, the work stops with `CancelledError`.
    """
    if isinstance(tables, str):
        raise InputError("train_many takes a list of tables; for one, use train", "tables")
    outcomes = train_each(list(tables), executor=executor, out=out, cancel=cancel, **options)
    return [outcome.result for outcome in sorted(outcomes, key=lambda outcome: outcome.index)]


def train_each(
    tables: Sequence[Source],
    *,
    executor: Executor | None = None,
    out: PathLike | None = None,
    cancel: Flag | None = None,
    read: Callable[[Any], TruthTable] = read_table,
    **options: Any,
) -> Iterator[Outcome]:
    """As `train_many`, but yielding each outcome when it is known, and keeping no model."""
    _check_options(options)
    paths = None if out is None else model_paths(out, tables)
    settled: list[Outcome] = []

    def jobs() -> Iterator[Job]:
        for index, source in enumerate(tables):
            try:
                table = source if isinstance(source, TruthTable) else read(source)
                if paths and (model := already_done(paths[index], table, options)):
                    settled.append(Outcome(index, model, paths[index], skipped=True))
                else:
                    yield index, table
            except GatesError as error:
                settled.append(Outcome(index, error))

    for index, result in run_jobs(jobs(), len(tables), options, executor, cancel):
        yield from settled
        settled.clear()
        yield _saved(Outcome(index, result), paths[index]) if paths else Outcome(index, result)
    yield from settled


def _check_options(options: dict[str, Any]) -> None:
    """Refuse once what would be wrong for every table."""
    call = inspect.signature(train).bind(None, **options)
    call.apply_defaults()
    given = SimpleNamespace(**call.arguments)
    if given.progress:
        raise InputError("for the progress of many tables, iterate over train_each", "progress")
    check_settings(given.seed, given.time_budget, given.max_parameters)
    recipe = choose_recipe(None, given.preset, given.recipe, given.seed)
    choose_aim(given.smallest, given.generalize, recipe)
    get_backend(given.backend)


def _saved(outcome: Outcome, path: Path) -> Outcome:
    if not isinstance(outcome.result, Model):
        return outcome
    try:
        save_model(outcome.result, path)
    except GatesError as error:
        return Outcome(outcome.index, error)
    return Outcome(outcome.index, outcome.result, path)
