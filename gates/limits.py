"""How large things may be. Callers check before they allocate."""

from gates.errors import LimitError

MAX_ROWS = 2**20
MAX_COMPLETE_INPUTS = MAX_ROWS.bit_length() - 1
MAX_INPUTS = 1024
MAX_OUTPUTS = 1024
MAX_CELLS = 2**26  # rows × outputs
MAX_NAME_LENGTH = 256
MAX_FILE_BYTES = 2**29

MAX_PARAMETERS = 2**26
MAX_LAYERS = 64
MAX_STEPS = 10**7


def check_limit(count: int, limit: int, what: str, field: str | None = None) -> None:
    if count > limit:
        raise LimitError(f"too many {what}: {count:,}, and the limit is {limit:,}", field)


def check_table_size(inputs: int, outputs: int, rows: int | None = None) -> None:
    """Refuse a table past any limit. With no `rows`, the table is complete."""
    check_limit(inputs, MAX_INPUTS, "inputs")
    check_limit(outputs, MAX_OUTPUTS, "outputs")
    if rows is None:
        if inputs > MAX_COMPLETE_INPUTS:
            raise LimitError(
                f"too many rows: {inputs} inputs make 2^{inputs}, "
                f"and the limit is 2^{MAX_COMPLETE_INPUTS} ({MAX_ROWS:,})"
            )
        rows = 1 << inputs
    check_limit(rows, MAX_ROWS, "rows")
    check_limit(rows * outputs, MAX_CELLS, "cells (rows × outputs)")
