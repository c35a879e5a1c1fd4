"""Small phrases that the terminal and the pages share."""

from collections.abc import Sequence

import gates


def printable(text: str) -> str:
    """Escape control characters, so that a name from a file cannot drive the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def shape(layers: Sequence[int]) -> str:
    return "-".join(map(str, layers))


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def listed(items: Sequence[str], most: int = 8) -> str:
    """`a, b and c`, or `a, b and 5 more`."""
    shown = [*items] if len(items) <= most + 1 else [*items[:most], f"{len(items) - most:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def percent(share: float) -> str:
    """Whole percents, but never 0% or 100% for what is only nearly so."""
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def describe_recipe(recipe: "gates.Recipe") -> str:
    """Such as `tanh → sigmoid, binary-cross-entropy, adam at 0.05, glorot start`."""
    activations = " → ".join([*dict.fromkeys(recipe.activations[:-1]), recipe.output_activation])
    rule = f"{recipe.optimizer.name} at {recipe.optimizer.rate:g}"
    return f"{activations}, {recipe.loss.name}, {rule}, {recipe.start.name} start"
