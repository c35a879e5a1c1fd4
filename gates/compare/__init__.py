"""Recipes side by side, each over many seeds."""

from gates.compare.comparison import Comparison, Contender, compare_recipes
from gates.compare.trials import Trial

__all__ = ["Comparison", "Contender", "Trial", "compare_recipes"]
