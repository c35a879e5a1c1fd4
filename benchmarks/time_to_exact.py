"""Time until every row is right, beside each peer, on the corpus.

Ours is the whole of `gates.train`, verification included, with no settings. A peer's is its loop
alone, warm, at its best width and learning rate for that table.
"""

import argparse
import json
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from pkgutil import resolve_name
from statistics import geometric_mean

import gates
from benchmarks.corpus import Case, corpus_cases
from benchmarks.peers.tuning import Best, Data, tune
from benchmarks.report import best_seconds, print_table, repeats_for

PEERS = {
    "JAX": "benchmarks.peers.with_jax:train",
    "PyTorch": "benchmarks.peers.with_torch:train",
    "scikit-learn": "benchmarks.peers.with_sklearn:train",
    "DL4J": "benchmarks.java:until_exact",
}
LARGE_INPUTS = 12


@dataclass(frozen=True)
class Race:
    table: str
    inputs: int
    held_out: bool
    seconds: float
    parameters: int
    peer: str
    theirs: Best

    @property
    def lead(self) -> float:
        return self.theirs.seconds / self.seconds


def race(case: Case, peer: str, cap: float) -> Race:
    model = gates.train(case.table)
    if not model.exact or model.patched_rows:
        raise SystemExit(f"{case.name} was not learned")
    seconds = best_seconds(lambda: gates.train(case.table), repeats_for(model.origin.seconds))
    theirs = tune(resolve_name(PEERS[peer]), Data.of(case.table), cap)
    inputs = len(case.table.inputs)
    return Race(case.name, inputs, case.held_out, seconds, model.parameter_count, peer, theirs)


def summary(races: list[Race]) -> Iterator[list[object]]:
    groups: dict[str, Callable[[Race], bool]] = {
        "12 or more inputs": lambda race: race.inputs >= LARGE_INPUTS,
        "12 or more, held out": lambda race: race.inputs >= LARGE_INPUTS and race.held_out,
        "up to 11 inputs": lambda race: race.inputs < LARGE_INPUTS,
        "up to 11, held out": lambda race: race.inputs < LARGE_INPUTS and race.held_out,
    }
    for peer in dict.fromkeys(race.peer for race in races):
        for name, belongs in (groups if peer == "JAX" else {"all sizes": bool}).items():
            if chosen := [race for race in races if race.peer == peer and belongs(race)]:
                yield [
                    peer,
                    name,
                    len(chosen),
                    geometric_mean(race.lead for race in chosen),
                    min(race.lead for race in chosen),
                    geometric_mean(race.parameters / race.theirs.parameters for race in chosen),
                    sum(not race.theirs.exact for race in chosen),
                ]


def draw(races: list[Race], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 4.6), layout="constrained")
    axes = figure.subplots()
    for peer in dict.fromkeys(race.peer for race in races):
        own = [race for race in races if race.peer == peer]
        ours, theirs = zip(*((race.seconds, race.theirs.seconds) for race in own), strict=True)
        axes.scatter(ours, theirs, s=16, alpha=0.75, linewidths=0, label=peer)
    for factor, label in ((1, "as fast"), (10, "10× slower"), (100, "100× slower")):
        axes.axline((1e-4, factor * 1e-4), (1e-3, factor * 1e-3), color="grey", lw=0.6, zorder=0)
        axes.annotate(label, (0.03, factor * 0.03), color="grey", ha="left", va="top", size=8)
    axes.set(xscale="log", yscale="log", xlabel="Gates, seconds", ylabel="the peer, seconds")
    axes.set_title("Time to exact: a dot for each table and peer")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="lower right")
    figure.savefig(path, dpi=110)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS))
    parser.add_argument("--cap", type=float, default=2.0, help="seconds for a peer on one table")
    parser.add_argument("--all", action="store_true", help="every table for the slow peers too")
    parser.add_argument("--out", type=Path, default=Path("build"), help="for the data and chart")
    options = parser.parse_args(arguments)

    cases = corpus_cases()
    races = [
        race(case, peer, options.cap)
        for peer in options.peers
        for case in cases
        if case.held_out or peer == "JAX" or options.all
    ]
    header = ["Peer", "Tables", "Count", "Our lead", "Least lead", "Parameters, ours ÷ theirs"]
    print_table([*header, "Peer never exact"], summary(races))
    print_table(
        ["Where we lose", "Inputs", "Peer", "Ours, ms", "Theirs, ms"],
        (
            [race.table, race.inputs, race.peer, 1000 * race.seconds, 1000 * race.theirs.seconds]
            for race in races
            if race.lead < 1
        ),
    )
    options.out.mkdir(exist_ok=True)
    (options.out / "time-to-exact.json").write_text(json.dumps([asdict(race) for race in races]))
    draw(races, options.out / "time-to-exact.png")


if __name__ == "__main__":
    main()
