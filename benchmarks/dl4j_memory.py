"""The DL4J worker's memory over 2,000 trainings, each followed by a prediction."""

import time
from itertools import cycle, islice

import psutil

import gates
from gates import Recipe
from gates.backends.dl4j.process import get_worker

TRAININGS, REPORT_EVERY = 2000, 200
JOBS = (
    ("xor", gates.PRESETS["dl4j-xor"].recipe.override({"steps": 3})),
    ("and", gates.PRESETS["perceptron"].recipe.override({"steps": 3})),
    ("adder:3", Recipe(steps=3, batch_size=16)),
    ("adder:4", Recipe(steps=2, hidden=(256, 128), activation="relu", dtype="float32")),
)


def main() -> None:
    jobs = [(gates.read_table(source), recipe) for source, recipe in JOBS]
    worker, started = psutil.Process(get_worker().pid), time.perf_counter()
    print("| Trainings | Worker, MB | Parent, MB | Seconds |\n|---|---|---|---|")
    for count, (table, recipe) in enumerate(islice(cycle(jobs), TRAININGS), 1):
        gates.train(table, recipe=recipe, backend="dl4j").predict(table.rows, "dl4j")
        if count % REPORT_EVERY == 0:
            worker_mb, parent_mb = (p.memory_info().rss / 1e6 for p in (worker, psutil.Process()))
            seconds = time.perf_counter() - started
            print(f"| {count:,} | {worker_mb:.0f} | {parent_mb:.0f} | {seconds:.0f} |")


if __name__ == "__main__":
    main()
