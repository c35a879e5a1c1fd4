"""The native backend: a multilayer perceptron in NumPy, with a compiled path for ReLU networks."""

from gates.backends.numpy.backend import NumpyBackend

__all__ = ["NumpyBackend"]
