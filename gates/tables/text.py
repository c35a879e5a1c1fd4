"""A file's bytes as text, with one kind of line ending and a bounded number of lines."""

import logging

from gates.errors import InputError
from gates.limits import MAX_FILE_BYTES, MAX_ROWS, check_limit

MAX_LINES = 4 * MAX_ROWS  # room for blank lines, comments and wrapped rows

ZIP, OLD_OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"  # how workbooks begin

# It warns of an empty file, which gets a message of our own.
logging.getLogger("bs4.dammit").setLevel(logging.ERROR)


def is_workbook(content: str | bytes) -> bool:
    return isinstance(content, bytes) and content.startswith((ZIP, OLD_OFFICE))


def to_text(content: str | bytes) -> str:
    check_limit(len(content), MAX_FILE_BYTES, "bytes")
    text = content if isinstance(content, str) else _decode(content)
    if "\0" in text:
        raise InputError("the file is not text in UTF-8, Windows-1252, or UTF-16 with its BOM")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    check_limit(text.count("\n"), MAX_LINES, "lines")
    return text.lstrip("\ufeff").rstrip("\x1a")  # DOS ends a file with Ctrl-Z


def _decode(data: bytes) -> str:
    from bs4.dammit import UnicodeDammit

    # In order: what a byte-order mark says, then the first of these that fits. Never statistics.
    return UnicodeDammit(data, user_encodings=["utf-8", "cp1252", "latin-1"]).unicode_markup or ""
