"""A recipe's first network. It is drawn once, here, so that every backend starts from the same."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from gates.arrays import Floats
from gates.network import Layer, Network
from gates.recipe import Recipe, Start

Shape = tuple[int, int]


def first_network(recipe: Recipe, widths: list[int]) -> Network:
    draw = _drawing(recipe.start, recipe.seed)
    given = recipe.start.biases if recipe.start.name == "given" else ()
    layers = []
    for index, shape in enumerate(pairwise(widths)):
        biases = np.array(given[index] if given else np.zeros(shape[1]), recipe.dtype)
        layers.append(
            Layer(
                draw(shape).astype(recipe.dtype),
                biases if recipe.biases else None,
                recipe.activations[index],
                recipe.leaky_slope,
            )
        )
    return Network(tuple(layers))


def _drawing(start: Start, seed: int) -> Callable[[Shape], Floats]:
    """A function that gives each layer's weights in turn."""
    random = np.random.default_rng(seed)
    match start.name:
        case "glorot":
            return lambda shape: random.uniform(-1, 1, shape) * np.sqrt(6 / sum(shape))
        case "he":
            return lambda shape: random.normal(0, np.sqrt(2 / shape[0]), shape)
        case "uniform":
            return lambda shape: random.uniform(start.low, start.high, shape)
        case "uniform-2016":
            twister = np.random.RandomState(divmod(seed, 2**32))
            return lambda shape: start.low + (start.high - start.low) * _doubles(twister, shape)
        case "given":
            matrices = iter(start.weights)
            return lambda _: np.array(next(matrices))
        case _:
            return np.zeros


def _doubles(twister: np.random.RandomState, shape: Shape) -> Floats:
    """U(0, 1) as DL4J drew it in 2016: the top 26 bits of two draws, the high half first."""
    halves = twister.randint(2**32, size=(*shape, 2), dtype=np.uint32) >> 6
    return np.asarray((halves[..., 0] * 2.0**26 + halves[..., 1]) * 2.0**-52)
