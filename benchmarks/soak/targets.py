"""One fuzzing process: `python -m benchmarks.soak.targets TARGET FOLDER [libFuzzer's flags]`.

A changed byte would rarely get past a checksum, so containers are sealed again after the change.
"""

import io
import sys
import traceback
import zipfile
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import atheris
import numpy as np
import openpyxl
import safetensors.numpy

ROOT = Path(__file__).parents[2]
PARSERS = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts)
    for pattern in ("tables/[a-z]*.py", "importing/[a-z]*.py", "model_file.py")
    for path in sorted((ROOT / "gates").glob(pattern))
]
with atheris.instrument_imports(include=PARSERS):
    for parser in PARSERS:
        import_module(parser)

import gates  # noqa: E402
from gates import model_file  # noqa: E402
from gates.export import FORMATS as EXPORTS  # noqa: E402
from gates.export import export_bytes  # noqa: E402
from gates.importing import import_model  # noqa: E402
from gates.tables.read import FORMATS, parse_table  # noqa: E402

Target = tuple[list[bytes], Callable[[bytes], object]]  # good inputs, and what reads one

_TYPED = {
    "expr": ["y = a & !b | (c ^ d)\nz = a -> b\n", "a and not b"],
    "columns": ["0110 1-01"],
    None: ["adder:2", "0xE8", "a b | y\n0 - | 1\n1 0 | 0\n", "n,size,y\n1,0..3,yes\n2,>3,no\n"],
}


def tables(_: Path) -> Target:
    """The first byte chooses the format."""
    formats = [None, *FORMATS]
    files = [
        (path.suffix[1:], path.read_bytes()) for path in (ROOT / "tests/data/formats").iterdir()
    ]
    typed = [(format, text.encode()) for format, texts in _TYPED.items() for text in texts]
    good = [bytes([formats.index(f)]) + data for f, data in sorted(files) + typed if f in formats]
    return good, lambda data: parse_table(data[1:], formats[sum(data[:1]) % len(formats)])


def workbook(_: Path) -> Target:
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in (["a", "b", "y"], [0, 0, 0], [0, 1, True], [1, "-", 1]):
        book.active.append(row)
    book.save(file)
    return _inside_zip(file.getvalue(), parse_table)


def model(_: Path) -> Target:
    def read(data: bytes) -> None:
        with suppress(Exception):  # then it goes on as it is
            tensors = safetensors.numpy.load(data)
            del tensors["sha256"]
            checksum = np.frombuffer(model_file._checksum(tensors), np.uint8)
            data = safetensors.numpy.save(tensors | {"sha256": checksum})
        model_file.decode_model(data)

    return [model_file.encode_model(gates.train("xor", recipe=gates.Recipe(steps=1)))], read


def imported(format: str, folder: Path) -> Target:
    path, trained = folder / f"Xor{EXPORTS[format].suffix}", gates.train("xor")

    def read(data: bytes) -> None:
        path.write_bytes(data)
        import_model(path, trained.table)

    good = export_bytes(trained, format, path.stem)
    return _inside_zip(good, read) if format == "dl4j" else ([good], read)


def _inside_zip(archive: bytes, read: Callable[[bytes], object]) -> Target:
    """The first byte chooses the member that the rest replaces, or else the whole archive."""
    with zipfile.ZipFile(io.BytesIO(archive)) as source:
        members = {name: source.read(name) for name in source.namelist()}
    names = [*members, None]

    def repacked(data: bytes) -> object:
        if (chosen := names[sum(data[:1]) % len(names)]) is None:
            return read(data[1:])
        with zipfile.ZipFile(file := io.BytesIO(), "w") as target:
            for name, content in (members | {chosen: data[1:]}).items():
                target.writestr(name, content)
        return read(file.getvalue())

    contents = [*members.values(), archive]
    return [bytes([index]) + content for index, content in enumerate(contents)], repacked


def main() -> None:
    name, folder, flags = sys.argv[1], Path(sys.argv[2]), sys.argv[3:]
    ours = {"tables": tables, "workbook": workbook, "model": model}
    good, read = ours[name](folder) if name in ours else imported(name, folder)
    (corpus := folder / "corpus").mkdir()
    for index, data in enumerate(good):
        (corpus / str(index)).write_bytes(data)
    places = set()

    def attempt(data: bytes) -> None:
        try:
            read(data)
        except gates.InputError:
            pass
        except BaseException as error:  # a panic in Rust is no Exception
            frame = traceback.extract_tb(error.__traceback__)[-1]
            if (place := (type(error), frame.filename, frame.lineno)) not in places:
                places.add(place)
                print(f"Fault in {name} on {data!r}\n{traceback.format_exc()}", flush=True)

    atheris.Setup([sys.argv[0], str(corpus), *flags], attempt)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
