"""The native backend: a multilayer perceptron in NumPy, and a compiled path for the solver."""

from gates.backends.numpy.backend import NumpyBackend

__all__ = ["NumpyBackend"]
