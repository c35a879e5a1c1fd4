"""Timing and printing, for every benchmark."""

import time
from collections.abc import Callable, Iterable, Sequence


def best_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def repeats_for(seconds: float) -> int:
    """The shorter a run, the noisier, so the more often it is timed."""
    return 10 if seconds < 0.01 else 3 if seconds < 0.2 else 1


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Markdown, a row at a time, so that a long run shows its progress."""
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(_cell, row))} |", flush=True)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    return f"{value:,}" if type(value) is int else str(value)
