"""The public tables that benchmarks run on, found through `GATES_CORPUS`."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import gates


@dataclass(frozen=True)
class Case:
    name: str
    table: gates.TruthTable
    held_out: bool  # every third table took no part in tuning the solver


def corpus_folder() -> Path:
    if "GATES_CORPUS" not in os.environ:
        sys.exit("skipped: GATES_CORPUS is not set")
    return Path(os.environ["GATES_CORPUS"])


def corpus_cases() -> list[Case]:
    folder = corpus_folder()
    files = sorted(folder.glob("espresso/*.pla")) + sorted(folder.glob("iwls2022/*.truth"))
    return [
        Case(file.stem, gates.read_table(file), held_out=index % 3 == 2)
        for index, file in enumerate(files)
    ]


def random_table(inputs: int) -> gates.TruthTable:
    return gates.TruthTable.from_arrays(None, np.random.default_rng(0).integers(0, 2, 1 << inputs))
