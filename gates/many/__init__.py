"""Many tables at once, on every core or on a cluster."""

from gates.many.batch import Outcome, train_each, train_many

__all__ = ["Outcome", "train_each", "train_many"]
