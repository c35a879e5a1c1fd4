"""Models of every kind that an export must carry."""

from itertools import pairwise, product

import numpy as np

from gates import DONT_CARE, Layer, Model, Network, TruthTable, train, verify
from gates.arrays import all_rows
from gates.backends.numpy.forward import forward
from gates.model import Origin
from gates.network import ACTIVATIONS, DTYPES

KINDS = list(product(ACTIVATIONS, DTYPES, ("biased", "unbiased")))
AWKWARD_NAMES = (
    '"); System.exit(1); //',
    "*/ class Evil {} /*",
    "\\u0022 \\u000a \\",
    "é\\u0041\\\\u0041",
    "line\nbreak\r\0\x1a\x7f\u2028",
    "{{ 7 * 7 }} ) , 日本語 😀",
)


def model_of(network, table):
    return Model(network, table, verify(network, table), Origin("numpy", "completed"))


def random_model(activation, dtype="float32", biases="biased", widths=(5, 7, 4, 3), **names):
    """A random network, and as its table whatever it computes clearly."""
    random = np.random.default_rng(1)
    network = Network(
        tuple(
            Layer(
                random.normal(size=(inputs, units)).astype(dtype),
                random.normal(size=units).astype(dtype) if biases == "biased" else None,
                activation,
                0.3,
            )
            for inputs, units in pairwise(widths)
        )
    )
    values = forward(network, all_rows(widths[0]))
    cells = np.where(abs(values - 0.5) < 1e-4, DONT_CARE, values > 0.5)
    return model_of(network, TruthTable.from_arrays(None, cells, **names))


def awkwardly_named_model():
    return random_model(
        "tanh", widths=(4, 3, 2), inputs=AWKWARD_NAMES[:4], outputs=AWKWARD_NAMES[4:]
    )


def one_unit_model(weight, bias, activation, dtype):
    """The model of y = a."""
    layer = Layer(np.array([[weight]], dtype), np.array([bias], dtype), activation)
    return model_of(Network((layer,)), TruthTable.from_arrays(None, [0, 1]))


def constructed_model(inputs, outputs):
    """A random table, as the solver writes it down when it has no time to learn."""
    cells = np.random.default_rng(0).integers(2, size=(1 << inputs, outputs))
    model = train(TruthTable.from_arrays(None, cells), time_budget=0.01)
    assert model.exact
    return model


def assert_same_values(values, model):
    tolerance = 1e-12 if model.network.dtype == np.float64 else 2e-5
    np.testing.assert_allclose(values, model.values(model.table.rows), tolerance, tolerance)
