"""What every reader returns."""

from dataclasses import dataclass

from gates.export.columns import Columns
from gates.network import Network


@dataclass(frozen=True)
class Found:
    network: Network
    columns: Columns | None = None  # where the file carries names
    notes: tuple[str, ...] = ()  # what the user should know, a sentence each
    gives_bits: bool = False  # whether the file itself takes a value above 0.5 for a 1
