"""Measuring a workbook before calamine sees it.

Calamine lays a sheet out densely and believes the counts that a file declares, and a failed
allocation in Rust ends the process. So it is only ever given a fresh archive of measured parts.
"""

import io
import re
import zipfile
import zlib
from functools import cache
from xml.parsers import expat

from gates.errors import InputError, LimitError, quoted
from gates.limits import check_limit

MAX_UNPACKED_BYTES = 2**27
MAX_PARTS = 2**12
MAX_DEPTH = 64
MAX_SHEET_CELLS = 2**22  # from A1 to the last row and column that hold a value
MAX_SHEET_TEXT = 2**30  # shared strings are copied into each cell that uses them

_MEASURED = ("r", "t", "count", "uniqueCount")
_REFERENCE = re.compile(r"([A-Z]{0,3})([0-9]{1,7})")
_DAMAGE = (zipfile.BadZipFile, zlib.error, expat.ExpatError, EOFError, LookupError, OSError)


def screen(data: bytes) -> tuple[bytes, InputError | None]:
    """The workbook without the sheets that cannot be read safely, and the error for those."""
    try:
        parts = _unpack(data)
        measures = {name: _Measure(part) for name, part in parts.items()}
    except InputError:
        raise
    except (*_DAMAGE, RuntimeError, ValueError, OverflowError) as error:
        raise InputError(f"this is not an xlsx workbook: {quoted(str(error), 80)}") from None
    longest = max((measure.longest_string for measure in measures.values()), default=0)
    safe, refusal = io.BytesIO(), None
    with zipfile.ZipFile(safe, "w") as archive:
        for name, measure in measures.items():
            if reason := _objection(measure, longest):
                refusal = refusal or reason
            else:
                archive.writestr(name, parts[name])
    return safe.getvalue(), refusal


def _objection(sheet: "_Measure", longest_string: int) -> InputError | None:
    if sheet.height * sheet.width > MAX_SHEET_CELLS:
        return LimitError(
            f"too many cells: a sheet spans {sheet.height:,} rows and {sheet.width:,} columns, "
            f"and the limit is {MAX_SHEET_CELLS:,} cells; CSV holds more"
        )
    if sheet.strings * longest_string > MAX_SHEET_TEXT:
        return LimitError(f"too much text in a sheet: the limit is {MAX_SHEET_TEXT:,} characters")
    if sheet.uncomputed is not None:  # it would read as a blank, and so as a don't-care
        return InputError(
            f"the formula in cell {sheet.uncomputed} was saved without its result; "
            "open the workbook in a spreadsheet and save it again"
        )
    return None


def _unpack(data: bytes) -> dict[str, bytes]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_limit(len(archive.infolist()), MAX_PARTS, "parts in the workbook")
        wanted = [p for p in archive.infolist() if p.filename.lower().endswith((".xml", ".rels"))]
        if not any("workbook" in part.filename.lower() for part in wanted):
            raise InputError("this is not an xlsx workbook; save it as xlsx or CSV")
        if any(p.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for p in wanted):
            raise InputError("the workbook is compressed in a way that xlsx does not allow")
        check_limit(sum(p.file_size for p in wanted), MAX_UNPACKED_BYTES, "bytes once unpacked")
        # With a size, zipfile inflates no more than that, whatever the stream holds.
        return {part.filename: archive.open(part).read(part.file_size) for part in wanted}


class _Measure:
    """How far the cells of one XML part reach, counted as calamine counts them."""

    def __init__(self, part: bytes) -> None:
        self.height = self.width = self.strings = self.longest_string = 0
        self.uncomputed: str | None = None  # a formula that was saved without its result
        self._row, self._column, self._depth = 1, 0, 0
        self._cell: tuple[int, int] | None = None
        self._cell_is_text = False
        self._formula: str | None = None
        self._string_starts: list[int] = []
        self._reference = ""
        self._parser = parser = expat.ParserCreate()
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.StartDoctypeDeclHandler = _refuse_doctype
        parser.Parse(part, True)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise LimitError(f"too many levels of XML: the limit is {MAX_DEPTH}")
        tag = tag.rpartition(":")[2]
        if attributes and ":" in "".join(attributes):
            attributes = _without_prefixes(attributes)
        if self._cell:
            if tag in ("c", "row"):
                raise InputError("the workbook has a cell inside a cell")
            self.height = max(self.height, self._cell[0])
            self.width = max(self.width, self._cell[1])
            if tag == "f" and not self._cell_is_text:
                self._formula = self._reference
            elif tag == "v" and self._formula is not None:
                self._parser.CharacterDataHandler = self._note_result
        elif tag == "c":
            self._reference = attributes.get("r", "")
            row, column = _position(self._reference)
            self._column = column or self._column + 1
            self._cell = (row or self._row, self._column)
            self._cell_is_text = attributes.get("t") == "str"
            self.strings += attributes.get("t") == "s"
        elif tag == "row":
            self._row = _position(attributes.get("r", ""))[0] or self._row
        elif tag == "si":
            self._string_starts.append(self._parser.CurrentByteIndex)
        elif tag in ("sst", "mergeCells"):
            for count in (attributes.get("uniqueCount"), attributes.get("count")):
                check_limit(int(count or 0), 4 * MAX_SHEET_CELLS, "strings or merged cells")

    def _note_result(self, _: str) -> None:
        self._formula = None

    def _end(self, tag: str) -> None:
        self._depth -= 1
        tag = tag.rpartition(":")[2]
        if tag == "c":
            if self._formula is not None:
                self.uncomputed = self.uncomputed or self._formula
            self._cell = self._formula = self._parser.CharacterDataHandler = None
        elif tag == "row":
            self._row, self._column = self._row + 1, 0
        elif tag == "si" and self._string_starts:
            length = self._parser.CurrentByteIndex - self._string_starts.pop()
            self.longest_string = max(self.longest_string, length)


def _without_prefixes(attributes: dict[str, str]) -> dict[str, str]:
    plain: dict[str, str] = {}
    for name, value in attributes.items():
        if not name.startswith("xmlns") and (local := name.rpartition(":")[2]) in _MEASURED:
            if local in plain:
                raise InputError(f"the workbook gives one element two {local} attributes")
            plain[local] = value
    return plain


def _position(reference: str) -> tuple[int, int]:
    """The row and column of `B7` or `7`, from 1, and 0 for what is left unsaid."""
    if not reference:
        return 0, 0
    if not (match := _REFERENCE.fullmatch(reference.upper())):
        raise InputError(f"the workbook has a cell at {quoted(reference)}, which is no place")
    return int(match[2]), _column_number(match[1])


@cache
def _column_number(letters: str) -> int:
    return 26 * _column_number(letters[:-1]) + ord(letters[-1]) - ord("A") + 1 if letters else 0


def _refuse_doctype(*_: object) -> None:
    raise InputError("the workbook declares a DOCTYPE, which xlsx does not allow")
