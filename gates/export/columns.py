"""What an export says about its table, so that it can be matched to a table later."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import msgspec

from gates.errors import InputError
from gates.tables import TruthTable


@dataclass(frozen=True)
class Columns:
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    table_sha256: str = ""

    @classmethod
    def of(cls, table: TruthTable) -> Self:
        return cls(table.inputs, table.outputs, table.digest)

    def as_metadata(self) -> dict[str, str]:
        return {
            "gates.inputs": json.dumps(self.inputs),
            "gates.outputs": json.dumps(self.outputs),
            "gates.table_sha256": self.table_sha256,
        }

    @classmethod
    def from_metadata(cls, metadata: Mapping[str, str]) -> Self | None:
        if "gates.inputs" not in metadata and "gates.outputs" not in metadata:
            return None
        try:
            inputs, outputs = (
                msgspec.json.decode(metadata[key], type=tuple[str, ...])
                for key in ("gates.inputs", "gates.outputs")
            )
        except (KeyError, msgspec.DecodeError):
            raise InputError("gates.inputs and gates.outputs must be JSON lists of names") from None
        return cls(inputs, outputs, metadata.get("gates.table_sha256", ""))
