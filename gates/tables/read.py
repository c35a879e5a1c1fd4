"""From a path, typed text or a file's bytes to the reader that understands it."""

import difflib
from collections.abc import Callable
from pathlib import Path

import charset_normalizer

from gates.errors import InputError, quoted, require_one_of
from gates.files import PathLike, read_file
from gates.tables import columns, named, pla
from gates.tables.table import TruthTable

Reader = Callable[[str], TruthTable]

FORMATS: dict[str, Reader] = {"pla": pla.parse_pla, "truth": columns.parse_truth}

_TYPED_FORMS: list[tuple[Callable[[str], bool], Reader]] = [
    (named.is_name, named.parse_name),
    (columns.is_hex, columns.parse_hex),
    (columns.is_columns, columns.parse_columns),
]


def read_table(source: PathLike) -> TruthTable:
    """Read a typed form such as `xor`, `adder:4`, `0110` or `0xE8`, or else a file.

    A typed form wins over a file of the same name: `./xor` is the file.
    """
    if isinstance(source, str) and (reader := _typed_reader(source.strip())):
        return reader(source.strip())
    path = Path(source)
    if isinstance(source, str) and path.name == source and not path.suffix and not path.exists():
        raise _not_understood(source, "a file, ")
    data, suffix = read_file(path), path.suffix.lower().lstrip(".")
    try:
        return parse_table(data, suffix if suffix in FORMATS else None)
    except InputError as error:
        raise type(error)(f"{source}: {error}", error.field) from None


def parse_table(content: str | bytes, format: str | None = None) -> TruthTable:
    """Read a table from text or from a file's bytes. This never opens a path.

    With no `format`, the content must show it: a typed form, or a PLA.
    """
    text = content if isinstance(content, str) else _decode(content)
    if format:
        require_one_of(format, FORMATS, "format")
        return FORMATS[format](text)
    if pla.is_pla(text):
        return pla.parse_pla(text)
    # A .truth file looks like output columns, in the opposite order, so a file is never guessed.
    if isinstance(content, bytes):
        raise InputError(f"cannot tell the file's format: one of {', '.join(FORMATS)}", "format")
    if reader := _typed_reader(text.strip()):
        return reader(text.strip())
    raise _not_understood(text)


def _typed_reader(text: str) -> Reader | None:
    return next((reader for matches, reader in _TYPED_FORMS if matches(text)), None)


def _decode(data: bytes) -> str:
    text = charset_normalizer.from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if text is None:
        raise InputError("the file is not text in UTF-8, UTF-16 or Windows-1252")
    return str(text)


def _not_understood(text: str, also: str = "") -> InputError:
    close = difflib.get_close_matches(text[:40].lower().partition(":")[0], named.NAMES, n=1)
    return InputError(
        f"{quoted(text)} is not {also}a gate (xor), a family (adder:4), "
        "an output column (0110) or hex (0xE8)" + "".join(f"; did you mean {n}?" for n in close)
    )
