"""Why training failed, and what to change. Each check reads the weights and the loss history."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gates.arrays import Floats, as_text
from gates.backends.numpy.activations import ACTIVATIONS
from gates.backends.numpy.forward import trace
from gates.backends.numpy.losses import LOSSES
from gates.explain.outputs import Output
from gates.explain.rows import Sample
from gates.model import Model
from gates.network import Layer
from gates.words import counted, listed, percent, shortened

CAUSES = {
    "divergence": "training diverged",
    "oscillation": "training oscillates",
    "no-non-linearity": "no non-linearity",
    "too-few-units": "too few hidden units",
    "no-biases": "no biases",
    "symmetry": "unbroken symmetry",
    "dead-relu": "dead ReLU units",
    "saturation": "saturated units",
    "still-improving": "still improving when it stopped",
    "stuck": "training is stuck",
}

_WASTED_SHARE = 0.25  # of a layer's units: fewer dead units or twins than this explain nothing
_STEEPEST_SLOPES = {"sigmoid": 0.25, "tanh": 1.0, "hardtanh": 1.0}
_FLAT, _FLAT_SHARE = 0.02, 0.75  # a slope beside the steepest, and how many such make saturation
_ZERO_AT_ZERO = ("tanh", "hardtanh", "relu", "leaky-relu", "identity", "step")
_ADD_A_LAYER = "Train a network that has a hidden layer: --hidden 4, with no --preset."


@dataclass(frozen=True)
class Diagnosis:
    cause: str  # one of CAUSES
    finding: str
    advice: str

    @property
    def title(self) -> str:
        return CAUSES[self.cause]


class _Traced(NamedTuple):
    name: str
    layer: Layer
    sums: Floats  # [rows, units]
    values: Floats


def diagnose(model: Model, sample: Sample, outputs: Sequence[Output]) -> tuple[Diagnosis, ...]:
    """The likely causes, the most basic first. An exact model has none."""
    if model.exact:
        return ()
    # No training could have succeeded, so nothing that happened in it matters.
    if hopeless := (*_straight_boundaries(model, outputs), *_no_biases(model)):
        return hopeless
    if overshooting := tuple(_overshooting(model)):
        return overshooting
    layers = model.network.layers
    names = [*(f"hidden layer {number}" for number in range(1, len(layers))), "the output layer"]
    steps = trace(model.network, sample.rows.astype(model.network.dtype))
    traced = [_Traced(n, layer, *step) for n, layer, step in zip(names, layers, steps, strict=True)]
    if twins := tuple(_symmetry(traced[:-1])):
        return twins
    found = (
        *_dead_units(model, traced, sample),
        *_saturation(model, traced, sample),
        *_still_improving(model),
    )
    return found or tuple(_stuck(model, outputs))


def _straight_boundaries(model: Model, outputs: Sequence[Output]) -> Iterator[Diagnosis]:
    """A network that is no more than a perceptron, on a table that is proved to need more."""
    *hidden, last = model.network.layers
    beyond = [shortened(output.name, 24) for output in outputs if output.separable is False]
    # A softmax over three or more units bends each one's boundary, so a conflict proves nothing.
    if not beyond or (last.activation == "softmax" and last.units > 2):
        return
    limit = (
        f"each output can only draw one straight boundary. But {listed(beyond, 4)} "
        f"{'is' if len(beyond) == 1 else 'are'} not linearly separable, "
        "so no amount of training can succeed."
    )
    if not hidden:
        yield Diagnosis("no-non-linearity", f"With no hidden layer, {limit}", _ADD_A_LAYER)
    elif all(map(_is_linear, hidden)):
        advice = "Give the hidden layers a curve: --activation tanh."
        yield Diagnosis("no-non-linearity", f"Linear layers add up to one, so {limit}", advice)
    elif max(layer.units for layer in hidden) == 1:
        advice = f"Use more units: --hidden {_wider(model)}."
        yield Diagnosis("too-few-units", f"Through a single hidden unit, {limit}", advice)


def _is_linear(layer: Layer) -> bool:
    return layer.activation == "identity" or (layer.activation == "leaky-relu" and layer.slope == 1)


def _no_biases(model: Model) -> Iterator[Diagnosis]:
    layers = model.network.layers
    if (
        all(layer.biases is None for layer in layers)
        and all(layer.activation in _ZERO_AT_ZERO for layer in layers[:-1])
        and not model.table.rows[0].any()
        and (model.table.cells[0] == 1).any()
    ):
        yield Diagnosis(
            "no-biases",
            "On the row of all zeros every sum in this network is 0, whatever the weights, "
            "so it can never give the 1 that the table has there.",
            "Use biases: --set biases=true.",
        )


def _overshooting(model: Model) -> Iterator[Diagnosis]:
    recipe, losses = model.origin.recipe, model.loss_history
    if not (recipe and len(losses)):
        return
    tenths, last = _tenths(model), losses[-20:]
    # One mini-batch's loss says nothing of the whole table's, and nll-2016 ignores the 0s.
    best = min(tenths) if recipe.batch_size else min(losses[0], *tenths)
    rose = recipe.loss.name != "nll-2016" and tenths[-1] > 1.5 * best
    # Jumps are the nature of mini-batches and of the perceptron rule.
    smooth = not recipe.batch_size and recipe.output_activation != "step"
    if model.origin.outcome == "diverged":
        cause, finding = "divergence", f"The numbers overflowed at step {model.origin.steps + 1:,}."
    elif rose:
        cause, finding = "divergence", f"The loss rose from {best:.3g} to {tenths[-1]:.3g}."
    elif smooth and (np.diff(last) > 0.05 * last.max()).sum() >= 3:
        cause = "oscillation"
        finding = f"To the end, the loss jumps about between {last.min():.3g} and {last.max():.3g}."
    else:
        return
    yield Diagnosis(
        cause,
        f"{finding} The steps are so long that they overshoot.",
        f"Lower the learning rate tenfold or more: --learning-rate {recipe.optimizer.rate / 10:g}.",
    )


def _symmetry(hidden: Sequence[_Traced]) -> Iterator[Diagnosis]:
    for name, layer, _, _ in hidden:
        incoming = np.vstack(layer.arrays).T.astype(np.float32) + 0.0  # which unites 0 and -0
        distinct = len({unit.tobytes() for unit in incoming})
        if distinct <= (1 - _WASTED_SHARE) * layer.units:
            finding = (
                f"The {layer.units:,} units of {name} are copies of just {distinct:,}. Units that "
                "start alike get the same gradient, so they stay alike for ever."
            )
            yield Diagnosis("symmetry", finding, "Start at random: --set start=glorot.")
            return


def _dead_units(model: Model, traced: Sequence[_Traced], sample: Sample) -> Iterator[Diagnosis]:
    for name, layer, sums, _ in traced:
        if layer.activation != "relu":
            continue
        off = sums <= 0
        dead, dark = int(off.all(axis=0).sum()), off.all(axis=1) & sample.wrong.any(axis=1)
        if dead >= _WASTED_SHARE * layer.units:
            finding = (
                f"In {name}, {dead:,} of {counted(layer.units, 'unit')} "
                f"{'is' if dead == 1 else 'are'} off on all {len(sums):,} rows examined."
            )
        elif dark.any():
            [row] = as_text(sample.rows[[dark.argmax()]])
            finding = f"On the wrong row {shortened(row, 24)}, every unit of {name} is off."
        else:
            continue
        finding += " A ReLU that is off passes no gradient, so nothing turns it back on."
        advice = f"Add spare units (--hidden {_wider(model)}), or use --activation leaky-relu."
        if layer is traced[-1].layer:
            advice = "Use a sigmoid output: --set output_activation=sigmoid."
        yield Diagnosis("dead-relu", finding, advice)
        return


def _saturation(model: Model, traced: Sequence[_Traced], sample: Sample) -> Iterator[Diagnosis]:
    recipe = model.origin.recipe
    for name, layer, sums, values in traced:
        is_output = layer is traced[-1].layer
        if layer.activation not in _STEEPEST_SLOPES or not sample.wrong.any():
            continue
        if is_output and recipe and LOSSES[recipe.loss.name].skips_activation:
            continue
        wrong = sample.wrong if is_output else sample.wrong.any(axis=1)
        slopes = ACTIVATIONS[layer.activation].backward(
            np.ones_like(sums[wrong]), sums[wrong], values[wrong], layer.slope
        )
        flat = float((slopes < _FLAT * _STEEPEST_SLOPES[layer.activation]).mean())
        if flat >= _FLAT_SHARE:
            yield Diagnosis(
                "saturation",
                f"Where the network is wrong, {percent(flat)} of the activations in {name} are on "
                f"a flat end of the {layer.activation}, where almost no gradient gets through.",
                "Keep the weights small: start with --set start=glorot, and lower the learning "
                "rate if they grew in training. More hidden units give it other ways out.",
            )
            return


def _still_improving(model: Model) -> Iterator[Diagnosis]:
    recipe, steps, tenths = model.origin.recipe, model.origin.steps, _tenths(model)
    if not recipe:
        return
    out_of_time = model.origin.outcome == "out-of-time"
    more = (
        "Raise --time-budget" if out_of_time else f"Take more steps (--steps {10 * steps or 1000})"
    )
    advice = f"{more}, or longer ones (--learning-rate {3 * recipe.optimizer.rate:g})."
    if len(tenths) < 10:
        yield Diagnosis("still-improving", f"It took only {counted(steps, 'step')}.", advice)
        return
    falls = -np.diff(tenths[-4:])
    quick = falls[-1] > 0.005 * tenths[-1]
    steady = falls[-1] > max(0.02 * (tenths[0] - tenths[-1]), 1e-7 * tenths[-1])
    if (falls > 0).all() and (quick or steady):
        finding = (
            f"The loss was still falling at step {steps:,}: "
            f"by {falls[-1] / tenths[-2] * 100:.2g}% in the last tenth of the run."
        )
        yield Diagnosis("still-improving", finding, advice)


def _stuck(model: Model, outputs: Sequence[Output]) -> Iterator[Diagnosis]:
    if not (recipe := model.origin.recipe):
        return
    if recipe.loss.l1 or recipe.loss.l2:
        finding = "The loss has levelled off. The penalty may keep the weights too small to fit."
        advice = "Lower it, or turn it off: --set loss.l1=0 --set loss.l2=0."
    elif model.hidden_units:
        finding = (
            "The loss has levelled off: on a plateau, in a local minimum, or for want of units."
        )
        advice = f"Use more units (--hidden {_wider(model)}), more --steps, or another --seed."
    elif all(output.separable for output in outputs):
        finding = "Weights that fit the table exist, but training has not reached them."
        advice = f"Take more steps (--steps {10 * model.origin.steps})."
    else:
        finding = "The loss has levelled off, and straight boundaries may not be enough."
        advice = _ADD_A_LAYER
    yield Diagnosis("stuck", finding, advice)


def _tenths(model: Model) -> list[float]:
    """The mean loss in each tenth of the run, to even out mini-batches. Fewer if it is short."""
    recipe, losses = model.origin.recipe, model.loss_history
    if recipe and recipe.batch_size and len(losses) > 1:
        losses = losses[:-1]  # the last is the whole table's
    parts = np.array_split(losses, 10)
    return [float(part.mean()) for part in parts if len(part)]


def _wider(model: Model) -> str:
    return ",".join(str(4 * units) for units in model.layers[1:-1])
