"""Reading and writing users' files: bounded, atomic, and with errors that name the path."""

import os
import secrets
from pathlib import Path

from gates.errors import InputError
from gates.limits import MAX_FILE_BYTES, check_limit

PathLike = str | os.PathLike[str]


def read_file(path: PathLike) -> bytes:
    try:
        with Path(path).open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            check_limit(size, MAX_FILE_BYTES, f"bytes in {path}")
            data = file.read(-1 if size else MAX_FILE_BYTES + 1)  # a pipe has no size to check
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    check_limit(len(data), MAX_FILE_BYTES, f"bytes in {path}")
    return data


def write_file(path: PathLike, data: bytes) -> None:
    """Write all of `data`, or leave what was at `path` untouched."""
    target = Path(path).resolve()
    partial = target.parent / f".gates-{secrets.token_hex(8)}.partial"
    try:
        try:
            with partial.open("xb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def check_writable(path: PathLike, *sources: PathLike | None) -> None:
    """Before long work, refuse a destination that would lose its result, or one of its sources."""
    target = Path(path).resolve()
    if target.exists() and target in (Path(source).resolve() for source in sources if source):
        raise InputError(f"will not write over {path}, which is being read")
    if target.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    if not (target.parent.is_dir() and os.access(target.parent, os.W_OK)):
        raise InputError(f"cannot write {path}: its folder is missing or read-only")
