"""Networks made elsewhere, as models. A file is only ever parsed: nothing in it is run."""

from gates.importing.models import import_arrays, import_model

__all__ = ["import_arrays", "import_model"]
