import re
from dataclasses import fields, replace
from pathlib import Path

import pytest

import gates
from gates.cli.recipe_options import RecipeChoices, RecipeOptions
from gates.network import ACTIVATIONS
from gates.recipe import LOSSES, OPTIMIZERS, STARTS

XOR = gates.read_table("xor")
KERAS = gates.PRESETS["keras-relu"].recipe
REFERENCE = (Path(__file__).parents[1] / "docs" / "recipes.md").read_text("utf-8")


def recipe_of(seed=None, **options):
    preset, recipe = RecipeOptions(**options).resolve(XOR, seed)
    assert preset is None
    return recipe


@pytest.fixture
def toml(tmp_path):
    def written(text, encoding="utf-8"):
        (tmp_path / "recipe.toml").write_text(text, encoding)
        return str(tmp_path / "recipe.toml")

    return written


def test_no_options_mean_the_solver_and_a_bare_preset_keeps_its_name(toml):
    assert RecipeOptions().resolve(XOR, None) == (None, None)
    assert RecipeOptions(preset="perceptron").resolve(XOR, 3) == ("perceptron", None)
    in_file = RecipeOptions(recipe_file=toml('preset = "perceptron"'))
    assert in_file.resolve(XOR, None) == ("perceptron", None)
    assert recipe_of(recipe_file=toml("")) == gates.Recipe()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"hidden": "10"}, {"hidden": (10,)}),
        ({"hidden": "0"}, {"hidden": ()}),
        (
            {"hidden": "8, 4", "activation": "relu, tanh"},
            {"hidden": (8, 4), "activation": ("relu", "tanh")},
        ),
        ({"optimizer": "sgd", "learning_rate": 2.0}, {"optimizer": gates.Optimizer("sgd", 2.0)}),
        ({"loss": "squared-error", "steps": 0}, {"loss": "squared-error", "steps": 0}),
        ({"settings": ["biases=false", "batch_size = 2"]}, {"biases": False, "batch_size": 2}),
        ({"settings": ["loss.l2=1e-3"]}, {"loss": gates.Loss(l2=0.001)}),
        ({"settings": ["hidden=[3, 2]"]}, {"hidden": (3, 2)}),
        (
            {"hidden": "0", "settings": ["start=given", "start.weights=[[[1], [2]]]"]},
            {"hidden": (), "start": gates.Start("given", weights=([[1], [2]],))},
        ),
    ],
)
def test_flags(options, expected):
    assert recipe_of(**options) == gates.Recipe(**expected)


def test_flags_override_the_file_which_overrides_its_preset(toml):
    text = 'preset = "mlp-2-2-1"\r\nhidden = 3\r\nsteps = 7\r\n[optimizer]\r\nbeta1 = 0.5\r\n'
    recipe = recipe_of(recipe_file=toml(text, "utf-8-sig"), steps=9, optimizer="adamax")
    assert (recipe.activation, recipe.hidden, recipe.steps) == ("sigmoid", (3,), 9)
    assert recipe.optimizer == gates.Optimizer("adamax", 0.1, beta1=0.5)


def test_a_presets_first_weights_stay_until_the_shape_or_the_seed_changes():
    assert recipe_of(preset="keras-relu", steps=5) == replace(KERAS, steps=5)
    for options in ({"hidden": "3"}, {"steps": 5, "seed": 1}, {"settings": ["seed=1"]}):
        assert recipe_of(preset="keras-relu", **options).start.name == "glorot"


def test_a_files_own_first_weights_always_stay(toml):
    path = toml('hidden = []\nstart = {name = "given", weights = [[[1], [2]]]}')
    assert recipe_of(recipe_file=path, seed=1).start.weights == (((1,), (2,)),)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"hidden": "four"}, "hidden must be widths"),
        ({"hidden": "4,0"}, "1 or more units"),
        ({"optimizer": "adan"}, "unknown optimizer.name 'adan'"),
        ({"preset": "nope", "steps": 1}, "unknown preset"),
        ({"learning_rate": -1.0}, "learning_rate must be above 0"),
        ({"settings": ["steps"]}, "FIELD=VALUE"),
        ({"settings": ["steps=many"]}, "steps"),
        ({"settings": ["colour=red"]}, "no field 'colour'"),
        ({"settings": ["hidden=[1"]}, "hidden: "),
        ({"recipe_file": "missing.toml"}, "cannot read missing.toml"),
    ],
)
def test_bad_flags(options, message):
    with pytest.raises(gates.InputError, match=message):
        recipe_of(**options)


@pytest.mark.parametrize(
    ("text", "encoding", "message"),
    [
        ("steps = 1\nactivation = relu", "utf-8", "line 2"),
        ("stepz = 1", "utf-8", "no field 'stepz'"),
        ("steps = 1", "utf-16", "UTF-8"),
        pytest.param("hidden = " + "[" * 5000, "utf-8", "nested too deeply", id="deep"),
    ],
)
def test_a_bad_file_is_named(toml, text, encoding, message):
    with pytest.raises(gates.InputError, match=f"recipe.toml: .*{message}"):
        recipe_of(recipe_file=toml(text, encoding))


def test_repeated_options_give_every_combination():
    choices = RecipeChoices(optimizer=["sgd,adam"], settings=["loss.l2=0", "loss.l2=1"], steps=[5])
    named = choices.combinations(most=4)
    assert list(named) == ["sgd, l2 0", "sgd, l2 1", "adam, l2 0", "adam, l2 1"]
    expected = gates.Recipe(optimizer="sgd", loss=gates.Loss(l2=1), steps=5)
    assert named["sgd, l2 1"].resolve(XOR, 0) == (None, expected)
    with pytest.raises(gates.LimitError):
        choices.combinations(most=3)


def test_presets_and_files_stand_side_by_side(toml):
    path = toml("steps = 3")
    named = RecipeChoices(preset=["perceptron"], recipe_file=[path]).combinations(most=2)
    assert named["perceptron"].resolve(XOR, 0) == ("perceptron", None)
    assert named[path].resolve(XOR, 0) == (None, gates.Recipe(steps=3))


def test_train_follows_the_file_in_the_reference(cli, toml):
    [example] = re.findall(r"```toml\n(.*?)```", REFERENCE, re.DOTALL)
    result = cli.json("train", "xor", "--recipe", toml(example), "--steps", "500")
    assert (result["exact"], result["layers"], result["steps"]) == (True, [2, 4, 1], 500)


def test_the_reference_names_everything():
    parts = {"loss.": gates.Loss, "optimizer.": gates.Optimizer, "start.": gates.Start}
    names = [*ACTIVATIONS, *LOSSES, *OPTIMIZERS, *STARTS, *gates.PRESETS]
    for prefix, part in {"": gates.Recipe, **parts}.items():
        names += [prefix + field.name for field in fields(part)]
    assert [name for name in names if f"`{name}`" not in REFERENCE] == []
