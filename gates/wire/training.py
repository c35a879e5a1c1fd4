"""The options of a training, and its recipe."""

from typing import Any, TypedDict, cast

from gates.errors import InputError
from gates.files import PathLike
from gates.limits import MAX_LAYERS, check_limit
from gates.recipe import Recipe
from gates.tables import TruthTable
from gates.v1 import gates_pb2 as pb
from gates.wire.fields import as_dict, build, to_message
from gates.wire.tables import table_message, table_of

# An empty list on the wire means the default, so having no hidden layer needs a sign of its own.
_NO_HIDDEN_LAYER = [0]

_WithRecipe = pb.TrainRequest | pb.CheckParityRequest


class TrainOptions(TypedDict, total=False):
    """The arguments of `gates.train` that travel, each as the TrainRequest field of its name."""

    seed: int | None
    backend: str
    preset: str | None
    recipe: Recipe | None
    construct: bool
    time_budget: float | None
    max_parameters: int
    smallest: bool
    generalize: bool
    validation: TruthTable | PathLike | None


def train_request(
    name: str, table: TruthTable, request_id: str, options: TrainOptions
) -> pb.TrainRequest:
    fields: dict[str, Any] = dict(options)
    if recipe := options.get("recipe"):
        fields["recipe"] = recipe_message(recipe)
    if isinstance(validation := options.get("validation"), TruthTable):
        fields["validation"] = table_message(validation)
    return build(
        pb.TrainRequest, name=name, table=table_message(table), request_id=request_id, **fields
    )


def options_of(request: pb.TrainRequest) -> TrainOptions:
    known = TrainOptions.__annotations__
    options = {field.name: value for field, value in request.ListFields() if field.name in known}
    if "recipe" in options:
        options["recipe"] = recipe_in(request)
    if "validation" in options:
        options["validation"] = table_of(request.validation, "validation")
    return cast(TrainOptions, options)


def recipe_in(request: _WithRecipe) -> Recipe | None:
    try:
        return recipe_of(request.recipe) if request.HasField("recipe") else None
    except InputError as error:
        error.field = _in_recipe(error.field)
        raise


def field_at_fault(request: _WithRecipe, field: str | None) -> str | None:
    """Where in `request` stands the argument that an error from the library names."""
    if field in request.DESCRIPTOR.fields_by_name:
        return field
    if request.HasField("recipe"):
        return _in_recipe(field)
    return "preset" if request.preset else "table"


def recipe_message(recipe: Recipe) -> pb.Recipe:
    start = to_message(
        pb.Start,
        recipe.start,
        weights=[{"rows": [{"values": row} for row in rows]} for rows in recipe.start.weights],
        biases=[{"values": row} for row in recipe.start.biases],
    )
    return to_message(
        pb.Recipe,
        recipe,
        hidden=recipe.hidden or _NO_HIDDEN_LAYER,
        activation=[recipe.activation] if isinstance(recipe.activation, str) else recipe.activation,
        start=start,
    )


def recipe_of(message: pb.Recipe) -> Recipe:
    check_limit(max(len(message.hidden), len(message.activation)), MAX_LAYERS, "layers", "hidden")
    fields = {name: value for name, value in as_dict(message).items() if value != []}
    if fields.get("hidden") == _NO_HIDDEN_LAYER:
        fields["hidden"] = []
    if len(message.activation) == 1:
        fields["activation"] = message.activation[0]
    if start := fields.get("start"):
        start["weights"] = [[row["values"] for row in layer["rows"]] for layer in start["weights"]]
        start["biases"] = [row["values"] for row in start["biases"]]
    return Recipe().override(fields)


def _in_recipe(field: str | None) -> str:
    known = field and field.partition(".")[0] in pb.Recipe.DESCRIPTOR.fields_by_name
    return f"recipe.{field}" if known else "recipe"
