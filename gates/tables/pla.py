"""Espresso's PLA format."""

import re
from dataclasses import dataclass, field

import numpy as np

from gates.arrays import DONT_CARE, Bits, Cells, Mask, as_text
from gates.errors import InputError, quoted
from gates.limits import MAX_INPUTS, check_limit, check_table_size
from gates.tables.cubes import Cover, covering
from gates.tables.table import TruthTable, default_inputs, default_outputs
from gates.tables.text import MAX_LINES

_MEANINGS = {
    "f": "a 1 sets a cell, and every other cell is 0",
    "fd": "a 1 sets a cell, a - makes it a don't-care, and every other cell is 0",
    "fr": "a 1 or a 0 sets a cell, and every other cell is a don't-care",
    "fdr": "a 1 or a 0 sets a cell, and a - or no mention makes it a don't-care",
}
_NOT_BOOLEAN = {".mv", ".kiss", ".symbolic", ".symbolic-output", ".label"}
_HINTS = {".p", ".phase", ".pair", ".model"}  # these steer a minimiser, not the function
_SYNONYMS = str.maketrans("243", "-1~", " \t|\xa0")


@dataclass
class _Pla:
    sizes: dict[str, int] = field(default_factory=dict)
    names: dict[str, list[str]] = field(default_factory=dict)
    type: str = "fd"
    text: list[str] = field(default_factory=list)
    cube_lines: list[int] = field(default_factory=list)
    missing: int = 0  # characters that the last cube still lacks

    def add_keyword(self, number: int, keyword: str, words: list[str]) -> None:
        if keyword in (".i", ".o"):
            if len(words) != 1 or not re.fullmatch("[1-9][0-9]{0,8}", words[0]):
                raise InputError(f"line {number}: {keyword} needs one number, 1 or more")
            if self.sizes.setdefault(keyword, int(words[0])) != int(words[0]):
                raise InputError(f"line {number}: a second {keyword} disagrees with the first")
            check_table_size(self.sizes.get(".i", 1), self.sizes.get(".o", 1), rows=1)
        elif keyword in (".ilb", ".ob"):
            self.names.setdefault(keyword, []).extend(words)
            check_limit(len(self.names[keyword]), MAX_INPUTS, f"names after {keyword}")
        elif keyword == ".type":
            self.type = " ".join(words).lower()
            if self.type not in _MEANINGS:
                raise InputError(f"line {number}: .type must be one of {', '.join(_MEANINGS)}")
        elif keyword in _NOT_BOOLEAN:
            raise InputError(f"line {number}: {keyword} describes a table that is not Boolean")
        elif keyword not in _HINTS:
            raise InputError(f"line {number}: unknown keyword {quoted(keyword)}")

    def add_cube_text(self, number: int, line: str) -> None:
        if len(self.sizes) < 2:
            raise InputError(f"line {number}: a cube comes before .i and .o")
        text, width = line.translate(_SYNONYMS), self.sizes[".i"] + self.sizes[".o"]
        if stray := text.strip("01-~"):
            raise InputError(f"line {number}: {quoted(stray[0])} has no meaning in a cube")
        if self.missing:
            # A wrapped cube ends with its line. Otherwise a short row would shift all the rest.
            if len(text) > self.missing:
                raise self.short_cube()
            self.missing -= len(text)
        elif text:
            if len(text) > width and len(text) % width:
                raise InputError(f"line {number}: {len(text)} cells, but a cube has {width}")
            check_limit(len(self.cube_lines) + len(text) // width, MAX_LINES, "cubes")
            self.cube_lines += [number] * max(1, len(text) // width)
            self.missing = -len(text) % width
        self.text.append(text)

    def short_cube(self) -> InputError:
        return InputError(
            f"line {self.cube_lines[-1]}: the cube is too short for "
            f".i {self.sizes['.i']} and .o {self.sizes['.o']}"
        )


def is_pla(text: str) -> bool:
    return bool(re.search(r"^[ \t]*\.(i|mv)[ \t]+\d", text[: 2**16], re.MULTILINE))


def parse_pla(text: str) -> TruthTable:
    pla = _scan(text)
    input_count, output_count = pla.sizes[".i"], pla.sizes[".o"]
    characters = np.frombuffer("".join(pla.text).encode(), np.int8)
    left, right = np.hsplit(characters.reshape(-1, input_count + output_count), [input_count])
    if (silent := (left == ord("~")).any(axis=1)).any():
        raise InputError(f"line {pla.cube_lines[silent.argmax()]}: an input must be 0, 1 or -")
    cubes = np.where(left == ord("-"), np.int8(DONT_CARE), left & 1)

    lists_zeros = "r" in pla.type
    if lists_zeros and not len(cubes):
        raise InputError(f"the file has no cubes, so with .type {pla.type} it specifies nothing")
    symbols = "1" + "0" * lists_zeros + "-" * ("d" in pla.type)
    marks = np.stack([right == ord(symbol) for symbol in symbols], axis=1)
    cover = Cover(cubes, output_count, every_row=not lists_zeros)
    rows, painted = cover.rows, cover.paint(marks)
    if lists_zeros:
        rows, painted = rows[cover.is_covered], painted[cover.is_covered]

    cells = painted[:, 0].astype(np.int8)
    if lists_zeros:
        _refuse_contradiction(pla, cubes, marks, rows, painted[:, 0] & painted[:, 1])
        cells[~(painted[:, 0] | painted[:, 1])] = DONT_CARE
    if "d" in pla.type:
        cells[painted[:, -1]] = DONT_CARE

    count = "1 cube" if len(cubes) == 1 else f"{len(cubes):,} cubes"
    reading = [f"An Espresso PLA of {count}.", f"Type {pla.type}: {_MEANINGS[pla.type]}."]
    names = {".ilb": default_inputs(input_count), ".ob": default_outputs(output_count)}
    for keyword, given in pla.names.items():
        if len(given) == len(names[keyword]):
            names[keyword] = tuple(given)
        else:  # some published benchmarks name only a few columns, and nothing says which
            reading.append(
                f"{keyword} is ignored: it has {len(given)} of {len(names[keyword])} names."
            )
    return TruthTable(names[".ilb"], names[".ob"], rows, cells, tuple(reading))


def _scan(text: str) -> _Pla:
    pla = _Pla()
    for number, whole_line in enumerate(text.split("\n"), 1):
        line = whole_line.partition("#")[0].strip()
        if line.startswith("."):
            keyword, *words = line.split(None, MAX_INPUTS + 1)
            if keyword.lower() in (".e", ".end"):
                break
            pla.add_keyword(number, keyword.lower(), words)
        # Before the first keyword, anything that is not a cube is a title.
        elif line and (pla.sizes or re.fullmatch(r"[01-]++[\s|]++[01~-]++", line)):
            pla.add_cube_text(number, line)
    if len(pla.sizes) < 2:
        raise InputError("a PLA file needs .i and .o lines, to say how wide it is")
    if pla.missing:
        raise pla.short_cube()
    return pla


def _refuse_contradiction(pla: _Pla, cubes: Cells, marks: Mask, rows: Bits, both: Mask) -> None:
    if both.any():
        row, output = np.unravel_index(both.argmax(), both.shape)
        culprits = covering(cubes, rows[row])[:, None] & marks[:, :2, output]
        first, second = sorted(pla.cube_lines[cube] for cube in culprits.argmax(axis=0))
        [shown] = as_text(rows[[row]])
        raise InputError(
            f"lines {first} and {second} disagree on output {output + 1} "
            f"for the input {quoted(shown)}"
        )
