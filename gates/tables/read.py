"""From a path, typed text or a file's bytes to the reader that understands it."""

import difflib
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from gates.errors import InputError, quoted, require_one_of
from gates.files import PathLike, read_file
from gates.limits import MAX_FILE_BYTES, check_limit
from gates.tables import columns, named, pla
from gates.tables.gaps import require_complete
from gates.tables.options import DEFAULT_OPTIONS, ReadingKeywords, ReadingOptions
from gates.tables.table import TruthTable
from gates.tables.text import is_workbook, to_text

STANDARD_INPUT = "-"

# Each is also the suffix that means it.
GRID_FORMATS = ("csv", "tsv", "xlsx", "md", "txt", "cmp")
FORMATS = (*GRID_FORMATS, "pla", "truth", "expr", "columns")

_READERS = {
    "pla": (pla.parse_pla, "a PLA"),
    "truth": (columns.parse_truth, "a .truth file"),
    "columns": (columns.parse_columns, "output columns"),
    "hex": (columns.parse_hex, "hex"),
    "name": (named.parse_name, "a built-in table"),
}
_OPERATOR = re.compile(r"[=&|^!~+*'’(¬∧∨⊕·→↔]|->|(?<!\S)(n?and|x?n?or|not)\s", re.IGNORECASE)


def read_table(
    source: PathLike,
    format: str | None = None,
    options: ReadingOptions = DEFAULT_OPTIONS,
    **keywords: Unpack[ReadingKeywords],
) -> TruthTable:
    """Read a typed form such as `xor`, `adder:4`, `0110`, `0xE8` or `a & !b`, or else a file.

    A typed form wins over a file of the same name: `./xor` is the file. `-` is standard input.
    `format` overrides the file's suffix, and keywords override the fields of `options`.
    """
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"{type(source).__name__} is no path or text; see TruthTable.from_arrays")
    options = replace(options, **keywords) if keywords else options
    if isinstance(source, str) and source != STANDARD_INPUT:
        if "\n" in source or (not format and _typed_form(source.strip())):
            return parse_table(source, format, options)
        if not re.search(r"[./\\]", source) and not os.path.lexists(source):
            raise _not_understood(source, "a file, ")
    with opened(source) as (data, suffix):
        return parse_table(data, format or suffix, options)


def as_table(source: TruthTable | PathLike) -> TruthTable:
    """For a function that takes a table or anything that `read_table` takes."""
    return source if isinstance(source, TruthTable) else read_table(source)


@contextmanager
def opened(source: PathLike) -> Iterator[tuple[bytes, str | None]]:
    """A file's bytes and the format that its suffix names. Errors within gain the file's name."""
    if source == STANDARD_INPUT:
        name, data = "standard input", sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
    else:
        name, data = os.fspath(source), read_file(source)
    suffix = Path(name).suffix.lower().lstrip(".")
    try:
        yield data, suffix if suffix in FORMATS else None
    except InputError as error:
        raise type(error)(f"{name}: {error}", error.field) from None


def parse_table(
    content: str | bytes, format: str | None = None, options: ReadingOptions = DEFAULT_OPTIONS
) -> TruthTable:
    """Read a table from text or from a file's bytes. With no `format`, the content shows it.

    This is safe on a stranger's bytes: it opens no path, and raises nothing but `InputError`.
    """
    check_limit(len(content), MAX_FILE_BYTES, "bytes")
    if format:
        require_one_of(format, FORMATS, "format")
    if is_workbook(content):
        table = _parse_grid(content, "xlsx", options)
    else:
        text = to_text(content)
        if not text or text.isspace():
            raise InputError("the table is empty")
        if format in (None, "", "txt"):
            format = _recognise(text, is_file=isinstance(content, bytes))
        table = _parse_text(text, format, options)
    if options.require_complete:
        require_complete(table)
    return table


def _parse_text(text: str, format: str, options: ReadingOptions) -> TruthTable:
    if format in GRID_FORMATS:
        return _parse_grid(text, format, options)
    if format == "expr":
        from gates.tables.expression import parse_expression

        options.allow_only("inputs", "require_complete", source="an expression")
        return parse_expression(text, options.inputs)
    reader, description = _READERS[format]
    options.allow_only("require_complete", source=description)
    return reader(text if format in ("pla", "truth") else text.strip())


def _parse_grid(content: str | bytes, format: str, options: ReadingOptions) -> TruthTable:
    from gates.tables.grid_table import table_from_grid
    from gates.tables.sheets import read_grid

    return table_from_grid(read_grid(content, format, options.sheet), options)


def _recognise(text: str, is_file: bool) -> str:
    if pla.is_pla(text):
        return "pla"
    text = text.strip()
    if "\n" not in text:
        format = _typed_form(text) or ("expr" if _OPERATOR.search(text[: 2**16]) else None)
    elif re.fullmatch(r"[01\s-]++|(0x\w++\s*+)++", text) and not re.search(r"\S[ \t]+\S", text):
        format = "hex" if columns.is_hex(text) else "columns"
    else:
        format = "expr" if _is_statements(text[: 2**16]) else "txt"
    if format == "columns" and is_file:
        raise InputError(
            "cannot tell whether row 0 comes first (--format columns) or last (--format truth)",
            "format",
        )
    if format is None:
        raise _not_understood(text)
    return format


def _is_statements(text: str) -> bool:
    lines = [content for line in text.split("\n") if (content := line.partition("#")[0].strip())]
    return bool(lines) and all(re.match(r"[\w\[\]]++\s*+=", line) for line in lines)


def _typed_form(text: str) -> str | None:
    if named.is_name(text):
        return "name"
    if columns.is_hex(text):
        return "hex"
    if columns.is_columns(text):
        return "columns"
    # No expression has a dot or a slash, so `R&D.csv` and `~/rules` are files.
    return "expr" if _OPERATOR.search(text) and not re.search(r"[./\\]", text) else None


def _not_understood(text: str, also: str = "") -> InputError:
    close = difflib.get_close_matches(text[:40].lower().partition(":")[0], named.NAMES, n=1)
    return InputError(
        f"{quoted(text)} is not {also}a gate (xor), a family (adder:4), an output column (0110), "
        "hex (0xE8) or an expression (a & !b)" + "".join(f"; did you mean {n}?" for n in close)
    )
