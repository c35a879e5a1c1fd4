"""Adam in one jitted loop that stops by itself once every row is right. Compiling is not timed."""

import time
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from benchmarks.peers.tuning import BATCH, Data, Trial

_compiled: set[tuple[int, ...]] = set()


def _logits(parameters: Any, inputs: Any) -> Any:
    hidden, hidden_biases, output, output_biases = parameters
    return jax.nn.relu(inputs @ hidden + hidden_biases) @ output + output_biases


def _loss(parameters: Any, inputs: Any, labels: Any, weights: Any) -> Any:
    logits = _logits(parameters, inputs)
    return (weights * (jax.nn.softplus(logits) - labels * logits)).sum() / len(inputs)


@jax.jit
def _epochs(state: Any, batches: Any, rate: float, most: int) -> Any:
    def step(adam: Any, batch: Any) -> Any:
        parameters, means, squares, t = adam
        gradient = jax.grad(_loss)(parameters, *batch)
        means = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, means, gradient)
        squares = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, squares, gradient)
        size = rate * jnp.sqrt(1 - 0.999**t) / (1 - 0.9**t)
        parameters = jax.tree.map(
            lambda p, m, v: p - size * m / (jnp.sqrt(v) + 1e-8), parameters, means, squares
        )
        return (parameters, means, squares, t + 1), None

    def epoch(carry: Any) -> Any:
        adam, _ = jax.lax.scan(step, carry[0], batches)
        inputs, labels, weights = (part.reshape(-1, part.shape[-1]) for part in batches)
        wrong = ((_logits(adam[0], inputs) > 0) != (labels > 0)) & (weights > 0)
        return adam, wrong.any(axis=1).sum(dtype=jnp.int32), carry[2] + 1

    start = (state, jnp.int32(1), 0)
    return jax.lax.while_loop(lambda carry: (carry[1] > 0) & (carry[2] < most), epoch, start)[:2]


def train(data: Data, width: int, rate: float, seconds: float) -> Trial:
    (rows, inputs), outputs = data.inputs.shape, data.labels.shape[1]
    count = -(-rows // BATCH)
    order = np.resize(np.arange(rows), (count, -(-rows // count)))
    batches = tuple(jnp.asarray(part[order]) for part in (data.inputs, data.labels, data.weights))
    random = np.random.default_rng(0)
    start = [
        random.normal(0, inputs**-0.5, (inputs, width)),
        np.zeros(width),
        random.normal(0, 0.5 * width**-0.5, (width, outputs)),
        np.zeros(outputs),
    ]
    parameters = [jnp.asarray(array, jnp.float32) for array in start]
    zeros = [jnp.zeros_like(array) for array in parameters]
    state = (parameters, zeros, zeros, jnp.float32(1))
    if (rows, inputs, width, outputs) not in _compiled:
        _compiled.add((rows, inputs, width, outputs))
        jax.block_until_ready(_epochs(state, batches, rate, 1))

    # Calls of a few milliseconds: enough to watch the clock, too few to cost anything.
    at_once = max(1, 2**20 // (rows * width))
    started = time.perf_counter()
    while True:
        state, wrong = _epochs(state, batches, rate, min(at_once, 500))
        trial = Trial(wrong_rows=int(wrong), seconds=time.perf_counter() - started)
        if not trial.wrong_rows or trial.seconds >= seconds:
            return trial
