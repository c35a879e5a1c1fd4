"""How a command takes a recipe: a preset or a TOML file, with any field overridden."""

import math
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Annotated, Any

import typer

import gates
from gates.errors import InputError, quoted
from gates.files import read_file
from gates.limits import check_limit


def _option(flag: str, metavar: str, help: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=help)


@dataclass(frozen=True)
class RecipeOptions:
    preset: Annotated[str | None, _option("--preset", "NAME", "Follow a named recipe.")] = None
    recipe_file: Annotated[
        str | None, _option("--recipe", "FILE", "Follow the recipe in a TOML file.")
    ] = None
    hidden: Annotated[
        str | None, _option("--hidden", "N,N", "Recipe: hidden widths, or 0 for none.")
    ] = None
    activation: Annotated[
        str | None, _option("--activation", "NAME", "Recipe: the hidden activation.")
    ] = None
    loss: Annotated[str | None, _option("--loss", "NAME", "Recipe: the loss.")] = None
    optimizer: Annotated[str | None, _option("--optimizer", "NAME", "Recipe: the rule.")] = None
    learning_rate: Annotated[
        float | None, _option("--learning-rate", "RATE", "Recipe: the learning rate.")
    ] = None
    steps: Annotated[int | None, _option("--steps", "N", "Recipe: how many steps.")] = None
    settings: Annotated[
        list[str] | None, _option("--set", "FIELD=VALUE", "Recipe: any field, as dtype=float32.")
    ] = None

    def resolve(
        self, table: "gates.TruthTable | None", seed: int | None
    ) -> tuple[str | None, "gates.Recipe | None"]:
        """The `preset` and `recipe` to train with. A preset that was changed is a plain recipe.

        With no `table`, the recipe is to serve many.
        """
        from gates.presets import fit_preset, get_preset

        from_file = _read_toml(self.recipe_file) if self.recipe_file is not None else {}
        in_file = from_file.pop("preset", None)
        preset = self.preset if self.preset is not None or in_file is None else str(in_file)
        changes = self._changes()
        if not (from_file or changes or (self.recipe_file and preset is None)):
            return preset, None
        base = gates.Recipe() if preset is None else get_preset(preset)
        try:
            recipe = base.override(_with_lists(from_file))
        except InputError as error:
            raise type(error)(f"{self.recipe_file}: {error}", error.field) from None
        recipe = recipe.override(_with_lists(changes))
        # A preset's own first weights give way to another shape, or to a seed from anywhere.
        if recipe.start == base.start:
            seeded = seed is None and "seed" in from_file | changes
            recipe = fit_preset(recipe, table, recipe.seed if seeded else seed)
        return None, recipe

    def _changes(self) -> dict[str, Any]:
        flags = {
            "hidden": self.hidden,
            "activation": self.activation,
            "loss": self.loss,
            "optimizer": self.optimizer,
            "optimizer.learning_rate": self.learning_rate,
            "steps": self.steps,
        }
        changes: dict[str, Any] = {name: flag for name, flag in flags.items() if flag is not None}
        for name, value in map(_split_setting, self.settings or []):
            is_array = value.startswith("[")
            changes[name] = _parse_toml(f"array = {value}", name)["array"] if is_array else value
        return changes


@dataclass(frozen=True)
class RecipeChoices:
    """The same options, where repeating one gives alternatives."""

    preset: Annotated[list[str] | None, _option("--preset", "NAME", "A named recipe.")] = None
    recipe_file: Annotated[
        list[str] | None, _option("--recipe", "FILE", "A recipe in a TOML file.")
    ] = None
    hidden: Annotated[
        list[str] | None, _option("--hidden", "N,N", "The hidden layers' widths, or 0 for none.")
    ] = None
    activation: Annotated[
        list[str] | None, _option("--activation", "NAME", "The hidden activation.")
    ] = None
    loss: Annotated[list[str] | None, _option("--loss", "NAME", "The loss.")] = None
    optimizer: Annotated[list[str] | None, _option("--optimizer", "NAME", "The rule.")] = None
    learning_rate: Annotated[
        list[float] | None, _option("--learning-rate", "RATE", "The learning rate.")
    ] = None
    steps: Annotated[list[int] | None, _option("--steps", "N", "How many steps.")] = None
    settings: Annotated[
        list[str] | None, _option("--set", "FIELD=VALUE", "Any field, as dtype=float32.")
    ] = None

    def combinations(self, most: int) -> dict[str, RecipeOptions]:
        """Every combination of the alternatives, named by what sets it apart."""
        bases = {name: RecipeOptions(preset=name) for name in _each(self.preset)}
        bases |= {path: RecipeOptions(recipe_file=path) for path in self.recipe_file or []}
        bases = bases or {"": RecipeOptions()}
        flags: dict[str, Sequence[object]] = {
            "hidden": self.hidden or [],
            "activation": self.activation or [],
            "loss": _each(self.loss),
            "optimizer": _each(self.optimizer),
            "optimizer.learning_rate": self.learning_rate or [],
            "steps": self.steps or [],
        }
        values = {name: [str(value) for value in given] for name, given in flags.items() if given}
        for name, value in map(_split_setting, self.settings or []):
            values.setdefault(name, []).append(value)
        axes = [[(name, value) for value in dict.fromkeys(given)] for name, given in values.items()]
        check_limit(len(bases) * math.prod(map(len, axes)), most, "recipes to compare")

        named = {}
        for (base_name, base), changes in product(bases.items(), product(*axes)):
            varied = [change for change, axis in zip(changes, axes, strict=True) if len(axis) > 1]
            parts = [base_name] if len(bases) > 1 else []
            parts += [_describe(*change) for change in varied]
            settings = [f"{name}={value}" for name, value in changes]
            named[", ".join(parts) or base_name or "recipe"] = replace(base, settings=settings)
        return named


def _each(names: list[str] | None) -> list[str]:
    """Names may also be given at once, as in `sgd,adam`."""
    return [name.strip() for given in names or [] for name in given.split(",")]


def _describe(field: str, value: str) -> str:
    if field in ("activation", "loss", "optimizer"):
        return value
    return f"{field.rpartition('.')[2].replace('_', ' ')} {value}"


def _split_setting(setting: str) -> tuple[str, str]:
    name, equals, value = setting.partition("=")
    if not equals:
        raise InputError(f"--set needs FIELD=VALUE, not {quoted(setting)}")
    return name.strip(), value.strip()


def _with_lists(changes: dict[str, Any]) -> dict[str, Any]:
    """Read `4`, `4,2` and `0` as hidden widths, and `relu,tanh` as an activation for each."""
    lists: dict[str, Any] = {}
    if isinstance(hidden := changes.get("hidden"), str | int):
        widths = _each([str(hidden)])
        if not all(width.isdecimal() for width in widths):
            raise InputError(
                f"hidden must be widths such as 4 or 8,4, or 0 for none, not {quoted(str(hidden))}",
                "hidden",
            )
        lists["hidden"] = [] if widths == ["0"] else widths
    if isinstance(activation := changes.get("activation"), str) and "," in activation:
        lists["activation"] = _each([activation])
    return changes | lists


def _read_toml(path: str) -> dict[str, Any]:
    try:
        return _parse_toml(read_file(path).decode("utf-8-sig"), path)
    except UnicodeDecodeError:
        raise InputError(f"{path}: a TOML file must be saved as UTF-8") from None


def _parse_toml(text: str, source: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except ValueError as error:
        raise InputError(f"{source}: {error}") from None
    except RecursionError:
        raise InputError(f"{source}: the arrays are nested too deeply") from None
