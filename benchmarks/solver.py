"""The solver on whole folders, on hard tables, and on every function of four inputs."""

import time
from collections.abc import Iterator

import numpy as np

import gates
from benchmarks.corpus import corpus_folder, random_table
from benchmarks.report import best_seconds, print_table
from gates.arrays import bits_of
from gates.words import shape


def folders() -> Iterator[list[object]]:
    for folder in ("espresso/*.pla", "iwls2022/*.truth"):
        times, models = [], []
        for file in sorted(corpus_folder().glob(folder)):
            start = time.perf_counter()
            models.append(gates.train(file))
            times.append(time.perf_counter() - start)
        learned = sum(model.exact and not model.patched_rows for model in models)
        yield [folder.partition("/")[0], f"{learned} of {len(models)}", sum(times), max(times)]


def hard_tables() -> Iterator[list[object]]:
    wide = corpus_folder() / "espresso-wide"
    tables = {name: wide / f"{name}.pla" for name in ("table5", "mark1")}
    tables |= {name: name for name in ("parity:16", "adder:10", "multiplier:8")}
    tables |= {f"random, {inputs} inputs": random_table(inputs) for inputs in (14, 15, 20)}
    for name, table in tables.items():
        model = gates.train(table)
        size = [shape(model.layers), model.parameter_count]
        yield [name, model.exact, model.patched_rows, *size, model.origin.seconds]


def four_input_functions() -> list[object]:
    start = time.perf_counter()
    columns = bits_of(np.arange(2**16), 16)
    models = gates.train_many(gates.TruthTable.from_arrays(None, column) for column in columns)
    return [len(models), sum(model.exact for model in models), time.perf_counter() - start]


def main() -> None:
    print_table(["Loading the kernel, s"], [[best_seconds(lambda: gates.train("xor"), 1)]])
    print_table(["Folder", "Learned", "Reading and training, s", "Slowest file, s"], folders())
    header = ["Table", "Exact", "Patched rows", "Network", "Parameters", "Seconds"]
    print_table(header, hard_tables())
    print_table(["Four-input functions", "Exact", "`train_many`, s"], [four_input_functions()])


if __name__ == "__main__":
    main()
