"""How long each format takes to read at full size: `python -m benchmarks.reading`."""

import io
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import openpyxl

import gates
from benchmarks.corpus import random_table
from benchmarks.report import best_seconds
from gates.arrays import as_text


def files() -> Iterator[tuple[str, str, bytes, gates.TruthTable]]:
    """A description, a suffix, the content, and the table that it must read as."""
    table = random_table(20)
    lines = as_text(np.hstack([table.rows, table.cells]))
    header = ",".join([*table.inputs, *table.outputs]) + "\n"
    body = "".join(",".join(line) + "\n" for line in lines)
    yield "CSV of 0 and 1", "csv", (header + body).encode(), table
    words = body.replace("0", "FALSE").replace("1", "TRUE")
    yield "CSV of TRUE and FALSE", "csv", (header + words).encode(), table
    barred = "".join(f'{",".join(line[:-1])},"|",{line[-1]}\n' for line in lines)
    yield "Logisim CSV", "csv", (header.replace(",y", ',"|",y') + barred).encode(), table
    cubes = "".join(f"{line[:-1]} {line[-1]}\n" for line in lines)
    yield "PLA", "pla", f".i 20\n.o 1\n{cubes}".encode(), table

    table = random_table(14)
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in [[*table.inputs, *table.outputs], *np.hstack([table.rows, table.cells]).tolist()]:
        sheet.append(row)
    book.save(data := io.BytesIO())
    yield "xlsx", "xlsx", data.getvalue(), table


def main() -> None:
    print("| Source | Rows | MB | Seconds, best of 3 |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for description, suffix, content, expected in files():
            path = Path(folder, f"table.{suffix}")
            path.write_bytes(content)
            if gates.read_table(path) != expected:
                raise SystemExit(f"{description} was misread")
            seconds = best_seconds(lambda path=path: gates.read_table(path))
            print(
                f"| {description} | {len(expected):,} | {len(content) / 1e6:.1f} | {seconds:.2f} |"
            )

    expression = " ^ ".join(f"x{index}" for index in range(20))
    seconds = best_seconds(lambda: gates.read_table(expression))
    print(f"| An expression | {2**20:,} | | {seconds:.2f} |")
    columns = random_table(16).rows
    seconds = best_seconds(lambda: [gates.TruthTable.from_arrays(None, c) for c in columns])
    print(f"| {len(columns):,} calls of `from_arrays` | 16 each | | {seconds:.2f} |")


if __name__ == "__main__":
    main()
