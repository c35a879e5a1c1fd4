"""Everything but training, at 2^16 rows and at 2^20. Linear growth is a factor of 16."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import gates
from benchmarks.report import best_seconds, print_table
from gates.export import FORMATS


def seconds_for(table: str, folder: Path) -> dict[str, float]:
    model, stored = gates.train(table), folder / "model.gates"
    work: dict[str, Callable[[], object]] = {
        "verify": lambda: gates.verify(model.network, model.table),
        "save": lambda: gates.save_model(model, stored),
        "load": lambda: gates.load_model(stored),
        "explain, as a page": lambda: gates.explain_model(model).to_html(),
    }
    for name, format in FORMATS.items():
        file = folder / f"Model{format.suffix}"
        if name != "gates":
            work[f"export {format.suffix}"] = partial(gates.export_model, model, file)
        if name in ("csv", "pla", "truth"):
            work[f"read {format.suffix}"] = partial(gates.read_table, file)
    return {name: best_seconds(job, 2) for name, job in work.items()}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        small, large = (seconds_for(table, Path(folder)) for table in ("adder:8", "adder:10"))
    print_table(
        ["Work", "`adder:8`, ms", "`adder:10`, ms", "Factor"],
        (
            [name, 1000 * small[name], 1000 * large[name], large[name] / small[name]]
            for name in small
        ),
    )


if __name__ == "__main__":
    main()
