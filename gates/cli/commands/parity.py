import math
from collections.abc import Callable
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Annotated, Any

import typer

import gates
from gates.cli.app import FAILED, Json, command
from gates.cli.output import progress_bar, say, say_grid, say_json
from gates.cli.recipe_options import RecipeOptions
from gates.cli.table_options import TableOptions
from gates.errors import InputError
from gates.files import check_writable
from gates.words import counted

if TYPE_CHECKING:
    from gates.parity import Parity


@command("parity")
def parity(
    *,
    source: Annotated[
        str, typer.Argument(metavar="TABLE|MODEL", help="A table, or a .gates model file.")
    ],
    other: Annotated[
        str | None, typer.Argument(metavar="MODEL", help="A second model file.")
    ] = None,
    backends: Annotated[
        str | None, typer.Option(metavar="A,B", help="numpy,dl4j; for two models, numpy,numpy.")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="The recipe's, or else 0.")] = None,
    tolerance: Annotated[
        float | None, typer.Option(help="For models: how far their values may differ.")
    ] = None,
    junit: Annotated[str | None, typer.Option(metavar="FILE", help="Write JUnit XML.")] = None,
    recipe_options: RecipeOptions,
    reading: TableOptions,
    as_json: Json = False,
) -> None:
    """Check that two backends, or two models, compute the same.

    A table is trained on both backends in lock step, by default with the preset dl4j-xor. One
    model is run on both backends, and two models against each other, on every row.
    """
    from gates.junit import write_junit
    from gates.model_file import SUFFIX
    from gates.parity import DEFAULT_BACKENDS, DEFAULT_PRESET, check_parity, compare_models

    names = [name.strip() for name in backends.split(",")] if backends else None
    if junit:
        check_writable(junit, source, other, recipe_options.recipe_file)
    with progress_bar() as update:
        if other or source.lower().endswith(SUFFIX):
            if recipe_options != RecipeOptions() or seed is not None:
                raise InputError("a model is already trained, so it takes no recipe and no seed")
            models = [gates.load_model(path) for path in (source, other) if path]
            progress = _counting("row", update)
            result = compare_models(*models, backends=names, tolerance=tolerance, progress=progress)
            result = replace(result, sides=(source, other)) if other else result
        else:
            if tolerance is not None:
                raise InputError("--tolerance is for models; in training the dtype sets it")
            if replace(recipe_options, steps=None) == RecipeOptions():
                recipe_options = replace(recipe_options, preset=DEFAULT_PRESET)
            table = reading.read(source)
            preset, recipe = recipe_options.resolve(table, seed)
            result = check_parity(
                table,
                backends=names or DEFAULT_BACKENDS,
                preset=preset,
                recipe=recipe,
                seed=seed,
                progress=_counting("step", update),
            )
    if junit:
        write_junit(junit, "gates.parity", result.failures)
    if as_json:
        verdict = {"passed": result.passed, "max_difference": result.max_difference}
        say_json(_finite(verdict | {"summary": str(result)} | asdict(result)))
    else:
        _say_result(result)
    if not result.passed:
        raise typer.Exit(FAILED)


def _counting(
    noun: str, update: Callable[[str, float, float | None], None]
) -> Callable[[int, int], None]:
    return lambda done, total: update(f"comparing: {noun} {done + 1:,} of {total:,}", done, total)


def _say_result(result: "Parity") -> None:
    say(f"{'Passed' if result.passed else 'FAILED'}: {result}.")
    say_grid(
        ["quantity", "largest difference", ""],
        (
            (quantity, f"{difference:.2g}", "differs" if result.failures[quantity] else "")
            for quantity, difference in result.differences.items()
        ),
    )
    if result.excused_values:
        values = counted(result.excused_values, "value")
        cells = counted(result.delicate_cells, "cell")
        say(f"Left out: {values} that rounding explains, with {cells} on a kink or saturated.")
    if result.diverged:
        say(f"Training diverged on both at step {result.steps + 1:,}, so the comparison ended.")


def _finite(value: Any) -> Any:
    """JSON has no infinity and no NaN, so these become null."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
