import threading
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

import gates
from gates.backends import get_backend
from gates.compare import compare_recipes
from gates.driver import Run
from gates.following import follow

SHORT = gates.Recipe(steps=150)


@pytest.mark.parametrize("batch_size", [None, 1, 3])
@pytest.mark.parametrize("gap", [1, 5, 200])
def test_watching_changes_nothing(batch_size, gap):
    table, recipe = gates.read_table("parity:3"), replace(SHORT, batch_size=batch_size, steps=300)
    run, looks = Run(len(table)), []
    watched = follow(recipe, table, get_backend(), run, lambda _: looks.append(run.steps) or gap)
    alone = gates.train(table, recipe=recipe)
    assert looks == list(range(0, 301, gap))
    np.testing.assert_array_equal(watched.network.parameters(), alone.network.parameters())
    np.testing.assert_array_equal(watched.history.losses, alone.loss_history)


def test_each_trial_is_what_train_gives():
    recipe = replace(SHORT, hidden=(2,))
    contender = compare_recipes("xor", {"two": recipe}, seeds=8, first_seed=3)["two"]
    models = [gates.train("xor", recipe=recipe, seed=seed) for seed in range(3, 11)]
    assert 0 < contender.success_rate == sum(model.exact for model in models) / 8 < 1
    for trial, model in zip(contender.trials, models, strict=True):
        assert (trial.exact, trial.final_loss) == (model.exact, model.loss_history[-1])
        assert (trial.steps_to_exact is None) == (trial.seconds_to_exact is None) != model.exact


def test_steps_to_exact_is_the_first_step_that_is():
    for trial in compare_recipes("xor", {"adam": SHORT}, seeds=3)["adam"].trials:
        exact = [
            gates.train("xor", recipe=replace(SHORT, steps=steps), seed=trial.seed).exact
            for steps in range(trial.steps_to_exact + 1)
        ]
        assert exact.index(True) == trial.steps_to_exact


def test_a_presets_own_start_gives_way_to_the_seeds():
    comparison = compare_recipes("xor", ["tensorflow-adam", "perceptron"], seeds=3)
    assert len({trial.final_loss for trial in comparison["tensorflow-adam"].trials}) == 3
    assert (len(comparison["perceptron"].trials), comparison["perceptron"].successes) == (1, 0)
    assert "Nothing is random in perceptron" in " ".join(comparison.notes)
    assert "different losses" in comparison.notes[-1]


@pytest.mark.filterwarnings("error")
def test_divergence_and_no_steps_are_reported_and_drawn():
    wild = gates.Recipe(
        activation="leaky-relu",
        output_activation="identity",
        loss="squared-error",
        optimizer=gates.Optimizer("sgd", 50),
    )
    comparison = compare_recipes("xor", {"wild": wild, "idle": replace(SHORT, steps=0)}, seeds=2)
    assert "In wild, 2 runs diverged." in comparison.notes
    paths = ElementTree.fromstring(comparison.to_svg()).iterfind("{*}path")
    assert set("".join(path.get("d") for path in paths)) <= set("M0123456789., ")


@pytest.mark.parametrize(
    ("recipes", "options", "message"),
    [
        ([], {}, "at least one recipe"),
        ("perceptron", {}, "a list of presets"),
        ([SHORT], {}, "a mapping of names"),
        (["perceptron"], {"seeds": 0}, "at least one seed"),
        (["perceptron"], {"seeds": 10**9}, "too many seeds"),
        (["perceptron"], {"first_seed": -1}, "seed must be"),
        (["perceptron", "softmax-regression"], {}, "softmax-regression: a softmax over one unit"),
    ],
)
def test_bad_input_is_refused_before_any_work(recipes, options, message):
    with pytest.raises(gates.InputError, match=message):
        compare_recipes("xor", recipes, progress=lambda *_: pytest.fail("it began"), **options)


def test_it_can_be_cancelled():
    cancel = threading.Event()
    with pytest.raises(gates.CancelledError):
        compare_recipes("xor", {"a": SHORT}, progress=lambda *_: cancel.set(), cancel=cancel)


def test_the_command(cli):
    options = ["--hidden", "1", "--hidden", "8", "--steps", "150", "--seeds", "4"]
    one, eight = cli.json("compare", "xor", *options, "--plot", "p.svg")["recipes"]
    assert (one["name"], one["success_rate"], one["steps_to_exact"]) == ("hidden 1", 0, None)
    assert (eight["success_rate"], len(eight["trials"])) == (1, 4)
    assert "hidden 8" in ElementTree.parse(cli.folder / "p.svg").getroot().itertext()
    lines = cli("compare", "xor", *options).stdout.splitlines()
    assert lines[2].split()[:8] == ["hidden", "8", "2-8-1", "0.05", "100%", "4", "of", "4"]
    assert ".html or .svg" in cli("compare", "xor", "--plot", "p.png", status=2).stderr


def test_with_no_options_the_command_compares_optimizers(cli):
    recipes = cli.json("compare", "and", "--seeds", "1")["recipes"]
    assert [one["name"] for one in recipes] == list(gates.recipe.OPTIMIZERS)
