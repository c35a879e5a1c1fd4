"""Results go to standard output; progress and errors go to standard error."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import gates
from gates.words import printable, shape

_PROGRESS_AFTER = 0.5  # seconds: quicker work shows no bar
_PROGRESS_LINE_EVERY = 5.0  # seconds, where standard error is a log and not a terminal


def say(text: str = "") -> None:
    print(printable(text))


def complain(text: str) -> None:
    print(printable(f"error: {text}"), file=sys.stderr)


def say_json(result: dict[str, Any]) -> None:
    print(json.dumps(result))


def say_grid(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns, never wrapped or cut, so that they survive a pipe."""
    from rich.cells import cell_len, set_cell_size

    lines = [[printable(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(map(set_cell_size, line, widths)).rstrip())


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float, float | None], None]]:
    """Gives `update(description, done, total)`, which draws once the work has proved long."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    console = Console(stderr=True)
    columns = (BarColumn(24), TimeElapsedColumn(), TextColumn("{task.description}", markup=False))
    bar = Progress(*columns, console=console, transient=True)
    task = bar.add_task("")
    next_line = _PROGRESS_LINE_EVERY

    def update(description: str, done: float, total: float | None) -> None:
        nonlocal next_line
        bar.update(task, description=printable(description), completed=done, total=total)
        seconds = bar.tasks[0].elapsed or 0
        if console.is_terminal and seconds >= _PROGRESS_AFTER:
            bar.start()
        elif seconds >= next_line:
            next_line += _PROGRESS_LINE_EVERY
            print(printable(f"{seconds:.0f} s: {description}"), file=sys.stderr)

    try:
        yield update
    finally:
        if bar.live.is_started:
            bar.stop()


@contextmanager
def training_progress() -> Iterator[Callable[["gates.Progress"], None]]:
    with progress_bar() as update:

        def show(progress: "gates.Progress") -> None:
            doing = f"{progress.phase} {shape(progress.layers)}"
            if progress.total_steps:
                step = f"step {progress.steps:,} of {progress.total_steps:,}"
                update(f"{doing}: {step}", progress.steps, progress.total_steps)
            elif progress.wrong_rows is not None:
                left = f"{progress.wrong_rows:,} of {progress.rows:,} rows to go"
                update(f"{doing}: {left}", progress.rows - progress.wrong_rows, progress.rows)
            else:
                update(doing, 0, None)

        yield show
