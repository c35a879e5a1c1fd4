"""How far to trust a network on rows that it never saw."""

import math
from dataclasses import dataclass

import numpy as np

from gates.arrays import DONT_CARE, Bits, Cells, Mask

_Z95 = 1.96
_Z_BEYOND_LUCK = 3.3  # one-sided: once in 2,000 tables of noise


@dataclass(frozen=True)
class Estimate:
    """Accuracy on unseen rows, measured on rows that took no part in training or in any choice."""

    accuracy: float  # the share of specified cells that are right
    low: float  # the 95% interval
    high: float
    baseline: float  # the accuracy of always giving each output's commoner value
    rows: int  # how many were held out
    learned: bool  # whether it beats the baseline by more than luck would


def estimate(predicted: Bits, cells: Cells, common: Mask) -> Estimate:
    """From the bits [N, outputs] given for held-out rows, and each output's commoner value."""
    counts = (cells != DONT_CARE).sum(axis=1)
    right, guessed = (predicted == cells).sum(axis=1), (common == cells).sum(axis=1)
    total = int(counts.sum())
    accuracy = float(right.sum() / total)
    # The cells of a row err together, so they count as fewer independent ones (Korn and Graubard).
    variance = float(np.square(right - accuracy * counts).sum()) / total**2
    effective = min(total, accuracy * (1 - accuracy) / variance) if variance else len(cells)
    gains = right - guessed
    return Estimate(
        accuracy,
        *_wilson(accuracy, effective),
        baseline=float(guessed.sum() / total),
        rows=len(cells),
        learned=bool(gains.sum() > _Z_BEYOND_LUCK * math.sqrt(np.square(gains).sum())),
    )


def _wilson(share: float, count: float) -> tuple[float, float]:
    pull = _Z95**2 / count
    reach = math.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = ((share + pull / 2 + side * reach) / (1 + pull) for side in (-1, 1))
    return max(0.0, min(low, share)), min(1.0, max(high, share))
