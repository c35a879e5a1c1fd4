"""SVG figures and HTML pages that need no script, font or network. All text in them is escaped."""

from pathlib import Path

from gates.errors import InputError
from gates.files import PathLike, check_writable


def check_destination(path: PathLike, *suffixes: str) -> str:
    """The suffix of `path`. Insisting on one keeps a slip from writing over a model or a table."""
    suffix = Path(path).suffix.lower()
    suffix = ".html" if suffix == ".htm" else suffix
    if suffix not in suffixes:
        raise InputError(f"cannot write {path}: its name must end in {' or '.join(suffixes)}")
    check_writable(path)
    return suffix
