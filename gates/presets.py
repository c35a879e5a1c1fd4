"""Named recipes that reproduce well-known tutorials."""

from dataclasses import dataclass, replace

from gates.errors import require_one_of
from gates.recipe import Loss, Optimizer, Recipe, Start
from gates.tables import TruthTable


@dataclass(frozen=True)
class Preset:
    summary: str
    recipe: Recipe


_DL4J = Recipe(
    hidden=(4,),
    activation="sigmoid",
    output_activation="hardtanh",
    loss=Loss("nll-2016", "sum"),
    optimizer=Optimizer("sgd", 0.7),
    start=Start("uniform-2016", low=0, high=1),
    seed=100,
    steps=200,
)
_TENSORFLOW = Recipe(
    hidden=(2,),
    activation="sigmoid",
    loss=Loss("mean-squared-error"),
    optimizer=Optimizer("sgd", 0.1),
    start=Start("given", weights=(((1, 0), (1, 0)), ((0,), (1,)))),
    steps=100_001,
    dtype="float32",
)
_KERAS = Recipe(
    hidden=(2,),
    activation="relu",
    optimizer=Optimizer("adam", 0.001, epsilon=1e-7),
    start=Start(
        "given",
        weights=(
            ((0.6537529, -1.0085169), (0.11241519, 0.36006725)),
            ((-0.38399053,), (-0.0387609,)),
        ),
    ),
    steps=1000,
    dtype="float32",
)

PRESETS = {
    "dl4j-xor": Preset("The 2016 DL4J network: 2-4-1, sigmoid and hardtanh, NLL.", _DL4J),
    "dl4j-and": Preset(
        "The 2016 DL4J network with a sigmoid output, for AND.",
        replace(_DL4J, output_activation="sigmoid", steps=350),
    ),
    "tensorflow-sgd": Preset("A 2-2-1 sigmoid network that SGD teaches XOR, slowly.", _TENSORFLOW),
    "tensorflow-adam": Preset(
        "The same network under Adam, in a hundredth of the steps.",
        replace(_TENSORFLOW, optimizer=Optimizer("adam", 0.1), steps=1001),
    ),
    "keras-relu": Preset("A 2-2-1 ReLU network from a Keras start. It fails on XOR.", _KERAS),
    "keras-leaky-relu": Preset(
        "The same with LeakyReLU. It fails on XOR too.",
        replace(_KERAS, activation="leaky-relu", leaky_slope=0.3),
    ),
    "numpy-backprop": Preset(
        "Backpropagation at its plainest: 2-3-1, sigmoid, no biases.",
        Recipe(
            hidden=(3,),
            activation="sigmoid",
            biases=False,
            loss=Loss("half-squared-error", "sum"),
            optimizer=Optimizer("sgd", 1.0),
            start=Start("uniform"),
            steps=10_000,
        ),
    ),
    "perceptron": Preset(
        "One step unit under the perceptron rule. It learns AND and never XOR.",
        Recipe(
            hidden=(),
            output_activation="step",
            loss=Loss("nll-2016", "sum"),
            optimizer=Optimizer("sgd", 1.0),
            start=Start("zeros"),
            steps=100,
        ),
    ),
    "mlp-2-2-1": Preset(
        "The smallest sigmoid network for XOR.",
        Recipe(hidden=(2,), activation="sigmoid", optimizer=Optimizer("adam", 0.1), steps=2000),
    ),
    "softmax-regression": Preset(
        "No hidden layer and a softmax output, for one-hot tables.",
        Recipe(
            hidden=(),
            output_activation="softmax",
            loss=Loss("categorical-cross-entropy"),
            optimizer=Optimizer("sgd", 1.0),
            start=Start("zeros"),
        ),
    ),
}


def get_preset(name: str) -> Recipe:
    require_one_of(name, PRESETS, "preset")
    return PRESETS[name].recipe


def fit_preset(recipe: Recipe, table: TruthTable | None, seed: int | None) -> Recipe:
    """A tutorial's own first weights apply only to a table they fit, and only with no seed."""
    if recipe.start.name == "given" and not (
        seed is None and table and recipe.start.fits(recipe.widths(table))
    ):
        return replace(recipe, start=Start("glorot"))
    return recipe
