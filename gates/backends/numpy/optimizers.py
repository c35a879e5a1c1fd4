"""Update rules, as DL4J defines them. Each changes its slots in place and returns u: θ -= u."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from gates.arrays import Floats
from gates.recipe import Optimizer

Slots = tuple[Floats, ...]


class Rule(NamedTuple):
    first_slots: Callable[[Optimizer], tuple[float, ...]]
    update: Callable[[Optimizer, Slots, Floats, float, int], Any]  # (…, gradient, rate, t from 1)


def _blend(average: Floats, sample: Floats, decay: float) -> None:
    average *= decay
    average += (1 - decay) * sample


def _betas(settings: Optimizer, dtype: np.dtype[Any]) -> tuple[float, float]:
    """DL4J rounds the βs to the network's type, which moves 1 - β₂ by a part in 10⁵."""
    return float(dtype.type(settings.beta1)), float(dtype.type(settings.beta2))


def _nesterov(settings: Optimizer, slots: Slots, gradient: Floats, rate: float, t: int) -> Any:
    """Sutskever et al. 2013, rearranged to need the gradient only at the current weights."""
    (velocity,) = slots
    carried = settings.momentum * velocity
    velocity[:] = carried - rate * gradient
    return carried - (1 + settings.momentum) * velocity


def _adam(settings: Optimizer, slots: Slots, gradient: Floats, rate: float, t: int) -> Any:
    """Kingma and Ba 2015, in the form where ε is added before the bias correction."""
    mean, square = slots
    beta1, beta2 = _betas(settings, gradient.dtype)
    _blend(mean, gradient, beta1)
    _blend(square, gradient * gradient, beta2)
    return rate * math.sqrt(1 - beta2**t) / (1 - beta1**t) * mean / (np.sqrt(square) + settings.eps)


def _adamax(settings: Optimizer, slots: Slots, gradient: Floats, rate: float, t: int) -> Any:
    """Kingma and Ba 2015, section 7.1, with DL4J's 1e-32 in place of an ε."""
    mean, peak = slots
    beta1, beta2 = _betas(settings, gradient.dtype)
    _blend(mean, gradient, beta1)
    peak[:] = np.maximum(beta2 * peak, np.abs(gradient)) + 1e-32
    return rate / (1 - beta1**t) * mean / peak


def _adagrad(settings: Optimizer, slots: Slots, gradient: Floats, rate: float, t: int) -> Any:
    """Duchi et al. 2011."""
    (history,) = slots
    history += gradient * gradient
    return rate * gradient / (np.sqrt(history) + settings.eps)


def _rmsprop(settings: Optimizer, slots: Slots, gradient: Floats, rate: float, t: int) -> Any:
    """Tieleman and Hinton 2012."""
    (square,) = slots
    _blend(square, gradient * gradient, settings.rho)
    return rate * gradient / (np.sqrt(square) + settings.eps)


RULES = {
    "sgd": Rule(lambda _: (), lambda settings, slots, gradient, rate, t: rate * gradient),
    "nesterov": Rule(lambda _: (0.0,), _nesterov),
    "adam": Rule(lambda _: (0.0, 0.0), _adam),
    "adamax": Rule(lambda _: (0.0, 0.0), _adamax),
    "adagrad": Rule(lambda _: (1e-6,), _adagrad),
    "rmsprop": Rule(lambda settings: (settings.eps,), _rmsprop),
}
