"""Runs each recipe over many seeds, and sums up the trials."""

import statistics
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import msgspec

from gates.backends import DEFAULT_BACKEND, Backend, get_backend
from gates.compare.trials import Trial, run_trial
from gates.drawing import check_destination
from gates.driver import Flag
from gates.errors import InputError
from gates.files import PathLike, write_file
from gates.following import open_trainer
from gates.limits import check_limit
from gates.presets import fit_preset, get_preset
from gates.recipe import Recipe, check_seed
from gates.tables import TruthTable, as_table
from gates.words import counted, listed

SEEDS = 20
MAX_RECIPES, MAX_SEEDS = 16, 10_000
PLOT_SUFFIXES = (".html", ".svg")


@dataclass(frozen=True, eq=False)
class Contender:
    """One recipe's trials. Its steps and seconds are medians over those that ended exact."""

    name: str
    recipe: Recipe
    trials: tuple[Trial, ...]

    @property
    def successes(self) -> int:
        return sum(trial.exact for trial in self.trials)

    @property
    def success_rate(self) -> float:
        return self.successes / len(self.trials)

    @property
    def steps_to_exact(self) -> float | None:
        return _median(trial.steps_to_exact for trial in self.trials)

    @property
    def seconds_to_exact(self) -> float | None:
        return _median(trial.seconds_to_exact for trial in self.trials)

    @property
    def final_loss(self) -> float:
        """The median over all trials."""
        return statistics.median_low(trial.final_loss for trial in self.trials)

    @property
    def figures(self) -> dict[str, str]:
        """As they are shown, by their headings."""
        steps, seconds = self.steps_to_exact, self.seconds_to_exact
        return {
            "exact": f"{self.successes:,} of {len(self.trials):,}",
            "steps to exact": "-" if steps is None else f"{steps:,.0f}",
            "time to exact": "-" if seconds is None else _duration(seconds),
            "final loss": f"{self.final_loss:.2g}",
        }


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    table: TruthTable
    backend: str
    seeds: range
    contenders: tuple[Contender, ...]

    def __repr__(self) -> str:
        scores = (f"{one.name} {one.figures['exact']}" for one in self.contenders)
        return f"<Comparison: {', '.join(scores)}>"

    def __getitem__(self, name: str) -> Contender:
        return {contender.name: contender for contender in self.contenders}[name]

    @property
    def notes(self) -> list[str]:
        """What a reader needs to know of the figures, a sentence each."""
        notes = ["Steps and time are medians over the seeds that ended exact."]
        if fixed := [one.name for one in self.contenders if len(one.trials) < len(self.seeds)]:
            notes.append(f"Nothing is random in {listed(fixed)}, so one run stands for every seed.")
        for one in self.contenders:
            if diverged := sum(trial.outcome == "diverged" for trial in one.trials):
                notes.append(f"In {one.name}, {counted(diverged, 'run')} diverged.")
        if len({one.recipe.loss for one in self.contenders}) > 1:
            notes.append("The recipes have different losses, whose sizes cannot be compared.")
        return notes

    def to_dict(self) -> dict[str, Any]:
        """The figures as plain data, ready for JSON."""
        summary = ("name", "success_rate", "steps_to_exact", "seconds_to_exact", "final_loss")
        each = ("seed", "exact", "wrong_rows", "outcome", *summary[2:])
        recipes = [
            {field: getattr(one, field) for field in summary}
            | {"recipe": msgspec.to_builtins(one.recipe)}
            | {"trials": [{field: getattr(trial, field) for field in each} for trial in one.trials]}
            for one in self.contenders
        ]
        return {"backend": self.backend, "recipes": recipes, "notes": self.notes}

    def to_svg(self) -> str:
        """The loss curves."""
        from gates.compare.page import plot

        return str(plot(self))

    def to_html(self) -> str:
        """One page that needs no other file."""
        from gates.compare.page import sheet
        from gates.drawing.pages import document

        return document("Recipes compared", sheet(self))

    def save(self, path: PathLike) -> None:
        """Write the page as `.html`, or the plot alone as `.svg`."""
        is_page = check_destination(path, *PLOT_SUFFIXES) == ".html"
        write_file(path, (self.to_html() if is_page else self.to_svg()).encode())

    def _repr_html_(self) -> str:
        from gates.compare.page import sheet

        return str(sheet(self))


def compare_recipes(
    table: TruthTable | PathLike,
    recipes: Mapping[str, Recipe | str] | Sequence[str],
    *,
    seeds: int = SEEDS,
    first_seed: int = 0,
    backend: str | Backend = DEFAULT_BACKEND,
    progress: Callable[[str, int, int], object] | None = None,
    cancel: Flag | None = None,
) -> Comparison:
    """Train each recipe from each seed, just as `train` would.

    Args:
        table: A table, or anything that `read_table` takes.
        recipes: Names of presets, or a mapping from any names to recipes or presets.
        seeds: How many, counting up from `first_seed`. They replace each recipe's own.
        progress: Called before each trial with the recipe's name, the trials done, and the total.
        cancel: Once this is set, the work stops with `CancelledError`.
    """
    table = as_table(table)
    if seeds < 1:
        raise InputError("a comparison needs at least one seed", "seeds")
    check_limit(seeds, MAX_SEEDS, "seeds", "seeds")
    check_seed(first_seed)
    check_seed(first_seed + seeds - 1)
    runner, every_seed = get_backend(backend), range(first_seed, first_seed + seeds)
    named = _resolved(recipes, table, runner, first_seed)
    plans = {
        name: every_seed[: seeds if _is_random(one, table) else 1] for name, one in named.items()
    }

    contenders, done, total = [], 0, sum(map(len, plans.values()))
    for name, recipe in named.items():
        trials = []
        for seed in plans[name]:
            if progress:
                progress(name, done, total)
            trials.append(run_trial(replace(recipe, seed=seed), table, runner, cancel))
            done += 1
        contenders.append(Contender(name, recipe, tuple(trials)))
    return Comparison(table, runner.name, every_seed, tuple(contenders))


def _resolved(
    recipes: Mapping[str, Recipe | str] | Sequence[str],
    table: TruthTable,
    backend: Backend,
    seed: int,
) -> dict[str, Recipe]:
    """Every recipe, once it is known that all of them can run."""
    if not isinstance(recipes, Mapping):
        if isinstance(recipes, str) or not all(isinstance(name, str) for name in recipes):
            raise InputError("give a list of presets, or a mapping of names to recipes", "recipes")
        recipes = {name: name for name in recipes}
    if not recipes:
        raise InputError("a comparison needs at least one recipe", "recipes")
    check_limit(len(recipes), MAX_RECIPES, "recipes to compare", "recipes")
    named = {}
    for name, given in recipes.items():
        recipe = fit_preset(get_preset(given), table, seed) if isinstance(given, str) else given
        named[str(name)] = recipe
        try:
            open_trainer(recipe, table, backend).close()
        except InputError as error:
            raise type(error)(f"{name}: {error}", error.field) from None
    return named


def _is_random(recipe: Recipe, table: TruthTable) -> bool:
    shuffles = (recipe.batch_size or len(table)) < len(table)
    return shuffles or recipe.start.name not in ("zeros", "given")


def _median(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return statistics.median(known) if known else None


def _duration(seconds: float) -> str:
    return f"{seconds * 1000:.1f} ms" if seconds < 1 else f"{seconds:,.2f} s"
