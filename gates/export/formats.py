"""The export formats, by name and by suffix."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name

from gates.errors import InputError, require_one_of
from gates.export.java_names import package_declaration
from gates.files import PathLike, check_writable, write_file
from gates.model import Model

Writer = Callable[[Model, str], bytes]  # from a model and a name for it, such as the file's stem


@dataclass(frozen=True)
class Format:
    suffix: str
    writer: str  # imported on first use, since some need large libraries


FORMATS = {
    "gates": Format(".gates", "gates.export.native:write"),
    "onnx": Format(".onnx", "gates.export.onnx:write"),
    "dl4j": Format(".zip", "gates.export.dl4j:write"),
    "java": Format(".java", "gates.export.java:write"),
    "csv": Format(".csv", "gates.export.function:write_csv"),
    "pla": Format(".pla", "gates.export.function:write_pla"),
    "truth": Format(".truth", "gates.export.function:write_truth"),
}


def export_bytes(model: Model, format: str, name: str = "Model") -> bytes:
    require_one_of(format, FORMATS, "format")
    write: Writer = resolve_name(FORMATS[format].writer)
    return write(model, name)


def export_model(model: Model, path: PathLike, *, package: str | None = None) -> None:
    """Write `model` in the format that the suffix of `path` names. Java may have a `package`."""
    format = format_of(path)
    if package is not None and format != "java":
        raise InputError("only a .java file has a package", "package")
    preamble = b"" if package is None else package_declaration(package)
    check_writable(path)
    write_file(path, preamble + export_bytes(model, format, Path(path).stem))


def check_model_path(path: PathLike) -> None:
    """A model file may have any name but one that says it is an export."""
    if Path(path).suffix.lower() in {f.suffix for name, f in FORMATS.items() if name != "gates"}:
        raise InputError(
            f"{path} would be a Gates model file: end it in .gates, then `gates export`"
        )


def format_of(path: PathLike) -> str:
    by_suffix = {format.suffix: name for name, format in FORMATS.items()}
    if (suffix := Path(path).suffix.lower()) not in by_suffix:
        raise InputError(f"cannot tell the format of {path}: end it in {', '.join(by_suffix)}")
    return by_suffix[suffix]
