"""scikit-learn's MLPClassifier with Adam, checked after each epoch."""

import contextlib
import time

import numpy as np
from sklearn.neural_network import MLPClassifier

from benchmarks.peers.tuning import BATCH, Data, Trial


class _StopError(Exception):
    pass


class _Watched(MLPClassifier):
    """Hooks the end of an epoch, because `partial_fit` would pay for its checks at every one."""

    def _update_no_improvement_count(self, *_: object) -> None:
        data = self.data
        wrong = ((self._forward_pass_fast(data.inputs, False) > 0.5) != data.labels) * data.weights
        self.trial = Trial(time.perf_counter() - self.started, int(wrong.any(axis=1).sum()))
        if not self.trial.wrong_rows or self.trial.seconds >= self.seconds:
            raise _StopError


def train(data: Data, width: int, rate: float, seconds: float) -> Trial:
    batch = min(BATCH, len(data.inputs))
    model = _Watched(
        (width,), alpha=0, batch_size=batch, learning_rate_init=rate, max_iter=10**9, random_state=0
    )
    # It has no mask, so it learns a don't-care as 0; the check leaves those cells out.
    labels = data.labels.astype(int)
    model.data, model.seconds, model.started = data, seconds, time.perf_counter()
    with contextlib.suppress(_StopError):
        model.fit(data.inputs, labels if labels.shape[1] > 1 else np.ravel(labels))
    return model.trial
