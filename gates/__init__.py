"""Turn any truth table into a neural network that is right on every row."""

import lazy_loader

# Names load on first use, from `__init__.pyi`, so that `gates --help` never waits for NumPy.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
