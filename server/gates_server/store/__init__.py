"""Named, versioned models in a SQL database."""

from gates_server.store.store import Entry, NewVersion, Store

__all__ = ["Entry", "NewVersion", "Store"]
