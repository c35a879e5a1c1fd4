"""Lines a network's inputs and outputs up with a table's columns."""

from collections.abc import Sequence
from dataclasses import replace

from gates.errors import InputError, quoted
from gates.importing.found import Found
from gates.limits import check_table_size
from gates.network import Network
from gates.tables import TruthTable
from gates.tables.table import default_inputs, default_outputs

Names = tuple[str, ...]


def match_columns(found: Found, table: TruthTable) -> Found:
    """The same network, taking and giving its columns in the table's order."""
    inputs, *_, outputs = found.network.widths
    columns = found.columns
    if columns is None:
        return found
    check_table_size(inputs, outputs, rows=1)
    if (len(columns.inputs), len(columns.outputs)) != (inputs, outputs):
        raise InputError("the file's column names do not fit its own network")

    input_order = _order(columns.inputs, table.inputs, default_inputs(inputs), "input")
    output_order = _order(columns.outputs, table.outputs, default_outputs(outputs), "output")
    layers, notes = list(found.network.layers), list(found.notes)
    if input_order != sorted(input_order):
        layers[0] = replace(layers[0], weights=layers[0].weights[input_order])
        notes.append("The file has its inputs in another order; they were matched by name.")
    if output_order != sorted(output_order):
        last = layers[-1]
        biases = None if last.biases is None else last.biases[output_order]
        layers[-1] = replace(last, weights=last.weights.take(output_order, axis=1), biases=biases)
        notes.append("The file has its outputs in another order; they were matched by name.")
    if columns.table_sha256 not in ("", table.digest):
        notes.append("The file was made for a table whose names or cells differ from this one's.")
    return replace(found, network=Network(tuple(layers)), notes=tuple(notes))


def _order(given: Names, wanted: Names, defaults: Names, side: str) -> list[int]:
    """For each wanted name, its place among the given ones."""
    places = {name: place for place, name in enumerate(given)}
    if places.keys() == set(wanted) and len(given) == len(wanted):
        return [places[name] for name in wanted]
    # Default names mean that nobody named the columns, so only their positions can count.
    unmoved = all(places.get(name, place) == place for place, name in enumerate(wanted))
    if len(given) == len(wanted) and defaults in (given, wanted) and unmoved:
        return list(range(len(given)))
    differences = [
        f"only the {owner} has {_some(names)}"
        for owner, names in (
            ("network", [name for name in given if name not in wanted]),
            ("table", [name for name in wanted if name not in places]),
        )
        if names
    ]
    raise InputError(
        f"the {side}s differ: {', and '.join(differences) or 'the file repeats a name'}"
        + ("; --by-position ignores names" if len(given) == len(wanted) else "")
    )


def _some(names: Sequence[str], most: int = 5) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(quoted, names[:most])) + more
