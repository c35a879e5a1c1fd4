"""How a command takes a recipe: a preset or a TOML file, with any field overridden."""

import tomllib
from dataclasses import dataclass
from typing import Annotated, Any

import typer

import gates
from gates.errors import InputError, quoted
from gates.files import read_file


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
        self, table: "gates.TruthTable", seed: int | None
    ) -> tuple[str | None, "gates.Recipe | None"]:
        """The `preset` and `recipe` to train with. A preset that was changed is a plain recipe."""
        from gates.training import choose_recipe

        from_file = _read_toml(self.recipe_file) if self.recipe_file else {}
        in_file = from_file.pop("preset", None)
        preset, changes = self.preset or (in_file and str(in_file)), self._changes()
        if not (from_file or changes or (self.recipe_file and not preset)):
            return preset, None
        base = choose_recipe(table, preset, None, seed) or gates.Recipe()
        changed = base.override(from_file).override(changes)
        # A preset's own first weights give way when the changes reshape the network.
        if base.start.name == "given" and changed.start == base.start:
            from gates.presets import fit_preset

            changed = fit_preset(changed, table, seed)
        return None, changed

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
        for setting in self.settings or []:
            name, equals, value = setting.partition("=")
            if not equals:
                raise InputError(f"--set needs FIELD=VALUE, not {quoted(setting)}")
            changes[name.strip()] = value.strip()
        if "hidden" in changes:
            changes["hidden"] = [w for w in changes["hidden"].split(",") if w.strip("0 ")]
        if "," in changes.get("activation", ""):
            changes["activation"] = changes["activation"].split(",")
        return changes


def _read_toml(path: str) -> dict[str, Any]:
    try:
        return tomllib.loads(read_file(path).decode("utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: {error}") from None
