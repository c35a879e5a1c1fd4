"""The Deeplearning4j backend: real `MultiLayerNetwork`s, in a JVM of their own."""

from gates.backends.dl4j.backend import Dl4jBackend
from gates.backends.dl4j.process import shutdown

__all__ = ["Dl4jBackend", "shutdown"]
