"""A folder of model files, one for each table, from which a second run takes what is done."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from gates.backends import DEFAULT_BACKEND
from gates.errors import InputError
from gates.files import PathLike
from gates.model import Model
from gates.model_file import SUFFIX, load_model
from gates.tables import TruthTable
from gates.training import choose_aim, choose_recipe

Source = TruthTable | PathLike


def model_paths(folder: PathLike, sources: Sequence[Source]) -> list[Path]:
    """`alu4.pla` becomes `alu4.gates`. Sources that would share a name get a hash added."""
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {folder}: {error.strerror}", "out") from None
    labels = [s.digest[:16] if isinstance(s, TruthTable) else str(s) for s in sources]
    stems = {label: re.sub(r"[^\w.+ -]", "-", Path(label).stem)[:60] for label in labels}
    uses = Counter(stem.casefold() for stem in stems.values())  # as some file systems compare
    for label, stem in stems.items():
        # `a&b` and `a|b` must differ even in separate runs; `adder:4` needs no such help.
        if uses[stem.casefold()] > 1 or stem != Path(label).stem.replace(":", "-"):
            stems[label] += "-" + hashlib.sha256(os.fsencode(label)).hexdigest()[:12]
    return [Path(folder, stems[label] + SUFFIX) for label in labels]


def already_done(path: Path, table: TruthTable, options: Mapping[str, Any]) -> Model | None:
    """The model at `path`, if training this table with these options is what made it."""
    if not path.exists():
        return None
    model = load_model(path)  # a file that does not open is reported, never overwritten
    recipe = choose_recipe(table, options.get("preset"), options.get("recipe"), options.get("seed"))
    backend, origin = options.get("backend", DEFAULT_BACKEND), model.origin
    same = (
        model.table == table
        and options.get("validation") is None  # a model does not record that table
        and origin.recipe == recipe
        and origin.seed == (recipe.seed if recipe else options.get("seed") or 0)
        and origin.backend == getattr(backend, "name", backend)
        and origin.aim
        == choose_aim(options.get("smallest", False), options.get("generalize", False), recipe)
    )
    finished = not origin.cut_short and origin.outcome != "stalled"
    allowed = model.parameter_count <= options.get("max_parameters", model.parameter_count) and (
        options.get("construct", True) or not model.patched_rows
    )
    return model if same and finished and allowed else None
