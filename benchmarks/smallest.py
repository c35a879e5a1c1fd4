"""`smallest=True` beside the default, on the corpus files of up to 10 inputs."""

from statistics import mean

import gates
from benchmarks.corpus import corpus_cases
from benchmarks.report import print_table


def main() -> None:
    tables = [case.table for case in corpus_cases() if len(case.table.inputs) <= 10]
    usual, smallest = gates.train_many(tables), gates.train_many(tables, smallest=True)
    shares = [a.hidden_units / b.hidden_units for a, b in zip(smallest, usual, strict=True)]
    seconds = [model.origin.seconds for model in smallest]
    figures = {
        "Files": len(tables),
        "Exact": sum(model.exact for model in smallest),
        "Mean units, default": float(mean(model.hidden_units for model in usual)),
        "Mean units, smallest": float(mean(model.hidden_units for model in smallest)),
        "Mean share of the default's": mean(shares),
        "Mean seconds": mean(seconds),
        "Most seconds": max(seconds),
    }
    print_table(list(figures), [list(figures.values())])


if __name__ == "__main__":
    main()
