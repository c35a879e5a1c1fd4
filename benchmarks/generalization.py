"""Errors on unseen rows, beside scikit-learn's boosted trees and its MLP."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import mean

import loky

import gates
from benchmarks.peers.from_samples import PEERS, accuracy
from benchmarks.report import print_table
from benchmarks.samples import Sampled, sampled_tables

_LEARNABLE = 0.9  # some method makes at most this share of the errors of the commoner value


@dataclass(frozen=True)
class Entry:
    kind: str
    name: str
    held_out: bool  # every third table took no part in tuning
    errors: list[float]  # in percent: ours, then each peer's
    guessing: float
    covered: bool  # whether our interval holds the measured accuracy
    seconds: float


def measure(index: int, sampled: Sampled) -> Entry:
    model = gates.train(sampled.training, generalize=True)
    if not model.exact:
        raise SystemExit(f"{sampled.name} is not exact")
    ours = gates.score(model, sampled.test).unseen.accuracy
    theirs = [accuracy(peer, sampled.training, sampled.test) for peer in PEERS]
    ones = float(sampled.test.cells.mean())
    return Entry(
        sampled.kind,
        sampled.name,
        index % 3 == 2,
        [100 * (1 - share) for share in (ours, *theirs)],
        100 * min(ones, 1 - ones),
        model.estimate.low <= ours <= model.estimate.high,
        model.origin.seconds,
    )


def by_group(entries: list[Entry]) -> Iterator[list[object]]:
    learnable = [entry for entry in entries if min(entry.errors) <= _LEARNABLE * entry.guessing]
    groups = {entry.kind: [e for e in learnable if e.kind == entry.kind] for entry in learnable}
    groups |= {"**all**": learnable, "held out": [entry for entry in learnable if entry.held_out]}
    for name, group in groups.items():
        yield [name, len(group), *map(mean, zip(*(entry.errors for entry in group), strict=True))]


def report(entries: list[Entry]) -> None:
    columns = [f"{name}, % wrong" for name in ("Gates", *PEERS)]
    print_table(["Table", *columns, "Seconds"], ([e.name, *e.errors, e.seconds] for e in entries))
    print_table(["Kind", "Tables", *columns], by_group(entries))
    covered = sum(entry.covered for entry in entries)
    print(f"\nThe 95% interval holds the measured accuracy on {covered} of {len(entries)} tables.")


def main() -> None:
    tables = list(sampled_tables())
    pool = loky.get_reusable_executor(env={"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"})
    report(list(pool.map(measure, range(len(tables)), tables)))


if __name__ == "__main__":
    main()
