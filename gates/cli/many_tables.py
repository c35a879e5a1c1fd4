"""`gates train` on several tables, or on a folder of them."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gates.cli.app import BAD_INPUT, FAILED
from gates.cli.model_report import report_json
from gates.cli.output import progress_bar, say, say_grid, say_json
from gates.cli.table_options import TableOptions
from gates.errors import GatesError, InputError, UnavailableError
from gates.words import counted, shape

if TYPE_CHECKING:
    from gates.many import Outcome

_CONNECT_SECONDS = 10
# Hidden files, Excel's lock files, and the prose that stands beside data.
_NO_TABLE = re.compile(r"[.~]|(readme|licen[sc]e|notice|notes|changelog)\.(md|txt)$", re.IGNORECASE)


def is_folder(source: str) -> bool:
    from gates.tables.named import is_name

    return not is_name(source) and Path(source).is_dir()  # as ever, `./xor` is the path


def expand_folders(sources: Sequence[str]) -> list[str]:
    """Each folder gives way to the table files directly in it."""
    from gates.tables import FORMATS

    expanded = []
    for source in sources:
        if not is_folder(source):
            expanded.append(source)
            continue
        files = (f for f in Path(source).iterdir() if f.is_file() and not _NO_TABLE.match(f.name))
        tables = sorted(str(file) for file in files if file.suffix.lower()[1:] in FORMATS)
        if not tables:
            raise InputError(f"{source} has no table files: none ends in .{', .'.join(FORMATS)}")
        expanded += tables
    return expanded


def train_all(
    sources: Sequence[str],
    reading: TableOptions,
    options: Mapping[str, Any],
    out: str | None,
    scheduler: str | None,
) -> list[dict[str, Any]]:
    """A report for each table, in order."""
    from gates.many import train_each

    reports: dict[int, dict[str, Any]] = {}
    with _executor(scheduler) as executor, progress_bar() as update:
        for done in train_each(sources, executor=executor, out=out, read=reading.read, **options):
            reports[done.index] = {"table": sources[done.index]} | _report(done)
            update(f"{len(reports):,} of {len(sources):,} tables", len(reports), len(sources))
    return [reports[index] for index in range(len(sources))]


def say_reports(reports: list[dict[str, Any]], out: str | None, as_json: bool) -> int:
    """Print the reports, and return the exit status."""
    verdicts = Counter(_verdict(report) for report in reports)
    if as_json:
        say_json({"exact": verdicts["exact"] == len(reports), "tables": reports})
    else:
        say_grid(["table", "result", "network", "seconds", ""], map(_line, reports))
        totals = ", ".join(f"{count:,} {verdict}" for verdict, count in verdicts.most_common())
        say(f"\n{counted(len(reports), 'table')}: {totals}.")
        say(f"The models are in {out}." if out else "Not saved: add --out FOLDER.")
    return BAD_INPUT if verdicts["failed"] else FAILED if verdicts["not exact"] else 0


def _report(done: "Outcome") -> dict[str, Any]:
    if isinstance(done.result, GatesError):
        return {"exact": False, "error": str(done.result)}
    return report_json(done.result) | {
        "file": done.file and str(done.file),
        "skipped": done.skipped,
    }


def _verdict(report: dict[str, Any]) -> str:
    return "failed" if "error" in report else "exact" if report["exact"] else "not exact"


def _line(report: dict[str, Any]) -> list[str]:
    start = [report["table"], _verdict(report)]
    if "error" in report:
        return [*start, "", "", report["error"]]
    remarks = [
        f"{counted(report[field], 'row')} {label}"
        for field, label in (("wrong_rows", "wrong"), ("patched_rows", "constructed"))
        if report[field]
    ] + ["done before"] * report["skipped"]
    return [*start, shape(report["layers"]), f"{report['seconds']:.3f}", ", ".join(remarks)]


@contextmanager
def _executor(scheduler: str | None) -> Iterator[Executor | None]:
    if scheduler is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise UnavailableError(
            "--scheduler needs Dask: install Gates with its dask extra"
        ) from None
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UnavailableError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from None
    with client:
        yield client.get_executor(pure=False)
