"""What one step of a recipe costs on each backend, in plain Java, and in eager PyTorch.

All four take the same steps from the same weights, which is checked before anything is timed.
Ours are timed through `gates.train`, verification too; the others' loops get ready-made batches.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np
import torch

import gates
from benchmarks.java import run_job
from benchmarks.report import print_table
from gates import Recipe, TruthTable
from gates.arrays import Floats, Indices
from gates.following import schedule
from gates.starts import first_network

WIDE = Recipe(hidden=(64,), activation="relu", dtype="float32")
CASES = (
    ("xor", "default: 8 tanh, Adam, float64", Recipe(steps=1000)),
    ("xor", "dl4j-xor", replace(gates.PRESETS["dl4j-xor"].recipe, steps=1000)),
    ("adder:7", "default", Recipe(steps=40)),
    ("adder:7", "64 ReLU, float32", replace(WIDE, steps=25)),
    ("adder:7", "64 ReLU, float32, batches of 256", replace(WIDE, steps=512, batch_size=256)),
)
CORES = torch.get_num_threads()
ROUNDS = 7  # after one to warm up; the best counts

Outcome = tuple[float, Floats]  # seconds, and the first layer's weights at the end


def with_gates(backend: str, table: TruthTable, recipe: Recipe) -> Outcome:
    model = gates.train(table, recipe=recipe, backend=backend)
    assert model.origin.outcome == "completed"
    return model.origin.seconds, model.weights[0]


def with_java(table: TruthTable, recipe: Recipe) -> Outcome:
    network, batches = first_network(recipe, recipe.widths(table)), batches_of(table, recipe)
    rows = np.concatenate(batches)
    flat = [array.ravel("F") for layer in network.layers for array in layer.arrays]
    answer = run_job(
        {
            "inputs": table.rows[rows].astype(recipe.dtype),
            "labels": table.cells[rows].astype(recipe.dtype),
            "parameters": np.concatenate(flat),
        },
        width=recipe.hidden[0],
        hidden=recipe.activation,
        output=recipe.output_activation,
        loss=recipe.loss.name,
        mean=recipe.loss.reduction == "mean",
        optimizer=recipe.optimizer.name,
        rate=recipe.optimizer.rate,
        batch=len(batches[0]),
        steps=recipe.steps,
    )
    shape = network.layers[0].weights.shape
    return answer["seconds"], np.reshape(answer["parameters"][: len(flat[0])], shape, order="F")


def with_torch(table: TruthTable, recipe: Recipe) -> Outcome:
    network = first_network(recipe, recipe.widths(table))
    torch.set_num_threads(1 if len(table) < 1024 or recipe.batch_size else CORES)  # its best
    parameters = [torch.tensor(a, requires_grad=True) for x in network.layers for a in x.arrays]
    w1, b1, w2, b2 = parameters
    activation = getattr(torch, recipe.activations[0])
    rule = torch.optim.SGD if recipe.optimizer.name == "sgd" else torch.optim.Adam
    optimizer = rule(parameters, recipe.optimizer.rate, fused=True)
    batches = [
        [torch.from_numpy(part[rows].astype(recipe.dtype)) for part in (table.rows, table.cells)]
        for rows in batches_of(table, recipe)
    ]
    started = time.perf_counter()
    for step in range(recipe.steps):
        inputs, labels = batches[step % len(batches)]
        optimizer.zero_grad()
        sums = torch.addmm(b2, activation(torch.addmm(b1, inputs, w1)), w2)
        if recipe.loss.name == "nll-2016":
            sums.backward(sums.detach().clamp(-1, 1) - labels)
        else:
            loss = torch.nn.functional.binary_cross_entropy_with_logits(
                sums, labels, reduction="sum"
            )
            (loss / len(labels)).backward()
        optimizer.step()
    return time.perf_counter() - started, w1.detach().numpy()


def batches_of(table: TruthTable, recipe: Recipe) -> list[Indices]:
    """Each step's rows; or the one batch, where every step takes them all."""
    if recipe.batch_size is None:
        return [np.arange(len(table))]
    return [rows for rows, _ in chain.from_iterable(schedule(recipe, len(table)))]


RUNNERS: dict[str, Callable[[TruthTable, Recipe], Outcome]] = {
    "numpy": partial(with_gates, "numpy"),
    "dl4j": partial(with_gates, "dl4j"),
    "plain Java": with_java,
    "PyTorch": with_torch,
}
RATIOS = (("dl4j", "plain Java"), ("plain Java", "numpy"), ("PyTorch", "numpy"))


def milliseconds_a_step(table: TruthTable, recipe: Recipe) -> dict[str, float]:
    expected, *others = (run(table, replace(recipe, steps=3))[1] for run in RUNNERS.values())
    for name, weights in zip(list(RUNNERS)[1:], others, strict=True):
        # The median: PyTorch's Adam adds its ε elsewhere, which shows where a gradient is 0.
        assert np.median(np.abs(weights - expected)) < 1e-4, f"{name} takes other steps"
    rounds = [[run(table, recipe)[0] for run in RUNNERS.values()] for _ in range(1 + ROUNDS)]
    return dict(zip(RUNNERS, 1000 * np.min(rounds[1:], axis=0) / recipe.steps, strict=True))


def main() -> None:
    header = ["Table", "Recipe", *(f"{name}, ms" for name in RUNNERS), *map(" ÷ ".join, RATIOS)]
    print_table(header, rows())


def rows() -> Iterator[list[object]]:
    for source, description, recipe in CASES:
        times = milliseconds_a_step(gates.read_table(source), recipe)
        figures = [*times.values(), *(times[slow] / times[fast] for slow, fast in RATIOS)]
        yield [f"`{source}`", description, *figures]


if __name__ == "__main__":
    main()
