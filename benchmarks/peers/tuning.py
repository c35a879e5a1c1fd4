"""Gives a peer its best width and learning rate for one table."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np

import gates
from benchmarks.report import repeats_for
from gates.arrays import Floats
from gates.network import count_parameters

WIDTHS = (128, 32, 512)
RATES = (0.1, 0.03, 0.3, 0.01)
BATCH = 512


@dataclass(frozen=True)
class Data:
    """A table in the form that suits a peer best: centred ±1 inputs, in a shuffled order."""

    table: gates.TruthTable
    inputs: Floats
    labels: Floats
    weights: Floats  # 0 for a don't-care

    @classmethod
    def of(cls, table: gates.TruthTable) -> "Data":
        specified = np.flatnonzero((table.cells != gates.DONT_CARE).any(axis=1))
        order = np.random.default_rng(0).permutation(specified)
        signs, cells = 2 * table.rows[order].astype(np.float32) - 1, table.cells[order]
        labels, weights = (cells == 1), (cells != gates.DONT_CARE)
        return cls(table, signs - signs.mean(axis=0), labels.astype("f4"), weights.astype("f4"))


@dataclass(frozen=True)
class Trial:
    seconds: float
    wrong_rows: int


# Trains on (data, width, rate) until it is exact or the seconds are spent.
Peer = Callable[[Data, int, float, float], Trial]


@dataclass(frozen=True)
class Best:
    seconds: float  # the cap, for a peer that never got there
    exact: bool
    width: int
    rate: float
    parameters: int


def tune(peer: Peer, data: Data, cap: float) -> Best:
    """Race every setting briefly; if none is exact, give the better third four times as long."""
    settings = list(product(WIDTHS, RATES))
    for budget in (cap / 16, cap / 4, cap):
        trials = {}
        for setting in settings:
            trial = trials[setting] = peer(data, *setting, budget)
            if not trial.wrong_rows:
                budget = min(budget, trial.seconds)
        settings.sort(key=lambda setting: (trials[setting].wrong_rows, trials[setting].seconds))
        (width, rate), winner = settings[0], trials[settings[0]]
        if not winner.wrong_rows:
            break
        settings = settings[: max(1, len(settings) // 3)]
    seconds = cap if winner.wrong_rows else min(cap, winner.seconds)
    for _ in range(repeats_for(seconds) - 1):
        seconds = min(seconds, peer(data, width, rate, cap).seconds)
    parameters = count_parameters([data.inputs.shape[1], width, data.labels.shape[1]])
    return Best(seconds, not winner.wrong_rows, width, rate, parameters)
