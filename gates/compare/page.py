"""A comparison's plot and page."""

from typing import TYPE_CHECKING

import numpy as np
from markupsafe import Markup

from gates.drawing.loss_plot import Series, loss_plot, series_colour
from gates.drawing.pages import fragment
from gates.driver import History
from gates.words import describe_recipe

if TYPE_CHECKING:
    from gates.compare.comparison import Comparison, Contender

_FAINT_CURVES = 60  # in all


def plot(comparison: "Comparison") -> Markup:
    contenders = comparison.contenders
    each = _FAINT_CURVES // len(contenders)
    series = [
        Series(one.name, _median_curve(one), [trial.history for trial in one.trials[:each]])
        for one in contenders
    ]
    # One run that diverges must not flatten all the others.
    ceiling = 100 * max(float(one.curve.losses[0]) for one in series)
    return loss_plot(series, 960, 420, ceiling)


def sheet(comparison: "Comparison") -> Markup:
    return fragment(
        "compare/page.html",
        comparison=comparison,
        plot=plot(comparison),
        colour=series_colour,
        describe=describe_recipe,
    )


def _median_curve(contender: "Contender") -> History:
    losses = np.array([trial.history.losses for trial in contender.trials])
    # Sorting puts NaN last, so a run that diverged counts as the worst.
    return History(
        contender.trials[0].history.steps, np.sort(losses, axis=0)[(len(losses) - 1) // 2]
    )
