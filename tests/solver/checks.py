import numpy as np

from gates import DONT_CARE, TruthTable

ACTIVATIONS = {"relu": lambda z: np.maximum(z, 0), "tanh": np.tanh}


def random_table(inputs, outputs=1):
    cells = np.random.default_rng(inputs).integers(0, 2, (1 << inputs, outputs))
    return TruthTable.from_arrays(None, cells)


def random_samples(rows, inputs, outputs=1):
    random = np.random.default_rng(rows)
    return TruthTable.from_arrays(*(random.integers(0, 2, (rows, n)) for n in (inputs, outputs)))


def output_sums(network, rows, dtype, order):
    values = rows.astype(dtype)
    for layer in network.layers:
        terms = np.ascontiguousarray(values[:, order]), layer.weights[order].astype(dtype)
        sums = terms[0] @ terms[1] + layer.biases
        values = ACTIVATIONS.get(layer.activation, lambda z: z)(sums)
    return values


def assert_exact_anywhere(model, most_rows=2**16):
    """By a forward pass of the test's own: right in float64, with room for 100 times the error
    that float32 makes when it adds in reverse."""
    assert model.exact
    every = slice(None, None, -(-len(model.table) // most_rows))
    rows, cells = model.table.rows[every], model.table.cells[every]
    precise = output_sums(model.network, rows, np.float64, slice(None))
    rounded = output_sums(model.network, rows, np.float32, slice(None, None, -1))
    margins = precise * (2 * cells - 1)
    assert ((margins > 100 * np.abs(precise - rounded)) | (cells == DONT_CARE)).all()
