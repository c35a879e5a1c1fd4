"""Chooses what the network looks at, and then its shape and its penalties."""

import math
from collections.abc import Iterable, Iterator
from itertools import chain, zip_longest

import numpy as np

from gates.arrays import DONT_CARE
from gates.backends.numpy.forward import forward
from gates.solver.generalize.screening import screen
from gates.solver.generalize.terms import Term, term_values
from gates.solver.generalize.trials import Bench, Setting, Trial

_SHAPES = ((4,), (16,), (128,), (32, 32), (48, 48), (64, 64, 64), (96, 96, 96, 96))
_PENALTIES = (0.02, 0.1, 0.4)
_KEPT_SHARE, _MOST_KEPT_AT_FIRST = 0.8, 96
_SCREENINGS, _SCREENED_ROWS, _SCREENED_OUTPUTS, _MOST_NEW_TERMS = 5, 2048, 3, 24
_WORK = 9e11  # rows × parameters: about 20 seconds
_BUDGET_SHARE = 0.6  # of the time; the committee needs the rest
_MAX_STEPS = 128_000
_DOUBT = 0.6  # a margin


class Search:
    def __init__(self, bench: Bench, max_parameters: int) -> None:
        self._bench, self._max_parameters = bench, max_parameters
        self._tried: dict[Setting, Trial] = {}

    def finalists(self) -> list[Trial]:
        """The trials that the validation rows cannot tell from the best, the likeliest first."""
        inputs = tuple((column,) for column in range(self._bench.examples.rows.shape[1]))
        sparse = self._recruit(self._eliminate(inputs))
        # Where every input says a little, as in a picture, even decay beats choosing among them.
        dense = self._best_of(Setting(inputs, (128,), 0, l2) for l2 in (3, 0.5))
        best = self._lengthen(_best([sparse, dense]))

        luck = math.sqrt(best.error / len(self._bench.validation))
        close = [trial for trial in self._tried.values() if trial.error <= best.error + 0.7 * luck]
        close.sort(key=_rank)
        # The best of hundreds of sparse trials is also the luckiest; dense ones are few.
        dense = _best(trial for trial in self._tried.values() if not trial.setting.l1)
        if dense.error < best.error + luck:
            return [dense]
        if dense.error < best.error + 2 * luck:
            return [trial for other in close for trial in (dense, other)]
        return close

    def _lengthen(self, best: Trial) -> Trial:
        """Quick trials cannot tell what suits a long one, so tune again at each greater length."""
        steps, misses = best.setting.steps, 0
        while misses < 2 and best.error and steps < _MAX_STEPS:
            steps *= 4
            tuned = self._tune(best, steps)
            misses = 0 if tuned.error < 0.97 * best.error else misses + 1
            best = _best([best, tuned])
        return best

    def _eliminate(self, terms: tuple[Term, ...]) -> Trial:
        """Drop the least important terms again and again, and return the best trial on the way."""
        best = latest = self._best_of(Setting(terms, (32, 32), l1) for l1 in _PENALTIES)
        misses = 0
        while len(terms) > 1 and misses < 2 and self._has_room():
            kept = min(int(_KEPT_SHARE * len(terms)), _MOST_KEPT_AT_FIRST)
            terms = tuple(sorted(latest.ranked_terms()[:kept]))
            penalties = _PENALTIES if kept > 48 else _PENALTIES[:2]
            latest = self._best_of(Setting(terms, (48, 48), l1) for l1 in penalties)
            misses = misses + 1 if latest.error > 2 * best.error + 0.01 else 0
            best = _best([best, latest])
        return best

    def _recruit(self, best: Trial) -> Trial:
        """Add the terms that predict the rows still in doubt, for as long as that helps."""
        for _ in range(_SCREENINGS):
            if not (best.error and self._has_room()):
                break
            terms = best.ranked_terms()[:_MOST_KEPT_AT_FIRST]
            new = [term for term in self._screened(best) if term not in terms][:_MOST_NEW_TERMS]
            if not new:
                break
            members = [(column,) for term in new for column in term]
            options = [{*terms, *members}, {*terms, *members, *new}]
            trial = _best(self._eliminate(tuple(sorted(option))) for option in options)
            if trial.error > 0.9 * best.error:
                return _best([best, trial])
            best = trial
        return best

    def _screened(self, trial: Trial) -> list[Term]:
        examples, rows = self._bench.examples, self._bench.training[: 2**16]
        bits, cells = examples.rows[rows], examples.cells[rows]
        sums = forward(trial.network, term_values(bits, trial.setting.terms))
        margins, specified = sums * (2 * cells - 1), cells != DONT_CARE
        # A network that has memorised its hard rows gets them right, but by the least.
        hardest = np.quantile(margins[specified], min(1, 2 * trial.error))
        in_doubt = (margins <= max(_DOUBT, hardest)) & specified
        ranked = (column for term in trial.ranked_terms() for column in term)
        favourites = list(dict.fromkeys([*ranked, *range(bits.shape[1])]))
        found = []
        for output in np.argsort(-in_doubt.sum(axis=0), kind="stable")[:_SCREENED_OUTPUTS]:
            sides = [np.flatnonzero(in_doubt[:, output] & (cells[:, output] == v)) for v in (0, 1)]
            if each := min(*map(len, sides), _SCREENED_ROWS // 2):
                chosen = np.concatenate([side[:each] for side in sides])
                labels = cells[chosen, output].view(np.uint8)
                found.append(screen(bits[chosen], labels, favourites, self._bench.workshop.run))
        return list(dict.fromkeys(filter(None, chain(*zip_longest(*found)))))

    def _tune(self, start: Trial, steps: int) -> Trial:
        """Change one thing at a time, keeping each change that helps."""
        setting = start.setting._replace(steps=steps)
        if not self._has_room(setting):
            return start
        # Leave work for the greater lengths, at which a hard function gains the most.
        best, stop = self._run(setting), (self._bench.work + _WORK) / 2
        for changes in (_penalties, _shapes, self._term_sets, _rates, _decays, _penalties):
            while best.error and self._bench.work < stop:
                options = (setting for setting in changes(best) if self._has_room(setting))
                previous, best = best, _best([best, *map(self._run, options)])
                if not best.error < 0.95 * previous.error:
                    break
        return best

    def _term_sets(self, trial: Trial) -> Iterator[Setting]:
        terms = trial.ranked_terms()
        if len(terms) > 2:
            yield trial.setting._replace(terms=tuple(sorted(terms[: len(terms) * 7 // 8])))
        larger = {t for t in (s.terms for s in self._tried) if set(t) > set(terms)}
        for more in sorted(larger, key=lambda terms: (len(terms), terms))[:2]:
            yield trial.setting._replace(terms=more)

    def _best_of(self, settings: Iterable[Setting]) -> Trial:
        first, *others = settings
        return _best([self._run(first), *(self._run(s) for s in others if self._has_room(s))])

    def _run(self, setting: Setting) -> Trial:
        if setting not in self._tried:
            self._tried[setting] = self._bench.run(setting)
        return self._tried[setting]

    def _has_room(self, setting: Setting | None = None) -> bool:
        bench = self._bench
        if setting and bench.parameters(setting) > self._max_parameters:
            return False
        work = bench.work + (bench.cost(setting) if setting else 0)
        return work < _WORK and not bench.workshop.run.has_spent(_BUDGET_SHARE)


def _best(trials: Iterable[Trial]) -> Trial:
    return min(trials, key=_rank)


def _rank(trial: Trial) -> tuple[float, int]:
    return trial.error, len(trial.setting.terms)


def _shapes(trial: Trial) -> Iterator[Setting]:
    place = _SHAPES.index(trial.setting.hidden)
    for other in (place - 3, place - 1, place + 1):
        if 0 <= other < len(_SHAPES):
            yield trial.setting._replace(hidden=_SHAPES[other])


def _penalties(trial: Trial) -> Iterator[Setting]:
    return (trial.setting._replace(l1=round(trial.setting.l1 * by, 6)) for by in (0.25, 4))


def _decays(trial: Trial) -> Iterator[Setting]:
    return (trial.setting._replace(l2=trial.setting.l2 * by or 0.1) for by in (0.25, 4))


def _rates(trial: Trial) -> Iterator[Setting]:
    return (trial.setting._replace(rate=round(trial.setting.rate * by, 6)) for by in (0.4, 2.5))
