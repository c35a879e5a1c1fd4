"""Models in other programs' formats."""

from gates.export.formats import FORMATS, export_bytes, export_model

__all__ = ["FORMATS", "export_bytes", "export_model"]
