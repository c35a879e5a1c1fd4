"""Functions known only from samples: rows to train on, and other rows to be tested on."""

import math
import re
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from sklearn.datasets import load_digits

import gates
from benchmarks.corpus import corpus_folder
from gates.arrays import Bits, numbers_of

TRAINING_ROWS, TEST_ROWS, TRAINING_DIGITS = 12_800, 6_400, 1_200

Function = Callable[[Bits], np.ndarray]


@dataclass(frozen=True)
class Sampled:
    kind: str
    name: str
    training: gates.TruthTable
    test: gates.TruthTable  # no row of it is in `training`


def sampled_tables() -> Iterator[Sampled]:
    for kind, name, inputs, function in _functions():
        random = np.random.default_rng(zlib.crc32(name.encode()))
        rows = np.unique(random.integers(0, 2, (3 * TRAINING_ROWS, inputs), np.uint8), axis=0)
        rows = random.permutation(rows)[: TRAINING_ROWS + TEST_ROWS]
        yield _split(kind, name, rows, function(rows), TRAINING_ROWS, random)

    digits = load_digits()
    rows, firsts = np.unique(digits.data >= 8, axis=0, return_index=True)
    for name, ones in [("odd", "13579"), ("5 to 9", "56789"), ("3, 5 or 8", "358")]:
        random = np.random.default_rng(len(name))
        order = random.permutation(len(rows))
        labels = np.isin(digits.target[firsts], list(map(int, ones)))
        yield _split(
            "digits", f"digit is {name}", rows[order], labels[order], TRAINING_DIGITS, random
        )


def _split(
    kind: str, name: str, rows: Bits, labels: np.ndarray, count: int, random: np.random.Generator
) -> Sampled:
    rows = random.permutation(rows, axis=1)  # a column's place says nothing
    parts = (slice(count), slice(count, None))
    return Sampled(kind, name, *(gates.TruthTable.from_arrays(rows[p], labels[p]) for p in parts))


def _functions() -> Iterator[tuple[str, str, int, Function]]:
    for k in (16, 64, 256):
        yield "adders", f"adder:{k}, top bit", 2 * k, _of_two(lambda a, b, k: a + b >> k)
        yield "adders", f"adder:{k}, second bit", 2 * k, _of_two(lambda a, b, k: a + b >> k - 1)
    for k in (10, 50, 200):
        yield "comparators", f"comparator:{k}", 2 * k, _of_two(lambda a, b, k: a < b)
    # A whole quotient's top bit is nearly always 0, so this is the top bit of its fraction.
    for k in (8, 32, 256, 128):
        yield "quotients", f"quotient:{k}", 2 * k, _of_two(lambda a, b, k: 2 * a // max(b, 1))
    for k in (8, 64, 256, 16):
        yield "remainders", f"remainder:{k}", 2 * k, _of_two(lambda a, b, k: a % max(b, 1) >> k - 1)
    for k in (8, 32, 128):
        yield "products", f"product:{k}", 2 * k, _of_two(lambda a, b, k: a * b >> 2 * k - 1)
    for inputs, bit in ((16, 0), (18, 2), (18, 1)):
        yield "square roots", f"root:{inputs}, bit {bit}", inputs, _root(bit)
    for inputs, by_count in [
        (16, "00000001111111000"),
        (16, "01010101010101010"),
        (16, "00011100111000110"),
        (24, "0000110011100110001110000"),
    ]:
        yield "symmetric", f"symmetric {by_count}", inputs, _symmetric(by_count)
    for file, output, inputs in [
        ("espresso/alu4", 7, 32),
        ("espresso/misex3", 13, 100),
        ("espresso/table3", 0, 64),
        ("espresso/t481", 0, 48),
        ("espresso/b9", 4, 200),
        ("espresso/amd", 3, 128),
        ("espresso-wide/cordic", 0, 64),
        ("espresso-wide/cps", 0, 128),
        ("espresso-wide/table5", 8, 200),
    ]:
        yield "circuits", f"{file.partition('/')[2]}, output {output}", inputs, _cubes(file, output)


def _numbers(rows: Bits) -> list[int]:
    return [int.from_bytes(row) >> (-rows.shape[1] % 8) for row in np.packbits(rows, axis=1)]


def _of_two(operation: Callable[[int, int, int], int]) -> Function:
    def function(rows: Bits) -> np.ndarray:
        a, b = map(_numbers, np.hsplit(rows, 2))
        k = rows.shape[1] // 2
        return np.array([operation(*pair, k) & 1 for pair in zip(a, b, strict=True)])

    return function


def _root(bit: int) -> Function:
    return lambda rows: np.array([math.isqrt(n) >> bit & 1 for n in numbers_of(rows).tolist()])


def _symmetric(by_count: str) -> Function:
    return lambda rows: np.array(list(map(int, by_count)))[rows.sum(axis=1)]


def _cubes(file: str, output: int) -> Function:
    """One output of a PLA, of the first columns. Two of them are too wide to read as tables."""
    text = (corpus_folder() / f"{file}.pla").read_text()
    inputs, outputs = (int(re.findall(rf"\.{side} +(\d+)", text)[0]) for side in "io")
    characters = re.sub(r"(?m)^\..*|#.*|[\s|]", "", text)
    cubes = np.array(list(characters)).reshape(-1, inputs + outputs)
    cubes = cubes[cubes[:, inputs + output] == "1", :inputs]
    signs = (cubes == "1").astype(np.float32) - (cubes == "0")
    return lambda rows: (rows[:, :inputs] @ signs.T == (cubes == "1").sum(axis=1)).any(axis=1)
